// A block finds one row's winners by descending a tree of group maxima.
//
// Rank groups by (maximum, position). Then the k-th best group is a bound that at least k keys
// reach, and every winner lies in a group that reaches it or among the edge keys, whatever the
// ties. So each level rereads only the members of about k groups, and the full read does nothing
// but maxima. The top level lives in shared memory; any between it and the keys are in global.
#pragma once

#include "cuda/topk/block_select.cuh"
#include "cuda/topk/block_sort.cuh"
#include "cuda/topk/group_maxima.cuh"
#include "cuda/topk/sources.cuh"

namespace selectops::cuda {

// Fills `ranks` with the level's own ranks if they fit, or else with the finest maxima that do.
template <class Bits>
__device__ __forceinline__ TopLevel<Bits> load_top_level(const Run<Bits>& level,
                                                         const KeyOrder<Bits>& order, Bits* ranks,
                                                         uint32_t capacity) {
  if (level.length <= capacity) {
#pragma unroll 8
    for (uint32_t i = threadIdx.x; i < level.length; i += blockDim.x) {
      ranks[i] = static_cast<Bits>(order.rank(level[i]));
    }
    __syncthreads();
    return {ranks, level.length, 0};
  }

  constexpr int kLogKeys = Vector<Bits>::kLogKeys;
  int log_group = greater(kLogKeys, __clz(capacity) - __clz(level.body_length()));
  if (group_count(level, log_group) > capacity) ++log_group;
  const uint32_t count = group_count(level, log_group);
  const int log_vectors = log_group - kLogKeys;
  const int warps = blockDim.x / kWarp;

  if (level.stride != 1) {
    for (uint32_t group = threadIdx.x; group < count; group += blockDim.x) {
      ranks[group] = thread_group_maximum(level, order, group, log_group);
    }
  } else {
    // A group wider than one load of the warp stays with that warp, whose first lane adds it up.
    constexpr int kBatch = tuning::kBlockVectorsInFlight;
    constexpr uint32_t kTile = kBatch * kWarp;
    const uint32_t group_vectors = 1u << log_vectors;
    const uint32_t share = greater(kTile, group_vectors);
    for (uint32_t first = warp_id() * share; first < level.vectors();) {
      warp_group_maxima<kBatch, false>(level, order, first, lesser<uint32_t>(group_vectors, kWarp),
                                       [&](uint32_t vector, Bits rank) {
                                         Bits& maximum = ranks[vector >> log_vectors];
                                         if (vector & (group_vectors - 1))
                                           rank = greater(rank, maximum);
                                         maximum = rank;
                                       });
      first += kTile;
      if ((first & (share - 1)) == 0) first += (warps - 1) * share;
    }
  }
  __syncthreads();
  return {ranks, count, log_group};
}

// For small k: the k-th best of 32 disjoint sets' maxima. It is tight, so no histogram is needed.
template <class Bits>
__device__ __forceinline__ Rank<Bits> bound_from_32_sets(const TopLevel<Bits>& top, int k,
                                                         Rank<Bits>* slots) {
  const int lanes = blockDim.x / kWarp;
  Rank<Bits> best = 0;
  for (uint32_t i = threadIdx.x; i < top.count; i += blockDim.x) {
    best = greater<Rank<Bits>>(best, top.ranks[i]);
  }
  best = lanes_max(best, lanes);
  if ((threadIdx.x & (lanes - 1)) == 0) slots[threadIdx.x >> (31 - __clz(lanes))] = best;
  __syncthreads();
  return warp_kth_greatest(slots[lane_id()], k);
}

// The least maximum of k or more disjoint sets. It is loose, but it keeps the histogram's range
// off the bulk of the data. Needs top.count >= k, and sets `best` to this thread's best rank.
template <class Bits>
__device__ __forceinline__ Rank<Bits> bound_from_k_sets(const TopLevel<Bits>& top, int k,
                                                        Rank<Bits>& best, Rank<Bits>* slots) {
  const uint32_t sets = (k + blockDim.x - 1) & ~(blockDim.x - 1);
  Rank<Bits> least = ~Rank<Bits>{0};
  for (uint32_t set = threadIdx.x; set < lesser(sets, top.count); set += blockDim.x) {
    Rank<Bits> maximum = 0;
#pragma unroll 4
    for (uint32_t i = set; i < top.count; i += sets) {
      maximum = greater<Rank<Bits>>(maximum, top.ranks[i]);
    }
    least = lesser(least, maximum);
    best = greater(best, maximum);
  }
  return ~block_max(~least, slots);
}

// Two lists of entries. One is read while the other is filled.
template <class Word>
struct Lists {
  Entry<Word>* current;
  Entry<Word>* spare;

  __device__ __forceinline__ void swap() {
    Entry<Word>* const other = spare;
    spare = current;
    current = other;
  }
};

// Lists about k of the top level's entries, among them its best k.
template <class Bits>
__device__ __forceinline__ int choose_from_top(const TopLevel<Bits>& top, int limit,
                                               BlockSelector<Rank<Bits>>& selector,
                                               Entry<Rank<Bits>>* list) {
  Rank<Bits>* const slots = selector.slots.words[1];
  const bool is_loose = selector.k > tuning::kTightBoundMaxK && top.count > limit;
  if (is_loose) {
    selector.set_bound(bound_from_k_sets(top, selector.k, selector.best, slots));
  } else if (selector.k <= tuning::kTightBoundMaxK) {
    selector.set_bound(bound_from_32_sets(top, selector.k, slots));
  }
  return selector.choose(top, limit, list, is_loose);
}

// Replaces the listed groups of a level with about k of its keys, and returns how many.
template <class Bits>
__device__ __forceinline__ int descend(const Run<Bits>& level, const KeyOrder<Bits>& order,
                                       Groups<Rank<Bits>> groups, const BlockPlan& plan, int limit,
                                       BlockSelector<Rank<Bits>>& selector,
                                       Lists<Rank<Bits>>& lists) {
  using Code = PositionCode<Rank<Bits>>;
  constexpr int kLogKeys = Vector<Bits>::kLogKeys;
  if (groups.log_size >= plan.log_wide_group && level.stride == 1) {
    const Code code(level.vectors());
    selector.bound = groups.translate(selector.bound, kLogKeys, 0, code);
    const int count =
        selector.choose(ChosenVectors<Bits>{level, order, groups}, plan.group_limit, lists.spare);
    lists.swap();
    groups = {lists.current, count, code, kLogKeys};
  }
  selector.bound = groups.translate(selector.bound, 0, level.body_begin, Code(level.length));
  const int count = selector.choose(ChosenKeys<Bits>{level, order, groups}, limit, lists.spare);
  lists.swap();
  return count;
}

template <class Bits>
__device__ __forceinline__ void write_winners(const Job<Bits>& job, const RowSpan& span,
                                              Lists<Rank<Bits>> lists, int count,
                                              Entry<Rank<Bits>> bound,
                                              const BlockSorter<Rank<Bits>>& sorter) {
  using Word = Rank<Bits>;
  const auto k = static_cast<int>(job.problem.k);
  for (bool by_position = false;; by_position = true, bound = 0) {
    if (sorter.sort(lists.current, lists.spare, count, k, bound) != lists.current) lists.swap();
    count = lesser(count, k);
    if (job.problem.sorted || by_position) break;
    for (int i = threadIdx.x; i < count; i += blockDim.x) {
      lists.current[i] = exchanged<Word>(lists.current[i]);
    }
    __syncthreads();
  }

  const PositionCode<Word> code(static_cast<uint32_t>(span.length));
  for (int slot = threadIdx.x; slot < k; slot += blockDim.x) {
    Entry<Word> entry = slot < count ? lists.current[slot] : 0;
    if (!job.problem.sorted) entry = exchanged<Word>(entry);
    job.write(span, slot, major_of<Word>(entry), slot < count ? code.position(entry) : span.length);
  }
}

// `height` is that of the row's highest level in global memory. The block has plan.threads threads
// and plan.shared_bytes of dynamic shared memory.
template <class Bits>
__device__ __forceinline__ void select_row(const RowTree<Bits>& row, int height,
                                           const BlockPlan& plan) {
  using Word = Rank<Bits>;
  extern __shared__ int4 dynamic_shared[];
  __shared__ BlockSlots<Word> slots;
  static_assert(sizeof slots <= kStaticSharedBytes);
  const Histogram histogram{reinterpret_cast<int*>(dynamic_shared)};
  auto* const coarse_starts = reinterpret_cast<uint16_t*>(histogram.counts + Histogram::bins());
  auto* const entries = reinterpret_cast<Entry<Word>*>(coarse_starts + Histogram::bins());
  Lists<Word> lists{entries, entries + plan.capacity};
  if (threadIdx.x == 0) slots.tallies[0] = 0;

  // The top level is dead by the time that the spare list is first filled.
  const TopLevel<Bits> top = load_top_level(row.level(height), row.order(height),
                                            reinterpret_cast<Bits*>(lists.spare), plan.top_length);
  const auto limit_for = [&](bool keys) { return keys ? plan.capacity : plan.group_limit; };
  BlockSelector<Word> selector{static_cast<int>(row.job.problem.k), plan.capacity, histogram,
                               slots};
  int count =
      choose_from_top(top, limit_for(height == 0 && top.log_group == 0), selector, lists.current);

  uint32_t length = top.count;
  for (int h = top.log_group > 0 ? height : height - 1; h >= 0; --h) {
    const Groups<Word> groups{lists.current, count, PositionCode<Word>(length),
                              h == height ? top.log_group : row.tree.log_group[h]};
    const Run<Bits> level = row.level(h);
    count = descend(level, row.order(h), groups, plan, limit_for(h == 0), selector, lists);
    length = level.length;
  }
  write_winners(row.job, row.span, lists, count, selector.bound,
                BlockSorter<Word>{histogram, coarse_starts, slots});
}

}  // namespace selectops::cuda
