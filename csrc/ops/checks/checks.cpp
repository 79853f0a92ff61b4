#include "ops/checks/checks.h"

#include <string>

namespace selectops::ops {
namespace {

bool is_index_type(const ElementType& type) {
  return type.key == DType::Int32 || type.key == DType::Int64;
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Shape& shape) {
  out << '[';
  for (int64_t dim = 0; dim < shape.dims(); ++dim) out << (dim == 0 ? "" : ", ") << shape[dim];
  return out << ']';
}

std::ostream& operator<<(std::ostream& out, const Device& device) {
  out << device.type;
  return device.index < 0 ? out : out << ':' << device.index;
}

DType check_keys(const char* op, const char* name, const TensorView& keys) {
  check_strided(op, name, keys);
  if (!keys.type.key) {
    std::string allowed;
    for (const DTypeInfo& dtype : kDTypes) {
      allowed.append(allowed.empty() ? "" : ", ").append(dtype.name);
    }
    fail(op, name, " has dtype ", keys.type.name, ", but must have one of ", allowed);
  }
  return *keys.type.key;
}

void check_index_tensor(const char* op, const char* name, const TensorView& tensor,
                        const TensorView& owner, const char* owner_name) {
  check_strided(op, name, tensor);
  if (!is_index_type(tensor.type)) {
    fail(op, name, " has dtype ", tensor.type.name, ", but must be int32 or int64");
  }
  check_same_device(op, name, tensor, owner_name, owner);
}

void check_offsets(const char* op, const TensorView& offsets, const TensorView& self) {
  check_index_tensor(op, "offsets", offsets, self);
  if (offsets.dims != 1 || offsets.sizes[0] == 0) {
    fail(op, "offsets has shape ", shape_of(offsets), ", but must be 1-D with at least 1 element");
  }
}

void check_is_1d(const char* op, const TensorView& self) {
  if (self.dims != 1) fail(op, "self has shape ", shape_of(self), ", but must be 1-D");
}

void check_shape(const char* op, const char* name, const TensorView& tensor, const Shape& shape,
                 const char* meaning) {
  if (!shape.matches(tensor)) {
    fail(op, name, " has shape ", shape_of(tensor), ", but must have shape ", shape, ", ", meaning);
  }
}

void check_broadcasts_to(const char* op, const char* name, const TensorView& tensor,
                         const Shape& shape, const char* meaning) {
  const int64_t missing = shape.dims() - tensor.dims;
  bool fits = missing >= 0;
  for (int64_t dim = 0; fits && dim < tensor.dims; ++dim) {
    fits = tensor.sizes[dim] == 1 || tensor.sizes[dim] == shape[dim + missing];
  }
  if (!fits) {
    fail(op, name, " has shape ", shape_of(tensor), ", but must broadcast to ", meaning, ", ",
         shape);
  }
}

int64_t check_dim(const char* op, int64_t dim, const TensorView& self) {
  const int64_t dims = std::max<int64_t>(self.dims, 1);
  if (dim < -dims || dim >= dims) {
    fail<std::out_of_range>(op, "dim is ", dim, ", but must be in [", -dims, ", ", dims - 1,
                            "] for self of shape ", shape_of(self));
  }
  return dim < 0 ? dim + dims : dim;
}

DType check_index_dtype(const char* op, const std::optional<ElementType>& wanted, int64_t length) {
  constexpr int64_t kLongestInt32Row = int64_t{1} << 31;
  if (!wanted || wanted->key == DType::Int64) return DType::Int64;
  if (wanted->key != DType::Int32) {
    fail(op, "index_dtype is ", wanted->name, ", but must be int32 or int64");
  }
  if (length > kLongestInt32Row) {
    fail(op, "index_dtype is int32, but must be int64 for a row of ", length,
         " elements (int32 serves up to ", kLongestInt32Row, ")");
  }
  return DType::Int32;
}

bool is_addressable(const Shape& shape) {
  int64_t bytes = sizeof(int64_t);
  for (int64_t dim = 0; dim < shape.dims(); ++dim) {
    if (__builtin_mul_overflow(bytes, std::max<int64_t>(shape[dim], 1), &bytes)) return false;
  }
  return true;
}

void check_output_size(const char* op, const Shape& shape) {
  if (!is_addressable(shape)) {
    fail(op, "the output would have shape ", shape, ", but must have fewer than 2^60 elements");
  }
}

void fail_unknown_algorithm(const char* op, std::string_view name, const std::string_view* names,
                            size_t count) {
  std::string allowed;
  for (size_t i = 0; i < count; ++i) allowed.append(i == 0 ? "" : ", ").append(names[i]);
  fail(op, "algorithm is '", name, "', but on this device must be one of ", allowed);
}

}  // namespace selectops::ops
