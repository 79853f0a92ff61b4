// The loops that read keys for k > 1. For a level's source file alone; kernels.h says what they do.
#pragma once

#include "cpu/simd/lanes.h"

namespace selectops::cpu {
namespace {

// A lane to a row. Each pair of keys is compared once, and a true comparison is -1 in its lane.
template <class L, class Bits = typename L::Bits>
void order_columns(const Tile<Bits>& tile, const LaneOrder<Bits>& order, Bits* slots) {
  using Lane = typename L::Lane;
  using V = typename L::V;
  const L lanes(order);
  const auto [keys, rows, length, stride] = tile;
  V seen[kLongestShortRow];
  V places[kLongestShortRow];
  for (int64_t row = 0; row < rows; row += L::kCount) {
    for (int64_t i = 0; i < length; ++i) {
      const V own = seen[i] = lanes.exact(lanes.rough(keys + i * stride + row));
      V place = splat(static_cast<Lane>(i));
#pragma GCC unroll 2
      for (int64_t earlier = 0; earlier < i; ++earlier) {
        const V overtakes = own > seen[earlier];
        place += overtakes;
        places[earlier] -= overtakes;
      }
      places[i] = place;
    }
    for (int64_t i = 0; i < length; ++i) store(slots + i * stride + row, places[i]);
  }
}

// Vector i of `out` becomes the maximum of the vectors i, i + width, i + 2 * width and so on of
// `from`. Neighbours thus land in different groups, which keeps the bound tight on sorted rows.
template <bool kReadsKeys, class L, class Bits = typename L::Bits>
[[gnu::always_inline]] inline void deal(const L& lanes, const Bits* from, int64_t count,
                                        int64_t width, Bits* out) {
  using Lane = typename L::Lane;
  constexpr int64_t kBand = 16;  // few enough streams for the cache
  for (int64_t band = 0; band < count; band += kBand * width) {
    const int64_t end = lesser(band + kBand * width, count);
    for (int64_t column = 0; column < width; column += L::kCount) {
      auto best = band == 0 ? splat(lanes.low()) : load<Lane>(out + column);
      for (int64_t i = band + column; i < end; i += width) {
        if constexpr (kReadsKeys) prefetch_ahead(from + i, 1);
        best = max(best, kReadsKeys ? lanes.rough(from + i) : load<Lane>(from + i));
      }
      store(out + column, lanes.exact(best));
    }
  }
}

// Keys past the last whole block, or vector, are in no group.
template <class L, class Bits = typename L::Bits>
int64_t summarize(const Run<Bits>& run, const LaneOrder<Bits>& order, int64_t wanted,
                  Rank<Bits>* __restrict ranks) {
  using Lane = typename L::Lane;
  const L lanes(order);
  const auto [keys, length, first_position, block_bits, maxima] = run;
  const int64_t count = (block_bits > 0 ? length >> block_bits : length / L::kCount) * L::kCount;
  int64_t groups = lesser(round_up<int64_t>(wanted, L::kCount), count);
  Bits* const dealt = block_bits > 0 ? maxima + count : maxima;
  if (block_bits > 0) {
    const Bits* next = keys;
    for (int64_t i = 0; i < count; i += L::kCount) {
      auto best = splat(lanes.low());
      for (const Bits* end = next + (int64_t{1} << block_bits); next < end; next += kMaskKeys) {
        prefetch_ahead(next, kMaskKeys * sizeof(Bits));
        best = max(best, lanes.maximum(next, kMaskKeys));
      }
      store(maxima + i, best);
    }
    deal<false>(lanes, maxima, count, groups, dealt);
  } else {
    deal<true>(lanes, keys, count, groups, dealt);
  }
  for (int64_t i = 0; i < groups; ++i) ranks[i] = order.rank_of(static_cast<Lane>(dealt[i]));
  while (groups >= 2 * wanted && groups % 2 == 0) {
    groups /= 2;
    for (int64_t i = 0; i < groups; ++i) ranks[i] = max(ranks[i], ranks[i + groups]);
  }
  return groups;
}

template <class Bits>
int64_t collect_all(const Run<Bits>& run, const KeyOrder<Bits> order, int64_t begin,
                    Entries<Rank<Bits>>& list, int64_t limit) {
  const int64_t count = lesser(run.count - begin, limit - list.count);
  const int64_t first = run.first_position + begin;
  const Bits* const keys = run.keys + begin;
  Rank<Bits>* __restrict const ranks = list.ranks + list.count;
  int64_t* __restrict const positions = list.positions + list.count;
  for (int64_t i = 0; i < count; ++i) ranks[i] = order.rank(keys[i]);
  for (int64_t i = 0; i < count; ++i) positions[i] = first + i;
  list.count += count;
  return begin + count;
}

template <class L, class Bits = typename L::Bits>
int64_t collect(const Run<Bits>& run, const LaneOrder<Bits>& order, int64_t begin,
                const std::optional<Rank<Bits>>& bar, Entries<Rank<Bits>>& list, int64_t limit) {
  using Lane = typename L::Lane;
  if (!bar) return collect_all<Bits>(run, order, begin, list, limit);
  const auto [keys, length, first_position, block_bits, maxima] = run;
  if (*bar >= order.greatest) return length;

  const L lanes(order);
  const auto bar_lanes = splat(order.lane_of(*bar));
  const int64_t blocks = block_bits > 0 ? length >> block_bits : 0;
  int64_t* const positions = list.positions;
  int64_t count = list.count;
  int64_t resume = length;
  uint64_t unseen = ~uint64_t{0} << (begin % kMaskKeys);
  for (int64_t at = begin - begin % kMaskKeys; at < resume; at += kMaskKeys) {
    int64_t block = at >> block_bits;
    if (block < blocks && at == block << block_bits && at >= begin) {
      while (block < blocks && !greater_bits(load<Lane>(maxima + block * L::kCount), bar_lanes)) {
        ++block;
      }
      at = block << block_bits;
    }
    uint64_t found = length - at >= kMaskKeys ? lanes.above(keys + at, kMaskKeys, bar_lanes)
                                              : lanes.above(keys + at, length - at, bar_lanes);
    for (found &= std::exchange(unseen, ~uint64_t{0}); found != 0; found &= found - 1) {
      const int64_t index = at + __builtin_ctzll(found);
      if (count == limit) {
        resume = index;
        break;
      }
      positions[count++] = first_position + index;
    }
  }

  const KeyOrder<Bits> local = order;
  Rank<Bits>* __restrict const ranks = list.ranks;
  for (int64_t i = list.count; i < count; ++i) {
    ranks[i] = local.rank(keys[positions[i] - first_position]);
  }
  list.count = count;
  return resume;
}

}  // namespace
}  // namespace selectops::cpu
