// The vector loops for AVX-512.
#ifdef __x86_64__

#include <immintrin.h>

#include "cpu/simd/kernels.h"
#include "cpu/simd/target.h"

SELECTOPS_BEGIN_TARGET("avx2,bmi,bmi2,avx512f,avx512bw,avx512vl,avx512dq")

namespace selectops::cpu {
namespace {

constexpr int kVectorBytes = 64;

template <class V>
uint64_t greater_bits(V a, V b) {
  if constexpr (sizeof(a[0]) == 1) {
    return _mm512_cmpgt_epi8_mask(__m512i(a), __m512i(b));
  } else if constexpr (sizeof(a[0]) == 2) {
    return _mm512_cmpgt_epi16_mask(__m512i(a), __m512i(b));
  } else if constexpr (sizeof(a[0]) == 4) {
    return _mm512_cmpgt_epi32_mask(__m512i(a), __m512i(b));
  } else {
    return _mm512_cmpgt_epi64_mask(__m512i(a), __m512i(b));
  }
}

template <class V>
V with_sign(V size, V sign) {
  return sign < 0 ? -size : size;
}

}  // namespace
}  // namespace selectops::cpu

#include "cpu/simd/loops.h"

SELECTOPS_END_TARGET

constexpr selectops::cpu::Kernels selectops::cpu::kAvx512Kernels = kLoops;

#endif
