// The merge ops, written once for every back end: check, allocate, run.
//
// A back end supplies
//   allocator(op, device)           an Allocator, or an error when it cannot serve the device
//   run(op, device, problem, tile)  runs a problem that is not empty
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ops/boxing.h"
#include "ops/checks/merge.h"
#include "ops/payloads.h"
#include "ops/tensor.h"

namespace selectops::ops {

template <class Backend>
class MergeOps {
 public:
  static void register_with(Library& library) {
    library.impl("merge", &boxed<&merge>)
        .impl("merge_with_indices", &boxed<&merge_with_indices>)
        .impl("merge_by_key", &boxed<&merge_by_key>);
  }

 private:
  using MaybeInt = std::optional<int64_t>;

  struct Results {
    Tensor keys;
    Tensor indices;
    std::vector<Tensor> values;
  };

  static Results allocate(const MergeCall& call, const MergeArguments& arguments,
                          const Allocator& allocator) {
    Results results;
    results.keys = allocator.empty(call.output_shape, call.problem.dtype);
    if (arguments.wants_indices) {
      results.indices = allocator.empty(call.output_shape, call.index_dtype);
    }
    results.values = allocate_values(arguments.a_values, call.output_shape, allocator);
    return results;
  }

  static Results execute(const MergeArguments& arguments) {
    MergeCall call = check_merge(arguments);
    Allocator allocator = Backend::allocator(arguments.op, arguments.a.device);
    Results results = allocate(call, arguments, allocator);
    if (call.is_empty()) return results;

    lay_out(call, arguments, allocator);
    MergeProblem& problem = call.problem;
    const std::vector<Payload> payloads =
        lay_out_payloads(arguments, problem, results.values, allocator);
    problem.keys = results.keys.mutable_data();
    if (arguments.wants_indices) problem.indices = results.indices.mutable_data();
    problem.payloads = payloads.data();
    problem.payload_count = static_cast<int>(payloads.size());
    Backend::run(arguments.op, arguments.a.device, problem, call.tile);
    return results;
  }

  static MergeArguments common(const char* op, const Tensor& a, const Tensor& b, bool descending,
                               MaybeInt limit, MaybeInt tile) {
    MergeArguments arguments;
    arguments.op = op;
    arguments.a = a.view();
    arguments.b = b.view();
    arguments.descending = descending;
    arguments.limit = limit;
    arguments.tile = tile;
    return arguments;
  }

  static Tensor merge(const Tensor& a, const Tensor& b, bool descending, MaybeInt limit,
                      MaybeInt tile) {
    return execute(common("merge", a, b, descending, limit, tile)).keys;
  }

  static TensorPair merge_with_indices(const Tensor& a, const Tensor& b, bool descending,
                                       MaybeInt limit, const MaybeType& index_dtype,
                                       MaybeInt tile) {
    MergeArguments arguments = common("merge_with_indices", a, b, descending, limit, tile);
    arguments.wants_indices = true;
    arguments.index_dtype = view_of(index_dtype);
    Results results = execute(arguments);
    return {std::move(results.keys), std::move(results.indices)};
  }

  static std::pair<Tensor, std::vector<Tensor>> merge_by_key(const Tensor& a, const Tensor& b,
                                                             const TensorList& a_values,
                                                             const TensorList& b_values,
                                                             bool descending, MaybeInt limit,
                                                             MaybeInt tile) {
    MergeArguments arguments = common("merge_by_key", a, b, descending, limit, tile);
    arguments.a_values = a_values.view();
    arguments.b_values = b_values.view();
    Results results = execute(arguments);
    return {std::move(results.keys), std::move(results.values)};
  }
};

}  // namespace selectops::ops
