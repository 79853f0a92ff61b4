// A set operation on short rows: a block stages a few whole rows, and a few threads walk each.
//
// It is one launch with no scratch. The rows' results lie together with their padding between
// them, so the padding is always written.

#include "cuda/sets/walk.cuh"

namespace selectops::cuda {
namespace {

template <class Bits, class Payloads>
__global__ void __launch_bounds__(kTileThreads, 4)
    set_rows(const __grid_constant__ SetJob<Bits> job, Divisor by_staged, Divisor by_runs,
             const __grid_constant__ Payloads payloads) {
  __shared__ int warp_counts[kTileWarps];
  __shared__ uint16_t kept_before[kTileThreads];
  const SetProblem& problem = job.problem;
  const SetMemory<Bits> memory(job);

  await_predecessor();
  Staged<true> staged;
  staged.first_row = int64_t{blockIdx.x} * job.plan.rows_per_block;
  staged.rows = lesser<int64_t>(job.plan.rows_per_block, problem.rows - staged.first_row);
  staged.a_count = problem.a_length;
  staged.b_count = problem.b_length;
  staged.by_row = by_staged;
  const uint32_t row = by_runs.divide(threadIdx.x), run = threadIdx.x - row * job.plan.runs_per_row;
  StagedRow own{row * staged.per_row(), 0, row * staged.per_row() + staged.a_count, 0};
  if (row < staged.rows) {
    own.a_count = problem.a_lengths.of(staged.first_row + row, problem.a_length);
    own.b_count = problem.b_lengths.of(staged.first_row + row, problem.b_length);
  }
  clear_sources(memory.sources, job.plan.slots);
  stage_ranks(job.order, staged, problem.a, problem.b, memory.ranks);
  __syncthreads();

  const Walk walk = walk_run(job, memory.ranks, own, run);
  const uint32_t before = block_exclusive_sum(__popc(walk.kept), warp_counts);
  kept_before[threadIdx.x] = before;
  __syncthreads();
  const uint32_t capacity = problem.capacity, in_row = before - kept_before[threadIdx.x - run];
  list_survivors(job, walk, row * capacity + in_row, (row + 1) * capacity, memory);
  if (row < staged.rows && run == job.plan.runs_per_row - 1 && blockIdx.y == 0) {
    problem.counts[staged.first_row + row] = lesser(in_row + __popc(walk.kept), capacity);
  }
  __syncthreads();
  write_results(job, staged, memory, staged.first_row * capacity, staged.rows * capacity, payloads);
}

}  // namespace

void launch_set_rows(const SetProblem& problem, const SetPlan& plan, Launcher& launch) {
  dispatch_width(problem.dtype, [&](auto bits) {
    for_each_group(problem.payloads, problem.payload_count, [&](const auto& payloads) {
      launch(set_rows<decltype(bits), std::decay_t<decltype(payloads)>>,
             {plan.blocks, kTileThreads, plan.shared_bytes, plan.slices},
             SetJob<decltype(bits)>(problem, plan), Divisor(problem.a_length + problem.b_length),
             Divisor(plan.runs_per_row), payloads);
    });
  });
}

}  // namespace selectops::cuda
