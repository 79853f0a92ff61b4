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

 private:
  const Staged<kWholeRows>& staged_;
  RowInput a_, b_;
};

// `ranks` has room for whole batches, so that nothing here branches between a load and its use.
template <class Bits, bool kWholeRows>
__device__ __forceinline__ void stage_ranks(const KeyOrder<Bits>& order,
                                            const Staged<kWholeRows>& staged, const RowInput& a,
                                            const RowInput& b, Bits* ranks) {
  constexpr int kBatch = tuning::kKeysInFlight;
  const Origins<kWholeRows> origins(staged, a, b);
  const uint32_t count = staged.rows * staged.per_row();
#pragma unroll 1
  for (uint32_t base = threadIdx.x; base < count; base += kBatch * kTileThreads) {
    Bits keys[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      keys[i] = key_at<Bits>(origins[lesser(base + i * kTileThreads, count - 1)]);
    }
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      (ranks + base)[i * kTileThreads] = static_cast<Bits>(order.rank(keys[i]));
    }
  }
}

}  // namespace selectops::cuda
