// Sorted merge on a GPU. Includes no CUDA header, so host compilers can use it.
#pragma once

#include "core/merge_problem.h"

namespace selectops::cuda {

// Enqueues the merge on `stream` (a cudaStream_t of the current device, `device`). It needs no
// scratch and never waits. `tile` forces the results per block, or is 0. Needs rows > 0 and
// out_length > 0. Throws std::runtime_error when a launch fails.
void merge(const MergeProblem& problem, int tile, int device, void* stream);

}  // namespace selectops::cuda
