// Many rows of any length: a block per row reads it once, keeps its group maxima in shared memory,
// and descends from them (descent.cuh). One launch, and no scratch.

#include "cuda/topk/descent.cuh"
#include "cuda/topk/held_row.cuh"

namespace selectops::cuda {
namespace {

template <class Bits>
__device__ __forceinline__ void select_on_chip(const Job<Bits>& job, const BlockPlan& plan,
                                               const RowSpan& span) {
  Descent<Bits> descent(plan, static_cast<int>(job.problem.k));
  descent.template find_candidates<false>({job, MaximaTree{}, span, nullptr});
  descent.write_winners(job, span);
}

template <class Bits, bool kHoldsRow>
__global__ void __launch_bounds__(1024)
    block_topk(const __grid_constant__ Job<Bits> job, const BlockPlan plan) {
  if constexpr (kHoldsRow) {
    auto* const storage = static_cast<HeldRowStorage<Bits>*>(dynamic_shared_memory());
    if (select_held_row(job, job.problem.locate(blockIdx.x), *storage)) return;
  }
  select_on_chip(job, plan, job.problem.locate(blockIdx.x));
}

// One class of segments, by length. A block looks at 32 segments at a time, and takes those in the
// class. All its warps look at the same rows, so they agree without a barrier.
template <class Bits>
__global__ void __launch_bounds__(1024)
    segments_topk(const __grid_constant__ Job<Bits> job, const BlockPlan plan) {
  release_successor();
  const int64_t step = gridDim.x;
  for (int64_t first = blockIdx.x; first < job.problem.rows; first += kWarp * step) {
    const int64_t row = first + lane_id() * step;
    const int64_t length = row < job.problem.rows ? job.problem.locate(row).length : -1;
    const bool is_taken = plan.shortest <= length && length <= plan.longest;
    for (unsigned lanes = __ballot_sync(kAllLanes, is_taken); lanes != 0; lanes &= lanes - 1) {
      select_on_chip(job, plan, job.problem.locate(first + (__ffs(lanes) - 1) * step));
      __syncthreads();
    }
  }
  outlast_predecessor();
}

template <class Bits>
void select_by_blocks(const Job<Bits>& job, const BlockPlan& plan, Launcher& launch) {
  const auto kernel = job.problem.ragged == Extents::Offsets ? segments_topk<Bits>
                      : plan.holds_row                       ? block_topk<Bits, true>
                                                             : block_topk<Bits, false>;
  launch(kernel, {plan.blocks, plan.threads, plan.shared_bytes}, job, plan);
}

}  // namespace

void run_block(const TopkProblem& problem, const BlockPlan& plan, Launcher& launch) {
  with_job(problem, [&](const auto& job) { select_by_blocks(job, plan, launch); });
}

}  // namespace selectops::cuda
