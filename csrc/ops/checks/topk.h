// From the arguments of a top-k op or a reduction to a TopkProblem, once for every device.
#pragma once

#include <cstdint>
#include <optional>

#include "core/topk_plan.h"
#include "core/topk_problem.h"
#include "ops/checks/tensor_view.h"

namespace selectops::ops {

enum class Outputs : uint8_t { Values, Indices, Both };

// The arguments of all ten ops. Each op fills those that it has.
struct TopkArguments {
  const char* op = "topk";
  Outputs outputs = Outputs::Both;
  Goal goal = Goal::Largest;
  TensorView self;
  int64_t k = 1;
  std::optional<int64_t> dim;  // empty: the flattened tensor, or segments
  bool keepdim = false;
  bool sorted = true;
  std::optional<TensorView> lengths;
  std::optional<TensorView> offsets;
  std::optional<TensorView> ids;
  std::optional<ElementType> index_dtype;
};

// A call whose arguments are valid.
struct TopkCall {
  TopkProblem problem;  // without strides or pointers until `lay_out`
  Shape output_shape;
  DType index_dtype = DType::Int64;
  std::optional<int64_t> dim;  // counted from the front; empty when all of `self` is one run

  bool is_empty() const { return problem.rows == 0 || problem.k == 0; }
};

TopkCall check_topk(const TopkArguments& arguments);
TopkCall check_segment_topk(const TopkArguments& arguments);
TopkCall check_reduction(const TopkArguments& arguments);

// Fills the strides, the batch and the input pointers of a call that is not empty.
void lay_out(TopkCall& call, const TopkArguments& arguments, Copier& copier);

// The CUDA plan, or an error when the forced algorithm cannot serve the problem.
TopkPlan checked_cuda_plan(const char* op, const TopkProblem& problem, const DeviceLimits& limits,
                           std::optional<TopkAlgorithm> forced);

}  // namespace selectops::ops
