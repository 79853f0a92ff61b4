// The set operations and isin_sorted on the CPU.
#pragma once

#include "core/set_problem.h"
#include "cpu/threads.h"

namespace selectops::cpu {

// Needs rows > 0. Its working memory is on the stack, but for a few words per thread.
void set_operation(const SetProblem& problem, const Threads& threads);

// Needs rows > 0 and element_length > 0.
void isin_sorted(const IsinProblem& problem, const Threads& threads);

}  // namespace selectops::cpu
