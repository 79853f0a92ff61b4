// A tensor's description as plain data, so that the checks serve the ops and `explain` alike.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/dtype.h"

namespace selectops::ops {

// Any of torch's dtypes.
struct ElementType {
  const char* name = "";
  std::optional<DType> key;  // empty when it cannot be a key

  // Known to the ops, but not to `explain`.
  int32_t code = -1;  // torch's
  int32_t width = 0;  // bytes
  bool is_quantized = false;
};

struct Device {
  const char* type = "cpu";
  int index = -1;  // -1: none
};

// Borrows everything that it points to.
struct TensorView {
  int64_t dims = 0;
  const int64_t* sizes = nullptr;
  const int64_t* strides = nullptr;
  ElementType type;
  Device device;
  const char* other_layout = nullptr;  // its name, when not strided; there is then no data
  const void* data = nullptr;

  int64_t numel() const {
    if (std::find(sizes, sizes + dims, 0) != sizes + dims) return 0;
    int64_t product = 1;
    for (int64_t dim = 0; dim < dims; ++dim) product *= sizes[dim];
    return product;
  }
};

// Sizes or strides. The usual few live inline, so that a call allocates nothing for them.
class Shape {
 public:
  Shape() = default;
  Shape(const int64_t* values, int64_t count) {
    for (int64_t i = 0; i < count; ++i) push_back(values[i]);
  }

  void push_back(int64_t value) {
    if (count_ < kInline) {
      inline_[count_] = value;
    } else {
      if (count_ == kInline) spilled_.assign(inline_.begin(), inline_.end());
      spilled_.push_back(value);
    }
    ++count_;
  }

  int64_t dims() const { return count_; }
  const int64_t* data() const { return count_ > kInline ? spilled_.data() : inline_.data(); }
  int64_t* data() { return count_ > kInline ? spilled_.data() : inline_.data(); }
  int64_t operator[](int64_t dim) const { return data()[dim]; }
  int64_t& operator[](int64_t dim) { return data()[dim]; }

  bool matches(const TensorView& tensor) const {
    return std::equal(data(), data() + count_, tensor.sizes, tensor.sizes + tensor.dims);
  }

  // As torch computes them: an empty dim counts as 1.
  Shape contiguous_strides() const {
    Shape strides = *this;
    int64_t stride = 1;
    for (int64_t dim = count_ - 1; dim >= 0; --dim) {
      strides[dim] = stride;
      stride *= std::max<int64_t>((*this)[dim], 1);
    }
    return strides;
  }

 private:
  static constexpr int64_t kInline = 8;

  int64_t count_ = 0;
  std::array<int64_t, kInline> inline_{};
  std::vector<int64_t> spilled_;
};

inline Shape shape_of(const TensorView& tensor) {
  return {tensor.sizes, tensor.dims};
}

// Supplies a contiguous copy for the rare layout that the kernels cannot walk.
class Copier {
 public:
  virtual ~Copier() = default;

  // `tensor` broadcast to `shape`. The result lives as long as the copier.
  virtual TensorView contiguous(const TensorView& tensor, const Shape& shape) = 0;
};

}  // namespace selectops::ops
