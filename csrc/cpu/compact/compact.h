// Compaction, partition and segmented sort on the CPU.
#pragma once

#include "core/compact_problem.h"
#include "cpu/threads.h"

namespace selectops::cpu {

// Needs rows > 0. Its working memory is on the stack, but for a few words per thread.
void compact(const CompactProblem& problem, const Threads& threads);

// Needs length > 0. Each thread takes working memory in proportion to its longest segment.
void segment_sort(const SegmentSortProblem& problem, const Threads& threads);

}  // namespace selectops::cpu
