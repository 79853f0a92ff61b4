#include "ops/cuda/context.h"

#include <cuda_runtime_api.h>

#include <sstream>
#include <string>

#include "ops/checks/checks.h"

namespace selectops::ops {
namespace {

// torch's allocator fails when memory is short, and also when an earlier fault has broken the
// context. It does not say which, but a broken context fails this query too.
std::string diagnose(int64_t bytes, int device) {
  const DeviceScope scope("allocate", device);
  size_t free_bytes = 0;
  size_t total_bytes = 0;
  const cudaError_t status = cudaMemGetInfo(&free_bytes, &total_bytes);
  cudaGetLastError();  // or the next launch would report it

  std::ostringstream message;
  if (status == cudaSuccess || status == cudaErrorMemoryAllocation) {
    message << "CUDA out of memory: ";
  } else {
    message << "CUDA error: " << cudaGetErrorString(status) << ": ";
  }
  message << "could not allocate " << bytes << " bytes on cuda:" << device;
  if (status == cudaSuccess) {
    message << ", where " << free_bytes << " of " << total_bytes << " bytes are free";
  }
  return message.str();
}

}  // namespace

Allocator cuda_allocator(const char* op, int device) {
  static const int32_t device_type = aoti_torch_device_type_cuda();
  return {op, device_type, device, &diagnose};
}

void* current_stream(int device) {
  void* stream = nullptr;
  check_status(aoti_torch_get_current_cuda_stream(device, &stream), "find the current stream");
  return stream;
}

DeviceScope::DeviceScope(const char* op, int device) {
  int current = -1;
  if (const cudaError_t status = cudaGetDevice(&current); status != cudaSuccess) {
    fail(op, "CUDA error: ", cudaGetErrorString(status), " (the kernels were built with CUDA ",
         CUDART_VERSION / 1000, ".", CUDART_VERSION % 1000 / 10, ")");
  }
  if (current != device) {
    check_status(aoti_torch_create_cuda_guard(device, &guard_), "change the current device");
  }
}

DeviceScope::~DeviceScope() {
  if (guard_ != nullptr) aoti_torch_delete_cuda_guard(guard_);
}

}  // namespace selectops::ops
