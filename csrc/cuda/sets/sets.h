// Set operations and membership on a GPU. Includes no CUDA header, so host compilers can use it.
#pragma once

#include "core/set_plan.h"
#include "core/set_problem.h"

namespace selectops::cuda {

// These enqueue their kernels on `stream` (a cudaStream_t of the current device, `device`), and
// never wait. `scratch` holds plan.scratch_bytes, aligned to 16. They throw std::runtime_error
// when a launch fails.

void set_operation(const SetProblem& problem, const SetPlan& plan, void* scratch, int device,
                   void* stream);

void isin_sorted(const IsinProblem& problem, const IsinPlan& plan, void* scratch, int device,
                 void* stream);

}  // namespace selectops::cuda
