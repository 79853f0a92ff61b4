// Binds the top-k ops and the reductions to the CUDA kernels.
#include "ops/topk.h"

#include <optional>

#include "cuda/topk/topk.h"
#include "ops/cuda/context.h"

namespace selectops::ops {
namespace {

class CudaTopk : public CudaBackend {
 public:
  using Algorithm = TopkAlgorithm;
  static constexpr auto& kAlgorithmNames = kTopkAlgorithmNames;

  CudaTopk(const char* op, const Device& device, const TopkProblem& problem,
           std::optional<Algorithm> forced)
      : op_(op),
        device_(device.index),
        scope_(op, device_),
        plan_(checked_cuda_plan(op, problem, cuda::device_limits(device_), forced)) {}

  void run(const TopkProblem& problem, const Allocator& /*allocator*/) const {
    enqueue(op_, device_, cuda::topk, problem, plan_);
  }

 private:
  const char* op_;
  int device_;
  DeviceScope scope_;
  TopkPlan plan_;
};

}  // namespace
}  // namespace selectops::ops

STABLE_TORCH_LIBRARY_IMPL(selectops, CUDA, library) {
  selectops::ops::TopkOps<selectops::ops::CudaTopk>::register_with(library);
}
