// A running count over the tiles of each row, in a single pass.
//
// A tile publishes its own count, sums those before it back to one that knows its running count,
// and publishes that too. Blocks number themselves from a counter, so any tile that one waits for
// has a running block. Each layer of the grid has its own words.
#pragma once

#include "cuda/collectives.cuh"
#include "cuda/launch.cuh"

namespace selectops::cuda {

class LookBack {
 public:
  // `words` holds gridDim.x + 1 zeros per layer. It is null when no row has a second tile.
  __device__ __forceinline__ explicit LookBack(uint64_t* words)
      : words_(words == nullptr ? nullptr : words + blockIdx.y * (gridDim.x + 1)) {}

  // The number of the block's tile among all rows. One thread must call this, once.
  __device__ __forceinline__ uint32_t take_tile() const {
    return words_ == nullptr ? blockIdx.x : atomicAdd(reinterpret_cast<uint32_t*>(words_), 1u);
  }

  // The same for the whole block. Holds a barrier.
  __device__ __forceinline__ uint32_t share_tile() const {
    __shared__ uint32_t tile;
    if (words_ == nullptr) return blockIdx.x;
    if (threadIdx.x == 0) tile = take_tile();
    __syncthreads();
    return tile;
  }

  // `tile` is number `index` in its row. Call this as soon as its count is known.
  __device__ __forceinline__ void publish(uint32_t tile, uint32_t index, uint32_t count) const {
    if (threadIdx.x == 0 && words_ != nullptr) store(tile, (index == 0 ? kRunning : kOwn) | count);
  }

  // The sum of the counts before the tile in its row. One warp must call this.
  __device__ __forceinline__ int64_t sum_before(uint32_t tile, uint32_t index,
                                                uint32_t count) const {
    if (index == 0) return 0;
    const uint64_t sum = walk_back(tile, index);
    if (lane_id() == 0) store(tile, kRunning | (sum + count));
    return sum;
  }

 private:
  static constexpr uint64_t kOwn = uint64_t{1} << 62, kRunning = uint64_t{2} << 62;

  __device__ __forceinline__ void store(uint32_t tile, uint64_t word) const {
    asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(words_ + tile + 1), "l"(word));
  }

  // The word of the tile that is `back` before this one. A row has nothing before its first.
  __device__ __forceinline__ uint64_t load(uint32_t tile, uint32_t index, uint32_t back) const {
    uint64_t word = kRunning;
    if (back <= index) {
      asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];"
                   : "=l"(word)
                   : "l"(words_ + (tile + 1 - back)));
    }
    return word;
  }

  __device__ __forceinline__ uint64_t walk_back(uint32_t tile, uint32_t index) const {
    uint64_t sum = 0;
    for (uint32_t back = lane_id() + 1;; back += kWarp) {
      uint64_t word;
      uint32_t running, needed;
      do {
        word = load(tile, index, back);
        running = __ballot_sync(kAllLanes, word >= kRunning);
        needed = running ^ (running - 1);  // the lanes up to the first such
      } while ((__ballot_sync(kAllLanes, word == 0) & needed) != 0);
      const bool is_own = (needed >> lane_id() & 1) != 0 && word < kRunning;
      sum += warp_sum(is_own ? static_cast<int>(word) : 0);
      if (running != 0) return sum + __shfl_sync(kAllLanes, word - kRunning, __ffs(running) - 1);
    }
  }

  uint64_t* words_;
};

// Zeroes the words, from a kernel that runs before.
__device__ __forceinline__ void clear_look_back(uint64_t* words, int64_t count) {
  const int64_t step = int64_t{gridDim.x} * blockDim.x;
#pragma unroll 1
  for (int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += step) {
    words[i] = 0;
  }
}

// The same, in a kernel of its own.
void launch_clear_look_back(uint64_t* words, int64_t count, Launcher& launch);

}  // namespace selectops::cuda
