// Flags each element of a block with its part: bit p of its flag is set if it belongs to part p.
#pragma once

#include <cstdint>

#include "core/compact_problem.h"
#include "core/comparison.h"
#include "cpu/flags.h"
#include "cpu/ranked_row.h"
#include "cpu/vectorized.h"

namespace selectops::cpu {

// The flag of the first part, or else of the second.
inline uint8_t first_or_second(bool is_first) {
  return static_cast<uint8_t>(2 - is_first);
}

class MaskSelector {
 public:
  explicit MaskSelector(const CompactProblem& problem) : mask_(problem.mask) {}

  SELECTOPS_VECTORIZED void flag(int64_t row, int64_t begin, int count,
                                 uint8_t* __restrict flags) const {
    const char* mask = mask_.at(row, begin);
    const int64_t stride = mask_.stride;
    if (stride == 1) {
      for (int i = 0; i < count; ++i) flags[i] = first_or_second(mask[i] != 0);
    } else {
      for (int i = 0; i < count; ++i) flags[i] = first_or_second(mask[i * stride] != 0);
    }
  }

 private:
  RowInput mask_;
};

template <class Bits>
class ThresholdSelector {
 public:
  explicit ThresholdSelector(const CompactProblem& problem)
      : problem_(problem), ranker_(problem.dtype, Goal::Largest) {}

  SELECTOPS_VECTORIZED void flag(int64_t row, int64_t begin, int count,
                                 uint8_t* __restrict flags) const {
    const RankedRow<Bits> keys(problem_.input, row, ranker_);
    const Passes<Bits> first = passes(0, row);
    if (problem_.parts < 3) {
      keys.for_each(begin, count,
                    [=](int i, Rank<Bits> rank) { flags[i] = first_or_second(first(rank)); });
      return;
    }
    const Passes<Bits> second = passes(1, row);
    keys.for_each(begin, count, [=](int i, Rank<Bits> rank) {
      const int is_first = first(rank);
      const int is_second = second(rank);
      flags[i] = static_cast<uint8_t>(4 - 2 * (is_first | is_second) - is_first);
    });
  }

 private:
  Passes<Bits> passes(int which, int64_t row) const {
    return {ranker_.order(), problem_.comparison,
            load_key<Bits>(problem_.thresholds[which].at(row, 0))};
  }

  const CompactProblem& problem_;
  Ranker<Bits> ranker_;
};

// It flags the first part only.
template <class Bits>
class RunHeadSelector {
 public:
  explicit RunHeadSelector(const CompactProblem& problem)
      : input_(problem.input), ranker_(problem.dtype, Goal::Largest) {}

  void flag(int64_t row, int64_t begin, int count, uint8_t* flags) const {
    flag_heads(RankedRow<Bits>(input_, row, ranker_), begin, count, flags);
  }

 private:
  RowInput input_;
  Ranker<Bits> ranker_;
};

}  // namespace selectops::cpu
