// Binds compaction, partition and segmented sort to the CUDA kernels.
#include "ops/compact.h"

#include "cuda/compact/compact.h"
#include "ops/cuda/context.h"

namespace selectops::ops {
namespace {

struct CudaCompact : CudaBackend {
  static void run(const char* op, const Device& device, const CompactProblem& problem) {
    launch(op, device, plan_compact, cuda::compact, problem);
  }

  static void run(const char* op, const Device& device, const SegmentSortProblem& problem) {
    launch(op, device, plan_segment_sort, cuda::segment_sort, problem);
  }
};

}  // namespace
}  // namespace selectops::ops

STABLE_TORCH_LIBRARY_IMPL(selectops, CUDA, library) {
  selectops::ops::CompactOps<selectops::ops::CudaCompact>::register_with(library);
}
