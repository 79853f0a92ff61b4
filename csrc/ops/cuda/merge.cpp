// Binds the merge ops to the CUDA kernels.
#include "ops/merge.h"

#include "cuda/merge/merge.h"
#include "ops/cuda/context.h"

namespace selectops::ops {
namespace {

struct CudaMerge : CudaBackend {
  static void run(const char* op, const Device& device, const MergeProblem& problem, int tile) {
    launch(op, device, plan_merge, cuda::merge, problem, tile);
  }
};

}  // namespace
}  // namespace selectops::ops

STABLE_TORCH_LIBRARY_IMPL(selectops, CUDA, library) {
  selectops::ops::MergeOps<selectops::ops::CudaMerge>::register_with(library);
}
