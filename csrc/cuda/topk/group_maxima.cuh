// The full read of a row: the best rank in each group of neighbouring keys.
//
// Groups cover a run's body, from its start. Their size is a power of two, and at least a vector.
// The maxima are a row themselves, so they can be grouped again, into a tree.
#pragma once

#include "core/topk_tuning.h"
#include "cuda/collectives.cuh"
#include "cuda/topk/algorithms.cuh"
#include "cuda/vector.cuh"

namespace selectops::cuda {

template <class Bits>
__device__ __forceinline__ uint32_t group_count(const Run<Bits>& level, int log_group) {
  return (level.body_length() + (1u << log_group) - 1) >> log_group;
}

// A warp reads the 32 * kBatch vectors from `first` on. For each run of `lanes` vectors that starts
// inside the body, one lane calls store(the run's first vector, its best rank).
template <int kBatch, bool kStreaming, class Bits, class Store>
__device__ __forceinline__ void warp_group_maxima(const Run<Bits>& level,
                                                  const KeyOrder<Bits>& order, uint32_t first,
                                                  int lanes, Store store) {
  const uint32_t count = level.vectors();
  first += lane_id();
  Vector<Bits> vectors[kBatch];
#pragma unroll
  for (int i = 0; i < kBatch; ++i) {
    vectors[i] =
        Vector<Bits>::template load<kStreaming>(level.body(), lesser(first + i * kWarp, count - 1));
  }
  Rank<Bits> ranks[kBatch];
  best_ranks(vectors, order, ranks);
#pragma unroll 1
  for (int offset = 1; offset < lanes; offset *= 2) {
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      ranks[i] = greater(ranks[i], __shfl_xor_sync(kAllLanes, ranks[i], offset));
    }
  }
  if ((lane_id() & (lanes - 1)) != 0) return;
#pragma unroll
  for (int i = 0; i < kBatch; ++i) {
    if (first + i * kWarp < count) store(first + i * kWarp, static_cast<Bits>(ranks[i]));
  }
}

// The best rank of one group, read key by key by one thread.
template <class Bits>
__device__ __forceinline__ Bits thread_group_maximum(const Run<Bits>& level,
                                                     const KeyOrder<Bits>& order, uint32_t group,
                                                     int log_group) {
  const uint32_t begin = level.body_begin + (group << log_group);
  const uint32_t count = lesser(1u << log_group, level.body_end - begin);
  const Bits* next = level.data + begin * level.stride;
  Rank<Bits> best = 0;
#pragma unroll 8
  for (uint32_t i = 0; i < count; ++i, next += level.stride)
    best = greater(best, order.rank(*next));
  return static_cast<Bits>(best);
}

// One row's keys, which are level 0, and the levels of maxima over them in global memory.
template <class Bits>
struct RowTree {
  const Job<Bits>& job;
  const MaximaTree& tree;
  const RowSpan& span;
  Bits* maxima;  // this row's

  __device__ __forceinline__ Run<Bits> level(int height) const {
    Run<Bits> run(job.keys(span), job.problem.input_stride, static_cast<uint32_t>(span.length));
    for (int i = 0; i < height; ++i) {
      run = Run<Bits>(static_cast<Bits*>(__builtin_assume_aligned(maxima + tree.offset[i], 16)), 1,
                      group_count(run, tree.log_group[i]));
    }
    return run;
  }

  __device__ __forceinline__ KeyOrder<Bits> order(int height) const {
    return height == 0 ? job.order : KeyOrder<Bits>();
  }
};

}  // namespace selectops::cuda
