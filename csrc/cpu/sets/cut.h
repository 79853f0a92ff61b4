// The walk of a set operation, and how to cut it into stretches that are independent.
//
// A step takes the key that goes first, or one from each side when they are equal. That pairs the
// r-th copy of a key in `a` with the r-th in `b`, and needs no state but the two places.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/merge_path.h"
#include "cpu/ranked_row.h"

namespace selectops::cpu {

// The keys of each side that the walk has taken.
struct Cut {
  int64_t a = 0;
  int64_t b = 0;

  int64_t total() const { return a + b; }
};

// Balanced path: where the walk from `from` stands after `count` keys, or one fewer if that would
// split a pair. Even for unsorted rows, it is between `from` and `to` and has taken that many.
template <class Bits>
Cut advance(const RankedRow<Bits>& a, const RankedRow<Bits>& b, Cut from, Cut to, int64_t count) {
  if (count >= to.total() - from.total()) return to;
  const auto a_first = [&](int64_t i, int64_t j) { return a[from.a + i] >= b[from.b + j]; };
  const int64_t from_a = merge_path(count, to.a - from.a, to.b - from.b, a_first);
  const Cut cut{from.a + from_a, from.b + count - from_a};
  if (from_a == 0 || cut.b == to.b || a[cut.a - 1] != b[cut.b]) return cut;

  // A merge takes all the copies in `a` first, whereas the walk takes them from both sides alike.
  const Rank<Bits> key = b[cut.b];
  const auto copies_before = [key](const RankedRow<Bits>& row, int64_t end, int64_t most) {
    return gallop(0, most, [&](int64_t back) { return row[end - 1 - back] == key; });
  };
  const Cut run{cut.a - copies_before(a, cut.a, from_a),
                cut.b - copies_before(b, cut.b, count - from_a)};
  const int64_t taken = cut.total() - run.total();
  const int64_t in_a = a.skip_through(key, cut.a, to.a) - run.a;
  const int64_t in_b = b.skip_through(key, cut.b, to.b) - run.b;
  const int64_t pairs = std::min({taken / 2, in_a, in_b});
  if (pairs == in_b) return {run.a + taken - pairs, run.b + pairs};
  if (pairs == in_a) return {run.a + pairs, run.b + taken - pairs};
  return {run.a + pairs, run.b + pairs};
}

}  // namespace selectops::cpu
