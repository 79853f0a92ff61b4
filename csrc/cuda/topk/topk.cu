#include "cuda/topk/topk.h"

#include "cuda/topk/algorithms.cuh"

namespace selectops::cuda {

void topk(const TopkProblem& problem, const TopkPlan& plan, void* scratch, int device,
          void* stream) {
  Launcher launch(device, static_cast<cudaStream_t>(stream));
  switch (plan.algorithm) {
    case TopkAlgorithm::Reduce:
      return run_reduce(problem, plan.reduce, scratch, launch);
    case TopkAlgorithm::Thread:
      return run_thread(problem, plan.thread, launch);
    case TopkAlgorithm::Warp:
      return run_warp(problem, plan.warp, launch);
    case TopkAlgorithm::Block:
      // Segments come in classes by length. The longest start first, as they take longest.
      run_block(problem, plan.block, launch);
      if (plan.medium_segments.blocks > 0) run_block(problem, plan.medium_segments, launch);
      if (plan.warp.items > 0) run_warp(problem, plan.warp, launch);
      if (plan.thread.slots > 0) run_thread(problem, plan.thread, launch);
      return;
    case TopkAlgorithm::Split:
      return run_split(problem, plan.tree, plan.block, scratch, launch);
    case TopkAlgorithm::Radix:
      return run_radix(problem, plan.radix, scratch, launch);
  }
}

}  // namespace selectops::cuda
