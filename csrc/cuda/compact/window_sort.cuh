// A block sorts the elements that a window owns, by segment, key and position.
//
// The three are packed into one integer, so entries are distinct and any sort is stable. It is a
// merge sort in which a thread sits out each merge that would leave its entries where they are, as
// most do once the merged runs are longer than the segments.
#pragma once

#include "core/merge_path.h"
#include "cuda/compact/windows.cuh"
#include "cuda/launch.cuh"

namespace selectops::cuda {

template <class Bits>
struct WindowSort {
  using Entry = std::conditional_t<sizeof(Bits) <= 4, uint64_t, unsigned __int128>;
  static constexpr uint32_t kItems = tuning::kSortItemsPerThread;
  static constexpr uint32_t kCapacity = 2 * SortJob<Bits>::kRun;
  static constexpr uint32_t kLoads = kItems - 1;
  static constexpr uint32_t kThreads = kCapacity / kLoads;
  static constexpr int kPositionBits = 16;
  static constexpr int kRankBits = 8 * sizeof(Rank<Bits>);

  Entry entries[kCapacity + kItems];
  uint32_t heads[kCapacity / kWarp];  // a bit for each element that starts a segment
  uint32_t heads_before[kCapacity / kWarp];
  int warp_counts[kThreads / kWarp];

  // The window owns `count` elements from `start` on. Ends with a barrier.
  __device__ __forceinline__ void mark_heads(const SegmentSortProblem& problem,
                                             const Window& window, int64_t end_offset,
                                             int64_t start, uint32_t count) {
    const uint32_t word = threadIdx.x;
    const auto local = [&](int64_t at) {
      return static_cast<int>(clamped<int64_t>(at - start, 0, count));
    };
    const auto bits_from = [&](int i) {
      return __funnelshift_lc(0u, ~0u, greater<int>(i - word * kWarp, 0));
    };
    const int first_end = local(window.high);
    if (word < kCapacity / kWarp) {
      const int front = local(problem.offsets.of(0, problem.length));
      const int back = local(problem.offsets.of(problem.segments, problem.length));
      const uint32_t outside = ~bits_from(front) | bits_from(back);
      heads[word] = bits_from(first_end) & (outside | ~bits_from(first_end + 1));
    }
    __syncthreads();
#pragma unroll 2
    for (int64_t s = window.next_offset + threadIdx.x; s < end_offset; s += kThreads) {
      const int head = local(problem.offsets.of(s, problem.length));
      if (head > first_end && head < count) atomicOr(heads + head / kWarp, 1u << head % kWarp);
    }
    __syncthreads();
    const int before =
        block_exclusive_sum(word < kCapacity / kWarp ? __popc(heads[word]) : 0, warp_counts);
    if (word < kCapacity / kWarp) heads_before[word] = before;
    __syncthreads();
  }

  // Fills the last thread's share with entries that sort last.
  __device__ __forceinline__ void pack(const KeyOrder<Bits>& order, const Bits (&keys)[kLoads],
                                       uint32_t count) {
#pragma unroll
    for (uint32_t load = 0; load < kLoads; ++load) {
      const uint32_t i = load * kThreads + threadIdx.x;
      if (i >= count) break;
      const Entry segment = heads_before[i / kWarp] + __popc(heads[i / kWarp] << (31 - lane_id()));
      entries[i] = (segment << kRankBits | ~order.rank(keys[load])) << kPositionBits | i;
    }
    if (threadIdx.x < kItems) entries[count + threadIdx.x] = ~Entry{0};
  }

  // Sorts a thread's own entries, by odd-even transposition.
  __device__ __forceinline__ void sort_own(Entry* own) {
    Entry items[kItems];
#pragma unroll
    for (uint32_t i = 0; i < kItems; ++i) items[i] = own[i];
#pragma unroll
    for (uint32_t round = 0; round < kItems; ++round) {
#pragma unroll
      for (uint32_t i = round % 2; i + 1 < kItems; i += 2) {
        const Entry left = items[i], right = items[i + 1];
        const bool swaps = right < left;
        items[i] = swaps ? right : left, items[i + 1] = swaps ? left : right;
      }
    }
#pragma unroll
    for (uint32_t i = 0; i < kItems; ++i) own[i] = items[i];
  }

  // The entries from number `skipped` on in the merge of [begin, middle) and [middle, end).
  __device__ __forceinline__ void merge_own(uint32_t begin, uint32_t middle, uint32_t end,
                                            uint32_t skipped, Entry (&items)[kItems]) const {
    const uint32_t cut = merge_path(
        skipped, middle - begin, end - middle,
        [&](uint32_t i, uint32_t j) { return entries[begin + i] <= entries[middle + j]; });
    uint32_t i = begin + cut, j = middle + skipped - cut;
    Entry a = i < middle ? entries[i] : ~Entry{0}, b = j < end ? entries[j] : ~Entry{0};
#pragma unroll
    for (Entry& item : items) {
      const bool takes_a = a <= b;
      item = takes_a ? a : b;
      const uint32_t next = takes_a ? ++i : ++j;
      const Entry entry = next < (takes_a ? middle : end) ? entries[next] : ~Entry{0};
      a = takes_a ? entry : a, b = takes_a ? b : entry;
    }
  }

  __device__ __forceinline__ void sort(uint32_t count) {
    const uint32_t first = threadIdx.x * kItems, padded = round_up(count, kItems);
    Entry* const own = entries + first;
    if (first < count) sort_own(own);
#pragma unroll 1
    for (uint32_t threads = 1; threads * kItems < count; threads *= 2) {
      const auto barrier = [&] { threads < kWarp ? __syncwarp() : __syncthreads(); };
      const uint32_t begin = (threadIdx.x & (0 - 2 * threads)) * kItems;
      const uint32_t middle = begin + threads * kItems;
      barrier();
      const bool moves =
          first < count && middle < count &&
          (first < middle ? own[kItems - 1] > entries[middle] : own[0] < entries[middle - 1]);
      Entry items[kItems];
      if (moves)
        merge_own(begin, middle, lesser(middle + threads * kItems, padded), first - begin, items);
      barrier();
      if (!moves) continue;
#pragma unroll
      for (uint32_t i = 0; i < kItems; ++i) own[i] = items[i];
    }
  }
};

template <class Bits>
__global__ void __launch_bounds__(WindowSort<Bits>::kThreads,
                                  resident(3, WindowSort<Bits>::kThreads))
    sort_windows(const __grid_constant__ SortJob<Bits> job) {
  using Sort = WindowSort<Bits>;
  __shared__ Sort sort;
  const RowInput& input = job.problem.input;
  await_predecessor();
  const Window window = job.windows()[blockIdx.x], next = job.windows()[blockIdx.x + 1];
  const int64_t start = job.start(blockIdx.x, window);
  const uint32_t count = job.start(blockIdx.x + 1, next) - start;

  Bits keys[Sort::kLoads];
#pragma unroll
  for (uint32_t load = 0; load < Sort::kLoads; ++load) {
    const uint32_t i = load * Sort::kThreads + threadIdx.x;
    if (i < count) keys[load] = key_at<Bits>(input.at(0, start + i));
  }
  sort.mark_heads(job.problem, window, next.next_offset, start, count);
  sort.pack(job.order, keys, count);
  __syncthreads();
  sort.sort(count);
  __syncthreads();

  const uint32_t first_end = lesser<int64_t>(window.high - start, count);
  const auto write = [&](const SortBuffer<Bits>& out, uint32_t begin, uint32_t end) {
#pragma unroll 2
    for (uint32_t i = begin + threadIdx.x; i < end; i += Sort::kThreads) {
      const auto entry = sort.entries[i];
      const int64_t position = start + static_cast<uint16_t>(entry);
      const auto rank = ~static_cast<Rank<Bits>>(entry >> Sort::kPositionBits);
      Bits key = job.order.invert(rank);
      if (!job.order.is_invertible(rank)) key = key_at<Bits>(input.at(0, position));
      out.write(start + i, key, position);
    }
  };
  write(job.buffer(window, job.passes(window)), 0, first_end);
  write(job.buffer(window, 0), first_end, count);
}

}  // namespace selectops::cuda
