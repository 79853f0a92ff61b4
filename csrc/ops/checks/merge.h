// From the arguments of a merge to a MergeProblem, once for every device.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/merge_problem.h"
#include "ops/checks/tensor_view.h"

namespace selectops::ops {

// The arguments of all three ops. Each op fills those that it has.
struct MergeArguments {
  const char* op = "merge";
  TensorView a, b;
  std::vector<TensorView> a_values, b_values;
  bool descending = false;
  std::optional<int64_t> limit;
  bool wants_indices = false;
  std::optional<ElementType> index_dtype;
  std::optional<int64_t> tile;
};

// A call whose arguments are valid.
struct MergeCall {
  MergeProblem problem;  // without strides or pointers until `lay_out`
  Shape output_shape;    // of the keys and the indices
  DType index_dtype = DType::Int64;
  int tile = 0;  // 0: the back end chooses

  bool is_empty() const { return problem.rows == 0 || problem.out_length == 0; }
};

MergeCall check_merge(const MergeArguments& arguments);

// Fills the strides and the input pointers of the keys, for a call that is not empty.
void lay_out(MergeCall& call, const MergeArguments& arguments, Copier& copier);

}  // namespace selectops::ops
