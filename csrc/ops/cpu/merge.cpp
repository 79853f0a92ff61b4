// Binds the merge ops to the CPU kernel.
#include "ops/merge.h"

#include "cpu/merge/merge.h"
#include "ops/cpu/context.h"

namespace selectops::ops {
namespace {

struct CpuMerge : CpuBackend {
  static void run(const char* op, const Device& /*device*/, const MergeProblem& problem, int tile) {
    launch(op, cpu::merge, problem, tile, torch_threads());
  }
};

}  // namespace
}  // namespace selectops::ops

STABLE_TORCH_LIBRARY_IMPL(selectops, CPU, library) {
  selectops::ops::MergeOps<selectops::ops::CpuMerge>::register_with(library);
}
