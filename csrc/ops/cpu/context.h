// What every CPU op takes from torch: memory and threads.
#pragma once

#include "cpu/threads.h"
#include "ops/tensor.h"

namespace selectops::ops {

Allocator cpu_allocator(const char* op);

// torch's intra-op pool, as torch.set_num_threads has sized it.
cpu::Threads torch_threads();

}  // namespace selectops::ops
