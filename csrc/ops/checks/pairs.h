// The checks of an op that takes two batches of sorted rows, `a` and `b`, and values for them.
// torch_selectops/_fakes/pairs.py repeats them, word for word, for symbolic sizes.
#pragma once

#include <vector>

#include "core/dtype.h"
#include "ops/checks/tensor_view.h"

namespace selectops::ops {

// Keys of one dtype, which is returned, on one device, whose shapes differ only in the last dim.
DType check_key_pair(const char* op, const TensorView& a, const TensorView& b);

// For an op that takes values of `a` alone. Needs valid keys.
void check_a_values(const char* op, const TensorView& a, const std::vector<TensorView>& a_values);

// Each value tensor has its keys' shape, then trailing dims. A pair has one dtype and one trailing
// shape. Needs valid keys.
void check_value_pairs(const char* op, const TensorView& a, const TensorView& b,
                       const std::vector<TensorView>& a_values,
                       const std::vector<TensorView>& b_values);

}  // namespace selectops::ops
