// Sorted merge on a GPU. Includes no CUDA header, so host compilers can use it.
#pragma once

#include "core/merge_plan.h"
#include "core/merge_problem.h"

namespace selectops::cuda {

// Enqueues the merge on `stream` (a cudaStream_t of the current device, `device`). It never
// waits. `scratch` holds plan.scratch_bytes, aligned to 16, and is null when that is 0. Throws
// std::runtime_error when a launch fails.
void merge(const MergeProblem& problem, const MergePlan& plan, void* scratch, int device,
           void* stream);

}  // namespace selectops::cuda
