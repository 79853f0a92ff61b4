// Binds compaction, partition and segment_sort to the CPU kernels.
#include "ops/compact.h"

#include "cpu/compact/compact.h"
#include "ops/cpu/context.h"

namespace selectops::ops {
namespace {

struct CpuCompact : CpuBackend {
  static void run(const char* op, const Device& /*device*/, const CompactProblem& problem) {
    launch(op, cpu::compact, problem, torch_threads());
  }

  static void run(const char* op, const Device& /*device*/, const SegmentSortProblem& problem) {
    launch(op, cpu::segment_sort, problem, torch_threads());
  }
};

}  // namespace
}  // namespace selectops::ops

STABLE_TORCH_LIBRARY_IMPL(selectops, CPU, library) {
  selectops::ops::CompactOps<selectops::ops::CpuCompact>::register_with(library);
}
