// Compaction, partition and segment_sort, written once for every back end: check, allocate, run.
//
// A back end supplies
//   allocator(op, device)     an Allocator, or an error when it cannot serve the device
//   run(op, device, problem)  runs a CompactProblem that has rows, or a SegmentSortProblem that has
//                             elements
#pragma once

#include <cstdint>
#include <tuple>
#include <utility>

#include "ops/boxing.h"
#include "ops/checks/compact.h"
#include "ops/tensor.h"

namespace selectops::ops {

template <class Backend>
class CompactOps {
 public:
  static void register_with(Library& library) {
    library.impl("compact", &boxed<&compact>)
        .impl("compact_if", &boxed<&compact_if>)
        .impl("partition", &boxed<&partition>)
        .impl("partition_if", &boxed<&partition_if>)
        .impl("partition_three_way", &boxed<&partition_three_way>)
        .impl("unique_sorted", &boxed<&unique_sorted>)
        .impl(SegmentSortArguments::kOp, &boxed<&segment_sort>);
  }

 private:
  // The values, the indices unless a mask selects, and the counts.
  static TensorTriple execute(const CompactArguments& arguments) {
    const TensorView& self = arguments.self;
    CompactCall call = check_compact(arguments);
    CompactProblem& problem = call.problem;
    Allocator allocator = Backend::allocator(arguments.op, self.device);
    const Shape shape = shape_of(self);
    Tensor values = allocator.empty(shape, self.type);
    Tensor indices = problem.index_width != 0 ? allocator.empty(shape, call.index_dtype) : Tensor();
    Tensor counts = allocator.empty(call.counts_shape, DType::Int64);
    if (problem.rows > 0) {
      lay_out(problem, arguments, allocator);
      problem.values = static_cast<char*>(values.mutable_data());
      if (problem.index_width != 0) problem.indices = indices.mutable_data();
      problem.counts = static_cast<int64_t*>(counts.mutable_data());
      Backend::run(arguments.op, self.device, problem);
    }
    return {std::move(values), std::move(indices), std::move(counts)};
  }

  static CompactArguments common(const char* op, Selector selector, uint8_t parts,
                                 const Tensor& self, bool pad, const MaybeType& index_dtype) {
    CompactArguments arguments;
    arguments.op = op;
    arguments.selector = selector;
    arguments.parts = parts;
    arguments.self = self.view();
    arguments.pad = pad;
    arguments.index_dtype = view_of(index_dtype);
    return arguments;
  }

  static TensorPair by_mask(CompactArguments arguments, const Tensor& mask) {
    arguments.mask = mask.view();
    auto [values, indices, count] = execute(arguments);
    return {std::move(values), std::move(count)};
  }

  static TensorTriple by_threshold(CompactArguments arguments, const String& comparison,
                                   const Tensor& threshold) {
    arguments.comparison = comparison.view();
    arguments.thresholds[0] = threshold.view();
    return execute(arguments);
  }

  static TensorPair compact(const Tensor& self, const Tensor& mask, bool pad) {
    return by_mask(common("compact", Selector::Mask, 1, self, pad, {}), mask);
  }

  static TensorPair partition(const Tensor& self, const Tensor& mask) {
    return by_mask(common("partition", Selector::Mask, 2, self, false, {}), mask);
  }

  static TensorTriple compact_if(const Tensor& self, const String& comparison,
                                 const Tensor& threshold, bool pad, const MaybeType& index_dtype) {
    return by_threshold(common("compact_if", Selector::Threshold, 1, self, pad, index_dtype),
                        comparison, threshold);
  }

  static TensorTriple partition_if(const Tensor& self, const String& comparison,
                                   const Tensor& threshold, const MaybeType& index_dtype) {
    return by_threshold(common("partition_if", Selector::Threshold, 2, self, false, index_dtype),
                        comparison, threshold);
  }

  static TensorTriple partition_three_way(const Tensor& self, const Tensor& low, const Tensor& high,
                                          const MaybeType& index_dtype) {
    CompactArguments arguments =
        common("partition_three_way", Selector::Threshold, 3, self, false, index_dtype);
    arguments.thresholds[0] = low.view();
    arguments.thresholds[1] = high.view();
    return execute(arguments);
  }

  static TensorTriple unique_sorted(const Tensor& self, const MaybeTensor& lengths, bool pad,
                                    const MaybeType& index_dtype) {
    CompactArguments arguments =
        common("unique_sorted", Selector::RunHead, 1, self, pad, index_dtype);
    arguments.lengths = view_of(lengths);
    return execute(arguments);
  }

  static TensorPair segment_sort(const Tensor& self, const Tensor& offsets, bool descending,
                                 const MaybeType& index_dtype) {
    const SegmentSortArguments arguments{self.view(), offsets.view(), descending,
                                         view_of(index_dtype)};
    const Device& device = arguments.self.device;
    SegmentSortCall call = check_segment_sort(arguments);
    SegmentSortProblem& problem = call.problem;
    Allocator allocator = Backend::allocator(SegmentSortArguments::kOp, device);
    const Shape shape = shape_of(arguments.self);
    Tensor values = allocator.empty(shape, problem.dtype);
    Tensor indices = allocator.empty(shape, call.index_dtype);
    if (problem.length > 0) {
      lay_out(problem, arguments, allocator);
      problem.values = values.mutable_data();
      problem.indices = indices.mutable_data();
      Backend::run(SegmentSortArguments::kOp, device, problem);
    }
    return {std::move(values), std::move(indices)};
  }
};

}  // namespace selectops::ops
