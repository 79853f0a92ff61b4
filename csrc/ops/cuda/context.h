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

}  // namespace selectops::ops
