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
// passes(search, load(search, i)). Only i from low to high - 1 are loaded, and it ends whatever
// they hold. The whole warp must take part.
template <int N, class Load, class Passes>
__device__ __forceinline__ void search(Team team, Bounds (&searches)[N], int slack, Load load,
                                       Passes passes) {
  // A search probes the multiples of `step` that follow `base`.
  int64_t base[N], step[N];
#pragma unroll
  for (int s = 0; s < N; ++s) {
    const auto [low, high] = searches[s];
    int shift = greater(bit_length(high - low) - 1 - team.log_lanes, 0);
    if ((high >> shift) - (low >> shift) > team.lanes()) ++shift;
    step[s] = int64_t{1} << shift;
    base[s] = low & -step[s];
  }
  for (;;) {
    bool is_open = false;
#pragma unroll
    for (int s = 0; s < N; ++s)
      is_open |= searches[s].high - greater(searches[s].low, base[s]) > slack;
    if (!__any_sync(kAllLanes, is_open)) break;

    bool is_low[N], is_loaded[N];
    decltype(load(0, 0)) loaded[N] = {};
#pragma unroll
    for (int s = 0; s < N; ++s) {
      const int64_t own = base[s] + static_cast<uint32_t>(team.lane() + 1) * step[s];
      is_low[s] = own <= searches[s].low;
      is_loaded[s] = !is_low[s] && own <= searches[s].high;
      if (is_loaded[s]) loaded[s] = load(s, own - 1);
    }
#pragma unroll
    for (int s = 0; s < N; ++s) {
      const uint32_t votes = team.ballot(is_low[s] | (is_loaded[s] & passes(s, loaded[s])));
      base[s] += static_cast<uint32_t>(__popc(votes)) * step[s];
      searches[s].high = lesser(searches[s].high, base[s] + step[s] - 1);
      step[s] = ((step[s] - 1) >> greater(team.log_lanes, 1)) + 1;
    }
  }
#pragma unroll
  for (int s = 0; s < N; ++s) searches[s].low = greater(searches[s].low, base[s]);
}

// One row of two sorted inputs.
template <class Bits>
struct RowPair {
  const KeyOrder<Bits>& order;
  const RowInput &a, &b;
  int64_t row, a_length, b_length;

  __device__ __forceinline__ Bits a_key(int64_t i) const { return key_at<Bits>(a.at(row, i)); }
  __device__ __forceinline__ Bits b_key(int64_t j) const { return key_at<Bits>(b.at(row, j)); }

  // How many of the first `count` results of their merge come from `a`.
  __device__ __forceinline__ Bounds merge_path(Team team, int64_t count, int slack) const {
    struct Keys {
      Bits a, b;
    };
    const CutRange<int64_t> range(count, a_length, b_length);
    Bounds path[] = {{range.low, range.high}};
    search(
        team, path, slack, [&](int, int64_t i) { return Keys{a_key(i), b_key(count - 1 - i)}; },
        [&](int, Keys keys) { return order.rank(keys.a) >= order.rank(keys.b); });
    return path[0];
  }
};

}  // namespace selectops::cuda
