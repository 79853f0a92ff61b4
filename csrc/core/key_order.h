// The one definition of the order of keys, for every dtype, on host and device.
//
// A key's bits map to an unsigned rank, and the greater rank wins. Equal keys have equal ranks:
// every NaN shares one, and so do the two zeros and all true bytes. A rank fits the key's width.
// The dtype and the direction are a few run-time constants, so one kernel serves a whole width.
#pragma once

#include <cstdint>
#include <type_traits>

#include "core/dtype.h"
#include "core/host_device.h"

namespace selectops {

enum class Goal : uint8_t {
  Largest,           // NaN first
  Smallest,          // NaN last, as in top-k
  SmallestNanFirst,  // as in min, amin and argmin
};

template <class Bits>
using Rank = std::conditional_t<sizeof(Bits) <= 4, uint32_t, uint64_t>;

template <class Bits>
struct KeyOrder {
  using Word = Rank<Bits>;
  static constexpr Word kAllBits = static_cast<Bits>(~Bits{0});
  static constexpr Word kTopBit = kAllBits / 2 + 1;

  Word sign_flip = 0;              // makes a signed integer unsigned
  Word magnitude_mask = kAllBits;  // drops a float's sign
  Word largest_number = kAllBits;  // any greater magnitude takes nan_rank
  Word origin = 0;                 // the rank of magnitude zero
  Word step = 1;                   // +1 or -1: what a rank gains as the key grows
  Word nan_rank = 0;
  Bits padding = 0;  // the worst value, which fills unused slots
  DType dtype = DType::UInt64;
  Goal goal = Goal::Largest;

  // The order in which ranks themselves compare.
  KeyOrder() = default;

  KeyOrder(DType type, Goal wanted) : dtype(type), goal(wanted) {
    const bool largest = goal == Goal::Largest;
    step = largest ? Word{1} : ~Word{0};
    origin = largest ? 0 : kAllBits;
    switch (info(dtype).encoding) {
      case Encoding::Float:
        magnitude_mask = kTopBit - 1;
        largest_number = static_cast<Word>(info(dtype).infinity);
        origin = kTopBit;
        nan_rank =
            goal == Goal::Smallest ? origin - largest_number - 1 : origin + largest_number + 1;
        padding = static_cast<Bits>(largest ? largest_number | kTopBit : largest_number);
        break;
      case Encoding::Signed:
        sign_flip = kTopBit;
        [[fallthrough]];
      case Encoding::Unsigned:
        padding = static_cast<Bits>(origin ^ sign_flip);
        break;
      case Encoding::Bool:
        largest_number = 0;
        nan_rank = origin + step;
        padding = largest ? 0 : 1;
        break;
    }
  }

  SELECTOPS_HD Word rank(Word bits) const {
    const Word magnitude = (bits ^ sign_flip) & magnitude_mask;
    const Word direction = bits > magnitude_mask ? Word{0} - step : step;
    return magnitude > largest_number ? nan_rank : origin + direction * magnitude;
  }

  // An integer's rank and its bits differ by an XOR with integer_flip().
  SELECTOPS_HD bool is_integer() const { return largest_number == kAllBits; }
  SELECTOPS_HD Word integer_flip() const { return sign_flip ^ origin; }

  // False for the ranks that several bit patterns may share. Those keys must be read again.
  SELECTOPS_HD bool is_invertible(Word rank) const { return rank != nan_rank && rank != origin; }

  SELECTOPS_HD Bits invert(Word rank) const {
    const Word offset = (rank - origin) * step;
    return static_cast<Bits>(offset > magnitude_mask ? (Word{0} - offset) | kTopBit
                                                     : offset ^ sign_flip);
  }
};

}  // namespace selectops
