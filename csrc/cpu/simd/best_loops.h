// The loops for k = 1. For a level's source file alone; kernels.h says what they do.
#pragma once

#include "cpu/simd/lanes.h"

namespace selectops::cpu {
namespace {

// In bytes. A block ends in a reduction across lanes, which costs as much as reading two vectors.
inline constexpr int kShortBlock = 256;
inline constexpr int kLongBlock = 1024;

// One core gets more from memory when it reads this many distant rows in turn.
inline constexpr int kStreams = 4;

// The best lane so far, and where the block starts in which it first occurs.
template <class Lane>
struct Lead {
  Lane lane;
  int64_t begin;

  // With no branch, which would often be mispredicted.
  void update(Lane other, int64_t other_begin) {
    begin += (other_begin - begin) & -int64_t{other > lane};
    lane = max(lane, other);
  }
};

// Of `rows` rows that start `gap` apart. A row's last block may overlap the one before.
template <class L, class Lane = typename L::Lane>
[[gnu::always_inline]] inline void lead_long_blocks(const L& lanes, const typename L::Bits* keys,
                                                    int rows, int64_t gap, int64_t length,
                                                    Lead<Lane>* leads) {
  constexpr int64_t kBlock = kLongBlock / sizeof(Lane);
  for (int row = 0; row < rows; ++row) leads[row] = {lanes.low(), 0};
  bool can_improve = true;
  for (int64_t next = 0; next < length && can_improve; next += kBlock) {
    const int64_t begin = lesser(next, length - kBlock);
    can_improve = false;
#pragma GCC unroll 1
    for (int row = 0; row < rows; ++row) {
      const auto* const block = keys + row * gap + begin;
      prefetch_ahead(block, kLongBlock);
      leads[row].update(lanes.exact(greatest_lane<Lane>(lanes.long_maximum(block, kBlock))), begin);
      can_improve |= leads[row].lane < lanes.high();
    }
  }
}

// The best of `count` keys, and the first short block that has it.
template <bool kIsFirstRead, class L, class Lane = typename L::Lane, class Bits = typename L::Bits>
[[gnu::always_inline]] inline Lead<Lane> lead_short_blocks(const L& lanes, const Bits* keys,
                                                           int64_t count) {
  constexpr int64_t kBlock = kShortBlock / sizeof(Lane);
  if (count < kBlock) return {lanes.exact(greatest_lane<Lane>(lanes.maximum(keys, count))), 0};
  Lead<Lane> lead{lanes.low(), 0};
  for (int64_t next = 0; next < count; next += kBlock) {
    const int64_t begin = lesser(next, count - kBlock);
    if constexpr (kIsFirstRead) prefetch_ahead(keys + begin, kShortBlock);
    lead.update(lanes.exact(greatest_lane<Lane>(lanes.maximum(keys + begin, kBlock))), begin);
  }
  return lead;
}

// Where the best of `count` keys first occurs, given its lane.
template <class L, class Lane = typename L::Lane>
[[gnu::always_inline]] inline int64_t find_lane(const L& lanes, const typename L::Bits* keys,
                                                int64_t count, Lane best) {
  if (best == lanes.low()) return 0;
  const auto bar = splat<Lane>(best - 1);
  for (int64_t i = 0; i < count; i += kMaskKeys) {
    const uint64_t found = lanes.above(keys + i, lesser<int64_t>(count - i, kMaskKeys), bar);
    if (found != 0) return i + __builtin_ctzll(found);
  }
  return 0;  // another thread has written to the keys
}

// Reports the first best of the `count` keys from `begin` on as that of `row`.
template <bool kIsFirstRead, class L, class Lane = typename L::Lane, class Bits = typename L::Bits>
[[gnu::always_inline]] inline void report_best(const L& lanes, const LaneOrder<Bits>& order,
                                               const Bits* keys, int64_t begin, int64_t count,
                                               Bests<Bits> bests, int64_t row) {
  int64_t position = begin;
  if (count < L::kCount) {
    Lead<Lane> lead{lanes.low(), 0};
    for (int64_t i = 0; i < count; ++i) lead.update(order.lane_of(order.rank(keys[begin + i])), i);
    position += lead.begin;
  } else {
    const Lead<Lane> lead = lead_short_blocks<kIsFirstRead>(lanes, keys + begin, count);
    const Rank<Bits> rank = order.rank_of(lead.lane);
    if (bests.positions == nullptr && order.is_invertible(rank)) {
      bests.keys[row] = order.invert(rank);
      return;
    }
    position += lead.begin;
    position += find_lane(lanes, keys + position,
                          lesser<int64_t>(count, kShortBlock / sizeof(Lane)), lead.lane);
  }
  bests.keys[row] = keys[position];
  if (bests.positions != nullptr) bests.positions[row] = position;
}

// Takes only maxima, of long blocks and then of short ones, and searches just the block that wins.
template <class L, class Bits = typename L::Bits>
void best_of_rows(const Tile<Bits>& tile, const LaneOrder<Bits>& order, Bests<Bits> bests) {
  using Lane = typename L::Lane;
  constexpr int64_t kBlock = kLongBlock / sizeof(Lane);
  const L lanes(order);
  const auto [keys, rows, length, stride] = tile;
  if (length < 4 * kBlock) {
    for (int64_t row = 0; row < rows; ++row) {
      report_best<true>(lanes, order, keys + row * stride, 0, length, bests, row);
    }
    return;
  }
  const int64_t share = ceil_div<int64_t>(rows, kStreams);
  for (int64_t first = 0; first < share; ++first) {
    const auto streams = static_cast<int>(ceil_div(rows - first, share));
    Lead<Lane> leads[kStreams];
    lead_long_blocks(lanes, keys + first * stride, streams, share * stride, length, leads);
    for (int stream = 0; stream < streams; ++stream) {
      const int64_t row = first + stream * share;
      report_best<false>(lanes, order, keys + row * stride, leads[stream].begin, kBlock, bests,
                         row);
    }
  }
}

// A lane to a row, so the keys are read in the order of their memory. A second lane holds the best
// key's bits. A third holds the step that found it, and is emptied before it can overflow.
template <class L, class Bits = typename L::Bits>
void best_of_columns(const Tile<Bits>& tile, const LaneOrder<Bits>& order, Bests<Bits> bests) {
  using Lane = typename L::Lane;
  using V = typename L::V;
  constexpr int64_t kMostSteps = lesser<int64_t>(std::numeric_limits<Lane>::max(), 1 << 14);
  constexpr int64_t kBand = 4;  // steps for which the lanes stay in registers
  const L lanes(order);
  const auto [keys, rows, length, stride] = tile;
  const auto [best_keys, positions] = bests;
  alignas(kVectorBytes) Lane leads[kMostColumns];
  alignas(kVectorBytes) Lane steps[kMostColumns];

  for (int64_t first = 0; first < length; first += kMostSteps) {
    const int64_t count = lesser(length - first, kMostSteps);
    for (int64_t row = 0; first > 0 && row < rows; ++row) steps[row] = -1;
    for (int64_t band = 0; band < count; band += kBand) {
      const int64_t done = first + band;
      // The last band is followed by the first of the next rows.
      const int64_t ahead = done + kBand < length ? kBand * stride : rows - done * stride;
      const Bits* lines[kBand];
      V numbers[kBand];
      for (int64_t i = 0; i < kBand; ++i) {
        const int64_t step = lesser(band + i, count - 1);  // to read a key twice changes nothing
        lines[i] = keys + (first + step) * stride;
        numbers[i] = splat(static_cast<Lane>(step));
      }
      for (int64_t next = 0; next < rows; next += L::kCount) {
        const int64_t row = lesser(next, rows - L::kCount);
        V lead = done == 0 ? splat(lanes.low()) : load<Lane>(leads + row);
        V key = load<Lane>(done == 0 ? keys + row : best_keys + row);
        V step = done == 0 ? V{} : load<Lane>(steps + row);
        for (int64_t i = 0; i < kBand; ++i) {
          __builtin_prefetch(lines[i] + row + ahead);
          const V bits = load<Lane>(lines[i] + row);
          const V lane = min(lanes.rough(bits), splat(lanes.high()));  // no lead is below low()
          key = lane > lead ? bits : key;
          step = lane > lead ? numbers[i] : step;
          lead = max(lead, lane);
        }
        store(leads + row, lead);
        store(best_keys + row, key);
        store(steps + row, step);
      }
    }
    if (positions == nullptr) continue;
    for (int64_t row = 0; first == 0 && row < rows; ++row) positions[row] = Bits(steps[row]);
    for (int64_t row = 0; first > 0 && row < rows; ++row) {
      positions[row] += (first + steps[row] - positions[row]) & -int64_t{steps[row] >= 0};
    }
  }
}

}  // namespace
}  // namespace selectops::cpu
