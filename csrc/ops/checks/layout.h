// Describes valid tensors to the kernels, and copies only those whose layout has no description.
#pragma once

#include <cstdint>
#include <optional>

#include "core/rows.h"
#include "ops/checks/tensor_view.h"

namespace selectops::ops {

// The shape of `tensor`, but with `size` along `dim`.
Shape with_size(const TensorView& tensor, int64_t dim, int64_t size);

// The rows run along `dim`. The dims before it are the batch, and those after it a record.
int64_t count_rows(const TensorView& tensor, int64_t dim);
int64_t count_record_bytes(const TensorView& tensor, int64_t dim);

// The stride of `tensor` along `dim` of a shape with `dims` dims to which it broadcasts.
int64_t broadcast_stride(const TensorView& tensor, int64_t dim, int64_t dims);

IndexArray index_array(const TensorView& tensor);

// The first `length` elements of each row. No others are copied.
RowInput describe_rows(const TensorView& tensor, int64_t dim, int64_t length, Copier& copier);

// All the elements, in row-major order, as one row.
RowInput describe_flattened(const TensorView& tensor, Copier& copier);

// One element for each row, from a tensor that broadcasts to `shape`.
RowInput describe_per_row(const TensorView& tensor, const Shape& shape, Copier& copier);

// Lengths or offsets, in row-major order.
RowLengths describe_lengths(const std::optional<TensorView>& lengths, Copier& copier);

}  // namespace selectops::ops
