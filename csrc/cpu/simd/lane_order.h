// A KeyOrder as vector lanes compute it: in the key's own width, signed, and in few operations.
//
// A key's *rough* lane is its bits with some flipped. For a float it is the signed magnitude plus
// a shift, which wraps the NaNs of one sign round to join those of the other. Keys of one rank can
// differ in rough lanes only beyond the lanes of the least and the greatest rank. So a clamp makes
// a lane exact, and since a clamp commutes with a maximum, it can wait until after one.
#pragma once

#include <cstdint>
#include <type_traits>

#include "core/key_order.h"

namespace selectops::cpu {

template <class Bits>
struct LaneOrder : KeyOrder<Bits> {
  using Word = Rank<Bits>;
  using Lane = std::make_signed_t<Bits>;
  using KeyOrder<Bits>::kAllBits;
  using KeyOrder<Bits>::kTopBit;

  bool is_float = false;
  Lane flip = 0;
  Lane shift = 0;
  Word least = 0;  // of the ranks that a key can have
  Word greatest = kAllBits;

  LaneOrder(DType type, Goal wanted)
      : KeyOrder<Bits>(type, wanted), is_float(info(type).encoding == Encoding::Float) {
    const Word worst_number = this->rank(this->padding);
    if (is_float) {
      const Word best_number = this->rank(this->padding ^ kTopBit);
      least = lesser(worst_number, this->nan_rank);
      greatest = greater(best_number, this->nan_rank);
      flip = static_cast<Lane>(wanted == Goal::Largest ? 0 : kTopBit);
      shift = static_cast<Lane>(wanted == Goal::Smallest ? kAllBits - greatest : Word{0} - least);
    } else {
      flip = static_cast<Lane>(this->rank(0) ^ kTopBit);
      least = worst_number;
      if (type == DType::Bool) greatest = least + 1;
    }
  }

  Lane lane_of(Word rank) const { return static_cast<Lane>(rank + kTopBit + Word(shift)); }

  // Of an exact lane.
  Word rank_of(Lane lane) const { return (Word(lane) - kTopBit - Word(shift)) & kAllBits; }
};

}  // namespace selectops::cpu
