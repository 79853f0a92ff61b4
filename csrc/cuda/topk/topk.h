// Top-k and arg-reductions on a GPU. Includes no CUDA header, so host compilers can use it.
#pragma once

#include "core/topk_plan.h"
#include "core/topk_problem.h"

namespace selectops::cuda {

// Enqueues the plan's kernels on `stream` (a cudaStream_t of the current device, `device`) and
// never waits. `scratch` holds plan.scratch_bytes, aligned to 16, with any contents. Throws
// std::runtime_error when a launch fails.
void topk(const TopkProblem& problem, const TopkPlan& plan, void* scratch, int device,
          void* stream);

}  // namespace selectops::cuda
