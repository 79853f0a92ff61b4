#include "ops/checks/compact.h"

#include <array>
#include <cstddef>

#include "ops/checks/checks.h"
#include "ops/checks/layout.h"
#include "ops/checks/rows.h"

namespace selectops::ops {
namespace {

// In the order of Comparison.
constexpr std::array<std::string_view, 6> kComparisonNames = {"lt", "le", "gt", "ge", "eq", "ne"};

Comparison check_comparison(const char* op, std::string_view name) {
  for (size_t i = 0; i < kComparisonNames.size(); ++i) {
    if (kComparisonNames[i] == name) return static_cast<Comparison>(i);
  }
  fail(op, "comparison is '", name, "', but must be one of lt, le, gt, ge, eq, ne");
}

void check_mask(const char* op, const TensorView& mask, const TensorView& self) {
  check_strided(op, "mask", mask);
  if (mask.type.key != DType::Bool)
    fail(op, "mask has dtype ", mask.type.name, ", but must be bool");
  check_same_device(op, "mask", mask, "self", self);
  check_has_dims(op, "mask", mask);
  check_starts_with(op, "self", self, "mask", mask);
}

Shape one_per_row(const TensorView& self) {
  return with_size(self, self.dims - 1, 1);
}

void check_threshold(const char* op, const char* name, const TensorView& threshold,
                     const TensorView& self) {
  check_strided(op, name, threshold);
  check_same_dtype(op, name, threshold, "self", self);
  check_same_device(op, name, threshold, "self", self);
  check_broadcasts_to(op, name, threshold, one_per_row(self), "one element per row of self");
}

// Checks `self` and what selects from it.
void check_selector(CompactProblem& problem, const CompactArguments& arguments) {
  const char* op = arguments.op;
  const TensorView& self = arguments.self;
  if (arguments.selector == Selector::Mask) {
    check_plain(op, "self", self);
    check_mask(op, arguments.mask, self);
    return;
  }
  problem.dtype = check_rows(op, "self", self);
  if (arguments.selector == Selector::RunHead) {
    check_lengths(op, "lengths", arguments.lengths, "self", self);
  } else if (arguments.parts == 3) {
    check_threshold(op, "low", arguments.thresholds[0], self);
    check_threshold(op, "high", arguments.thresholds[1], self);
  } else {
    problem.comparison = check_comparison(op, arguments.comparison);
    check_threshold(op, "threshold", arguments.thresholds[0], self);
  }
}

}  // namespace

CompactCall check_compact(const CompactArguments& arguments) {
  const char* op = arguments.op;
  const TensorView& self = arguments.self;
  CompactCall call;
  CompactProblem& problem = call.problem;
  check_selector(problem, arguments);
  const int64_t dim = arguments.dim();
  problem.length = self.sizes[dim];
  call.index_dtype = check_index_dtype(op, arguments.index_dtype, problem.length);
  check_output_size(op, shape_of(self));
  call.counts_shape = Shape(self.sizes, dim);
  if (arguments.parts == 3) call.counts_shape.push_back(2);

  problem.selector = arguments.selector;
  problem.parts = arguments.parts;
  problem.pad = arguments.pad;
  problem.index_width = arguments.selector == Selector::Mask ? 0 : info(call.index_dtype).width;
  problem.rows = count_rows(self, dim);
  return call;
}

void lay_out(CompactProblem& problem, const CompactArguments& arguments, Copier& copier) {
  const TensorView& self = arguments.self;
  const int64_t dim = arguments.dim();
  // With no records to allocate, nothing has kept their size from overflowing.
  if (problem.length > 0) problem.record_bytes = count_record_bytes(self, dim);
  if (problem.record_bytes > 0) problem.input = describe_rows(self, dim, problem.length, copier);
  if (problem.selector == Selector::Mask) {
    problem.mask = describe_rows(arguments.mask, dim, problem.length, copier);
  } else if (problem.selector == Selector::Threshold) {
    for (int i = 0; i < problem.counts_per_row(); ++i) {
      problem.thresholds[i] = describe_per_row(arguments.thresholds[i], one_per_row(self), copier);
    }
  } else {
    problem.lengths = describe_lengths(arguments.lengths, copier);
  }
}

SegmentSortCall check_segment_sort(const SegmentSortArguments& arguments) {
  const char* op = SegmentSortArguments::kOp;
  const TensorView& self = arguments.self;
  SegmentSortCall call;
  SegmentSortProblem& problem = call.problem;
  problem.dtype = check_keys(op, "self", self);
  check_is_1d(op, self);
  check_offsets(op, arguments.offsets, self);
  problem.length = self.sizes[0];
  call.index_dtype = check_index_dtype(op, arguments.index_dtype, problem.length);
  check_output_size(op, shape_of(self));

  problem.descending = arguments.descending;
  problem.index_width = info(call.index_dtype).width;
  problem.segments = arguments.offsets.sizes[0] - 1;
  return call;
}

void lay_out(SegmentSortProblem& problem, const SegmentSortArguments& arguments, Copier& copier) {
  problem.input = describe_rows(arguments.self, 0, problem.length, copier);
  problem.offsets = describe_lengths(arguments.offsets, copier);
}

}  // namespace selectops::ops
