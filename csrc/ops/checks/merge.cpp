#include "ops/checks/merge.h"

#include <algorithm>

#include "ops/checks/checks.h"
#include "ops/checks/layout.h"
#include "ops/checks/pairs.h"
#include "ops/checks/rows.h"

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

}  // namespace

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
  call.output_shape = with_size(a, dim, problem.out_length);
  check_output_sizes(op, call.output_shape, arguments.a_values);

  problem.descending = arguments.descending;
  problem.index_width = arguments.wants_indices ? info(call.index_dtype).width : 0;
  problem.rows = count_rows(a, dim);
  // No key past the limit can be a result. But the indices of `b` count from the true end of `a`.
  problem.a_length = arguments.wants_indices ? a.sizes[dim] : std::min(a.sizes[dim], limit);
  problem.b_length = std::min(b.sizes[dim], limit);
  return call;
}

void lay_out(MergeCall& call, const MergeArguments& arguments, Copier& copier) {
  MergeProblem& problem = call.problem;
  const int64_t dim = call.output_shape.dims() - 1;
  problem.a = describe_rows(arguments.a, dim, problem.a_length, copier);
  problem.b = describe_rows(arguments.b, dim, problem.b_length, copier);
}

}  // namespace selectops::ops
