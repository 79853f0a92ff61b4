// Sixteen bytes of keys, the unit in which rows are streamed, and the best key among them.
//
// Ranking a key takes six instructions. The best of a vector needs only the hardware's own maximum
// for the dtype, one instruction for one or two keys, and then a single ranking.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "core/key_order.h"

namespace selectops::cuda {

// Neighbouring keys, up to 16 bytes of them, as they arrive from one aligned load.
template <class Bits, int kCount>
struct Pack {
  static constexpr int kKeys = kCount;
  static constexpr int kLogKeys = (kKeys > 1) + (kKeys > 2) + (kKeys > 4) + (kKeys > 8);
  static constexpr int kBytes = sizeof(Bits) * kKeys;

  uint32_t word[(kBytes + 3) / 4];

  // A streaming load is the first to leave the cache.
  template <bool kStreaming = false>
  __device__ __forceinline__ static Pack load(const Bits* first, uint32_t index = 0) {
    if constexpr (kBytes == 16) {
      const uint4* const address = reinterpret_cast<const uint4*>(first) + index;
      const uint4 raw = kStreaming ? __ldcs(address) : *address;
      return {{raw.x, raw.y, raw.z, raw.w}};
    } else if constexpr (kBytes == 8) {
      const uint2 raw = reinterpret_cast<const uint2*>(first)[index];
      return {{raw.x, raw.y}};
    } else {
      using Whole = std::conditional_t<kBytes == 4, uint32_t, Bits>;
      return {{reinterpret_cast<const Whole*>(first)[index]}};
    }
  }

  __device__ __forceinline__ static Pack gather(const Bits* first, int64_t stride) {
    Pack pack{};
#pragma unroll
    for (int i = 0; i < kKeys; ++i, first += stride) {
      const Rank<Bits> key = *first;
      pack.word[i * sizeof(Bits) / 4] |= static_cast<uint32_t>(key) << (i * sizeof(Bits) % 4 * 8);
      if constexpr (sizeof(Bits) == 8) pack.word[2 * i + 1] = static_cast<uint32_t>(key >> 32);
    }
    return pack;
  }

  __device__ __forceinline__ Rank<Bits> operator[](int i) const {
    if constexpr (sizeof(Bits) == 8) {
      return uint64_t{word[2 * i + 1]} << 32 | word[2 * i];
    } else if constexpr (kKeys == 1) {
      return word[0];
    } else {
      return static_cast<Bits>(word[i * sizeof(Bits) / 4] >> (i * sizeof(Bits) % 4 * 8));
    }
  }
};

template <class Bits>
using Vector = Pack<Bits, 16 / sizeof(Bits)>;

// A run of keys, cut into a body of whole vectors and at most 30 edge keys around it. The body of a
// contiguous run is aligned. A run is shorter than 2^31.
template <class Bits>
struct Run {
  static constexpr int kKeys = Vector<Bits>::kKeys;

  const Bits* data;
  int64_t stride;
  uint32_t length;
  uint32_t body_begin;
  uint32_t body_end;

  __device__ __forceinline__ Run(const Bits* first, int64_t step, uint32_t count)
      : data(first), stride(step), length(count) {
    const auto to_boundary = static_cast<uint32_t>((0 - reinterpret_cast<uintptr_t>(data)) % 16);
    body_begin = lesser<uint32_t>(to_boundary / sizeof(Bits), length);
    body_end = length - (length - body_begin) % kKeys;
  }

  __device__ __forceinline__ Bits operator[](uint32_t i) const { return data[i * stride]; }
  __device__ __forceinline__ uint32_t body_length() const { return body_end - body_begin; }
  __device__ __forceinline__ uint32_t vectors() const { return body_length() / kKeys; }
  __device__ __forceinline__ const Bits* body() const { return data + body_begin; }
  __device__ __forceinline__ int edges() const { return static_cast<int>(length - body_length()); }
  __device__ __forceinline__ uint32_t edge_position(uint32_t edge) const {
    return edge < body_begin ? edge : edge + body_length();
  }
};

namespace detail {

// Each Pick returns the better of two words, lane by lane.

template <Goal kGoal>
struct PickFloat {
  __device__ __forceinline__ uint32_t operator()(uint32_t a, uint32_t b) const {
    const float x = __uint_as_float(a), y = __uint_as_float(b);
    float best = kGoal == Goal::Largest ? fmaxf(x, y) : fminf(x, y);  // these drop a NaN
#if __CUDA_ARCH__ >= 800
    if (kGoal == Goal::Largest) asm("max.NaN.f32 %0, %1, %2;" : "=f"(best) : "f"(x), "f"(y));
    if (kGoal == Goal::SmallestNanFirst) {
      asm("min.NaN.f32 %0, %1, %2;" : "=f"(best) : "f"(x), "f"(y));
    }
#else
    if (kGoal != Goal::Smallest) best = x != x ? x : y != y ? y : best;
#endif
    return __float_as_uint(best);
  }
};

template <class Pair, Goal kGoal>
struct PickPair {
  __device__ __forceinline__ uint32_t operator()(uint32_t a, uint32_t b) const {
    Pair x, y;
    memcpy(static_cast<void*>(&x), &a, 4);
    memcpy(static_cast<void*>(&y), &b, 4);
    const Pair best = kGoal == Goal::Largest    ? __hmax2_nan(x, y)
                      : kGoal == Goal::Smallest ? __hmin2(x, y)
                                                : __hmin2_nan(x, y);
    memcpy(&a, &best, 4);
    return a;
  }
};

template <Goal kGoal>
using PickHalf = PickPair<__half2, kGoal>;

template <Goal kGoal>
using PickBFloat = PickPair<__nv_bfloat162, kGoal>;

template <class Bits, class Pick>
__device__ __forceinline__ Bits fold(const uint32_t (&word)[4], Pick pick) {
  const uint32_t best = pick(pick(word[0], word[1]), pick(word[2], word[3]));
  return static_cast<Bits>(sizeof(Bits) == 4 ? best : pick(best, best >> 16));
}

template <template <Goal> class Pick, class Bits, int N>
__device__ __forceinline__ void best_floats(const Vector<Bits> (&vectors)[N], Goal goal,
                                            Rank<Bits> (&best)[N]) {
  if (goal == Goal::Largest) {
#pragma unroll
    for (int i = 0; i < N; ++i) best[i] = fold<Bits>(vectors[i].word, Pick<Goal::Largest>{});
  } else if (goal == Goal::Smallest) {
#pragma unroll
    for (int i = 0; i < N; ++i) best[i] = fold<Bits>(vectors[i].word, Pick<Goal::Smallest>{});
  } else {
#pragma unroll
    for (int i = 0; i < N; ++i) {
      best[i] = fold<Bits>(vectors[i].word, Pick<Goal::SmallestNanFirst>{});
    }
  }
}

// For integers and bools the best key is the unsigned maximum after an XOR with `flip`.
template <class Bits>
__device__ __forceinline__ Bits best_integer(const Vector<Bits>& vector, uint32_t flip) {
  const uint32_t flips = flip * (0xFFFFFFFFu / KeyOrder<Bits>::kAllBits);
  uint32_t word[4];
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    word[i] = vector.word[i] ^ flips;
    // Leaves the greater byte of each pair on top, where it decides a 16-bit maximum.
    if (sizeof(Bits) == 1) word[i] = __vmaxu2(word[i], word[i] << 8);
  }
  if constexpr (sizeof(Bits) == 4) {
    return fold<uint32_t>(word, [](uint32_t a, uint32_t b) { return greater(a, b); }) ^ flip;
  } else {
    const auto best = fold<uint16_t>(word, [](uint32_t a, uint32_t b) { return __vmaxu2(a, b); });
    return static_cast<Bits>((sizeof(Bits) == 1 ? best >> 8 : best) ^ flip);
  }
}

}  // namespace detail

// The rank of the best key in each vector. Takes several, so that they share one branch on dtype.
template <class Bits, int N>
__device__ __forceinline__ void best_ranks(const Vector<Bits> (&vectors)[N],
                                           const KeyOrder<Bits>& order, Rank<Bits> (&ranks)[N]) {
  if constexpr (sizeof(Bits) == 8) {
#pragma unroll
    for (int i = 0; i < N; ++i) {
      ranks[i] = greater(order.rank(vectors[i][0]), order.rank(vectors[i][1]));
    }
  } else {
    if (sizeof(Bits) == 4 && order.dtype == DType::Float32) {
      detail::best_floats<detail::PickFloat>(vectors, order.goal, ranks);
    } else if (sizeof(Bits) == 2 && order.dtype == DType::BFloat16) {
      detail::best_floats<detail::PickBFloat>(vectors, order.goal, ranks);
    } else if (sizeof(Bits) == 2 && order.dtype == DType::Float16) {
      detail::best_floats<detail::PickHalf>(vectors, order.goal, ranks);
    } else {
#pragma unroll
      for (int i = 0; i < N; ++i) {
        ranks[i] = detail::best_integer(vectors[i], order.integer_flip());
      }
    }
#pragma unroll
    for (int i = 0; i < N; ++i) ranks[i] = order.rank(ranks[i]);
  }
}

}  // namespace selectops::cuda
