// Sizes the launches and the scratch of a chosen top-k algorithm.
#pragma once

#include "core/topk_plan.h"

namespace selectops {

inline bool has_strided_rows(const TopkProblem& problem) {
  return problem.input_stride != 1;
}

// The scratch that a call may take: its input, three times its outputs and a little under 1 MB.
int64_t scratch_budget(const TopkProblem& problem);

// Whether block and split have the shared memory for this k.
bool lists_fit_on_chip(const TopkProblem& problem, const DeviceLimits& limits);

TopkPlan size_plan(TopkAlgorithm algorithm, const TopkProblem& problem, const DeviceLimits& limits);

}  // namespace selectops
