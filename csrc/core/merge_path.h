// Merge path: where the first `count` results of a stable merge end in each of its two inputs.
#pragma once

#include "core/host_device.h"

namespace selectops {

// The numbers of keys that `a` can give to the first `count` results.
template <class Index>
struct CutRange {
  Index low, high;

  CutRange() = default;
  SELECTOPS_HD CutRange(Index count, Index a_length, Index b_length)
      : low(count > b_length ? count - b_length : 0), high(lesser(count, a_length)) {}
};

// How many of the first `count` results come from `a`. a_first(i, j) says whether a[i] goes before
// b[j], as it does on a tie. Whatever that says, the result is in the CutRange, and so are the
// reads.
template <class Index, class AFirst>
SELECTOPS_HD Index merge_path(Index count, Index a_length, Index b_length, AFirst a_first) {
  CutRange<Index> range(count, a_length, b_length);
  while (range.low < range.high) {
    const Index middle = range.low + (range.high - range.low) / 2;
    if (a_first(middle, count - 1 - middle)) {
      range.low = middle + 1;
    } else {
      range.high = middle;
    }
  }
  return range.low;
}

}  // namespace selectops
