// The walk of a set operation, and how to cut it into stretches that are independent.
//
// A step takes the key that goes first, or one from each side when they are equal. That pairs the
// r-th copy of a key in `a` with the r-th in `b`, and needs no state but the two places.
#pragma once

#include <cstdint>

#include "core/balanced_path.h"
#include "cpu/ranked_row.h"

namespace selectops::cpu {

// The keys of each side that the walk has taken.
using RowCut = Cut<int64_t>;

inline int64_t keys_between(RowCut from, RowCut to) {
  return (to.a - from.a) + (to.b - from.b);
}

// Where the walk from `from` stands after `count` keys, or one more if that would split a pair.
// Even for unsorted rows, it is between `from` and `to` and has taken that many.
template <class Bits>
RowCut advance(const RankedRow<Bits>& a, const RankedRow<Bits>& b, RowCut from, RowCut to,
               int64_t count) {
  if (count >= keys_between(from, to)) return to;
  Rank<Bits> next = 0;
  bool is_inside_run = false;
  const RowCut taken = balanced_path(
      count, to.a - from.a, to.b - from.b, [&](int64_t i) { return a[from.a + i]; },
      [&](int64_t j) { return b[from.b + j]; }, next, is_inside_run);
  return {from.a + taken.a, from.b + taken.b};
}

}  // namespace selectops::cpu
