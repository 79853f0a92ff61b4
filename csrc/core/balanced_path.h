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

// A search for how many of 0, 1, ... limit - 1 pass before one fails. It takes about twice the
// logarithm of the answer.
template <class Index>
struct Gallop {
  Index limit;
  Index passed = 0;

  SELECTOPS_HD bool is_open() const { return passed < limit; }

  template <class Passes>
  SELECTOPS_HD void step(Passes passes) {
    const Index probe = passed + lesser(passed, (limit - passed) / 2);
    const bool goes_on = is_open() && passes(probe);
    passed = goes_on ? probe + 1 : passed;
    limit = goes_on ? limit : probe;
  }
};

template <class Index, class Passes>
SELECTOPS_HD Index gallop(Index limit, Passes passes) {
  Gallop<Index> search{limit};
  while (search.is_open()) search.step(passes);
  return search.passed;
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
  // Side by side, so that their reads overlap.
  Gallop<Index> in_a{i}, in_b{j}, ahead{lesser(i, b_length - j)};
  SELECTOPS_ROLLED
  while (in_a.is_open() || in_b.is_open() || ahead.is_open()) {
    in_a.step([&](Index back) { return a(i - 1 - back) == next; });
    in_b.step([&](Index back) { return b(j - 1 - back) == next; });
    ahead.step([&](Index on) { return b(j + on) == next; });
    ahead.limit = greater(ahead.passed, lesser(ahead.limit, in_a.limit));
  }
  is_inside_run = in_a.passed + in_b.passed > 0;
  return balanced<Index>({i, j}, {i - in_a.passed, j - in_b.passed}, j + ahead.passed);
}

}  // namespace selectops
