// Compaction, partition and segmented sort on a GPU. Includes no CUDA header, so host compilers
// can use it.
#pragma once

#include "core/compact_plan.h"
#include "core/compact_problem.h"

namespace selectops::cuda {

// These enqueue their kernels on `stream` (a cudaStream_t of the current device, `device`), and
// never wait. `scratch` holds plan.scratch_bytes, aligned to 16. They throw std::runtime_error when
// a launch fails.

void compact(const CompactProblem& problem, const CompactPlan& plan, void* scratch, int device,
             void* stream);

void segment_sort(const SegmentSortProblem& problem, const SegmentSortPlan& plan, void* scratch,
                  int device, void* stream);

}  // namespace selectops::cuda
