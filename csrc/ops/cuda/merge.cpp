// Binds the merge ops to the CUDA kernels.
#include "ops/merge.h"

#include <stdexcept>

#include "cuda/device.h"
#include "cuda/merge/merge.h"
#include "ops/checks/checks.h"
#include "ops/cuda/context.h"

namespace selectops::ops {
namespace {

struct CudaMerge {
  static Allocator allocator(const char* op, const Device& device) {
    return cuda_allocator(op, device.index);
  }

  static void run(const char* op, const Device& device, const MergeProblem& problem, int tile) {
    const DeviceScope scope(op, device.index);
    const MergePlan plan = plan_merge(problem, cuda::device_limits(device.index), tile);
    const Scratch scratch(allocator(op, device), plan.scratch_bytes);
    void* stream = current_stream(device.index);
    try {
      cuda::merge(problem, plan, scratch.data(), device.index, stream);
    } catch (const std::runtime_error& error) {
      fail(op, error.what());
    }
  }
};

}  // namespace
}  // namespace selectops::ops

STABLE_TORCH_LIBRARY_IMPL(selectops, CUDA, library) {
  selectops::ops::MergeOps<selectops::ops::CudaMerge>::register_with(library);
}
