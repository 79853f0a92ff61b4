// The top-k ops and the reductions, written once for every back end: check, allocate, run.
//
// A back end supplies
//   Algorithm, kAlgorithmNames            what can be forced
//   allocator(op, device)                 an Allocator, or an error when it cannot serve the device
//   Backend(op, device, problem, forced)  plans a problem that is not empty
//   run(problem, allocator)               runs it, once the output pointers are set
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "ops/boxing.h"
#include "ops/checks/checks.h"
#include "ops/checks/topk.h"
#include "ops/tensor.h"

namespace selectops::ops {

template <class Backend>
class TopkOps {
 public:
  static void register_with(Library& library) {
    library.impl("topk", &boxed<&topk>)
        .impl("argtopk", &boxed<&argtopk>)
        .impl("topk_values", &boxed<&topk_values>)
        .impl("segment_topk", &boxed<&segment_topk>)
        .impl("max", &boxed<&extreme<Goal::Largest>>)
        .impl("min", &boxed<&extreme<Goal::SmallestNanFirst>>)
        .impl("argmax", &boxed<&extreme_index<Goal::Largest>>)
        .impl("argmin", &boxed<&extreme_index<Goal::SmallestNanFirst>>)
        .impl("amax", &boxed<&extreme_value<Goal::Largest>>)
        .impl("amin", &boxed<&extreme_value<Goal::SmallestNanFirst>>);
  }

 private:
  using MaybeString = std::optional<String>;

  static TensorPair execute(TopkCall call, const TopkArguments& arguments,
                            const MaybeString& algorithm = std::nullopt) {
    const char* op = arguments.op;
    const Device& device = arguments.self.device;
    Allocator allocator = Backend::allocator(op, device);
    const auto forced = check_algorithm<typename Backend::Algorithm>(op, view_of(algorithm),
                                                                     Backend::kAlgorithmNames);
    TopkProblem& problem = call.problem;
    std::optional<Backend> backend;
    if (!call.is_empty()) {
      lay_out(call, arguments, allocator);
      backend.emplace(op, device, problem, forced);
    }

    Tensor values;
    Tensor indices;
    if (problem.wants_values) {
      values = allocator.empty(call.output_shape, problem.dtype);
      problem.values = values.mutable_data();
    }
    if (problem.index_width != 0) {
      indices = allocator.empty(call.output_shape, call.index_dtype);
      problem.indices = indices.mutable_data();
    }
    if (backend) backend->run(problem, allocator);
    return {std::move(values), std::move(indices)};
  }

  static TopkArguments selection(const char* op, const Tensor& self, int64_t k, bool largest,
                                 bool sorted, const MaybeTensor& ids,
                                 const MaybeType& index_dtype) {
    TopkArguments arguments;
    arguments.op = op;
    arguments.goal = largest ? Goal::Largest : Goal::Smallest;
    arguments.self = self.view();
    arguments.k = k;
    arguments.sorted = sorted;
    arguments.ids = view_of(ids);
    arguments.index_dtype = view_of(index_dtype);
    return arguments;
  }

  static TensorPair select_along(TopkArguments arguments, Outputs outputs, int64_t dim,
                                 const MaybeTensor& lengths, const MaybeString& algorithm) {
    arguments.outputs = outputs;
    arguments.dim = dim;
    arguments.lengths = view_of(lengths);
    return execute(check_topk(arguments), arguments, algorithm);
  }

  static TensorPair reduce(const char* op, Goal goal, Outputs outputs, const Tensor& self,
                           std::optional<int64_t> dim, bool keepdim, const MaybeType& index_dtype) {
    TopkArguments arguments;
    arguments.op = op;
    arguments.outputs = outputs;
    arguments.goal = goal;
    arguments.self = self.view();
    arguments.dim = dim;
    arguments.keepdim = keepdim;
    arguments.index_dtype = view_of(index_dtype);
    return execute(check_reduction(arguments), arguments);
  }

  static TensorPair topk(const Tensor& self, int64_t k, int64_t dim, bool largest, bool sorted,
                         const MaybeTensor& lengths, const MaybeTensor& ids,
                         const MaybeType& index_dtype, const MaybeString& algorithm) {
    return select_along(selection("topk", self, k, largest, sorted, ids, index_dtype),
                        Outputs::Both, dim, lengths, algorithm);
  }

  static Tensor argtopk(const Tensor& self, int64_t k, int64_t dim, bool largest, bool sorted,
                        const MaybeTensor& lengths, const MaybeTensor& ids,
                        const MaybeType& index_dtype, const MaybeString& algorithm) {
    return select_along(selection("argtopk", self, k, largest, sorted, ids, index_dtype),
                        Outputs::Indices, dim, lengths, algorithm)
        .second;
  }

  static Tensor topk_values(const Tensor& self, int64_t k, int64_t dim, bool largest, bool sorted,
                            const MaybeTensor& lengths, const MaybeString& algorithm) {
    return select_along(selection("topk_values", self, k, largest, sorted, {}, {}), Outputs::Values,
                        dim, lengths, algorithm)
        .first;
  }

  static TensorPair segment_topk(const Tensor& self, const Tensor& offsets, int64_t k, bool largest,
                                 bool sorted, const MaybeTensor& ids,
                                 const MaybeType& index_dtype) {
    TopkArguments arguments = selection("segment_topk", self, k, largest, sorted, ids, index_dtype);
    arguments.offsets = offsets.view();
    return execute(check_segment_topk(arguments), arguments);
  }

  template <Goal kGoal>
  static TensorPair extreme(const Tensor& self, int64_t dim, bool keepdim,
                            const MaybeType& index_dtype) {
    const char* op = kGoal == Goal::Largest ? "max" : "min";
    return reduce(op, kGoal, Outputs::Both, self, dim, keepdim, index_dtype);
  }

  template <Goal kGoal>
  static Tensor extreme_index(const Tensor& self, std::optional<int64_t> dim, bool keepdim,
                              const MaybeType& index_dtype) {
    const char* op = kGoal == Goal::Largest ? "argmax" : "argmin";
    return reduce(op, kGoal, Outputs::Indices, self, dim, keepdim, index_dtype).second;
  }

  template <Goal kGoal>
  static Tensor extreme_value(const Tensor& self, std::optional<int64_t> dim, bool keepdim) {
    const char* op = kGoal == Goal::Largest ? "amax" : "amin";
    return reduce(op, kGoal, Outputs::Values, self, dim, keepdim, {}).first;
  }
};

}  // namespace selectops::ops
