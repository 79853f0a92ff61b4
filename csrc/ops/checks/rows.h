// The checks of an op that works along the last dim of a batch of rows.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "core/dtype.h"
#include "ops/checks/checks.h"
#include "ops/checks/tensor_view.h"

namespace selectops::ops {

// Expanded rows can be so long that the sum overflows.
inline int64_t saturated_sum(int64_t a, int64_t b) {
  return a + std::min(b, std::numeric_limits<int64_t>::max() - a);
}

// The shape of `rows` without its last dim.
inline Shape batch_shape(const TensorView& rows) {
  return {rows.sizes, rows.dims - 1};
}

// Whether the shapes differ only in the last dim. `rows` must have one.
inline bool have_same_batch(const TensorView& rows, const TensorView& other) {
  return rows.dims == other.dims && std::equal(rows.sizes, rows.sizes + rows.dims - 1, other.sizes);
}

void check_has_dims(const char* op, const char* name, const TensorView& tensor);

// Keys with at least one dim. Returns their dtype.
DType check_rows(const char* op, const char* name, const TensorView& keys);

// `tensor` has a record for each element of `other`.
template <class Name>
void check_starts_with(const char* op, const Name& name, const TensorView& tensor,
                       const char* other_name, const TensorView& other) {
  if (tensor.dims < other.dims ||
      !std::equal(other.sizes, other.sizes + other.dims, tensor.sizes)) {
    fail(op, name, " has shape ", shape_of(tensor), ", but must start with the shape of ",
         other_name, ", ", shape_of(other));
  }
}

// If given, one length for each of the rows.
void check_lengths(const char* op, const char* name, const std::optional<TensorView>& lengths,
                   const char* rows_name, const TensorView& rows);

// The size of the keys' result, and of that of each value tensor.
void check_output_sizes(const char* op, const Shape& keys, const std::vector<TensorView>& values);

}  // namespace selectops::ops
