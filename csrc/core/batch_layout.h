// Turns the dims of a call's tensors into the few that a kernel walks.
#pragma once

#include <cstdint>
#include <optional>

#include "core/topk_problem.h"

namespace selectops {

// Collects the dims other than the selected one, in any order, and gives the Batch they form.
class BatchBuilder {
 public:
  // The sizes must be positive, with a product that fits int64.
  void add(int64_t size, const RowOffsets& stride);

  // Empty when more than Batch::kMaxDims remain after merging.
  std::optional<Batch> finish() const;

 private:
  // Unlike RowOffsets it has no initialisers, so an unused entry costs nothing.
  struct Dim {
    int64_t size, input, output, ids, extent;
  };

  static bool precedes(const Dim& a, const Dim& b);

  int count_ = 0;
  Dim dims_[63];  // each has at least two elements
};

// The one stride that walks a tensor in row-major order, if there is one.
std::optional<int64_t> flat_stride(int64_t dims, const int64_t* sizes, const int64_t* strides);

}  // namespace selectops
