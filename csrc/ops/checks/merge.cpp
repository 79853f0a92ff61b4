#include "ops/checks/merge.h"

#include <algorithm>
#include <limits>

#include "core/batch_layout.h"
#include "ops/checks/checks.h"
#include "ops/checks/pairs.h"

namespace selectops::ops {
namespace {

int check_tile(const char* op, std::optional<int64_t> tile) {
  constexpr int64_t kSmallest = 32;
  constexpr int64_t kLargest = 8192;
  if (!tile) return 0;
  if (*tile < kSmallest || *tile > kLargest || (*tile & (*tile - 1)) != 0) {
    fail(op, "tile is ", *tile, ", but must be a power of two from ", kSmallest, " to ", kLargest);
  }
  return static_cast<int>(*tile);
}

// Expanded rows can be so long that the sum overflows.
int64_t saturated_sum(int64_t a, int64_t b) {
  return a + std::min(b, std::numeric_limits<int64_t>::max() - a);
}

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
  const int64_t length = tensor.sizes[dim];
  const int64_t record = product(tensor.sizes + next, tensor.sizes + tensor.dims);
  const int64_t stride = length > 1 ? tensor.strides[dim] : record;
  const bool has_rows = product(tensor.sizes, tensor.sizes + dim) > 1;
  const int64_t width = tensor.type.width;
  return RowInput{static_cast<const char*>(tensor.data), has_rows ? *row_stride * width : 0,
                  stride * width};
}

// Describes the first `length` elements of each row, and copies no others.
RowInput describe(const TensorView& tensor, int64_t dim, int64_t length, Copier& copier) {
  if (length == 0) return {};
  if (const std::optional<RowInput> input = in_place(tensor, dim)) return *input;
  Shape shape = shape_of(tensor);
  shape[dim] = length;
  TensorView front = tensor;
  front.sizes = shape.data();
  return in_place(copier.contiguous(front, shape), dim).value_or(RowInput{});
}

}  // namespace

Shape MergeCall::merged_shape(const TensorView& values) const {
  Shape shape = shape_of(values);
  shape[output_shape.dims() - 1] = problem.out_length;
  return shape;
}

MergeCall check_merge(const MergeArguments& arguments) {
  const char* op = arguments.op;
  const TensorView& a = arguments.a;
  const TensorView& b = arguments.b;
  MergeCall call;
  MergeProblem& problem = call.problem;
  problem.dtype = check_key_pair(op, a, b);
  check_value_pairs(op, a, b, arguments.a_values, arguments.b_values);

  const int64_t dim = a.dims - 1;
  const int64_t total = saturated_sum(a.sizes[dim], b.sizes[dim]);
  const int64_t limit = arguments.limit.value_or(total);
  if (limit < 0) fail(op, "limit is ", limit, ", but must be at least 0");
  call.index_dtype = check_index_dtype(op, arguments.index_dtype, total);
  call.tile = check_tile(op, arguments.tile);

  problem.out_length = std::min(limit, total);
  call.output_shape = shape_of(a);
  call.output_shape[dim] = problem.out_length;
  check_output_size(op, call.output_shape);
  for (const TensorView& values : arguments.a_values) {
    check_output_size(op, call.merged_shape(values));
  }

  problem.descending = arguments.descending;
  problem.index_width = arguments.wants_indices ? info(call.index_dtype).width : 0;
  problem.rows = product(a.sizes, a.sizes + dim);
  // No key past the limit can be a result. But the indices of `b` count from the true end of `a`.
  problem.a_length = arguments.wants_indices ? a.sizes[dim] : std::min(a.sizes[dim], limit);
  problem.b_length = std::min(b.sizes[dim], limit);
  return call;
}

void lay_out(MergeCall& call, const MergeArguments& arguments, Copier& copier) {
  MergeProblem& problem = call.problem;
  const int64_t dim = call.output_shape.dims() - 1;
  problem.a = describe(arguments.a, dim, problem.a_length, copier);
  problem.b = describe(arguments.b, dim, problem.b_length, copier);
}

std::optional<Payload> lay_out_payload(const MergeCall& call, const TensorView& a,
                                       const TensorView& b, Copier& copier) {
  const int64_t dim = call.output_shape.dims() - 1;
  Payload payload;
  payload.record_bytes = product(a.sizes + dim + 1, a.sizes + a.dims) * a.type.width;
  if (payload.record_bytes == 0) return std::nullopt;
  payload.a = describe(a, dim, call.problem.a_length, copier);
  payload.b = describe(b, dim, call.problem.b_length, copier);
  return payload;
}

}  // namespace selectops::ops
