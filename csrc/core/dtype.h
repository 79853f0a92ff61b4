// The key types. Kernels are instantiated on a key's width alone; the rest is a run-time value.
#pragma once

#include <cstdint>

namespace selectops {

enum class DType : uint8_t {
  Float16,
  BFloat16,
  Float32,
  Float64,
  Int8,
  Int16,
  Int32,
  Int64,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Bool,
};

enum class Encoding : uint8_t { Float, Signed, Unsigned, Bool };

struct DTypeInfo {
  const char* name;
  int width;  // bytes
  Encoding encoding;
  uint64_t infinity;  // the bits of +inf, for floats
};

// In the order of DType.
inline constexpr DTypeInfo kDTypes[] = {
    {"float16", 2, Encoding::Float, 0x7C00},
    {"bfloat16", 2, Encoding::Float, 0x7F80},
    {"float32", 4, Encoding::Float, 0x7F800000},
    {"float64", 8, Encoding::Float, 0x7FF0000000000000},
    {"int8", 1, Encoding::Signed, 0},
    {"int16", 2, Encoding::Signed, 0},
    {"int32", 4, Encoding::Signed, 0},
    {"int64", 8, Encoding::Signed, 0},
    {"uint8", 1, Encoding::Unsigned, 0},
    {"uint16", 2, Encoding::Unsigned, 0},
    {"uint32", 4, Encoding::Unsigned, 0},
    {"uint64", 8, Encoding::Unsigned, 0},
    {"bool", 1, Encoding::Bool, 0},
};

constexpr const DTypeInfo& info(DType dtype) {
  return kDTypes[static_cast<int>(dtype)];
}

// Calls `function` with a zero of the unsigned type that has the width of `dtype`.
template <class Function>
void dispatch_width(DType dtype, Function&& function) {
  switch (info(dtype).width) {
    case 1:
      return function(uint8_t{});
    case 2:
      return function(uint16_t{});
    case 4:
      return function(uint32_t{});
    default:
      return function(uint64_t{});
  }
}

}  // namespace selectops
