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

namespace selectops::cuda {

// Packs the positions of a level into entries. They fill the tie-break from its top bit, so that a
// histogram over few distinct ranks spreads their ties over its bins.
template <class Word>
struct PositionCode {
  int shift;

  __device__ __forceinline__ explicit PositionCode(uint32_t length) {
    shift = kWordBits<Word> - 32 + __clz(length | 1);
  }

  __device__ __forceinline__ Entry<Word> entry(Word rank, uint32_t position) const {
    return make_entry<Word>(rank, ~(Word{position} << shift));
  }

  __device__ __forceinline__ uint32_t position(Entry<Word> entry) const {
    return static_cast<uint32_t>(~minor_of<Word>(entry) >> shift);
  }
};

// The ranks in shared memory, as a source of entries.
template <class Bits>
struct TopLevel {
  const Bits* ranks;
  uint32_t count;
  int log_group;  // 0 when they are the level below itself, and not its maxima

  template <class Visit>
  __device__ __forceinline__ void for_each(Visit visit) const {
    const PositionCode<Rank<Bits>> code(count);
#pragma unroll 2
    for (uint32_t i = threadIdx.x; i < count; i += blockDim.x) visit(code.entry(ranks[i], i));
  }
};

// The members of the chosen groups of a level, and its edge keys, as a source of entries.
template <class Bits>
struct Members {
  using Word = Rank<Bits>;

  Level<Bits> level;
  KeyOrder<Bits> order;
  int log_group;
  const Entry<Word>* groups;
  uint32_t chosen;
  PositionCode<Word> group_code;

  // The bound on members that means what `bound` meant for their groups.
  __device__ __forceinline__ Entry<Word> translate(Entry<Word> bound) const {
    const uint64_t end = level.body_begin + ((group_code.position(bound) + 1ull) << log_group);
    if (end >= level.length) return make_entry<Word>(major_of<Word>(bound), 0);
    return PositionCode<Word>(level.length).entry(major_of<Word>(bound), end - 1);
  }

  template <class Visit>
  __device__ __forceinline__ void for_each(Visit visit) const {
    constexpr int kBatch = tuning::kMemberLoadsInFlight;
    const PositionCode<Word> code(level.length);
    const bool has_edge = threadIdx.x < level.edges();
    const Bits edge_key = has_edge ? level.data[level.edge_position(threadIdx.x)] : Bits{0};

    const uint32_t count = chosen << log_group;
    for (uint32_t base = threadIdx.x; base < count; base += kBatch * blockDim.x) {
      uint32_t position[kBatch];
      Bits keys[kBatch];
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        const uint32_t member = base + i * blockDim.x;
        position[i] = level.body_end;
        if (member < count) {
          const uint32_t group = group_code.position(groups[member >> log_group]);
          position[i] = level.body_begin + (group << log_group) + (member & ~(~0u << log_group));
        }
        keys[i] = position[i] < level.body_end ? level[position[i]] : Bits{0};
      }
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        if (position[i] < level.body_end) visit(code.entry(order.rank(keys[i]), position[i]));
      }
    }
    if (has_edge) visit(code.entry(order.rank(edge_key), level.edge_position(threadIdx.x)));
  }
};

// Fills `ranks` with the level's own ranks if they fit, or else with the finest maxima that do.
template <class Bits>
__device__ __forceinline__ TopLevel<Bits> load_top_level(const Level<Bits>& level,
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
      warp_group_maxima<kBatch>(level, order, first, lesser<uint32_t>(group_vectors, kWarp),
                                [&](uint32_t vector, Bits rank) {
                                  Bits& maximum = ranks[vector >> log_vectors];
                                  if (vector & (group_vectors - 1)) rank = greater(rank, maximum);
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

template <class Bits>
__device__ __forceinline__ void write_winners(const Job<Bits>& job, const RowSpan& span,
                                              Lists<Rank<Bits>> lists, int count,
                                              Histogram histogram, BlockSlots<Rank<Bits>>& slots) {
  using Word = Rank<Bits>;
  const auto k = static_cast<int>(job.problem.k);
  for (bool by_position = false;; by_position = true) {
    if (sort_best(lists.current, lists.spare, count, k, histogram, slots) != lists.current) {
      lists.swap();
    }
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
  auto* const entries = reinterpret_cast<Entry<Word>*>(dynamic_shared + blockDim.x);
  Lists<Word> lists{entries, entries + plan.capacity};
  if (threadIdx.x < sizeof slots.tallies / sizeof(int)) slots.tallies[threadIdx.x] = 0;

  // The top level is dead by the time that the spare list is first filled.
  const TopLevel<Bits> top = load_top_level(row.level(height), row.order(height),
                                            reinterpret_cast<Bits*>(lists.spare), plan.top_length);
  const auto k = static_cast<int>(row.job.problem.k);
  const auto limit_for = [&](bool keys) { return keys ? plan.capacity : plan.group_limit; };
  const int top_limit = limit_for(height == 0 && top.log_group == 0);
  BlockSelector<Word> selector{k, plan.capacity, histogram, slots};
  bool crowded = false;
  if (k <= tuning::kTightBoundMaxK) {
    selector.bound = make_entry<Word>(bound_from_32_sets(top, k, slots.words[1]), 0);
  } else if (top.count > top_limit) {
    selector.bound = make_entry<Word>(bound_from_k_sets(top, k, selector.best, slots.words[1]), 0);
    crowded = true;
  }
  int count = selector.choose(top, crowded, top_limit, lists.current);

  uint32_t groups = top.count;
  for (int h = top.log_group > 0 ? height : height - 1; h >= 0; --h) {
    const Members<Bits> members{row.level(h),
                                row.order(h),
                                h == height ? top.log_group : row.tree.log_group[h],
                                lists.current,
                                static_cast<uint32_t>(count),
                                PositionCode<Word>(groups)};
    selector.bound = members.translate(selector.bound);
    count = selector.choose(members, false, limit_for(h == 0), lists.spare);
    groups = members.level.length;
    lists.swap();
  }
  write_winners(row.job, row.span, lists, count, histogram, slots);
}

}  // namespace selectops::cuda
