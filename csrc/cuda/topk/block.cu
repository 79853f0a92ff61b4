// Many rows of any length: a block per row reads it once, keeps its group maxima in shared memory,
// and descends from them (descent.cuh). One launch, and no scratch.

#include "cuda/topk/descent.cuh"

namespace selectops::cuda {
namespace {

template <class Bits>
__device__ __forceinline__ void select_on_chip(const Job<Bits>& job, const BlockPlan& plan,
                                               int64_t row) {
  const RowSpan span = job.problem.locate(row);
  select_row(RowTree<Bits>{job, MaximaTree{}, span, nullptr}, 0, plan);
}

template <class Bits>
__global__ void __launch_bounds__(1024)
    block_topk(const __grid_constant__ Job<Bits> job, const BlockPlan plan) {
  select_on_chip(job, plan, blockIdx.x);
}

// Long rows among many short ones. A block looks at 32 rows at a time, and takes those that are
// long enough. All its warps look at the same rows, so they agree without a barrier.
template <class Bits>
__global__ void __launch_bounds__(1024)
    long_rows_topk(const __grid_constant__ Job<Bits> job, const BlockPlan plan) {
  await_predecessor();
  const int64_t step = gridDim.x;
  for (int64_t first = blockIdx.x; first < job.problem.rows; first += kWarp * step) {
    const int64_t row = first + lane_id() * step;
    const bool is_long = row < job.problem.rows && job.problem.locate(row).length >= plan.shortest;
    for (unsigned lanes = __ballot_sync(kAllLanes, is_long); lanes != 0; lanes &= lanes - 1) {
      select_on_chip(job, plan, first + (__ffs(lanes) - 1) * step);
      __syncthreads();
    }
  }
}

template <class Bits>
void select_by_blocks(const Job<Bits>& job, const BlockPlan& plan, Launcher& launch) {
  launch(plan.shortest > 0 ? long_rows_topk<Bits> : block_topk<Bits>,
         {plan.blocks, plan.threads, plan.shared_bytes}, job, plan);
}

}  // namespace

void run_block(const TopkProblem& problem, const BlockPlan& plan, Launcher& launch) {
  with_job(problem, [&](const auto& job) { select_by_blocks(job, plan, launch); });
}

}  // namespace selectops::cuda
