// The vector loops for AVX2.
#ifdef __x86_64__

#include <immintrin.h>

#include "cpu/simd/kernels.h"
#include "cpu/simd/target.h"

SELECTOPS_BEGIN_TARGET("avx2,bmi,bmi2")

namespace selectops::cpu {
namespace {

constexpr int kVectorBytes = 32;

template <class V>
uint64_t greater_bits(V a, V b) {
  const auto is_greater = __m256i(a > b);
  if constexpr (sizeof(a[0]) == 1) {
    return static_cast<uint32_t>(_mm256_movemask_epi8(is_greater));
  } else if constexpr (sizeof(a[0]) == 2) {
    return _mm_movemask_epi8(_mm_packs_epi16(_mm256_castsi256_si128(is_greater),
                                             _mm256_extracti128_si256(is_greater, 1)));
  } else if constexpr (sizeof(a[0]) == 4) {
    return _mm256_movemask_ps(_mm256_castsi256_ps(is_greater));
  } else {
    return _mm256_movemask_pd(_mm256_castsi256_pd(is_greater));
  }
}

template <class V>
V with_sign(V size, V sign) {
  if constexpr (sizeof(size[0]) == 2) {
    return V(_mm256_sign_epi16(__m256i(size), __m256i(sign)));
  } else if constexpr (sizeof(size[0]) == 4) {
    return V(_mm256_sign_epi32(__m256i(size), __m256i(sign)));
  } else {
    return V(_mm256_blendv_pd(__m256d(size), __m256d(-size), __m256d(sign)));
  }
}

}  // namespace
}  // namespace selectops::cpu

#include "cpu/simd/loops.h"

SELECTOPS_END_TARGET

constexpr selectops::cpu::Kernels selectops::cpu::kAvx2Kernels = kLoops;

#endif
