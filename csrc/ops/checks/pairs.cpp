#include "ops/checks/pairs.h"

#include <algorithm>
#include <cstddef>
#include <ostream>

#include "ops/checks/checks.h"
#include "ops/checks/rows.h"

namespace selectops::ops {
namespace {

// The name of a tensor in a list, which is spelled out only for an error.
struct ValuesName {
  const char* keys;
  size_t index;
};

std::ostream& operator<<(std::ostream& out, const ValuesName& name) {
  return out << name.keys << "_values[" << name.index << ']';
}

void check_values(const char* op, const ValuesName& name, const TensorView& values,
                  const TensorView& keys, const TensorView& a) {
  check_plain(op, name, values);
  check_same_device(op, name, values, "a", a);
  check_starts_with(op, name, values, name.keys, keys);
}

}  // namespace

DType check_key_pair(const char* op, const TensorView& a, const TensorView& b) {
  const DType dtype = check_rows(op, "a", a);
  check_rows(op, "b", b);
  check_same_dtype(op, "b", b, "a", a);
  check_same_device(op, "b", b, "a", a);
  if (!have_same_batch(a, b)) {
    fail(op, "b has shape ", shape_of(b), ", but must match the shape of a, ", shape_of(a),
         ", in all but the last dim");
  }
  return dtype;
}

void check_a_values(const char* op, const TensorView& a, const std::vector<TensorView>& a_values) {
  for (size_t i = 0; i < a_values.size(); ++i) check_values(op, {"a", i}, a_values[i], a, a);
}

void check_value_pairs(const char* op, const TensorView& a, const TensorView& b,
                       const std::vector<TensorView>& a_values,
                       const std::vector<TensorView>& b_values) {
  if (a_values.size() != b_values.size()) {
    fail(op, "b_values has length ", b_values.size(), ", but must have the length of a_values, ",
         a_values.size());
  }
  for (size_t i = 0; i < a_values.size(); ++i) {
    const ValuesName a_name{"a", i};
    const ValuesName b_name{"b", i};
    const TensorView& of_a = a_values[i];
    const TensorView& of_b = b_values[i];
    check_values(op, a_name, of_a, a, a);
    check_values(op, b_name, of_b, b, a);
    check_same_dtype(op, b_name, of_b, a_name, of_a);
    if (!std::equal(of_a.sizes + a.dims, of_a.sizes + of_a.dims, of_b.sizes + b.dims,
                    of_b.sizes + of_b.dims)) {
      fail(op, b_name, " has shape ", shape_of(of_b), ", but must have the trailing dims of ",
           a_name, ", ", Shape(of_a.sizes + a.dims, of_a.dims - a.dims));
    }
  }
}

}  // namespace selectops::ops
