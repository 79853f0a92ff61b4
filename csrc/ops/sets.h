// The set operations and isin_sorted, written once for every back end: check, allocate, run.
//
// A back end supplies
//   allocator(op, device)     an Allocator, or an error when it cannot serve the device
//   run(op, device, problem)  runs a SetProblem that has rows, or an IsinProblem that has elements
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include "ops/boxing.h"
#include "ops/checks/rows.h"
#include "ops/checks/sets.h"
#include "ops/payloads.h"
#include "ops/tensor.h"

namespace selectops::ops {

// An operation, and the names of its three ops.
struct SetForms {
  SetOperation operation;
  const char* keys;
  const char* with_indices;
  const char* by_key;
};

inline constexpr SetForms kSetForms[] = {
    {kUnion, "set_union", "set_union_with_indices", "set_union_by_key"},
    {kIntersection, "set_intersection", "set_intersection_with_indices", "set_intersection_by_key"},
    {kDifference, "set_difference", "set_difference_with_indices", "set_difference_by_key"},
    {kSymmetricDifference, "set_symmetric_difference", "set_symmetric_difference_with_indices",
     "set_symmetric_difference_by_key"},
};

template <class Backend>
class SetOps {
 public:
  static void register_with(Library& library) {
    register_forms(library, std::make_index_sequence<std::size(kSetForms)>{});
    library.impl(IsinArguments::kOp, &boxed<&isin_sorted>);
  }

 private:
  using ByKeyResults = std::tuple<Tensor, std::vector<Tensor>, Tensor>;

  struct Results {
    Tensor keys, a_indices, b_indices;
    std::vector<Tensor> values;
    Tensor count;
  };

  static Results allocate(const SetCall& call, const SetArguments& arguments,
                          const Allocator& allocator) {
    Results results;
    results.keys = allocator.empty(call.output_shape, call.problem.dtype);
    if (arguments.wants_indices) {
      results.a_indices = allocator.empty(call.output_shape, call.index_dtype);
      results.b_indices = allocator.empty(call.output_shape, call.index_dtype);
    }
    results.values = allocate_values(arguments.a_values, call.output_shape, allocator);
    results.count = allocator.empty(batch_shape(arguments.a), DType::Int64);
    return results;
  }

  static Results execute(const SetArguments& arguments) {
    SetCall call = check_set_operation(arguments);
    Allocator allocator = Backend::allocator(arguments.op, arguments.a.device);
    Results results = allocate(call, arguments, allocator);
    SetProblem& problem = call.problem;
    if (problem.rows == 0) return results;

    lay_out(problem, arguments, allocator);
    std::vector<Payload> payloads;
    if (problem.capacity > 0) {
      payloads = lay_out_payloads(arguments, problem, results.values, allocator);
    }
    problem.payloads = payloads.data();
    problem.payload_count = static_cast<int>(payloads.size());
    problem.counts = static_cast<int64_t*>(results.count.mutable_data());
    problem.keys = results.keys.mutable_data();
    if (arguments.wants_indices) {
      problem.a_indices = results.a_indices.mutable_data();
      problem.b_indices = results.b_indices.mutable_data();
    }
    Backend::run(arguments.op, arguments.a.device, problem);
    return results;
  }

  static SetArguments common(const char* op, const SetOperation& operation, const Tensor& a,
                             const Tensor& b, bool descending, bool unique,
                             const MaybeTensor& a_lengths, const MaybeTensor& b_lengths, bool pad) {
    SetArguments arguments;
    arguments.op = op;
    arguments.operation = operation;
    arguments.a = a.view();
    arguments.b = b.view();
    arguments.descending = descending;
    arguments.unique = unique;
    arguments.a_lengths = view_of(a_lengths);
    arguments.b_lengths = view_of(b_lengths);
    arguments.pad = pad;
    return arguments;
  }

  template <size_t Which>
  struct Operation {
    static constexpr SetForms kForms = kSetForms[Which];

    static void register_with(Library& library) {
      library.impl(kForms.keys, &boxed<&keys>).impl(kForms.with_indices, &boxed<&with_indices>);
      if constexpr (kForms.operation.keeps_only_b) {
        library.impl(kForms.by_key, &boxed<&by_key>);
      } else {
        library.impl(kForms.by_key, &boxed<&by_key_of_a>);
      }
    }

    static TensorPair keys(const Tensor& a, const Tensor& b, bool descending, bool unique,
                           const MaybeTensor& a_lengths, const MaybeTensor& b_lengths, bool pad) {
      Results results = execute(common(kForms.keys, kForms.operation, a, b, descending, unique,
                                       a_lengths, b_lengths, pad));
      return {std::move(results.keys), std::move(results.count)};
    }

    static std::tuple<Tensor, Tensor, Tensor, Tensor> with_indices(const Tensor& a, const Tensor& b,
                                                                   bool descending, bool unique,
                                                                   const MaybeTensor& a_lengths,
                                                                   const MaybeTensor& b_lengths,
                                                                   bool pad,
                                                                   const MaybeType& index_dtype) {
      SetArguments arguments = common(kForms.with_indices, kForms.operation, a, b, descending,
                                      unique, a_lengths, b_lengths, pad);
      arguments.wants_indices = true;
      arguments.index_dtype = view_of(index_dtype);
      Results results = execute(arguments);
      return {std::move(results.keys), std::move(results.a_indices), std::move(results.b_indices),
              std::move(results.count)};
    }

    static ByKeyResults by_key(const Tensor& a, const Tensor& b, const TensorList& a_values,
                               const TensorList& b_values, bool descending, bool unique,
                               const MaybeTensor& a_lengths, const MaybeTensor& b_lengths,
                               bool pad) {
      SetArguments arguments = common(kForms.by_key, kForms.operation, a, b, descending, unique,
                                      a_lengths, b_lengths, pad);
      arguments.a_values = a_values.view();
      arguments.b_values = b_values.view();
      Results results = execute(arguments);
      return {std::move(results.keys), std::move(results.values), std::move(results.count)};
    }

    static ByKeyResults by_key_of_a(const Tensor& a, const Tensor& b, const TensorList& a_values,
                                    bool descending, bool unique, const MaybeTensor& a_lengths,
                                    const MaybeTensor& b_lengths, bool pad) {
      return by_key(a, b, a_values, TensorList(), descending, unique, a_lengths, b_lengths, pad);
    }
  };

  template <size_t... Which>
  static void register_forms(Library& library, std::index_sequence<Which...> /*operations*/) {
    (Operation<Which>::register_with(library), ...);
  }

  static Tensor isin_sorted(const Tensor& elements, const Tensor& keys, bool descending,
                            bool invert, const MaybeTensor& lengths) {
    const IsinArguments arguments{elements.view(), keys.view(), descending, invert,
                                  view_of(lengths)};
    const Device& device = arguments.elements.device;
    IsinProblem problem = check_isin(arguments);
    Allocator allocator = Backend::allocator(IsinArguments::kOp, device);
    Tensor found = allocator.empty(shape_of(arguments.elements), DType::Bool);
    if (problem.rows == 0 || problem.element_length == 0) return found;

    lay_out(problem, arguments, allocator);
    problem.found = static_cast<uint8_t*>(found.mutable_data());
    Backend::run(IsinArguments::kOp, device, problem);
    return found;
  }
};

}  // namespace selectops::ops
