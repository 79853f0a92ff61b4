// Brings a piece of two sorted inputs into shared memory, as ranks: those of `a`, then those of
// `b`.
#pragma once

#include "cuda/tiles/tile.cuh"

namespace selectops::cuda {

// Each of `rows` rows stages a_count keys of `a`, then b_count of `b`. Without kWholeRows there is
// just one row.
template <bool kWholeRows>
struct Staged {
  int64_t first_row = 0;
  uint32_t rows = 1;
  int64_t a_begin = 0, b_begin = 0;
  uint32_t a_count, b_count;
  Divisor by_row;  // by per_row()

  __device__ __forceinline__ uint32_t per_row() const { return a_count + b_count; }

  __device__ __forceinline__ uint32_t row_of(uint32_t source) const {
    return kWholeRows ? by_row.divide(source) : 0;
  }

  __device__ __forceinline__ uint32_t within_row(uint32_t source) const {
    return source - row_of(source) * per_row();
  }
};

// Finds the element, in keys or values, that stands behind each staged key.
template <bool kWholeRows>
class Origins {
 public:
  __device__ __forceinline__ Origins(const Staged<kWholeRows>& staged, const RowInput& a,
                                     const RowInput& b)
      : staged_(staged),
        a_{a.at(staged.first_row, staged.a_begin), a.row_stride, a.stride},
        b_{b.at(staged.first_row, staged.b_begin - staged.a_count), b.row_stride, b.stride} {
    // Or the compiler works the two origins out anew for every element.
    asm("" : "+l"(a_.data), "+l"(b_.data));
  }

  __device__ __forceinline__ const char* operator[](uint32_t source) const {
    const uint32_t i = staged_.within_row(source);
    const bool in_a = i < staged_.a_count;
    return RowInput{in_a ? a_.data : b_.data, in_a ? a_.row_stride : b_.row_stride,
                    in_a ? a_.stride : b_.stride}
        .at(staged_.row_of(source), i);
  }

  // Whether the staged keys from `first` to `last` are evenly spaced, and then by how much.
  __device__ __forceinline__ bool is_even(uint32_t first, uint32_t last, int64_t& stride) const {
    const uint32_t i = staged_.within_row(first);
    stride = i < staged_.a_count ? a_.stride : b_.stride;
    return i + (last - first) < (i < staged_.a_count ? staged_.a_count : staged_.per_row());
  }

 private:
  const Staged<kWholeRows>& staged_;
  RowInput a_, b_;
};

// A warp takes neighbouring keys, so that it seldom has to tell `a` from `b` for each. `ranks` has
// room for whole batches, so that nothing branches between a load and its use.
template <class Bits, bool kWholeRows>
__device__ __forceinline__ void stage_ranks(const KeyOrder<Bits>& order,
                                            const Staged<kWholeRows>& staged, const RowInput& a,
                                            const RowInput& b, Bits* ranks) {
  constexpr uint32_t kBatch = tuning::kKeysInFlight;
  const Origins<kWholeRows> origins(staged, a, b);
  const uint32_t count = staged.rows * staged.per_row();
#pragma unroll 1
  for (uint32_t base = warp_id() * kBatch * kWarp; base < count; base += kBatch * kTileThreads) {
    const uint32_t own = base + lane_id();
    Bits keys[kBatch];
    if (int64_t stride; origins.is_even(base, base + kBatch * kWarp - 1, stride)) {
      const char* const first = origins[own];
#pragma unroll
      for (uint32_t i = 0; i < kBatch; ++i) keys[i] = key_at<Bits>(first + i * kWarp * stride);
    } else {
#pragma unroll
      for (uint32_t i = 0; i < kBatch; ++i) {
        keys[i] = key_at<Bits>(origins[lesser(own + i * kWarp, count - 1)]);
      }
    }
    if (order.is_integer()) {
#pragma unroll
      for (uint32_t i = 0; i < kBatch; ++i)
        (ranks + own)[i * kWarp] = keys[i] ^ order.integer_flip();
    } else {
#pragma unroll
      for (uint32_t i = 0; i < kBatch; ++i) (ranks + own)[i * kWarp] = order.rank(keys[i]);
    }
  }
}

}  // namespace selectops::cuda
