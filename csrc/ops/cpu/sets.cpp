// Binds the set operations and isin_sorted to the CPU kernels.
#include "ops/sets.h"

#include "cpu/sets/sets.h"
#include "ops/cpu/context.h"

namespace selectops::ops {
namespace {

struct CpuSets : CpuBackend {
  static void run(const char* op, const Device& /*device*/, const SetProblem& problem) {
    launch(op, cpu::set_operation, problem, torch_threads());
  }

  static void run(const char* op, const Device& /*device*/, const IsinProblem& problem) {
    launch(op, cpu::isin_sorted, problem, torch_threads());
  }
};

}  // namespace
}  // namespace selectops::ops

STABLE_TORCH_LIBRARY_IMPL(selectops, CPU, library) {
  selectops::ops::SetOps<selectops::ops::CpuSets>::register_with(library);
}
