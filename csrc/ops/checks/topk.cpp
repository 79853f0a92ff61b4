#include "ops/checks/topk.h"

#include "core/batch_layout.h"
#include "ops/checks/checks.h"
#include "ops/checks/layout.h"

namespace selectops::ops {
namespace {

Shape shape_without(const TensorView& tensor, int64_t dropped) {
  Shape shape;
  for (int64_t dim = 0; dim < tensor.dims; ++dim) {
    if (dim != dropped) shape.push_back(tensor.sizes[dim]);
  }
  return shape;
}

void check_k_is_not_negative(const TopkArguments& arguments) {
  if (arguments.k < 0) fail(arguments.op, "k is ", arguments.k, ", but must be at least 0");
}

// With ids, the indices are ids and have their dtype.
DType check_reported_dtype(const TopkArguments& arguments, int64_t length) {
  const auto& wanted = arguments.index_dtype;
  if (!arguments.ids) return check_index_dtype(arguments.op, wanted, length);
  const ElementType& type = arguments.ids->type;
  if (wanted && wanted->key != type.key) {
    fail(arguments.op, "index_dtype is ", wanted->name, ", but must be the dtype of ids, ",
         type.name);
  }
  return type.key == DType::Int32 ? DType::Int32 : DType::Int64;
}

TopkCall start_call(const TopkArguments& arguments) {
  TopkCall call;
  call.problem.dtype = check_keys(arguments.op, "self", arguments.self);
  call.problem.goal = arguments.goal;
  call.problem.sorted = arguments.sorted;
  call.problem.wants_values = arguments.outputs != Outputs::Indices;
  return call;
}

// Needs the output shape.
void finish_call(TopkCall& call, const TopkArguments& arguments, int64_t length, int64_t k) {
  call.index_dtype = check_reported_dtype(arguments, length);
  check_output_size(arguments.op, call.output_shape);
  int64_t slots = 1;
  for (int64_t dim = 0; dim < call.output_shape.dims(); ++dim) slots *= call.output_shape[dim];

  TopkProblem& problem = call.problem;
  problem.index_width = arguments.outputs == Outputs::Values ? 0 : info(call.index_dtype).width;
  problem.rows = k == 0 ? 0 : slots / k;
  problem.length = length;
  problem.k = k;
}

// False when the batch has too many dims.
bool lay_out_rows(TopkProblem& problem, const TopkArguments& arguments, int64_t selected) {
  const TensorView& self = arguments.self;
  const auto& lengths = arguments.lengths;
  const auto& ids = arguments.ids;
  BatchBuilder builder;
  int64_t output_stride = 1;
  for (int64_t dim = self.dims - 1; dim >= 0; --dim) {
    RowOffsets stride{self.strides[dim], output_stride};
    if (ids) stride.ids = broadcast_stride(*ids, dim, self.dims);
    if (dim == selected) {
      problem.input_stride = problem.length > 1 ? stride.input : 1;
      problem.output_stride = stride.output;
      problem.ids_stride = stride.ids;
      output_stride *= problem.k;
    } else {
      if (lengths) stride.extent = lengths->strides[dim < selected ? dim : dim - 1];
      builder.add(self.sizes[dim], stride);
      output_stride *= self.sizes[dim];
    }
  }
  const std::optional<Batch> batch = builder.finish();
  if (!batch) return false;
  problem.batch = *batch;
  problem.input = self.data;
  if (lengths) problem.extents = index_array(*lengths);
  if (ids) problem.ids = index_array(*ids);
  return true;
}

// Copies as little as it can. Once all three tensors are contiguous the batch has two dims at most.
void lay_out_copied_rows(TopkProblem& problem, TopkArguments arguments, int64_t selected,
                         Copier& copier) {
  TensorView& self = arguments.self;
  if (auto& lengths = arguments.lengths) {
    lengths = copier.contiguous(*lengths, shape_of(*lengths));
    if (lay_out_rows(problem, arguments, selected)) return;
  }
  if (flat_stride(self.dims, self.sizes, self.strides) != 1 || self.numel() == 0) {
    self = copier.contiguous(self, shape_of(self));
    if (lay_out_rows(problem, arguments, selected)) return;
  }
  if (auto& ids = arguments.ids) ids = copier.contiguous(*ids, shape_of(self));
  lay_out_rows(problem, arguments, selected);
}

void lay_out_segments(TopkProblem& problem, const TopkArguments& arguments,
                      const TensorView& offsets) {
  problem.input = arguments.self.data;
  problem.input_stride = problem.length > 1 ? arguments.self.strides[0] : 1;
  problem.extents = index_array(offsets);
  problem.batch.size[0] = problem.rows;
  problem.batch.stride[0].output = problem.k;
  problem.batch.stride[0].extent = offsets.strides[0];
  if (const auto& ids = arguments.ids) {
    problem.ids = index_array(*ids);
    problem.ids_stride = ids->strides[0];
  }
}

void lay_out_flattened(TopkProblem& problem, const TensorView& self, Copier& copier) {
  const std::optional<int64_t> stride = flat_stride(self.dims, self.sizes, self.strides);
  problem.input = stride ? self.data : copier.contiguous(self, shape_of(self)).data;
  problem.input_stride = stride.value_or(1);
}

// A 0-dim tensor is its own result, for k = 0 too, as in torch.
void check_scalar_topk(const TopkArguments& arguments) {
  const char* op = arguments.op;
  if (arguments.lengths) fail(op, "lengths is given, but must be None for a 0-dim self");
  if (arguments.ids) fail(op, "ids is given, but must be None for a 0-dim self");
  if (arguments.k < 0 || arguments.k > 1) {
    fail(op, "k is ", arguments.k, ", but must be in [0, 1] for a 0-dim self");
  }
}

}  // namespace

TopkCall check_topk(const TopkArguments& arguments) {
  const char* op = arguments.op;
  const TensorView& self = arguments.self;
  TopkCall call = start_call(arguments);
  const int64_t dim = check_dim(op, arguments.dim.value_or(-1), self);
  if (self.dims == 0) {
    check_scalar_topk(arguments);
    finish_call(call, arguments, 1, 1);
    return call;
  }

  const int64_t length = self.sizes[dim];
  if (const auto& lengths = arguments.lengths) {
    check_k_is_not_negative(arguments);
    check_index_tensor(op, "lengths", *lengths, self);
    check_shape(op, "lengths", *lengths, shape_without(self, dim), "that of self without dim");
    call.problem.ragged = Extents::Lengths;
  } else if (arguments.k < 0 || arguments.k > length) {
    fail(op, "k is ", arguments.k, ", but must be in [0, ", length, "], the size of dim ", dim);
  }
  if (const auto& ids = arguments.ids) {
    check_index_tensor(op, "ids", *ids, self);
    check_broadcasts_to(op, "ids", *ids, shape_of(self), "self's shape");
  }
  call.dim = dim;
  call.output_shape = shape_of(self);
  call.output_shape[dim] = arguments.k;
  finish_call(call, arguments, length, arguments.k);
  return call;
}

TopkCall check_segment_topk(const TopkArguments& arguments) {
  const char* op = arguments.op;
  const TensorView& self = arguments.self;
  const TensorView offsets = arguments.offsets.value_or(TensorView{});
  TopkCall call = start_call(arguments);
  check_is_1d(op, self);
  check_k_is_not_negative(arguments);
  check_offsets(op, offsets, self);
  if (const auto& ids = arguments.ids) {
    check_index_tensor(op, "ids", *ids, self);
    check_shape(op, "ids", *ids, shape_of(self), "that of self");
  }
  call.problem.ragged = Extents::Offsets;
  call.output_shape.push_back(offsets.sizes[0] - 1);
  call.output_shape.push_back(arguments.k);
  finish_call(call, arguments, self.sizes[0], arguments.k);
  return call;
}

TopkCall check_reduction(const TopkArguments& arguments) {
  const char* op = arguments.op;
  const TensorView& self = arguments.self;
  TopkCall call = start_call(arguments);
  if (arguments.dim) {
    const int64_t dim = check_dim(op, *arguments.dim, self);
    if (self.dims > 0) call.dim = dim;
  }
  const int64_t length = call.dim ? self.sizes[*call.dim] : self.numel();
  if (length == 0) {
    fail<std::out_of_range>(op, "dim is ", arguments.dim ? std::to_string(*arguments.dim) : "None",
                            ", which is empty in self of shape ", shape_of(self),
                            ", but a reduction needs at least 1 element");
  }
  for (int64_t dim = 0; dim < self.dims; ++dim) {
    if (call.dim && dim != *call.dim) {
      call.output_shape.push_back(self.sizes[dim]);
    } else if (arguments.keepdim) {
      call.output_shape.push_back(1);
    }
  }
  finish_call(call, arguments, length, 1);
  return call;
}

void lay_out(TopkCall& call, const TopkArguments& arguments, Copier& copier) {
  if (arguments.offsets) {
    lay_out_segments(call.problem, arguments, *arguments.offsets);
  } else if (!call.dim) {
    lay_out_flattened(call.problem, arguments.self, copier);
  } else if (const int64_t dim = *call.dim; !lay_out_rows(call.problem, arguments, dim)) {
    lay_out_copied_rows(call.problem, arguments, dim, copier);
  }
}

TopkPlan checked_cuda_plan(const char* op, const TopkProblem& problem, const DeviceLimits& limits,
                           std::optional<TopkAlgorithm> forced) {
  if (forced) {
    if (const char* reason = obstacle(*forced, problem, limits)) {
      fail(op, "algorithm is '", kTopkAlgorithmNames[static_cast<size_t>(*forced)],
           "', which cannot serve ", problem.rows, " rows of ", problem.length, " ",
           info(problem.dtype).name, " elements with k = ", problem.k, ": ", reason);
    }
  }
  return plan_topk(problem, limits, forced);
}

}  // namespace selectops::ops
