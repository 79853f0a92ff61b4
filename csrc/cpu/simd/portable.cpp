// The vector loops for any processor: 16 bytes, which become SSE2 on x86-64 and NEON on Arm.
#include "cpu/simd/kernels.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "The CPU kernels need a little-endian processor"
#endif

namespace selectops::cpu {
namespace {

constexpr int kVectorBytes = 16;

// Lane i of each half keeps only bit i, and a multiplication sums the lanes into the last.
template <class V>
uint64_t greater_bits(V a, V b) {
  constexpr int kLaneBits = 8 * sizeof(a[0]);
  constexpr int kHalf = 64 / kLaneBits;
  uint64_t ones = 0;
  uint64_t weights = 0;
  for (int i = 0; i < kHalf; ++i) {
    ones |= uint64_t{1} << (i * kLaneBits);
    weights |= uint64_t{1} << (i * kLaneBits + i);
  }
  const auto is_greater = a > b;
  uint64_t halves[2];
  std::memcpy(halves, &is_greater, kVectorBytes);
  for (uint64_t& half : halves) half = (half & weights) * ones >> (64 - kLaneBits);
  return halves[0] | halves[1] << kHalf;
}

template <class V>
V with_sign(V size, V sign) {
  const V negative = sign >> (8 * sizeof(sign[0]) - 1);
  return (size ^ negative) - negative;
}

}  // namespace
}  // namespace selectops::cpu

#include "cpu/simd/loops.h"

constexpr selectops::cpu::Kernels selectops::cpu::kPortableKernels = kLoops;
