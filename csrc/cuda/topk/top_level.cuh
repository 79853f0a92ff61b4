// The top of a row's tree of maxima, in shared memory: how it is filled, and its first bound.
#pragma once

#include "cuda/topk/group_maxima.cuh"
#include "cuda/topk/sources.cuh"

namespace selectops::cuda {

template <class Bits>
__device__ __forceinline__ void store_ranks(const Run<Bits>& level, const KeyOrder<Bits>& order,
                                            Bits* ranks) {
  constexpr int kBatch = tuning::kRereadVectorsInFlight;
  for (uint32_t base = threadIdx.x; base < level.length; base += kBatch * blockDim.x) {
    Bits keys[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i)
      keys[i] = level[lesser(base + i * blockDim.x, level.length - 1)];
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      const uint32_t position = base + i * blockDim.x;
      if (position < level.length) ranks[position] = static_cast<Bits>(order.rank(keys[i]));
    }
  }
}

// Maxima in scratch are aligned, and are ranks already.
template <class Bits>
__device__ __forceinline__ void copy_ranks(const Run<Bits>& level, Bits* ranks) {
  const auto* const from = reinterpret_cast<const uint4*>(level.data);
  auto* const to = reinterpret_cast<uint4*>(ranks);
  const uint32_t edge = level.body_end + threadIdx.x;
  const Bits edge_rank = edge < level.length ? level.data[edge] : Bits{0};
  for (uint32_t first = threadIdx.x; first < level.vectors(); first += 2 * blockDim.x) {
    const uint32_t second = first + blockDim.x;
    const uint4 a = from[first], b = from[lesser(second, level.vectors() - 1)];
    to[first] = a;
    if (second < level.vectors()) to[second] = b;
  }
  if (edge < level.length) ranks[edge] = edge_rank;
}

template <class Bits>
__device__ __forceinline__ void store_maxima(const Run<Bits>& level, const KeyOrder<Bits>& order,
                                             int log_group, Bits* ranks) {
  if (level.stride != 1) {
    for (uint32_t group = threadIdx.x; group < group_count(level, log_group); group += blockDim.x) {
      ranks[group] = thread_group_maximum(level, order, group, log_group);
    }
    return;
  }
  // A group wider than one load of the warp stays with that warp, whose first lane adds it up.
  constexpr int kBatch = tuning::kBlockVectorsInFlight;
  constexpr uint32_t kTile = kBatch * kWarp;
  const int log_vectors = log_group - Vector<Bits>::kLogKeys;
  const uint32_t group_vectors = 1u << log_vectors;
  const uint32_t share = greater(kTile, group_vectors);
  const auto store = [&](uint32_t vector, Bits rank) {
    Bits& maximum = ranks[vector >> log_vectors];
    maximum = vector & (group_vectors - 1) ? greater(rank, maximum) : rank;
  };
  for (uint32_t first = warp_id() * share; first < level.vectors();) {
    warp_group_maxima<kBatch, false>(level, order, first, lesser<uint32_t>(group_vectors, kWarp),
                                     store);
    first += kTile;
    if ((first & (share - 1)) == 0) first += (blockDim.x / kWarp - 1) * share;
  }
}

// Fills `ranks` with the level's own ranks if they fit, or else with the finest maxima that do.
template <bool kInScratch, class Bits>
__device__ __forceinline__ TopLevel<Bits> load_top_level(const Run<Bits>& level,
                                                         const KeyOrder<Bits>& order, Bits* ranks,
                                                         uint32_t capacity) {
  TopLevel<Bits> top{ranks, level.length, 0};
  if (level.length <= capacity) {
    kInScratch ? copy_ranks(level, ranks) : store_ranks(level, order, ranks);
  } else {
    top.log_group = greater(Vector<Bits>::kLogKeys, __clz(capacity) - __clz(level.body_length()));
    if (group_count(level, top.log_group) > capacity) ++top.log_group;
    top.count = group_count(level, top.log_group);
    store_maxima(level, order, top.log_group, ranks);
  }
  __syncthreads();
  return top;
}

// For small k. It is tight, so no histogram is needed.
template <class Bits>
__device__ __forceinline__ Rank<Bits> bound_from_32_sets(const TopLevel<Bits>& top, int k,
                                                         Rank<Bits>* slots) {
  Rank<Bits> best = 0;
#pragma unroll 1
  for (uint32_t i = threadIdx.x; i < top.count; i += blockDim.x) {
    best = greater<Rank<Bits>>(best, top.ranks[i]);
  }
  return block_kth_of_32_sets(best, k, slots);
}

// The least maximum of k or more disjoint sets. It is loose, but it keeps the histogram's range
// off the bulk of the data. Needs top.count >= k, and sets `best` to this thread's best rank.
template <class Bits>
__device__ __forceinline__ Rank<Bits> bound_from_k_sets(const TopLevel<Bits>& top, int k,
                                                        Rank<Bits>& best, Rank<Bits>* slots) {
  const uint32_t sets = (k + blockDim.x - 1) & ~(blockDim.x - 1);
  Rank<Bits> least = ~Rank<Bits>{0};
#pragma unroll 1
  for (uint32_t set = threadIdx.x; set < lesser(sets, top.count); set += blockDim.x) {
    Rank<Bits> maximum = 0;
#pragma unroll 1
    for (uint32_t i = set; i < top.count; i += 2 * sets) {
      const uint32_t other = i + sets < top.count ? i + sets : i;
      maximum = greater<Rank<Bits>>(maximum, greater(top.ranks[i], top.ranks[other]));
    }
    least = lesser(least, maximum);
    best = greater(best, maximum);
  }
  return ~block_max(~least, slots);
}

}  // namespace selectops::cuda
