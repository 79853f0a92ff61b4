// What every CUDA op takes from torch: memory, the current device and the current stream.
#pragma once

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

}  // namespace selectops::ops
