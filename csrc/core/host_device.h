// Small helpers shared by host and device code.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define SELECTOPS_HD __host__ __device__ __forceinline__
#else
#define SELECTOPS_HD inline
#endif

// Keeps a rarely repeated loop from being unrolled into every kernel.
#ifdef __CUDA_ARCH__
#define SELECTOPS_ROLLED _Pragma("unroll 1")
#else
#define SELECTOPS_ROLLED
#endif

namespace selectops {

template <class T>
SELECTOPS_HD constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
SELECTOPS_HD constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

template <class T>
SELECTOPS_HD constexpr T clamped(T value, T low, T high) {
  return lesser(greater(value, low), high);
}

template <class T>
SELECTOPS_HD constexpr T ceil_div(T a, T b) {
  return (a + b - 1) / b;
}

template <class T>
SELECTOPS_HD constexpr T round_up(T a, T multiple) {
  return ceil_div(a, multiple) * multiple;
}

// The number of bits that hold `value`: 0 for 0, 1 for 1, 2 for 2 and 3.
SELECTOPS_HD int bit_length(uint64_t value) {
#ifdef __CUDA_ARCH__
  return 64 - __clzll(static_cast<long long>(value));
#else
  return value == 0 ? 0 : 64 - __builtin_clzll(value);
#endif
}

SELECTOPS_HD int ceil_log2(int64_t value) {
  return value <= 1 ? 0 : bit_length(static_cast<uint64_t>(value - 1));
}

}  // namespace selectops
