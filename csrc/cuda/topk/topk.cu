#include "cuda/topk/topk.h"

#include "cuda/topk/algorithms.cuh"

namespace selectops::cuda {

void topk(const TopkProblem& problem, const TopkPlan& plan, void* scratch, int device,
          void* stream) {
  Launcher launch(device, static_cast<cudaStream_t>(stream));
  // Ahead of the block algorithm, warps take the short ones among segments of mixed lengths.
  for (int i = 0; i < plan.warp_launches; ++i) run_warp(problem, plan.warp[i], launch);
  switch (plan.algorithm) {
    case TopkAlgorithm::Reduce:
      return run_reduce(problem, plan.reduce, scratch, launch);
    case TopkAlgorithm::Thread:
      return run_thread(problem, plan.thread, launch);
    case TopkAlgorithm::Warp:
      return;
    case TopkAlgorithm::Block:
      return run_block(problem, plan.block, launch);
    case TopkAlgorithm::Split:
      return run_split(problem, plan.tree, plan.block, scratch, launch);
    case TopkAlgorithm::Radix:
      return run_radix(problem, plan.radix, scratch, launch);
  }
}

}  // namespace selectops::cuda
