// From the arguments of a set operation or of isin_sorted to its problem, once for every device.
#pragma once

#include <optional>
#include <vector>

#include "core/set_problem.h"
#include "ops/checks/tensor_view.h"

namespace selectops::ops {

// The arguments of all twelve ops. Each op fills those that it has.
struct SetArguments {
  const char* op = "set_union";
  SetOperation operation;
  TensorView a, b;
  std::vector<TensorView> a_values, b_values;
  bool descending = false;
  bool unique = false;
  std::optional<TensorView> a_lengths, b_lengths;
  bool pad = true;
  bool wants_indices = false;
  std::optional<ElementType> index_dtype;
};

// A call whose arguments are valid.
struct SetCall {
  SetProblem problem;  // without strides or pointers until `lay_out`
  Shape output_shape;  // of the keys and the indices
  DType index_dtype = DType::Int64;
};

SetCall check_set_operation(const SetArguments& arguments);

// Fills the inputs other than the payloads, for a problem that has rows.
void lay_out(SetProblem& problem, const SetArguments& arguments, Copier& copier);

struct IsinArguments {
  static constexpr const char* kOp = "isin_sorted";
  TensorView elements, keys;
  bool descending = false;
  bool invert = false;
  std::optional<TensorView> lengths;
};

IsinProblem check_isin(const IsinArguments& arguments);

// Fills the inputs of a problem that has elements.
void lay_out(IsinProblem& problem, const IsinArguments& arguments, Copier& copier);

}  // namespace selectops::ops
