// Balanced path: a cut through two sorted inputs that keeps every pair of copies on one side.
//
// Merge path puts all of a key's copies in `a` before those in `b`. A set operation takes them in
// pairs instead, and then whatever the longer run has left. The two differ only inside a run.
#pragma once

#include "core/host_device.h"
#include "core/merge_path.h"

namespace selectops {

template <class Index>
struct Cut {
  Index a, b;
};

// Moves a merge path `cut` that lies inside a run of one key. The run begins at `start`, and ends
// in `b` at `b_end`, which need not be sought further from start.b than the cut has taken copies.
// A pair that the cut would split stays before it, so that a + b may grow by one.
template <class Index>
SELECTOPS_HD Cut<Index> balanced(Cut<Index> cut, Cut<Index> start, Index b_end) {
  const Index in_a = cut.a - start.a, in_b = b_end - start.b;
  const Index taken = in_a + (cut.b - start.b);
  const Index pairs = lesser(lesser(in_a, in_b), (taken + 1) / 2);
  const Index rest = greater(taken - pairs, pairs);
  return {start.a + (in_a > in_b ? rest : pairs), start.b + (in_a > in_b ? pairs : rest)};
}

// How many of 0, 1, ... limit - 1 pass before one fails, in about twice the logarithm of that.
template <class Index, class Passes>
SELECTOPS_HD Index gallop(Index limit, Passes passes) {
  Index low = 0;
  SELECTOPS_ROLLED
  while (low < limit) {
    const Index probe = low + lesser(low, (limit - low) / 2);
    if (passes(probe)) {
      low = probe + 1;
    } else {
      limit = probe;
    }
  }
  return low;
}

// The balanced cut after `count` elements. a(i) and b(j) are ranks, which fall. Whatever they are,
// the reads and the cut are in bounds. Needs count < a_length + b_length. Also gives the rank that
// follows the merge path, and whether any copy of it comes before.
template <class Index, class Word, class A, class B>
SELECTOPS_HD Cut<Index> balanced_path(Index count, Index a_length, Index b_length, A a, B b,
                                      Word& next, bool& is_inside_run) {
  const Index i =
      merge_path(count, a_length, b_length, [&](Index x, Index y) { return a(x) >= b(y); });
  const Index j = count - i;
  next = greater<Word>(i < a_length ? a(i) : 0, j < b_length ? b(j) : 0);
  const Index in_a = gallop(i, [&](Index back) { return a(i - 1 - back) == next; });
  const Index in_b = gallop(j, [&](Index back) { return b(j - 1 - back) == next; });
  const Index ahead =
      gallop(lesser(in_a, b_length - j), [&](Index on) { return b(j + on) == next; });
  is_inside_run = in_a + in_b > 0;
  return balanced<Index>({i, j}, {i - in_a, j - in_b}, j + ahead);
}

}  // namespace selectops
