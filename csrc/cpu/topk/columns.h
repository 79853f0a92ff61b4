// k = 1 for very short rows, and for rows that are interleaved, as along any dim but the last.
//
// A group of rows advances together, one vector lane to a row, so interleaved rows are read in the
// order of their memory.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/key_order.h"
#include "cpu/topk/scan.h"
#include "cpu/vectorized.h"

namespace selectops::cpu {

// `keys` is the first of `columns` rows, which start `row_stride` apart.
template <class Bits>
SELECTOPS_VECTORIZED void find_column_winners(Keys<Bits> keys, Range range, int64_t columns,
                                              int64_t row_stride, KeyOrder<Bits> order,
                                              Rank<Bits>* __restrict ranks,
                                              int64_t* __restrict positions) {
  std::fill_n(ranks, columns, 0);
  std::fill_n(positions, columns, range.begin);
  for (int64_t position = range.begin; position < range.end; ++position) {
    const Bits* const across = keys.from(position).data;
    const auto update = [&](int64_t column, Bits key) {
      const Rank<Bits> rank = order.rank(key);
      const int64_t wins = -int64_t{rank > ranks[column]};  // as a mask, to keep branches out
      positions[column] = (position & wins) | (positions[column] & ~wins);
      ranks[column] = greater(ranks[column], rank);
    };
    if (row_stride == 1) {
      for (int64_t column = 0; column < columns; ++column) update(column, across[column]);
    } else {
      for (int64_t column = 0; column < columns; ++column) {
        update(column, across[column * row_stride]);
      }
    }
  }
}

}  // namespace selectops::cpu
