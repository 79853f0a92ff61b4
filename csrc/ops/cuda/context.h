// What every CUDA op takes from torch: memory, the current device and the current stream.
#pragma once

#include <stdexcept>

#include "cuda/device.h"
#include "ops/checks/checks.h"
#include "ops/tensor.h"

namespace selectops::ops {

Allocator cuda_allocator(const char* op, int device);

// A cudaStream_t.
void* current_stream(int device);

// Makes `device` current while it lives. It costs one query when that is already so.
class DeviceScope {
 public:
  DeviceScope(const char* op, int device);
  ~DeviceScope();

  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  CUDAGuardHandle guard_ = nullptr;
};

// It is freed while the kernels may still run. That is safe: torch's allocator hands it out again
// only to later work on the same stream.
class Scratch {
 public:
  Scratch(const Allocator& allocator, int64_t bytes) {
    if (bytes == 0) return;
    tensor_ = allocator.bytes(bytes);
    data_ = tensor_.mutable_data();
  }

  void* data() const { return data_; }

 private:
  Tensor tensor_;
  void* data_ = nullptr;
};

// The part of a back end that is the same for every family.
struct CudaBackend {
  static Allocator allocator(const char* op, const Device& device) {
    return cuda_allocator(op, device.index);
  }

  // Calls kernels(problem, plan, scratch, device, stream). The device must be current.
  template <class Kernels, class Problem, class Plan>
  static void enqueue(const char* op, int device, Kernels kernels, const Problem& problem,
                      const Plan& plan) {
    const Scratch scratch(cuda_allocator(op, device), plan.scratch_bytes);
    void* stream = current_stream(device);
    try {
      kernels(problem, plan, scratch.data(), device, stream);
    } catch (const std::runtime_error& error) {
      fail(op, error.what());
    }
  }

  // The same on any device, with the plan from planner(problem, limits, options...).
  template <class Planner, class Kernels, class Problem, class... Options>
  static void launch(const char* op, const Device& device, Planner planner, Kernels kernels,
                     const Problem& problem, Options... options) {
    const DeviceScope scope(op, device.index);
    enqueue(op, device.index, kernels, problem,
            planner(problem, cuda::device_limits(device.index), options...));
  }
};

}  // namespace selectops::ops
