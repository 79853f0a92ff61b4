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
  int layers = 1;  // gridDim.y
};

// Enqueues the kernels of one call. Where the card allows, each after the first is launched while
// its predecessor still runs, which hides the launch. Those must await or outlast it.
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

// For __launch_bounds__: `blocks` of `threads`, or as many as the target's multiprocessors hold.
constexpr int resident(int blocks, int threads) {
#if __CUDA_ARCH__ == 750
  constexpr int kThreads = 1024;
#else
  constexpr int kThreads = 1536;
#endif
  return blocks * threads <= kThreads ? blocks : kThreads / threads;
}

// Lets the call's next kernel be launched, once every block has got here or ended.
__device__ __forceinline__ void release_successor() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// Returns once the call's previous kernel has finished, and releases the next.
__device__ __forceinline__ void await_predecessor() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
  release_successor();
}

// For a kernel that does not read its predecessor's results, and so can run beside it. Its last
// block still waits, so that the end of a call's last kernel is the end of them all.
__device__ __forceinline__ void outlast_predecessor() {
  if (blockIdx.x == gridDim.x - 1) await_predecessor();
}

}  // namespace selectops::cuda
