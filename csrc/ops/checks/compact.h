// From the arguments of a compaction, a partition or segment_sort to its problem, once for every
// device.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/compact_problem.h"
#include "ops/checks/tensor_view.h"

namespace selectops::ops {

// The arguments of all six ops. Each op fills those that it has.
struct CompactArguments {
  const char* op = "compact";
  Selector selector = Selector::Mask;
  uint8_t parts = 1;
  TensorView self, mask;
  std::string_view comparison = "lt";
  TensorView thresholds[2];  // `threshold`, or `low` and `high`
  std::optional<TensorView> lengths;
  bool pad = true;
  std::optional<ElementType> index_dtype;

  // The dim along which elements move.
  int64_t dim() const { return (selector == Selector::Mask ? mask : self).dims - 1; }
};

// A call whose arguments are valid. The values and the indices have the shape of `self`.
struct CompactCall {
  CompactProblem problem;  // without strides or pointers until `lay_out`
  Shape counts_shape;
  DType index_dtype = DType::Int64;
};

CompactCall check_compact(const CompactArguments& arguments);

// Fills the inputs of a problem that has rows.
void lay_out(CompactProblem& problem, const CompactArguments& arguments, Copier& copier);

struct SegmentSortArguments {
  static constexpr const char* kOp = "segment_sort";
  TensorView self, offsets;
  bool descending = false;
  std::optional<ElementType> index_dtype;
};

struct SegmentSortCall {
  SegmentSortProblem problem;  // without strides or pointers until `lay_out`
  DType index_dtype = DType::Int64;
};

SegmentSortCall check_segment_sort(const SegmentSortArguments& arguments);

// Fills the inputs of a problem that has elements.
void lay_out(SegmentSortProblem& problem, const SegmentSortArguments& arguments, Copier& copier);

}  // namespace selectops::ops
