// The block algorithm's short cut for small k, when the block can hold the row in registers.
//
// The k-th best of 32 sets of threads is a bound that little more than k vectors reach. They go to
// shared memory, and the first warp finishes alone, so the row is read once and the block frees its
// place early. If more than 32 vectors reach the bound, its ties are cut by position. If that is
// not enough, it gives up and the row is selected anew.
#pragma once

#include "core/topk_tuning.h"
#include "cuda/topk/warp_write.cuh"
#include "cuda/vector.cuh"

namespace selectops::cuda {

template <class Bits>
struct HeldRowStorage {
  uint4 vectors[kWarp];
  // Room for all their keys, and for the edges.
  Entry<Rank<Bits>> entries[kWarp * Vector<Bits>::kKeys + kWarp + kListPadding];
  Entry<Rank<Bits>> spare[tuning::kTightBoundMaxK + kListPadding];
  Rank<Bits> set_maxima[kWarp];
  uint32_t first_reaching[kWarp];
  uint32_t index[kWarp];
  int count;
};

// Vector i of a thread is number i * blockDim.x + threadIdx.x. Sets of them are masks, as bit i.
template <class Bits>
struct HeldVectors {
  static constexpr int kCount = tuning::kHeldVectors;
  Vector<Bits> vectors[kCount];

  __device__ __forceinline__ static uint32_t index(int i) { return i * blockDim.x + threadIdx.x; }

  // Those whose index is below `end`.
  __device__ __forceinline__ static uint32_t before(uint32_t end) {
    const uint32_t count = (end + blockDim.x - 1 - threadIdx.x) >> (31 - __clz(blockDim.x));
    return (1u << lesser<uint32_t>(count, kCount)) - 1;
  }

  // Copies a set to shared memory, and returns whether the whole block's fitted. Holds one barrier.
  __device__ __forceinline__ bool stash(uint32_t set, HeldRowStorage<Bits>& storage) const {
    int slot = set != 0 ? shared_add(&storage.count, __popc(set)) : kWarp;
    if (slot + __popc(set) <= kWarp) {
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        if ((set >> i & 1) == 0) continue;
        const uint32_t (&word)[4] = vectors[i].word;
        storage.vectors[slot] = make_uint4(word[0], word[1], word[2], word[3]);
        storage.index[slot++] = index(i);
      }
    }
    __syncthreads();
    return storage.count <= kWarp;
  }
};

// An index below which k vectors reach the bound, if k lanes have any that do. No later tie can
// win.
template <class Bits>
__device__ __forceinline__ uint32_t end_of_ties(uint32_t reaching, int k,
                                                HeldRowStorage<Bits>& storage) {
  if (reaching != 0) {
    atomicMin(&storage.first_reaching[lane_id()], HeldVectors<Bits>::index(__ffs(reaching) - 1));
  }
  __syncthreads();
  return ~warp_kth_greatest(~storage.first_reaching[lane_id()], k) + 1;
}

// The first warp lists the keys that reach the bound, and returns how many.
template <class Bits>
__device__ __forceinline__ int list_held_keys(const Run<Bits>& run, const KeyOrder<Bits>& order,
                                              Rank<Bits> bound, Bits edge_key,
                                              HeldRowStorage<Bits>& storage) {
  constexpr int kKeys = Vector<Bits>::kKeys;
  int count = 0;
  const auto offer = [&](bool exists, Bits key, uint32_t position) {
    const Rank<Bits> rank = order.rank(key);
    const bool reaches = exists && rank >= bound;
    const unsigned lanes = __ballot_sync(kAllLanes, reaches);
    if (reaches) storage.entries[count + lanes_before(lanes)] = warp_entry(rank, position);
    count += __popc(lanes);
  };
  const int keys = storage.count * kKeys;
  for (int base = 0; base < keys; base += kWarp) {
    const uint32_t i = lesser(base + lane_id(), keys - 1);
    offer(base + lane_id() < keys, reinterpret_cast<const Bits*>(storage.vectors)[i],
          run.body_begin + storage.index[i / kKeys] * kKeys + i % kKeys);
  }
  offer(lane_id() < run.edges(), edge_key, run.edge_position(lane_id()));
  return count;
}

// Whether the row was written. If not, the whole block returns false, and is done with `storage`.
template <class Bits>
__device__ __forceinline__ bool select_held_row(const Job<Bits>& job, const RowSpan& span,
                                                HeldRowStorage<Bits>& storage) {
  static_assert(sizeof storage <= tuning::held_row_bytes(sizeof(Bits)));
  using Held = HeldVectors<Bits>;
  const Run<Bits> run(job.keys(span), 1, static_cast<uint32_t>(span.length));
  const auto k = static_cast<int>(job.problem.k);
  const uint32_t count = run.vectors();
  if (count < k) return false;

  Held held;
#pragma unroll
  for (int i = 0; i < Held::kCount; ++i) {
    held.vectors[i] = Vector<Bits>::load(run.body(), lesser(Held::index(i), count - 1));
  }
  const Bits edge_key = threadIdx.x < run.edges() ? run.data[run.edge_position(threadIdx.x)] : 0;
  if (threadIdx.x < kWarp) storage.first_reaching[threadIdx.x] = count;
  if (threadIdx.x == 0) storage.count = 0;

  const uint32_t inside = Held::before(count);
  Rank<Bits> ranks[Held::kCount], best = 0;
  best_ranks(held.vectors, job.order, ranks);
#pragma unroll
  for (int i = 0; i < Held::kCount; ++i) {
    if (inside >> i & 1) best = greater(best, ranks[i]);
  }
  const Rank<Bits> bound = block_kth_of_32_sets(best, k, storage.set_maxima);
  uint32_t reaching = 0, above = 0;
#pragma unroll
  for (int i = 0; i < Held::kCount; ++i) {
    if (ranks[i] >= bound) reaching |= inside & 1u << i;
    if (ranks[i] > bound) above |= inside & 1u << i;
  }

  if (!held.stash(reaching, storage)) {
    const uint32_t early = Held::before(end_of_ties(reaching, k, storage));
    if (threadIdx.x == 0) storage.count = 0;
    __syncthreads();
    if (!held.stash(above | (reaching & early), storage)) {
      __syncthreads();
      return false;
    }
  }
  if (warp_id() == 0) {
    warp_write(job, span, storage.entries, list_held_keys(run, job.order, bound, edge_key, storage),
               storage.spare);
  }
  return true;
}

}  // namespace selectops::cuda
