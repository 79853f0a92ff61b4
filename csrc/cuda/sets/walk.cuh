// A set operation on staged keys: each thread walks a few, and the block lists what they keep.
//
// A step of the walk takes a key from `a`, from `b`, or a pair from both. The steps are noted as
// bits, so the operation is a few instructions per thread, and only survivors cost anything more.
// A thread takes no more steps than its share of the keys, so unsorted input stays in bounds.
#pragma once

#include "core/balanced_path.h"
#include "cuda/sets/methods.cuh"
#include "cuda/tiles/staging.cuh"

namespace selectops::cuda {

// The block's dynamic shared memory.
template <class Bits>
struct SetMemory {
  uint16_t* sources;
  uint16_t* partners;  // the staged key of `b` in each result, or kNoSource; only with indices
  Bits* ranks;

  __device__ __forceinline__ explicit SetMemory(const SetJob<Bits>& job) {
    extern __shared__ int4 memory[];
    sources = reinterpret_cast<uint16_t*>(memory);
    partners = sources + job.plan.slots;
    ranks = reinterpret_cast<Bits*>(partners + (job.problem.index_width != 0 ? job.plan.slots : 0));
  }
};

// Where the keys that count lie among the staged ones.
struct StagedRow {
  uint32_t a_begin, a_count, b_begin, b_count;
  bool is_inside_run = false;  // its first key has a copy before it
};

// One thread's steps, a bit each.
struct Walk {
  Cut<uint32_t> start{};
  uint32_t from_a = 0, from_b = 0, kept = 0;
};

// Returns the steps that take the first copy of a key, or all of them unless kUnique. It reads the
// rank after a side's last, but does not use it.
template <bool kUnique, class Bits>
__device__ __forceinline__ uint32_t take_steps(const Bits* ranks, const StagedRow& row,
                                               uint32_t end, Rank<Bits> previous, Walk& walk) {
  // Positions are addresses in shared memory, which saves instructions in the hottest loop.
  constexpr uint32_t kWidth = sizeof(Bits);
  const auto origin = static_cast<uint32_t>(__cvta_generic_to_shared(ranks));
  const auto address = [&](uint32_t i) { return origin + i * kWidth; };
  const auto load = [](uint32_t at) {
    return *static_cast<const Bits*>(__cvta_shared_to_generic(at));
  };
  const uint32_t a_end = address(row.a_begin + row.a_count),
                 b_end = address(row.b_begin + row.b_count);
  const uint32_t sum_at_end = address(row.a_begin + end) + address(row.b_begin);
  uint32_t i = address(walk.start.a), j = address(walk.start.b), firsts = kUnique ? 0 : ~0u;
  Rank<Bits> a = load(i), b = load(j);
#pragma unroll 1
  for (uint32_t step = 1; i + j < sum_at_end; step *= 2) {
    const bool takes_a = j >= b_end || (i < a_end && a >= b);
    const bool takes_b = i >= a_end || (j < b_end && b >= a);
    if constexpr (kUnique) {
      const Rank<Bits> rank = takes_a ? a : b;
      if (rank != previous) firsts |= step;
      previous = rank;
    }
    if (takes_a) walk.from_a |= step, a = load(i += kWidth);
    if (takes_b) walk.from_b |= step, b = load(j += kWidth);
  }
  return firsts;
}

// The walk over run number `run` of the row's merged keys.
template <class Bits>
__device__ __forceinline__ Walk walk_run(const SetJob<Bits>& job, const Bits* ranks,
                                         const StagedRow& row, uint32_t run) {
  Walk walk;
  const uint32_t total = row.a_count + row.b_count, first = run * job.plan.items_per_thread;
  if (first >= total) return walk;

  Rank<Bits> next;
  bool is_inside_run;
  const Cut<uint32_t> cut = balanced_path(
      first, row.a_count, row.b_count,
      [&](uint32_t i) -> Rank<Bits> { return ranks[row.a_begin + i]; },
      [&](uint32_t j) -> Rank<Bits> { return ranks[row.b_begin + j]; }, next, is_inside_run);
  walk.start = {row.a_begin + cut.a, row.b_begin + cut.b};

  const uint32_t end = lesser(first + job.plan.items_per_thread, total);
  const Rank<Bits> previous = (run == 0 ? row.is_inside_run : is_inside_run) ? next : ~next;
  walk.kept = job.problem.unique ? take_steps<true>(ranks, row, end, previous, walk)
                                 : take_steps<false>(ranks, row, end, previous, walk);
  const SetOperation operation = job.problem.operation;
  walk.kept &= (operation.keeps_pairs ? walk.from_a & walk.from_b : 0) |
               (operation.keeps_only_a ? walk.from_a & ~walk.from_b : 0) |
               (operation.keeps_only_b ? walk.from_b & ~walk.from_a : 0);
  return walk;
}

// Lists the walk's survivors from `slot` on, and short of `end`.
template <class Bits>
__device__ __forceinline__ void list_survivors(const SetJob<Bits>& job, const Walk& walk,
                                               uint32_t slot, uint32_t end,
                                               const SetMemory<Bits>& memory) {
  const bool wants_partners = job.problem.index_width != 0;
#pragma unroll 1
  for (uint32_t kept = walk.kept; kept != 0 && slot < end; kept &= kept - 1, ++slot) {
    const uint32_t step = kept & (0 - kept);
    const bool in_a = (walk.from_a & step) != 0;
    memory.sources[slot] = (in_a ? walk.start.a : walk.start.b) +
                           __popc((in_a ? walk.from_a : walk.from_b) & (step - 1));
    if (wants_partners) {
      memory.partners[slot] =
          (walk.from_b & step) != 0 ? walk.start.b + __popc(walk.from_b & (step - 1)) : kNoSource;
    }
  }
}

// Writes `count` listed results. In whole rows, those with no source are padding.
template <class Bits, bool kWholeRows, class Payloads>
__device__ __forceinline__ void write_results(const SetJob<Bits>& job,
                                              const Staged<kWholeRows>& staged,
                                              const SetMemory<Bits>& memory, int64_t first_out,
                                              uint32_t count, const Payloads& payloads) {
  const SetProblem& problem = job.problem;
  const auto is_padding = [&](uint32_t i) { return kWholeRows && memory.sources[i] == kNoSource; };
  if (!kHasPayloads<Payloads> || blockIdx.y == 0) {
    fill_indices(problem.a_indices, problem.index_width, first_out, count, [&](uint32_t i) {
      const uint32_t source = staged.within_row(memory.sources[i]);
      return is_padding(i) || source >= staged.a_count ? -1 : staged.a_begin + source;
    });
    fill_indices(problem.b_indices, problem.index_width, first_out, count, [&](uint32_t i) {
      if (is_padding(i) || memory.partners[i] == kNoSource) return int64_t{-1};
      return staged.b_begin + (staged.within_row(memory.partners[i]) - staged.a_count);
    });
    const Origins<kWholeRows> origins(staged, problem.a, problem.b);

    const Rank<Bits> rank_of_zero = job.order.rank(0);
    fill_keys<kWholeRows>(
        job.order, static_cast<Bits*>(problem.keys) + first_out, count,
        [&](uint32_t i) { return is_padding(i) ? rank_of_zero : memory.ranks[memory.sources[i]]; },
        [&](uint32_t i) { return is_padding(i) ? nullptr : origins[memory.sources[i]]; });
  }
  for_each_move(payloads, [&](const PayloadMove& move) {
    const Origins<kWholeRows> origins(staged, move.payload.a, move.payload.b);
    move_records<kWholeRows>(move, first_out, count, [&](uint32_t i) {
      return is_padding(i) ? nullptr : origins[memory.sources[i]];
    });
  });
}

}  // namespace selectops::cuda
