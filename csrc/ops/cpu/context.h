// What every CPU op takes from torch: memory and threads.
#pragma once

#include <new>

#include "cpu/threads.h"
#include "ops/checks/checks.h"
#include "ops/tensor.h"

namespace selectops::ops {

// torch's intra-op pool, as torch.set_num_threads has sized it.
cpu::Threads torch_threads();

// What the back ends of all the families share.
struct CpuBackend {
  static Allocator allocator(const char* op, const Device& device);

  // Calls a kernel, and words its failure to get working memory.
  template <class Kernel, class... Arguments>
  static void launch(const char* op, Kernel kernel, const Arguments&... arguments) {
    try {
      kernel(arguments...);
    } catch (const std::bad_alloc&) {
      fail(op, "not enough memory: could not allocate the working buffers on the CPU");
    }
  }
};

}  // namespace selectops::ops
