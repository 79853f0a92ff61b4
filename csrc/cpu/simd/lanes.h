// Reads keys as the rough lanes of a LaneOrder. For a level's source file alone.
#pragma once

#include "cpu/simd/vector.h"

namespace selectops::cpu {
namespace {

// A local copy, which no store can alias, so its vectors stay in registers.
template <class KeyBits, bool kIsFloat>
class Lanes {
 public:
  using Bits = KeyBits;
  using Lane = std::make_signed_t<Bits>;
  using V = Vector<Lane>;
  static constexpr int kCount = kLanes<Lane>;

  explicit Lanes(const LaneOrder<Bits>& order)
      : flip_(splat(order.flip)),
        shift_(splat(order.shift)),
        low_(order.lane_of(order.least)),
        high_(order.lane_of(order.greatest)),
        nan_wins_(order.nan_rank == order.greatest) {}

  V rough(const Bits* keys) const { return rough(load<Lane>(keys)); }

  V rough(V bits) const {
    if constexpr (kIsFloat) {
      const V magnitude = bits & std::numeric_limits<Lane>::max();
      return wrapping_add<Lane>(with_sign(magnitude, bits ^ flip_), shift_);
    } else {
      return bits ^ flip_;
    }
  }

  V exact(V rough) const { return min(max(rough, splat(low_)), splat(high_)); }
  Lane exact(Lane rough) const { return min(max(rough, low_), high_); }
  Lane low() const { return low_; }
  Lane high() const { return high_; }

  // Lane by lane, of at least a vector of keys. The last vector may overlap the one before.
  [[gnu::always_inline]] V maximum(const Bits* keys, int64_t count) const {
    V best = rough(keys + count - kCount);
#pragma GCC unroll 8
    for (int64_t i = 0; i < count - kCount; i += kCount) best = max(best, rough(keys + i));
    return best;
  }

  // The same for many whole vectors, in fewer operations. Unless NaNs lose, the best float is an
  // extreme of the raw bits: the greatest as signed, or the greatest or least as unsigned.
  [[gnu::always_inline]] V long_maximum(const Bits* keys, int64_t count) const {
    if (!kIsFloat || sizeof(Bits) == 8 || !nan_wins_) return maximum(keys, count);
    V positive = load<Lane>(keys);
    auto negative = load<Bits>(keys);
    auto least = negative;
#pragma GCC unroll 8
    for (int64_t i = kCount; i < count; i += kCount) {
      const auto bits = load<Bits>(keys + i);
      positive = max(positive, V(bits));
      negative = max(negative, bits);
      least = min(least, bits);
    }
    return max(rough(positive), max(rough(V(negative)), rough(V(least))));
  }

  // A bit for each of up to kMaskKeys keys, set where its lane is above `bar`.
  [[gnu::always_inline]] uint64_t above(const Bits* keys, int64_t count, V bar) const {
    if (count < kCount) {
      Bits padded[kCount] = {};
      std::memcpy(padded, keys, count * sizeof(Bits));
      return greater_bits(rough(padded), bar) & ((uint64_t{1} << count) - 1);
    }
    uint64_t bits = greater_bits(rough(keys + count - kCount), bar) << (count - kCount);
    for (int64_t i = 0; i < count - kCount; i += kCount) {
      bits |= greater_bits(rough(keys + i), bar) << i;
    }
    return bits;
  }

 private:
  V flip_;
  V shift_;
  Lane low_;
  Lane high_;
  bool nan_wins_;
};

// The memory system keeps up better when it is told. A prefetch cannot fault.
inline void prefetch_ahead(const void* keys, int64_t bytes) {
  constexpr int kDistance = 2048;
  constexpr int kCacheLine = 64;
  for (int64_t line = 0; line < bytes; line += kCacheLine) {
    __builtin_prefetch(static_cast<const char*>(keys) + kDistance + line);
  }
}

}  // namespace
}  // namespace selectops::cpu
