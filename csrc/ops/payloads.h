// The value tensors of an op by key: their results, and their description for the kernels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/rows.h"
#include "ops/checks/layout.h"
#include "ops/tensor.h"

namespace selectops::ops {

// A result for each of `values`, with as many records as `keys`, the shape of the keys' result.
inline std::vector<Tensor> allocate_values(const std::vector<TensorView>& values, const Shape& keys,
                                           const Allocator& allocator) {
  const int64_t dim = keys.dims() - 1;
  std::vector<Tensor> results;
  results.reserve(values.size());
  for (const TensorView& tensor : values) {
    results.push_back(allocator.empty(with_size(tensor, dim, keys[dim]), tensor.type));
  }
  return results;
}

// Leaves out the records that have no bytes. `arguments.b_values` may be empty.
template <class Arguments, class Problem>
std::vector<Payload> lay_out_payloads(const Arguments& arguments, const Problem& problem,
                                      const std::vector<Tensor>& results, Copier& copier) {
  const int64_t dim = arguments.a.dims - 1;
  std::vector<Payload> payloads;
  payloads.reserve(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    Payload payload;
    payload.record_bytes = count_record_bytes(arguments.a_values[i], dim);
    if (payload.record_bytes == 0) continue;
    payload.a = describe_rows(arguments.a_values[i], dim, problem.a_length, copier);
    if (!arguments.b_values.empty()) {
      payload.b = describe_rows(arguments.b_values[i], dim, problem.b_length, copier);
    }
    payload.out = static_cast<char*>(results[i].mutable_data());
    payloads.push_back(payload);
  }
  return payloads;
}

}  // namespace selectops::ops
