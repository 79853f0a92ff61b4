// A comparison with a threshold, as a run-time value: the ranks that pass form one interval.
#pragma once

#include <cstdint>

#include "core/host_device.h"
#include "core/key_order.h"

namespace selectops {

enum class Comparison : uint8_t { Less, LessEqual, Greater, GreaterEqual, Equal, NotEqual };

// Has the meaning of torch.lt and the rest: with a NaN on either side, only NotEqual passes.
template <class Bits>
class Passes {
 public:
  using Word = Rank<Bits>;

  // The order's goal must be Goal::Largest.
  SELECTOPS_HD Passes(const KeyOrder<Bits>& order, Comparison comparison, Bits threshold) {
    const bool is_float = order.magnitude_mask != KeyOrder<Bits>::kAllBits;
    const Word top = is_float ? order.nan_rank - 1 : KeyOrder<Bits>::kAllBits;
    const Word rank = order.rank(threshold);
    Word high = rank;
    bool is_empty = rank > top;
    low_ = rank;
    if (comparison == Comparison::Less || comparison == Comparison::LessEqual) low_ = 0;
    if (comparison == Comparison::Greater || comparison == Comparison::GreaterEqual) high = top;
    if (comparison == Comparison::Less) is_empty |= high-- == 0;
    if (comparison == Comparison::Greater) is_empty |= low_++ == top;
    // No rank is outside the widest interval.
    width_ = is_empty ? ~Word{0} : high - low_;
    outside_ = is_empty != (comparison == Comparison::NotEqual);
  }

  SELECTOPS_HD bool is_within(Word rank) const { return rank - low_ <= width_; }
  SELECTOPS_HD bool takes_outside() const { return outside_; }
  SELECTOPS_HD bool operator()(Word rank) const { return is_within(rank) != outside_; }

 private:
  Word low_, width_;
  bool outside_;
};

}  // namespace selectops
