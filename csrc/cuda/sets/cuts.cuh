// Cuts long rows into tiles along the balanced path, in a kernel of its own.
#pragma once

#include "core/balanced_path.h"
#include "cuda/sets/methods.cuh"

namespace selectops::cuda {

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

}  // namespace selectops::cuda
