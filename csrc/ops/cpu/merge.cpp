// Binds the merge ops to the CPU kernel.
#include "ops/merge.h"

#include "cpu/merge/merge.h"
#include "ops/cpu/context.h"

namespace selectops::ops {
namespace {

struct CpuMerge {
  static Allocator allocator(const char* op, const Device& /*device*/) { return cpu_allocator(op); }

  static void run(const char* /*op*/, const Device& /*device*/, const MergeProblem& problem,
                  int tile) {
    cpu::merge(problem, tile, torch_threads());
  }
};

}  // namespace
}  // namespace selectops::ops

STABLE_TORCH_LIBRARY_IMPL(selectops, CPU, library) {
  selectops::ops::MergeOps<selectops::ops::CpuMerge>::register_with(library);
}
