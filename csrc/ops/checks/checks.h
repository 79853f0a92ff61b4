// The argument checks that every op family shares. torch_selectops/_checks.py repeats them, word
// for word, for tensors whose sizes are symbolic.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <ostream>
#include <sstream>
#include <stdexcept>
#include <string_view>

#include "core/dtype.h"
#include "ops/checks/tensor_view.h"

namespace selectops::ops {

std::ostream& operator<<(std::ostream& out, const Shape& shape);
std::ostream& operator<<(std::ostream& out, const Device& device);

// Python sees std::runtime_error as RuntimeError and std::out_of_range as IndexError.
template <class Error = std::runtime_error, class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const char* op, const Parts&... parts) {
  std::ostringstream message;
  message << "selectops::" << op << ": ";
  (message << ... << parts);
  throw Error(message.str());
}

// A `Name` is anything that prints.
template <class Name>
void check_strided(const char* op, const Name& name, const TensorView& tensor) {
  if (tensor.other_layout != nullptr) {
    fail(op, name, " has layout ", tensor.other_layout, ", but must be strided");
  }
}

template <class Name>
void check_same_device(const char* op, const Name& name, const TensorView& tensor,
                       const char* other_name, const TensorView& other) {
  const Device& device = tensor.device;
  if (device.index != other.device.index || std::strcmp(device.type, other.device.type) != 0) {
    fail(op, name, " is on device ", device, ", but must be on ", other_name, "'s device, ",
         other.device);
  }
}

template <class Name, class OtherName>
void check_same_dtype(const char* op, const Name& name, const TensorView& tensor,
                      const OtherName& other_name, const TensorView& other) {
  if (tensor.type.code != other.type.code) {
    fail(op, name, " has dtype ", tensor.type.name, ", but must have the dtype of ", other_name,
         ", ", other.type.name);
  }
}

// A strided tensor of any dtype whose elements can move as bytes.
template <class Name>
void check_plain(const char* op, const Name& name, const TensorView& tensor) {
  check_strided(op, name, tensor);
  if (tensor.type.is_quantized) fail(op, name, " is quantized, but must be a plain tensor");
}

// A strided tensor of a key dtype, which is returned.
DType check_keys(const char* op, const char* name, const TensorView& keys);

// A strided int32 or int64 tensor on the device of `owner`.
void check_index_tensor(const char* op, const char* name, const TensorView& tensor,
                        const TensorView& owner, const char* owner_name = "self");

// The S + 1 edges of the segments of `self`.
void check_offsets(const char* op, const TensorView& offsets, const TensorView& self);

void check_is_1d(const char* op, const TensorView& self);

void check_shape(const char* op, const char* name, const TensorView& tensor, const Shape& shape,
                 const char* meaning);

void check_broadcasts_to(const char* op, const char* name, const TensorView& tensor,
                         const Shape& shape, const char* meaning);

// Returns `dim` counted from the front. A 0-dim tensor has the dims -1 and 0.
int64_t check_dim(const char* op, int64_t dim, const TensorView& self);

// The dtype of positions in a row of `length` elements.
DType check_index_dtype(const char* op, const std::optional<ElementType>& wanted, int64_t length);

// Whether the shape's size in bytes is safe from overflow.
bool is_addressable(const Shape& shape);

// Refuses a shape that is not addressable.
void check_output_size(const char* op, const Shape& shape);

[[noreturn]] void fail_unknown_algorithm(const char* op, std::string_view name,
                                         const std::string_view* names, size_t count);

// `names` is in the order of the enum.
template <class Algorithm, size_t Count>
std::optional<Algorithm> check_algorithm(const char* op, std::optional<std::string_view> name,
                                         const std::array<std::string_view, Count>& names) {
  if (!name) return std::nullopt;
  for (size_t i = 0; i < Count; ++i) {
    if (names[i] == *name) return static_cast<Algorithm>(i);
  }
  fail_unknown_algorithm(op, *name, names.data(), Count);
}

}  // namespace selectops::ops
