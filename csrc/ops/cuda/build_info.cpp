// How the CUDA library was built. It says so itself because it can be rebuilt, or left out, apart
// from the rest. torch_selectops/_library.py calls these through ctypes.
#include <cuda_runtime_api.h>

extern "C" {

[[gnu::visibility("default")]] int selectops_cuda_version() {
  return CUDART_VERSION;
}

// Separated by spaces, such as "sm_80 sm_90 compute_90".
[[gnu::visibility("default")]] const char* selectops_cuda_architectures() {
  return SELECTOPS_CUDA_ARCHITECTURES;
}
}
