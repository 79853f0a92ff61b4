// Binds the top-k ops and the reductions to the CPU kernels.
#include "ops/topk.h"

#include <optional>

#include "cpu/topk/plan.h"
#include "cpu/topk/topk.h"
#include "ops/cpu/context.h"

namespace selectops::ops {
namespace {

class CpuTopk : public CpuBackend {
 public:
  using Algorithm = cpu::TopkAlgorithm;
  static constexpr auto& kAlgorithmNames = cpu::kTopkAlgorithmNames;

  CpuTopk(const char* op, const Device& /*device*/, const TopkProblem& problem,
          std::optional<Algorithm> forced)
      : op_(op),
        threads_(torch_threads()),
        plan_(cpu::plan_topk(problem, threads_.count, forced)) {}

  void run(const TopkProblem& problem, const Allocator& /*allocator*/) const {
    launch(op_, cpu::topk, problem, plan_, threads_);
  }

 private:
  const char* op_;
  cpu::Threads threads_;
  cpu::TopkPlan plan_;
};

}  // namespace
}  // namespace selectops::ops

STABLE_TORCH_LIBRARY_IMPL(selectops, CPU, library) {
  selectops::ops::TopkOps<selectops::ops::CpuTopk>::register_with(library);
}
