// Kernel launches, and the hand-over between the kernels of one call.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace selectops::cuda {

// Throws std::runtime_error, naming `action`, unless `status` is success.
void check(cudaError_t status, const char* action);

struct Grid {
  int64_t blocks;
  int threads;
  int shared_bytes = 0;
};

// Enqueues the kernels of one call. Where the card allows, each after the first is launched while
// its predecessor still runs, which hides the launch. Those must call await_predecessor().
class Launcher {
 public:
  Launcher(int device, cudaStream_t stream) : device_(device), stream_(stream) {}

  template <class... Parameters>
  void operator()(void (*kernel)(Parameters...), Grid grid, const Parameters&... arguments) {
    const void* pointers[] = {&arguments...};
    launch(reinterpret_cast<const void*>(kernel), grid, const_cast<void**>(pointers));
  }

 private:
  void launch(const void* kernel, Grid grid, void** arguments);

  int device_;
  cudaStream_t stream_;
  bool has_predecessor_ = false;
};

// Returns once the call's previous kernel has finished, and lets the next one be launched.
__device__ __forceinline__ void await_predecessor() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

}  // namespace selectops::cuda
