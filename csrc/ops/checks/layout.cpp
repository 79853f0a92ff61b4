#include "ops/checks/layout.h"

#include "core/batch_layout.h"

namespace selectops::ops {
namespace {

int64_t product(const int64_t* begin, const int64_t* end) {
  int64_t result = 1;
  for (const int64_t* size = begin; size != end; ++size) result *= *size;
  return result;
}

// Empty unless one stride walks the dims before `dim`, and those after it are contiguous.
std::optional<RowInput> in_place(const TensorView& tensor, int64_t dim) {
  const int64_t next = dim + 1;
  const std::optional<int64_t> row_stride = flat_stride(dim, tensor.sizes, tensor.strides);
  const auto record_stride =
      flat_stride(tensor.dims - next, tensor.sizes + next, tensor.strides + next);
  if (!row_stride || record_stride != 1) return std::nullopt;

  // torch leaves the stride of a dim of size 1 arbitrary. It gets that of a contiguous tensor.
  const int64_t width = tensor.type.width;
  return RowInput{
      static_cast<const char*>(tensor.data), count_rows(tensor, dim) > 1 ? *row_stride * width : 0,
      tensor.sizes[dim] > 1 ? tensor.strides[dim] * width : count_record_bytes(tensor, dim)};
}

}  // namespace

Shape with_size(const TensorView& tensor, int64_t dim, int64_t size) {
  Shape shape = shape_of(tensor);
  shape[dim] = size;
  return shape;
}

int64_t count_rows(const TensorView& tensor, int64_t dim) {
  return product(tensor.sizes, tensor.sizes + dim);
}

int64_t count_record_bytes(const TensorView& tensor, int64_t dim) {
  return product(tensor.sizes + dim + 1, tensor.sizes + tensor.dims) * tensor.type.width;
}

int64_t broadcast_stride(const TensorView& tensor, int64_t dim, int64_t dims) {
  const int64_t own = dim - (dims - tensor.dims);
  return own < 0 || tensor.sizes[own] == 1 ? 0 : tensor.strides[own];
}

IndexArray index_array(const TensorView& tensor) {
  return {tensor.data, tensor.type.key == DType::Int64};
}

RowInput describe_rows(const TensorView& tensor, int64_t dim, int64_t length, Copier& copier) {
  if (length == 0) return {};
  if (const std::optional<RowInput> input = in_place(tensor, dim)) return *input;
  const Shape shape = with_size(tensor, dim, length);
  TensorView front = tensor;
  front.sizes = shape.data();
  return in_place(copier.contiguous(front, shape), dim).value_or(RowInput{});
}

RowInput describe_flattened(const TensorView& tensor, Copier& copier) {
  const std::optional<int64_t> stride = flat_stride(tensor.dims, tensor.sizes, tensor.strides);
  const void* data = stride ? tensor.data : copier.contiguous(tensor, shape_of(tensor)).data;
  return {static_cast<const char*>(data), 0, stride.value_or(1) * tensor.type.width};
}

RowInput describe_per_row(const TensorView& tensor, const Shape& shape, Copier& copier) {
  Shape strides = shape;
  for (int64_t dim = 0; dim < shape.dims(); ++dim) {
    strides[dim] = broadcast_stride(tensor, dim, shape.dims());
  }
  TensorView expanded = tensor;
  expanded.dims = shape.dims();
  expanded.sizes = shape.data();
  expanded.strides = strides.data();
  const RowInput flat = describe_flattened(expanded, copier);
  return {flat.data, flat.stride, 0};
}

RowLengths describe_lengths(const std::optional<TensorView>& lengths, Copier& copier) {
  if (!lengths) return {};
  const RowInput flat = describe_flattened(*lengths, copier);
  IndexArray array = index_array(*lengths);
  array.data = flat.data;
  return {array, flat.stride / lengths->type.width};
}

}  // namespace selectops::ops
