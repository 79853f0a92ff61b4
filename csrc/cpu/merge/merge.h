// Sorted merge on the CPU.
#pragma once

#include "core/merge_problem.h"
#include "cpu/threads.h"

namespace selectops::cpu {

// `tile` forces the results per part, or is 0. Needs rows > 0 and out_length > 0. Its working
// memory is on the stack.
void merge(const MergeProblem& problem, int tile, const Threads& threads);

}  // namespace selectops::cpu
