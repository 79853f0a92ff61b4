// One compaction, partition or segmented sort as the back ends see it: rows, strides and pointers.
#pragma once

#include <cstdint>

#include "core/comparison.h"
#include "core/dtype.h"
#include "core/key_order.h"
#include "core/rows.h"

namespace selectops {

// What puts an element in the first part of its row.
enum class Selector : uint8_t {
  Mask,       // its byte of `mask` is not zero
  Threshold,  // it passes `comparison` with thresholds[0]
  RunHead,    // it is within `lengths`, and is first or differs from the element before it
};

// A stable split of each row into one, two or three parts:
//   1  only the selected elements, then padding if `pad`
//   2  the selected elements, then the rest
//   3  the selected elements, the others that pass `comparison` with thresholds[1], then the rest
// A back end writes every count. `length` or `record_bytes` may be 0, and `values` then has no
// data.
struct CompactProblem {
  Selector selector = Selector::Mask;
  Comparison comparison = Comparison::Less;
  DType dtype = DType::UInt8;  // of the elements; a mask selects opaque records instead
  uint8_t parts = 1;
  bool pad = true;
  uint8_t index_width = 0;  // bytes: 4 or 8, or 0 when no indices are wanted

  int64_t rows = 0;
  int64_t length = 0;
  int64_t record_bytes = 0;  // of an element

  RowInput input, mask;
  RowInput thresholds[2];  // each has one element per row
  RowLengths lengths;

  char* values = nullptr;  // contiguous, like the indices: [rows][length]
  void* indices = nullptr;
  int64_t* counts = nullptr;  // [rows][counts_per_row()]

  SELECTOPS_HD int counts_per_row() const { return parts == 3 ? 2 : 1; }
};

// Offsets are clamped to the length. Elements outside every segment stay where they are.
struct SegmentSortProblem {
  DType dtype = DType::Float32;
  bool descending = false;
  uint8_t index_width = 8;  // bytes: 4 or 8

  int64_t length = 0;
  int64_t segments = 0;

  RowInput input;      // one row
  RowLengths offsets;  // offsets.of(s, length), for s from 0 to `segments`

  void* values = nullptr;  // contiguous, like the indices
  void* indices = nullptr;

  Goal goal() const { return descending ? Goal::Largest : Goal::Smallest; }
};

}  // namespace selectops
