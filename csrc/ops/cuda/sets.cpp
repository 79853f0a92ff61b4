// Binds the set operations and isin_sorted to the CUDA kernels.
#include "ops/sets.h"

#include "cuda/sets/sets.h"
#include "ops/cuda/context.h"

namespace selectops::ops {
namespace {

struct CudaSets : CudaBackend {
  static void run(const char* op, const Device& device, const SetProblem& problem) {
    launch(op, device, plan_set_operation, cuda::set_operation, problem);
  }

  static void run(const char* op, const Device& device, const IsinProblem& problem) {
    launch(op, device, plan_isin, cuda::isin_sorted, problem);
  }
};

}  // namespace
}  // namespace selectops::ops

STABLE_TORCH_LIBRARY_IMPL(selectops, CUDA, library) {
  selectops::ops::SetOps<selectops::ops::CudaSets>::register_with(library);
}
