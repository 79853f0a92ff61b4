// The loops that read keys. Each is free of branches on the data, so that it vectorises.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/key_order.h"
#include "core/topk_problem.h"
#include "cpu/vectorized.h"

namespace selectops::cpu {

// The keys of a row, from some position on.
template <class Bits>
struct Keys {
  const Bits* data;
  int64_t stride;

  Bits operator[](int64_t position) const { return data[position * stride]; }
  Keys from(int64_t position) const { return {data + position * stride, stride}; }
};

template <class Bits>
Keys<Bits> keys_of(const TopkProblem& problem, const RowSpan& span) {
  return {static_cast<const Bits*>(problem.input) + span.at.input, problem.input_stride};
}

// The positions [begin, end) of a row.
struct Range {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t length() const { return end - begin; }
};

inline Range part_of(int64_t length, int64_t part, int64_t parts) {
  const int64_t share = ceil_div(length, parts);
  return {std::min(part * share, length), std::min((part + 1) * share, length)};
}

// `order` is passed by value throughout: the compiler then knows that no store changes it.
template <class Bits>
SELECTOPS_VECTORIZED void compute_ranks(Keys<Bits> keys, int64_t count, KeyOrder<Bits> order,
                                        Rank<Bits>* __restrict ranks) {
  if (keys.stride == 1) {
    for (int64_t i = 0; i < count; ++i) ranks[i] = order.rank(keys.data[i]);
  } else {
    for (int64_t i = 0; i < count; ++i) ranks[i] = order.rank(keys[i]);
  }
}

// The greatest rank in each `block` keys. The last block may be short.
template <class Bits>
SELECTOPS_VECTORIZED void compute_block_maxima(Keys<Bits> keys, int64_t count, int64_t block,
                                               KeyOrder<Bits> order,
                                               Rank<Bits>* __restrict maxima) {
  for (int64_t begin = 0; begin < count; begin += block) {
    const int64_t end = std::min(begin + block, count);
    Rank<Bits> best = 0;
    if (keys.stride == 1) {
      for (int64_t i = begin; i < end; ++i) best = greater(best, order.rank(keys.data[i]));
    } else {
      for (int64_t i = begin; i < end; ++i) best = greater(best, order.rank(keys[i]));
    }
    *maxima++ = best;
  }
}

}  // namespace selectops::cpu
