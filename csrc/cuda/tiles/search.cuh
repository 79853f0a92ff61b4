// Searches in device memory by teams of 1 to 32 lanes, with a probe per lane in each round.
//
// Wide teams need few rounds, and narrow ones few reads. Probes lie at multiples of powers of two,
// so that the first rounds of all searches read the same few cached keys.
#pragma once

#include "core/merge_path.h"
#include "cuda/tiles/tile.cuh"

namespace selectops::cuda {

// The least and the greatest answer that a search may still have.
struct Bounds {
  int64_t low, high;
};

// An aligned group of lanes.
struct Team {
  int log_lanes;

  __device__ __forceinline__ int lanes() const { return 1 << log_lanes; }
  __device__ __forceinline__ int lane() const { return threadIdx.x & (lanes() - 1); }
  __device__ __forceinline__ uint32_t number() const { return threadIdx.x >> log_lanes; }

  // The team's votes, from bit 0 on. The whole warp must take part.
  __device__ __forceinline__ uint32_t ballot(bool vote) const {
    return __ballot_sync(kAllLanes, vote) >> (lane_id() - lane()) & kAllLanes >> (kWarp - lanes());
  }
};

// Narrows each of N searches, side by side, to within `slack` of the first i that fails
// passes(search, i). Only i from low to high - 1 are tried, and it ends whatever they give. The
// whole warp must take part.
template <int N, class Passes>
__device__ __forceinline__ void search(Team team, Bounds (&searches)[N], int slack, Passes passes) {
  for (;;) {
    bool is_open = false;
#pragma unroll
    for (int s = 0; s < N; ++s) is_open |= searches[s].high - searches[s].low > slack;
    if (!__any_sync(kAllLanes, is_open)) return;

    int shift[N] = {};
    bool passed[N];
    const auto probe = [&](int s, int lane) {
      return ((searches[s].low >> shift[s]) + lane + 1) << shift[s];
    };
#pragma unroll
    for (int s = 0; s < N; ++s) {
      const auto [low, high] = searches[s];
      shift[s] = greater(bit_length(high - low) - 1 - team.log_lanes, 0);
      if ((high >> shift[s]) - (low >> shift[s]) > team.lanes()) ++shift[s];
      const int64_t own = probe(s, team.lane());
      passed[s] = own <= high && passes(s, own - 1);
    }
#pragma unroll
    for (int s = 0; s < N; ++s) {
      const int leading = __clz(__brev(~team.ballot(passed[s])));
      if (leading < team.lanes())
        searches[s].high = lesser(searches[s].high, probe(s, leading) - 1);
      if (leading > 0) searches[s].low = probe(s, leading - 1);
    }
  }
}

template <class Passes>
__device__ __forceinline__ Bounds search(Team team, Bounds bounds, int slack, Passes passes) {
  Bounds searches[] = {bounds};
  search(team, searches, slack, [&](int, int64_t i) { return passes(i); });
  return searches[0];
}

// One row of two sorted inputs.
template <class Bits>
struct RowPair {
  const KeyOrder<Bits>& order;
  const RowInput &a, &b;
  int64_t row, a_length, b_length;

  __device__ __forceinline__ Rank<Bits> a_rank(int64_t i) const {
    return rank_at(order, a.at(row, i));
  }

  __device__ __forceinline__ Rank<Bits> b_rank(int64_t j) const {
    return rank_at(order, b.at(row, j));
  }

  // How many of the first `count` results of their merge come from `a`.
  __device__ __forceinline__ Bounds merge_path(Team team, int64_t count, int slack) const {
    const CutRange<int64_t> range(count, a_length, b_length);
    return search(team, {range.low, range.high}, slack,
                  [&](int64_t i) { return a_rank(i) >= b_rank(count - 1 - i); });
  }
};

}  // namespace selectops::cuda
