// The back end of last resort, for devices and layouts that have no kernels.
//
// Under the CompositeExplicitAutograd key it receives whatever no other back end claims. The
// family's own checks refuse layouts and dtypes; this refuses the device, and says what to do.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "ops/checks/checks.h"
#include "ops/tensor.h"

namespace selectops::ops {

[[noreturn]] inline void refuse_device(const char* op, const char* name, const Device& device) {
  if (std::string_view(device.type) == "cuda") {
    fail(op, name, " is on device ", device,
         ", but this is a CPU-only build of torch_selectops: no CUDA kernels are loaded. Install "
         "the CUDA Toolkit, put nvcc on PATH or set CUDA_HOME, unset SELECTOPS_CPU_ONLY and "
         "reinstall with `pip install --force-reinstall --no-deps --no-cache-dir .`, or move the "
         "tensor to the CPU");
  }
  fail(op, name, " is on device ", device, ", but must be on a CPU or a CUDA device");
}

struct Unserved {
  enum class Algorithm : uint8_t {};
  static constexpr std::array<std::string_view, 0> kAlgorithmNames{};

  [[noreturn]] static Allocator allocator(const char* op, const Device& device) {
    refuse_device(op, "self", device);
  }

  template <class... Arguments>
  explicit Unserved(const Arguments&... /*arguments*/) {}

  template <class... Arguments>
  static void run(const Arguments&... /*arguments*/) {}
};

}  // namespace selectops::ops
