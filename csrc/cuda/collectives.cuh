// Reductions and scans over a warp or a block. Every thread of the warp or block must take part.
#pragma once

#include <cstdint>

#include "core/host_device.h"

namespace selectops::cuda {

inline constexpr int kWarp = 32;
inline constexpr unsigned kAllLanes = 0xFFFFFFFFu;

__device__ __forceinline__ int lane_id() {
  return threadIdx.x % kWarp;
}

__device__ __forceinline__ int warp_id() {
  return threadIdx.x / kWarp;
}

// How many of the lanes below this one are set in `ballot`.
__device__ __forceinline__ int lanes_before(unsigned ballot) {
  return __popc(ballot & ((1u << lane_id()) - 1));
}

// The maximum over each aligned run of `lanes` lanes, a power of two.
template <class T>
__device__ __forceinline__ T lanes_max(T value, int lanes) {
#pragma unroll 1
  for (int offset = 1; offset < lanes; offset *= 2) {
    value = greater(value, __shfl_xor_sync(kAllLanes, value, offset));
  }
  return value;
}

__device__ __forceinline__ uint32_t warp_max(uint32_t value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(kAllLanes, value);
#else
  return lanes_max(value, kWarp);
#endif
}

__device__ __forceinline__ uint64_t warp_max(uint64_t value) {
  const auto high = static_cast<uint32_t>(value >> 32);
  const uint32_t best_high = warp_max(high);
  const uint32_t best_low = warp_max(high == best_high ? static_cast<uint32_t>(value) : 0u);
  return uint64_t{best_high} << 32 | best_low;
}

template <class T>
__device__ __forceinline__ T warp_sum(T value) {
  for (int offset = 1; offset < kWarp; offset *= 2) {
    value += __shfl_xor_sync(kAllLanes, value, offset);
  }
  return value;
}

#if __CUDA_ARCH__ >= 800
__device__ __forceinline__ int warp_sum(int value) {
  return __reduce_add_sync(kAllLanes, value);
}
#endif

__device__ __forceinline__ int warp_inclusive_sum(int value) {
#pragma unroll
  for (int offset = 1; offset < kWarp; offset *= 2) {
    // The shuffle itself says whether there is a lane that far below.
    asm volatile(
        "{ .reg .s32 below; .reg .pred exists;"
        "  shfl.sync.up.b32 below|exists, %0, %1, 0, -1;"
        "  @exists add.s32 %0, %0, below; }"
        : "+r"(value)
        : "r"(offset));
  }
  return value;
}

// Bit j of lane i becomes bit i of lane j.
__device__ __forceinline__ uint32_t warp_transpose(uint32_t bits) {
  uint32_t low = 0xFFFF;  // the bits whose numbers have `gap` clear
#pragma unroll
  for (int gap = kWarp / 2; gap > 0; gap /= 2, low ^= low << gap) {
    const uint32_t other = __shfl_xor_sync(kAllLanes, bits, gap);
    bits = (lane_id() & gap) == 0 ? (bits & low) | (other << gap & ~low)
                                  : (bits & ~low) | (other >> gap & low);
  }
  return bits;
}

// atomicAdd on shared memory, without the compiler's attempt to combine the warp's additions.
__device__ __forceinline__ int shared_add(int* counter, int amount) {
  const auto address = static_cast<uint32_t>(__cvta_generic_to_shared(counter));
  int before;
  asm volatile("atom.shared.add.s32 %0, [%1], %2;"
               : "=r"(before)
               : "r"(address), "r"(amount)
               : "memory");
  return before;
}

// Adds every lane's `count` to a shared counter, and returns where this lane's share starts.
__device__ __forceinline__ int warp_reserve(int* counter, int count) {
  const int end = warp_inclusive_sum(count);
  const int start = lane_id() == kWarp - 1 ? shared_add(counter, end) : 0;
  return __shfl_sync(kAllLanes, start, kWarp - 1) + end - count;
}

// The k-th greatest of the lanes' values, for k from 1 to 32, by a bitonic network.
template <class T>
__device__ __forceinline__ T warp_kth_greatest(T value, int k) {
#pragma unroll
  for (int run = 2; run <= kWarp; run *= 2) {
#pragma unroll
    for (int gap = run / 2; gap > 0; gap /= 2) {
      const T other = __shfl_xor_sync(kAllLanes, value, gap == run / 2 ? run - 1 : gap);
      value = (lane_id() & gap) == 0 ? greater(value, other) : lesser(value, other);
    }
  }
  return __shfl_sync(kAllLanes, value, k - 1);
}

// The block collectives take one shared slot per warp and hold one barrier. The caller must pass
// another barrier before the slots are used again. Block sizes are run-time values here, which is
// why these are not CUB's.

template <class T>
__device__ __forceinline__ T block_max(T value, T* slots) {
  value = warp_max(value);
  if (lane_id() == 0) slots[warp_id()] = value;
  __syncthreads();
  return warp_max(lane_id() < blockDim.x / kWarp ? slots[lane_id()] : T{0});
}

// Cuts the block into 32 sets of threads, and returns the k-th greatest of their maxima.
template <class T>
__device__ __forceinline__ T block_kth_of_32_sets(T value, int k, T* slots) {
  const int lanes = blockDim.x / kWarp;
  value = lanes_max(value, lanes);
  if ((threadIdx.x & (lanes - 1)) == 0) slots[threadIdx.x >> (31 - __clz(lanes))] = value;
  __syncthreads();
  return warp_kth_greatest(slots[lane_id()], k);
}

__device__ __forceinline__ int block_exclusive_sum(int value, int* slots) {
  const int inclusive = warp_inclusive_sum(value);
  if (lane_id() == kWarp - 1) slots[warp_id()] = inclusive;
  __syncthreads();
  return warp_sum(lane_id() < warp_id() ? slots[lane_id()] : 0) + inclusive - value;
}

// The sum of all the values of a block_exclusive_sum, from the slots that it left.
__device__ __forceinline__ int block_total(const int* slots) {
  return warp_sum(lane_id() < blockDim.x / kWarp ? slots[lane_id()] : 0);
}

}  // namespace selectops::cuda
