// A set operation on long rows, in one read of the keys.
//
// A first kernel cuts each row into tiles along the balanced path. A block then walks its tile,
// learns by look-back where the survivors go, and reads the records of only those. A tile that
// holds one key, or one side, is not staged: its results are spans of the inputs.

#include "core/set_tuning.h"
#include "cuda/sets/walk.cuh"
#include "cuda/tiles/bytes.cuh"

namespace selectops::cuda {
namespace {

// A cut near a multiple of the tile's length. The other two places count from that multiple.
struct alignas(SetPlan::kCutBytes) TileCut {
  int64_t a;
  int16_t place;       // 1 after a pair across the multiple, or less than 0 at a long run's start
  int16_t run_end;     // of the key that follows, up to a tile and one on; 0 if it is not known
  bool is_inside_run;  // that key has a copy before the cut
};
static_assert(sizeof(TileCut) == SetPlan::kCutBytes);

// As balanced_path, by a team. The first cut in a run that fills its tile moves to the run's start,
// so that where long runs meet, no tile holds two keys and keeps the later ones waiting for a walk.
template <class Bits>
__device__ __forceinline__ TileCut find_cut(const RowPair<Bits>& pair, const SetPlan& plan,
                                            int64_t count) {
  const Team team{plan.log_lanes};
  const int64_t i = pair.merge_path(team, count, 0).low, j = count - i;
  const bool has_a = i < pair.a_length, has_b = j < pair.b_length;
  const Bits around[] = {has_a ? pair.a_key(i) : Bits{}, has_b ? pair.b_key(j) : Bits{},
                         i > 0 ? pair.a_key(i - 1) : Bits{}, j > 0 ? pair.b_key(j - 1) : Bits{}};
  const auto rank = [&](Bits key) { return pair.order.rank(key); };
  const auto next = greater<Rank<Bits>>(has_a ? rank(around[0]) : 0, has_b ? rank(around[1]) : 0);
  const bool in_a = (has_a || has_b) && i > 0 && rank(around[2]) == next;
  const bool in_b = (has_a || has_b) && j > 0 && rank(around[3]) == next;
  if (!__any_sync(kAllLanes, in_a || in_b)) return {i, 0, 0, false};

  // The run's start in `a` and in `b`, then its ends.
  Bounds ends[] = {{in_a ? 0 : i, i - in_a},
                   {in_b ? 0 : j, j - in_b},
                   {i, lesser(i + plan.tile + 1, pair.a_length)},
                   {j, pair.b_length}};
  if (!in_a && !in_b) ends[2].high = i, ends[3].high = j;
  search(
      team, ends, 0,
      [&](int end, int64_t at) { return end % 2 == 0 ? pair.a_key(at) : pair.b_key(at); },
      [&](int end, Bits key) { return end < 2 ? rank(key) > next : rank(key) >= next; });
  const Cut<int64_t> start{ends[0].low, ends[1].low};
  const int64_t taken = count - start.a - start.b, run_end = ends[2].low + ends[3].low - count;
  const bool moves = plan.copies_spans && taken < plan.tile &&
                     run_end >= lesser<int64_t>(plan.tile, pair.a_length + pair.b_length - count);
  const Cut<int64_t> cut = moves ? start : balanced<int64_t>({i, j}, start, ends[3].low);
  const int64_t place = cut.a + cut.b - count;
  return {cut.a, static_cast<int16_t>(place),
          static_cast<int16_t>(lesser<int64_t>(run_end, plan.tile + 1)),
          -taken < place && place < run_end};
}

// Fills cuts[row][tile], up to the end of each row's last tile, and readies the look-back.
template <class Bits>
__global__ void __launch_bounds__(kTileThreads)
    find_set_cuts(const __grid_constant__ SetJob<Bits> job, TileCut* cuts, uint64_t* words) {
  release_successor();
  clear_look_back(words, job.plan.scan_words);
  const Team team{job.plan.log_lanes};
  const int64_t own = (int64_t{blockIdx.x} * kTileThreads + threadIdx.x) >> team.log_lanes;
  const int64_t index = lesser(own, job.plan.cuts - 1);
  const RowPair<Bits> pair = job.row(index / (job.plan.tiles_per_row + 1));
  const int64_t count = (index - pair.row * (job.plan.tiles_per_row + 1)) * job.plan.tile;
  const TileCut cut = find_cut(pair, job.plan, lesser(count, pair.a_length + pair.b_length));
  if (own == index && team.lane() == 0) cuts[index] = cut;
}

// The results of a tile that holds one key or one side: a span of `a`, then one of `b`. Positions
// count from the tile's start, and the first `pairs` of both sides are paired.
struct Spans {
  uint32_t pairs, a_first, a_kept, b_kept;

  Spans() = default;
  __device__ __forceinline__ Spans(SetOperation operation, uint32_t a_count, uint32_t b_count)
      : pairs(lesser(a_count, b_count)),
        a_first(operation.keeps_pairs ? 0 : pairs),
        a_kept((operation.keeps_only_a ? a_count : pairs) - a_first),
        b_kept(operation.keeps_only_b ? b_count - pairs : 0) {}

  __device__ __forceinline__ uint32_t count() const { return a_kept + b_kept; }
};

// The keys, then each pair of value tensors.
template <class Bits, class Payloads, class Function>
__device__ __forceinline__ void for_each_array(const SetJob<Bits>& job, const Payloads& payloads,
                                               Function function) {
  function({job.problem.a, job.problem.b, static_cast<char*>(job.problem.keys), sizeof(Bits)});
  for_each_move(payloads, [&](const PayloadMove& move) { function(move.payload); });
}

template <class Bits, class Payloads>
__device__ __forceinline__ void copy_spans(const SetJob<Bits>& job, const Staged<false>& staged,
                                           const Spans& spans, int64_t first_out, uint32_t count,
                                           const Payloads& payloads) {
  const SetProblem& problem = job.problem;
  const uint32_t from_a = lesser(spans.a_kept, count);
  const int64_t a_first = staged.a_begin + spans.a_first, b_first = staged.b_begin + spans.pairs;
  fill_indices(problem.a_indices, problem.index_width, first_out, count,
               [&](uint32_t i) { return i < from_a ? a_first + i : -1; });
  fill_indices(problem.b_indices, problem.index_width, first_out, count, [&](uint32_t i) {
    if (i >= from_a) return b_first + (i - from_a);
    return spans.a_first + i < spans.pairs ? staged.b_begin + i : -1;
  });
  const auto copy = [&](const Payload& array) {
    char* const out = array.out + first_out * array.record_bytes;
    if (from_a > 0) {
      copy_bytes(out, array.a.at(staged.first_row, a_first), from_a * array.record_bytes);
    }
    if (count > from_a) {
      copy_bytes(out + from_a * array.record_bytes, array.b.at(staged.first_row, b_first),
                 (count - from_a) * array.record_bytes);
    }
  };
  for_each_array(job, payloads, copy);
}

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
__global__ void __launch_bounds__(kTileThreads,
                                  tuning::resident_set_blocks(sizeof(Bits), kHasPayloads<Payloads>))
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
    for_each_array(job, payloads, [&](const Payload& array) {
      prefetch_bytes(array.a.at(share.row, staged.a_begin + spans.a_first),
                     spans.a_kept * array.record_bytes);
      prefetch_bytes(array.b.at(share.row, staged.b_begin + spans.pairs),
                     spans.b_kept * array.record_bytes);
    });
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
