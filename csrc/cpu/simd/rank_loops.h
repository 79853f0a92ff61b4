// The loops over arrays of ranks. For a level's source file alone; kernels.h says what they do.
#pragma once

#include "cpu/simd/vector.h"

namespace selectops::cpu {
namespace {

template <class Word>
Bounds<Word> bounds_of(const Word* ranks, int64_t count) {
  Word low = ~Word{0};
  Word high = 0;
  for (int64_t i = 0; i < count; ++i) {
    low = min(low, ranks[i]);
    high = max(high, ranks[i]);
  }
  return {low, high};
}

template <class Word>
Cut<Word> bisect(const Word* ranks, int64_t count, int64_t k, Bounds<Word> bounds) {
  auto [low, high] = bounds;
  int64_t above_high = 0;
  while (low < high) {
    const Word middle = low + (high - low) / 2;
    Word counted = 0;
    for (int64_t i = 0; i < count; ++i) counted += ranks[i] > middle ? 1 : 0;
    const auto above = static_cast<int64_t>(counted);
    if (above == k) return {middle, 0};
    const bool too_many = above > k;
    low = too_many ? middle + 1 : low;
    high = too_many ? high : middle;
    above_high = too_many ? above_high : above;
  }
  return {low, k - above_high};
}

// A rank's slot is the number of those that go before it. A true comparison is -1 in its lane.
template <class Word>
void order_by_counting(const Word* ranks, int count, uint8_t* order) {
  using Lane = std::make_signed_t<Word>;
  using V = Vector<Lane>;
  constexpr int kCount = kLanes<Lane>;
  constexpr Lane kSign = std::numeric_limits<Lane>::min();
  Lane lanes[kLongestCounted<Word>];
  Lane slots[kLongestCounted<Word>];
  static_assert(sizeof(lanes) % kVectorBytes == 0);
  uint64_t rises = 0;
  uint64_t others = 0;
  for (int i = 0; i < count; i += kCount) {
    const V own = load<Lane>(ranks + i) ^ kSign;
    store(lanes + i, own);
    const uint64_t has_next = (uint64_t{1} << min(count - 1 - i, kCount)) - 1;
    const uint64_t is_rise = greater_bits(load<Lane>(ranks + i + 1) ^ kSign, own);
    rises |= is_rise & has_next;
    others |= ~is_rise & has_next;
  }
  if (count > 4 && (rises == 0 || others == 0)) {  // fewer are often in order by chance
    for (int i = 0; i < count; ++i) order[i] = rises == 0 ? i : count - 1 - i;
    return;
  }

  V lane_numbers{};
  for (int i = 0; i < kCount; ++i) lane_numbers[i] = i;
  for (int first = 0; first < count; first += kCount) {
    const V own = load<Lane>(lanes + first);
    V before = splat<Lane>(first);
#pragma GCC unroll 4
    for (int other = 0; other < first; ++other) before += own > lanes[other];
#pragma GCC unroll 4
    for (int other = first; other < count; ++other) before -= lanes[other] > own;
    for (int i = 0; i < kCount - 1; ++i) before -= (own == lanes[first + i]) & (lane_numbers > i);
    store(slots + first, before);
  }
  for (int i = 0; i < count; ++i) order[slots[i]] = static_cast<uint8_t>(i);
}

}  // namespace
}  // namespace selectops::cpu
