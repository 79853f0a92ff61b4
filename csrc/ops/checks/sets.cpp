#include "ops/checks/sets.h"

#include <algorithm>

#include "ops/checks/checks.h"
#include "ops/checks/layout.h"
#include "ops/checks/pairs.h"
#include "ops/checks/rows.h"

namespace selectops::ops {
namespace {

int64_t capacity_of(const SetOperation& operation, int64_t a_length, int64_t b_length) {
  if (operation.keeps_only_b) return saturated_sum(a_length, b_length);
  return operation.keeps_only_a ? a_length : std::min(a_length, b_length);
}

// An intersection or a difference can be small though an expanded input is too long to count in.
void check_input_size(const char* op, const TensorView& a, const TensorView& b) {
  const int64_t dim = a.dims - 1;
  if (!is_addressable(with_size(a, dim, saturated_sum(a.sizes[dim], b.sizes[dim])))) {
    fail(op, "a and b have shapes ", shape_of(a), " and ", shape_of(b),
         ", but must have fewer than 2^60 elements together");
  }
}

}  // namespace

SetCall check_set_operation(const SetArguments& arguments) {
  const char* op = arguments.op;
  const TensorView& a = arguments.a;
  const TensorView& b = arguments.b;
  SetCall call;
  SetProblem& problem = call.problem;
  problem.dtype = check_key_pair(op, a, b);
  if (arguments.operation.keeps_only_b) {
    check_value_pairs(op, a, b, arguments.a_values, arguments.b_values);
  } else {
    check_a_values(op, a, arguments.a_values);
  }
  check_lengths(op, "a_lengths", arguments.a_lengths, "a", a);
  check_lengths(op, "b_lengths", arguments.b_lengths, "b", b);

  const int64_t dim = a.dims - 1;
  problem.a_length = a.sizes[dim];
  problem.b_length = b.sizes[dim];
  call.index_dtype =
      check_index_dtype(op, arguments.index_dtype, std::max(problem.a_length, problem.b_length));
  problem.capacity = capacity_of(arguments.operation, problem.a_length, problem.b_length);
  call.output_shape = with_size(a, dim, problem.capacity);
  check_output_sizes(op, call.output_shape, arguments.a_values);
  check_input_size(op, a, b);

  problem.operation = arguments.operation;
  problem.descending = arguments.descending;
  problem.unique = arguments.unique;
  problem.pad = arguments.pad;
  problem.index_width = arguments.wants_indices ? info(call.index_dtype).width : 0;
  problem.rows = count_rows(a, dim);
  return call;
}

void lay_out(SetProblem& problem, const SetArguments& arguments, Copier& copier) {
  const int64_t dim = arguments.a.dims - 1;
  problem.a = describe_rows(arguments.a, dim, problem.a_length, copier);
  problem.b = describe_rows(arguments.b, dim, problem.b_length, copier);
  problem.a_lengths = describe_lengths(arguments.a_lengths, copier);
  problem.b_lengths = describe_lengths(arguments.b_lengths, copier);
}

IsinProblem check_isin(const IsinArguments& arguments) {
  const char* op = IsinArguments::kOp;
  const TensorView& elements = arguments.elements;
  const TensorView& keys = arguments.keys;
  IsinProblem problem;
  problem.dtype = check_keys(op, "elements", elements);
  check_rows(op, "keys", keys);
  check_same_dtype(op, "keys", keys, "elements", elements);
  check_same_device(op, "keys", keys, "elements", elements);
  const int64_t dim = keys.dims - 1;
  if (dim > 0 && !have_same_batch(keys, elements)) {
    fail(op, "keys has shape ", shape_of(keys),
         ", but must be 1-D or match the shape of elements, ", shape_of(elements),
         ", in all but the last dim");
  }
  check_lengths(op, "lengths", arguments.lengths, "keys", keys);
  check_output_size(op, shape_of(elements));

  problem.descending = arguments.descending;
  problem.invert = arguments.invert;
  problem.rows = count_rows(keys, dim);
  problem.element_length = dim == 0 ? elements.numel() : elements.sizes[dim];
  problem.key_length = keys.sizes[dim];
  return problem;
}

void lay_out(IsinProblem& problem, const IsinArguments& arguments, Copier& copier) {
  const int64_t dim = arguments.keys.dims - 1;
  problem.elements = dim == 0
                         ? describe_flattened(arguments.elements, copier)
                         : describe_rows(arguments.elements, dim, problem.element_length, copier);
  problem.keys = describe_rows(arguments.keys, dim, problem.key_length, copier);
  problem.lengths = describe_lengths(arguments.lengths, copier);
}

}  // namespace selectops::ops
