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

// The first best of `count` keys, as a block of one.
template <bool kIsFirstRead, class L, class Lane = typename L::Lane, class Bits = typename L::Bits>
[[gnu::always_inline]] inline Lead<Lane> first_best(const L& lanes, const LaneOrder<Bits>& order,
                                                    const Bits* keys, int64_t count) {
  constexpr int64_t kBlock = kShortBlock / sizeof(Lane);
  Lead<Lane> lead{lanes.low(), 0};
  if (count < L::kCount) {
    for (int64_t i = 0; i < count; ++i) lead.update(order.lane_of(order.rank(keys[i])), i);
    return lead;
  }
  if (count < kBlock) {
    lead.lane = lanes.exact(greatest_lane<Lane>(lanes.maximum(keys, count)));
  } else {
    for (int64_t next = 0; next < count; next += kBlock) {
      const int64_t begin = lesser(next, count - kBlock);
      if constexpr (kIsFirstRead) prefetch_ahead(keys + begin, kShortBlock);
      lead.update(lanes.exact(greatest_lane<Lane>(lanes.maximum(keys + begin, kBlock))), begin);
    }
    count = kBlock;
  }
  if (lead.lane == lanes.low()) return lead;
  const auto bar = splat<Lane>(lead.lane - 1);
  for (int64_t i = 0; i < count; i += kMaskKeys) {
    const uint64_t found =
        lanes.above(keys + lead.begin + i, lesser<int64_t>(count - i, kMaskKeys), bar);
    if (found != 0) return {lead.lane, lead.begin + i + __builtin_ctzll(found)};
  }
  return lead;  // another thread has written to the keys
}

// Takes only maxima, of long blocks and then of short ones, and searches just the block that wins.
template <class L, class Bits = typename L::Bits>
void best_of_rows(const Tile<Bits>& tile, const LaneOrder<Bits>& order, Rank<Bits>* ranks,
                  int64_t* positions) {
  using Lane = typename L::Lane;
  constexpr int64_t kBlock = kLongBlock / sizeof(Lane);
  const L lanes(order);
  const auto [keys, rows, length, stride] = tile;
  if (length < 4 * kBlock) {
    for (int64_t row = 0; row < rows; ++row) {
      const Lead<Lane> best = first_best<true>(lanes, order, keys + row * stride, length);
      ranks[row] = order.rank_of(best.lane);
      positions[row] = best.begin;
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
      const int64_t begin = leads[stream].begin;
      const Lead<Lane> best = first_best<false>(lanes, order, keys + row * stride + begin, kBlock);
      ranks[row] = order.rank_of(best.lane);
      positions[row] = begin + best.begin;
    }
  }
}

// A lane to a row, so the keys are read in the order of their memory. A second lane holds the step
// that found the best, and is emptied into `positions` before it can overflow.
template <class L, class Bits = typename L::Bits>
void best_of_columns(const Tile<Bits>& tile, const LaneOrder<Bits>& order, Rank<Bits>* ranks,
                     int64_t* positions) {
  using Lane = typename L::Lane;
  using V = typename L::V;
  constexpr int64_t kMostSteps = lesser<int64_t>(std::numeric_limits<Lane>::max(), 1 << 14);
  constexpr int64_t kBand = 4;  // steps for which the lanes stay in registers
  const L lanes(order);
  const auto [keys, rows, length, stride] = tile;
  alignas(kVectorBytes) Lane leads[kMostColumns];
  alignas(kVectorBytes) Lane steps[kMostColumns];
  for (int64_t row = 0; row < rows; ++row) leads[row] = lanes.low();
  for (int64_t row = 0; row < rows; ++row) positions[row] = 0;

  for (int64_t first = 0; first < length; first += kMostSteps) {
    const int64_t count = lesser(length - first, kMostSteps);
    for (int64_t row = 0; row < rows; ++row) steps[row] = -1;
    for (int64_t band = 0; band < count; band += kBand) {
      const Bits* lines[kBand];
      V numbers[kBand];
      for (int64_t i = 0; i < kBand; ++i) {
        const int64_t step = lesser(band + i, count - 1);  // to read a key twice changes nothing
        lines[i] = keys + (first + step) * stride;
        numbers[i] = splat(static_cast<Lane>(step));
      }
      for (int64_t next = 0; next < rows; next += L::kCount) {
        const int64_t row = lesser(next, rows - L::kCount);
        V lead = load<Lane>(leads + row);
        V step = load<Lane>(steps + row);
        for (int64_t i = 0; i < kBand; ++i) {
          __builtin_prefetch(lines[i] + row + kBand * stride);
          const V lane = lanes.exact(lanes.rough(lines[i] + row));
          step = lane > lead ? numbers[i] : step;
          lead = max(lead, lane);
        }
        store(leads + row, lead);
        store(steps + row, step);
      }
    }
    for (int64_t row = 0; row < rows; ++row) {
      positions[row] += (first + steps[row] - positions[row]) & -int64_t{steps[row] >= 0};
    }
  }
  const LaneOrder<Bits> local = order;
  for (int64_t row = 0; row < rows; ++row) ranks[row] = local.rank_of(leads[row]);
}

}  // namespace
}  // namespace selectops::cpu
