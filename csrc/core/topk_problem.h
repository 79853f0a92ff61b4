// One top-k or arg-reduction call as the back ends see it: rows, strides and pointers.
//
// A reduction is top-k with k = 1. Strides and offsets count elements. The planners read
// everything but the pointers, so a problem can be planned before anything is allocated.
#pragma once

#include <cstdint>

#include "core/dtype.h"
#include "core/host_device.h"
#include "core/key_order.h"
#include "core/rows.h"

namespace selectops {

// An offset, or a stride, in each of the arrays that have one entry or one run per row.
struct RowOffsets {
  int64_t input = 0;
  int64_t output = 0;  // values and indices have the same layout
  int64_t ids = 0;
  int64_t extent = 0;  // into `extents`

  SELECTOPS_HD void advance(const RowOffsets& stride, int64_t steps) {
    input += steps * stride.input;
    output += steps * stride.output;
    ids += steps * stride.ids;
    extent += steps * stride.extent;
  }
};

// The dims other than the selected one: without those of size 1, ordered by rising input stride
// (broadcast dims last), and merged wherever all four strides allow. There is always at least one.
// Row r has index r % size[0] in the first, so neighbouring rows are as close as the input allows.
struct Batch {
  static constexpr int kMaxDims = 5;
  int dims = 1;
  int64_t size[kMaxDims] = {1};
  RowOffsets stride[kMaxDims] = {};
};

// What `TopkProblem::extents` holds.
enum class Extents : uint8_t {
  None,     // every row has `length` elements
  Lengths,  // one length per row
  Offsets,  // CSR offsets into one array of `length` elements
};

// Where one row lies. Position p of the row is input[at.input + p * input_stride].
struct RowSpan {
  RowOffsets at;
  int64_t length = 0;
  int64_t first_index = 0;  // what is reported for position 0
};

struct TopkProblem {
  DType dtype = DType::Float32;
  Goal goal = Goal::Largest;
  bool sorted = true;
  Extents ragged = Extents::None;
  bool wants_values = true;
  uint8_t index_width = 8;  // bytes: 4 or 8, or 0 when no indices are wanted

  int64_t rows = 0;
  int64_t length = 0;  // no row is longer
  int64_t k = 0;       // may exceed `length` only in a ragged problem

  // Along the selected dim.
  int64_t input_stride = 1;
  int64_t output_stride = 1;
  int64_t ids_stride = 0;
  Batch batch;

  const void* input = nullptr;
  IndexArray extents;
  IndexArray ids;  // no data: report positions
  void* values = nullptr;
  void* indices = nullptr;

  // Lengths and offsets are clamped here, so whatever they hold, the span is in bounds.
  SELECTOPS_HD RowSpan locate(int64_t row) const {
    RowSpan span;
    if (batch.dims == 1) {
      span.at.advance(batch.stride[0], row);
    } else {
      SELECTOPS_ROLLED
      for (int dim = 0; dim < batch.dims; ++dim) {
        const int64_t rest = dim + 1 < batch.dims ? row / batch.size[dim] : 0;
        span.at.advance(batch.stride[dim], row - rest * batch.size[dim]);
        row = rest;
      }
    }
    span.length = length;
    if (ragged == Extents::Lengths) {
      span.length = extent(span.at.extent);
    } else if (ragged == Extents::Offsets) {
      span.first_index = extent(span.at.extent);
      const int64_t end = extent(span.at.extent + batch.stride[0].extent);
      span.length = greater<int64_t>(end - span.first_index, 0);
      span.at.input += span.first_index * input_stride;
      span.at.ids += span.first_index * ids_stride;
    }
    return span;
  }

  // Reports the element at `position`, whose rank is `rank`, in output slot `slot` of its row.
  template <class Bits>
  SELECTOPS_HD void write_winner(const RowSpan& span, const KeyOrder<Bits>& order, int64_t slot,
                                 Rank<Bits> rank, int64_t position) const {
    if (wants_values) {
      write_value(span, slot,
                  order.is_invertible(rank) ? order.invert(rank) : key<Bits>(span, position));
    }
    write_position(span, slot, position);
  }

  template <class Bits>
  SELECTOPS_HD void write_padding(const RowSpan& span, const KeyOrder<Bits>& order,
                                  int64_t slot) const {
    if (wants_values) write_value(span, slot, order.padding);
    if (index_width != 0) write_index(span, slot, -1);
  }

  template <class Bits>
  SELECTOPS_HD Bits key(const RowSpan& span, int64_t position) const {
    return static_cast<const Bits*>(input)[span.at.input + position * input_stride];
  }

  template <class Bits>
  SELECTOPS_HD void write_value(const RowSpan& span, int64_t slot, Bits bits) const {
    static_cast<Bits*>(values)[span.at.output + slot * output_stride] = bits;
  }

  SELECTOPS_HD void write_position(const RowSpan& span, int64_t slot, int64_t position) const {
    if (index_width == 0) return;
    write_index(span, slot,
                ids.data != nullptr ? ids[span.at.ids + position * ids_stride]
                                    : span.first_index + position);
  }

 private:
  SELECTOPS_HD int64_t extent(int64_t i) const { return clamped<int64_t>(extents[i], 0, length); }

  SELECTOPS_HD void write_index(const RowSpan& span, int64_t slot, int64_t index) const {
    const int64_t at = span.at.output + slot * output_stride;
    if (index_width == 8) {
      static_cast<int64_t*>(indices)[at] = index;
    } else {
      static_cast<int32_t*>(indices)[at] = static_cast<int32_t>(index);
    }
  }
};

}  // namespace selectops
