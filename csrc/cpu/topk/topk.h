// Top-k and arg-reductions on the CPU.
#pragma once

#include "core/topk_problem.h"
#include "cpu/threads.h"
#include "cpu/topk/plan.h"

namespace selectops::cpu {

// Needs rows > 0 and k > 0. Throws std::bad_alloc when its working memory cannot be had.
void topk(const TopkProblem& problem, const TopkPlan& plan, const Threads& threads);

}  // namespace selectops::cpu
