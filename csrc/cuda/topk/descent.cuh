// A block finds one row's winners by descending a tree of group maxima.
//
// Rank groups by (maximum, position). Then the k-th best group is a bound that at least k keys
// reach, and every winner lies in a group that reaches it or among the edge keys, whatever the
// ties. So each level rereads only the members of about k groups, and the full read does nothing
// but maxima. The top level lives in shared memory; any between it and the keys are in scratch.
#pragma once

#include "cuda/topk/block_select.cuh"
#include "cuda/topk/block_sort.cuh"
#include "cuda/topk/top_level.cuh"

namespace selectops::cuda {

__device__ __forceinline__ void* dynamic_shared_memory() {
  extern __shared__ int4 memory[];
  return memory;
}

// The block has plan.threads threads and plan.shared_bytes of dynamic shared memory.
template <class Bits>
struct Descent {
  using Word = Rank<Bits>;

  const BlockPlan& plan;
  BlockSelector<Word> selector;
  uint16_t* coarse_starts;
  Entry<Word>* list;   // `count` entries, among them the best k of the last level visited
  Entry<Word>* spare;  // holds the top level until it is first filled
  int count = 0;

  // The block must pass a barrier between this and choose(). find_candidates() does.
  __device__ __forceinline__ Descent(const BlockPlan& block_plan, int k)
      : plan(block_plan),
        selector{k, plan.capacity, {static_cast<int*>(dynamic_shared_memory())}, slots()},
        coarse_starts(reinterpret_cast<uint16_t*>(selector.histogram.counts + Histogram::bins())),
        list(reinterpret_cast<Entry<Word>*>(coarse_starts + Histogram::bins())),
        spare(list + plan.capacity) {
    if (threadIdx.x == 0) slots().tallies[0] = 0;
  }

  // Lists the keys that can win, from this block's share of the chosen groups. Without kInScratch
  // the tree has no levels there.
  template <bool kInScratch>
  __device__ __forceinline__ void find_candidates(const RowTree<Bits>& row, Share share = {}) {
    const int height = kInScratch ? row.tree.levels : 0;
    const Run<Bits> highest = row.level(height);
    if (kInScratch) await_predecessor();
    const TopLevel<Bits> top =
        load_top_level<kInScratch>(highest, kInScratch ? KeyOrder<Bits>() : row.job.order,
                                   reinterpret_cast<Bits*>(spare), plan.top_length);
    choose_from_top(top, share, limit_for(height == 0 && top.log_group == 0));

    uint32_t length = top.count;
    for (int h = top.log_group > 0 ? height : height - 1; h >= 0; --h) {
      const Run<Bits> level = row.level(h);
      const int log_group = h == height ? top.log_group : row.tree.log_group[h];
      descend(level, row.order(h), {list, count, PositionCode<Word>(length), log_group},
              share.index == 0, limit_for(h == 0));
      length = level.length;
    }
  }

  // Replaces the list with about k of the source's entries.
  template <class Source>
  __device__ __forceinline__ void choose(const Source& source, int limit) {
    count = selector.choose(source, source, limit, spare);
    swap_lists();
  }

  __device__ __forceinline__ void write_winners(const Job<Bits>& job, const RowSpan& span) {
    const BlockSorter<Word> sorter{selector.histogram, coarse_starts, slots()};
    const int k = selector.k;
    for (bool by_position = false;; by_position = true) {
      if (sorter.sort(list, spare, count, k, by_position ? 0 : selector.bound) != list)
        swap_lists();
      count = lesser(count, k);
      if (job.problem.sorted || by_position) break;
#pragma unroll 1
      for (int i = threadIdx.x; i < count; i += blockDim.x) list[i] = exchanged<Word>(list[i]);
      __syncthreads();
    }

    const PositionCode<Word> code(static_cast<uint32_t>(span.length));
#pragma unroll 1
    for (int slot = threadIdx.x; slot < k; slot += blockDim.x) {
      Entry<Word> entry = slot < count ? list[slot] : 0;
      if (!job.problem.sorted) entry = exchanged<Word>(entry);
      job.write(span, slot, major_of<Word>(entry),
                slot < count ? code.position(entry) : code.length);
    }
  }

 private:
  __device__ __forceinline__ static BlockSlots<Word>& slots() {
    __shared__ BlockSlots<Word> storage;
    static_assert(sizeof storage <= kStaticSharedBytes);
    return storage;
  }

  __device__ __forceinline__ int limit_for(bool keys) const {
    return keys ? plan.capacity : plan.group_limit;
  }

  __device__ __forceinline__ void swap_lists() {
    Entry<Word>* const other = spare;
    spare = list;
    list = other;
  }

  __device__ __forceinline__ void choose_from_top(const TopLevel<Bits>& top, Share share,
                                                  int limit) {
    const bool is_loose = selector.k > tuning::kTightBoundMaxK && top.count > limit;
    if (is_loose) {
      selector.set_bound(bound_from_k_sets(top, selector.k, selector.best, slots().words[1]));
    } else if (selector.k <= tuning::kTightBoundMaxK) {
      selector.set_bound(bound_from_32_sets(top, selector.k, slots().words[1]));
    }
    TopLevel<Bits> own = top;
    own.share = share;
    count = selector.choose(top, own, limit, list, is_loose);
  }

  // Replaces the listed groups of a level with about k of its keys.
  __device__ __forceinline__ void descend(const Run<Bits>& level, const KeyOrder<Bits>& order,
                                          Groups<Word> groups, bool takes_edges, int limit) {
    constexpr int kLogKeys = Vector<Bits>::kLogKeys;
    if (groups.log_size >= plan.log_wide_group && level.stride == 1) {
      const PositionCode<Word> code(level.vectors());
      selector.bound = groups.translate(selector.bound, kLogKeys, 0, code);
      choose(ChosenVectors<Bits>{level, order, groups}, plan.group_limit);
      groups = {list, count, code, kLogKeys};
    }
    selector.bound =
        groups.translate(selector.bound, 0, level.body_begin, PositionCode<Word>(level.length));
    choose(ChosenKeys<Bits>{level, order, groups, takes_edges ? level.edges() : 0}, limit);
  }
};

}  // namespace selectops::cuda
