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

struct alignas(SetPlan::kCutBytes) TileCut {
  uint64_t a : 62;
  uint64_t is_late : 1;        // by one element, which completes a pair
  uint64_t is_inside_run : 1;  // a copy of `next` comes before the cut
  uint64_t next;               // the rank that follows the merge path, if any does
};
static_assert(sizeof(TileCut) == SetPlan::kCutBytes);

// As balanced_path, by a team and with its three searches side by side.
template <class Bits>
__device__ __forceinline__ TileCut find_cut(const RowPair<Bits>& pair, Team team, int64_t count) {
  const int64_t i = pair.merge_path(team, count, 0).low, j = count - i;
  const bool has_a = i < pair.a_length, has_b = j < pair.b_length;
  const Rank<Bits> next =
      greater<Rank<Bits>>(has_a ? pair.a_rank(i) : 0, has_b ? pair.b_rank(j) : 0);
  const Rank<Bits> last_a = i > 0 ? pair.a_rank(i - 1) : ~next;
  const Rank<Bits> last_b = j > 0 ? pair.b_rank(j - 1) : ~next;
  const bool in_a = (has_a || has_b) && last_a == next, in_b = (has_a || has_b) && last_b == next;

  Bounds ends[] = {
      {in_a ? 0 : i, i - in_a}, {in_b ? 0 : j, j - in_b}, {j, in_a ? pair.b_length : j}};
  search(team, ends, 0, [&](int end, int64_t at) {
    const Rank<Bits> rank = end == 0 ? pair.a_rank(at) : pair.b_rank(at);
    return end == 2 ? rank >= next : rank > next;
  });
  const Cut<int64_t> cut = balanced<int64_t>({i, j}, {ends[0].low, ends[1].low}, ends[2].low);
  return {static_cast<uint64_t>(cut.a), cut.a + cut.b > count, in_a || in_b, next};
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
  const TileCut cut = find_cut(pair, team, lesser(count, pair.a_length + pair.b_length));
  if (own == index && team.lane() == 0) cuts[index] = cut;
}

// The results of a tile that holds one key or one side: a span of `a`, then one of `b`. Positions
// count from the tile's start, and the first `pairs` of both sides are paired.
struct Spans {
  uint32_t pairs, a_first, a_kept, b_kept;

  __device__ __forceinline__ Spans(SetOperation operation, uint32_t a_count, uint32_t b_count)
      : pairs(lesser(a_count, b_count)),
        a_first(operation.keeps_pairs ? 0 : pairs),
        a_kept((operation.keeps_only_a ? a_count : pairs) - a_first),
        b_kept(operation.keeps_only_b ? b_count - pairs : 0) {}
};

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
  copy({problem.a, problem.b, static_cast<char*>(problem.keys), sizeof(Bits)});
  for_each_move(payloads, [&](const PayloadMove& move) { copy(move.payload); });
}

template <class Bits, class Payloads>
__global__ void __launch_bounds__(kTileThreads,
                                  tuning::resident_set_blocks(sizeof(Bits), kHasPayloads<Payloads>))
    set_tiles(const __grid_constant__ SetJob<Bits> job, const TileCut* cuts, uint64_t* words,
              const __grid_constant__ Payloads payloads) {
  __shared__ int warp_counts[kTileWarps];
  const SetProblem& problem = job.problem;
  await_predecessor();
  const RowShare share(problem, job.plan, words);
  const TileCut first = cuts[share.tile + share.row], last = cuts[share.tile + share.row + 1];
  const RowPair<Bits> pair = job.row(share.row);
  const int64_t start = int64_t{share.index} * job.plan.tile;
  const int64_t left = pair.a_length + pair.b_length - start;
  if (left <= 0 && share.index > 0) return;
  const bool is_last = left <= job.plan.tile;

  // The clamps only act on unsorted input.
  const int64_t total = lesser<int64_t>(left, job.plan.tile) + last.is_late - first.is_late;
  Staged<false> staged;
  staged.first_row = share.row;
  staged.a_begin = first.a;
  staged.b_begin = start + first.is_late - first.a;
  const CutRange<int64_t> possible(total, pair.a_length - staged.a_begin,
                                   pair.b_length - staged.b_begin);
  staged.a_count = clamped<int64_t>(last.a - staged.a_begin, possible.low, possible.high);
  staged.b_count = total - staged.a_count;

  const bool has_one_key = !is_last && first.next == last.next;
  const bool has_one_side = staged.a_count == 0 || staged.b_count == 0;
  const uint32_t most = has_one_key && problem.unique ? !first.is_inside_run : ~0u;
  const Spans spans(problem.operation, lesser(staged.a_count, most), lesser(staged.b_count, most));
  uint32_t count = spans.a_kept + spans.b_kept;
  const bool is_spans = has_one_key || (has_one_side && (count == 0 || !problem.unique));
  if (is_spans && (count == 0 || job.plan.copies_spans)) {
    share.publish(count);
    const int64_t first_out = share.claim(count, is_last);
    if (count > 0) copy_spans(job, staged, spans, first_out, count, payloads);
    return;
  }

  const SetMemory<Bits> memory(job);
  stage_ranks(job.order, staged, problem.a, problem.b, memory.ranks);
  __syncthreads();
  const StagedRow row{
      0, staged.a_count, staged.a_count, staged.b_count, first.is_inside_run != 0, first.next};
  const Walk walk = walk_run(job, memory.ranks, row, threadIdx.x);
  const uint32_t slot = block_exclusive_sum(__popc(walk.kept), warp_counts);
  count = block_total(warp_counts);
  share.publish(count);
  list_survivors(job, walk, slot, ~0u, memory);
  const int64_t first_out = share.claim(count, is_last);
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
