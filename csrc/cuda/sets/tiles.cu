// A set operation on long rows, in one read of the keys.
//
// A first kernel cuts each row into tiles along the balanced path. A block then walks its tile,
// learns by look-back where the survivors go, and reads the records of only those. A tile that
// holds one key, or one side, is not staged: its results are spans of the inputs.

#include "core/set_tuning.h"
#include "cuda/sets/cuts.cuh"
#include "cuda/sets/spans.cuh"
#include "cuda/sets/walk.cuh"

namespace selectops::cuda {
namespace {

// What a block is to do. One thread works it out.
struct Task {
  enum class Kind : uint8_t { Nothing, Copy, Walk };

  RowShare share;
  int64_t a_begin, b_begin;
  uint32_t a_count, b_count;
  Spans spans;
  Kind kind;
  bool is_last, is_inside_run;
};

template <class Bits>
__device__ __forceinline__ void plan_task(const SetJob<Bits>& job, const TileCut* cuts,
                                          uint32_t tile, Task& task) {
  const SetProblem& problem = job.problem;
  const RowShare share(problem, job.plan, tile);
  const TileCut first = cuts[tile + share.row], last = cuts[tile + share.row + 1];
  const RowPair<Bits> pair = job.row(share.row);
  const int64_t start = int64_t{share.index} * job.plan.tile;
  const int64_t left = pair.a_length + pair.b_length - start;
  task.share = share;
  task.is_last = left <= job.plan.tile;
  task.is_inside_run = first.is_inside_run;

  const int64_t end = lesser<int64_t>(left, job.plan.tile) + last.place;
  const bool has_one_key = end <= first.run_end;

  // The clamps only act on unsorted input.
  const int64_t total =
      lesser<int64_t>(end - first.place, has_one_key ? 2 * job.plan.tile : job.plan.tile + 1);
  task.a_begin = first.a;
  task.b_begin = start + first.place - first.a;
  const CutRange<int64_t> possible(total, pair.a_length - task.a_begin,
                                   pair.b_length - task.b_begin);
  task.a_count = clamped<int64_t>(last.a - task.a_begin, possible.low, possible.high);
  task.b_count = total - task.a_count;

  const bool has_one_side = task.a_count == 0 || task.b_count == 0;
  const uint32_t most = has_one_key && problem.unique ? !first.is_inside_run : ~0u;
  task.spans = {problem.operation, lesser(task.a_count, most), lesser(task.b_count, most)};
  const bool copies =
      task.spans.count() == 0
          ? has_one_key || has_one_side
          : job.plan.copies_spans && (has_one_key || (has_one_side && !problem.unique));
  task.kind = copies ? Task::Kind::Copy : Task::Kind::Walk;
  if (left <= 0 && share.index > 0) task.kind = Task::Kind::Nothing;
}

template <class Bits, class Payloads>
__global__ void __launch_bounds__(
    kTileThreads,
    resident(tuning::resident_set_blocks(sizeof(Bits), kHasPayloads<Payloads>), kTileThreads))
    set_tiles(const __grid_constant__ SetJob<Bits> job, const TileCut* cuts, uint64_t* words,
              const __grid_constant__ Payloads payloads) {
  __shared__ int warp_counts[kTileWarps];
  __shared__ Task task;
  const SetProblem& problem = job.problem;
  const LookBack look_back(words);
  await_predecessor();
  if (threadIdx.x == 0) plan_task(job, cuts, look_back.take_tile(), task);
  __syncthreads();
  if (task.kind == Task::Kind::Nothing) return;

  const RowShare& share = task.share;
  const Staged<false> staged{share.row, 1, task.a_begin, task.b_begin, task.a_count, task.b_count};
  if (task.kind == Task::Kind::Copy) {
    const Spans spans = task.spans;
    uint32_t count = spans.count();
    look_back.publish(share.tile, share.index, count);
    prefetch_spans(job, staged, spans, payloads);
    const int64_t first_out = share.claim(problem, look_back, count, task.is_last);
    if (count > 0) copy_spans(job, staged, spans, first_out, count, payloads);
    return;
  }

  const SetMemory<Bits> memory(job);
  if (job.plan.copies_spans) {
    prefetch_bytes(problem.a.at(share.row, staged.a_begin), staged.a_count * sizeof(Bits));
    prefetch_bytes(problem.b.at(share.row, staged.b_begin), staged.b_count * sizeof(Bits));
  }
  stage_ranks(job.order, staged, problem.a, problem.b, memory.ranks);
  __syncthreads();
  const StagedRow row{0, staged.a_count, staged.a_count, staged.b_count, task.is_inside_run};
  const Walk walk = walk_run(job, memory.ranks, row, threadIdx.x);
  const uint32_t slot = block_exclusive_sum(__popc(walk.kept), warp_counts);
  uint32_t count = block_total(warp_counts);
  look_back.publish(share.tile, share.index, count);
  list_survivors(job, walk, slot, ~0u, memory);
  const int64_t first_out = share.claim(problem, look_back, count, task.is_last);
  write_results(job, staged, memory, first_out, count, payloads);
}

}  // namespace

void launch_set_tiles(const SetProblem& problem, const SetPlan& plan, void* scratch,
                      Launcher& launch) {
  auto* const cuts = static_cast<TileCut*>(scratch);
  auto* const words = reinterpret_cast<uint64_t*>(cuts + plan.cuts);
  dispatch_width(problem.dtype, [&](auto bits) {
    using Bits = decltype(bits);
    const SetJob<Bits> job(problem, plan);
    launch(find_set_cuts<Bits>,
           {ceil_div<int64_t>(plan.cuts << plan.log_lanes, kTileThreads), kTileThreads}, job, cuts,
           words);
    int groups = 0;
    for_each_group(problem.payloads, problem.payload_count, [&](const auto& payloads) {
      if (groups++ > 0) launch_clear_look_back(words, plan.scan_words, launch);
      launch(set_tiles<Bits, std::decay_t<decltype(payloads)>>,
             {plan.blocks, kTileThreads, plan.shared_bytes, plan.slices}, job,
             static_cast<const TileCut*>(cuts), words, payloads);
    });
  });
}

}  // namespace selectops::cuda
