// Sorted merge: a block takes a tile of results, or a few short rows.
//
// A block finds where its tile starts and ends in the inputs (cuts.cuh) and stages the ranks in
// between. Each thread finds its own start among those, and merges a few, noting only which staged
// key each result is. Keys, indices and records (payloads.cuh) are then written from those notes,
// coalesced. Every note names a staged key whatever the order, so unsorted input stays in bounds.

#include "cuda/merge/merge.h"

#include <type_traits>

#include "cuda/merge/cuts.cuh"
#include "cuda/merge/payloads.cuh"

namespace selectops::cuda {
namespace {

// `ranks` has room for whole batches, so that nothing here branches between a load and its use.
template <class Bits, bool kWholeRows>
__device__ __forceinline__ void stage_ranks(const MergeJob<Bits>& job, const Tile<kWholeRows>& tile,
                                            Bits* ranks) {
  constexpr int kBatch = tuning::kMergeKeysInFlight;
  const Origins<kWholeRows> origins(tile, job.problem.a, job.problem.b, job.by_staged);
  const uint32_t count = tile.rows * tile.staged();
#pragma unroll 1
  for (uint32_t base = threadIdx.x; base < count; base += kBatch * kMergeThreads) {
    Bits keys[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i)
      keys[i] = job.key_at(origins[lesser(base + i * kMergeThreads, count - 1)]);
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      (ranks + base)[i * kMergeThreads] = static_cast<Bits>(job.order.rank(keys[i]));
    }
  }
}

// One thread's `count` results, from number `first` on, of the row staged at `begin`. It reads
// the rank after a side's last, but does not use it.
template <class Bits>
__device__ __forceinline__ void merge_run(const Bits* ranks, uint32_t begin, uint32_t a_count,
                                          uint32_t b_count, uint32_t first, uint32_t count,
                                          uint16_t* sources) {
  const uint32_t a_end = begin + a_count, b_end = a_end + b_count;
  const uint32_t cut = merge_path(first, a_count, b_count, [&](uint32_t i, uint32_t j) {
    return ranks[begin + i] >= ranks[a_end + j];
  });
  uint32_t i = begin + cut, j = a_end + first - cut;
  Rank<Bits> a = ranks[i], b = ranks[j];
#pragma unroll 2
  for (uint32_t result = 0; result < count; ++result) {
    const bool takes_a = j >= b_end || (i < a_end && a >= b);
    const uint32_t source = takes_a ? i : j;
    const Rank<Bits> next = ranks[source + 1];
    sources[result] = static_cast<uint16_t>(source);
    if (takes_a) {
      a = next, ++i;
    } else {
      b = next, ++j;
    }
  }
}

template <class Bits, bool kWholeRows>
__device__ __forceinline__ void find_sources(const MergeJob<Bits>& job,
                                             const Tile<kWholeRows>& tile, const Bits* ranks,
                                             uint16_t* sources) {
  const uint32_t items = job.plan.items_per_thread;
  const uint32_t runs = kWholeRows ? job.plan.runs_per_row : kMergeThreads;
#pragma unroll 1
  for (uint32_t run = threadIdx.x; run < tile.rows * runs; run += kMergeThreads) {
    const uint32_t row = tile.row_of(run, job.by_runs);
    const uint32_t first = (run - row * runs) * items;
    if (first >= tile.results) break;
    merge_run(ranks, row * tile.staged(), tile.a_count, tile.b_count, tile.skipped + first,
              lesser(items, tile.results - first), sources + row * tile.results + first);
  }
}

// out[i] = function(sources[i]), four at a time while there are that many.
template <class T, class Function>
__device__ __forceinline__ void fill(T* out, uint32_t count, const uint16_t* sources,
                                     Function function) {
  constexpr int kBatch = 4;
  uint32_t i = threadIdx.x;
#pragma unroll 1
  for (; i + (kBatch - 1) * kMergeThreads < count; i += kBatch * kMergeThreads) {
    T results[kBatch];
#pragma unroll
    for (int j = 0; j < kBatch; ++j) results[j] = function((sources + i)[j * kMergeThreads]);
#pragma unroll
    for (int j = 0; j < kBatch; ++j) (out + i)[j * kMergeThreads] = results[j];
  }
#pragma unroll 1
  for (; i < count; i += kMergeThreads) out[i] = function(sources[i]);
}

template <class Bits, bool kWholeRows>
__device__ __forceinline__ void write_keys(const MergeJob<Bits>& job, const Tile<kWholeRows>& tile,
                                           const Bits* ranks, const uint16_t* sources) {
  const Origins<kWholeRows> origins(tile, job.problem.a, job.problem.b, job.by_staged);
  fill(static_cast<Bits*>(job.problem.keys) + tile.first_out, tile.rows * tile.results, sources,
       [&](uint32_t source) {
         const Rank<Bits> rank = ranks[source];
         Bits key = job.order.invert(rank);
         if (!job.order.is_invertible(rank)) key = job.key_at(origins[source]);
         return key;
       });
}

template <class Index, class Bits, bool kWholeRows>
__device__ __forceinline__ void write_indices(const MergeJob<Bits>& job,
                                              const Tile<kWholeRows>& tile,
                                              const uint16_t* sources) {
  const auto a_origin = static_cast<Index>(tile.a_begin);
  const auto b_origin = static_cast<Index>(job.problem.a_length + tile.b_begin - tile.a_count);
  fill(static_cast<Index*>(job.problem.indices) + tile.first_out, tile.rows * tile.results, sources,
       [&](uint32_t source) -> Index {
         const uint32_t i = source - tile.row_of(source, job.by_staged) * tile.staged();
         return (i < tile.a_count ? a_origin : b_origin) + i;
       });
}

template <class Bits, bool kWholeRows, class Payloads>
__device__ __forceinline__ void merge_tile(const MergeJob<Bits>& job, const Tile<kWholeRows>& tile,
                                           const Payloads& payloads) {
  constexpr bool kHasPayloads = std::is_same_v<Payloads, PayloadMoves>;
  extern __shared__ int4 memory[];
  auto* const sources = reinterpret_cast<uint16_t*>(memory);
  auto* const ranks = reinterpret_cast<Bits*>(sources + job.plan.tile);

  stage_ranks(job, tile, ranks);
  __syncthreads();
  find_sources(job, tile, ranks, sources);
  __syncthreads();
  if (!kHasPayloads || blockIdx.y == 0) {
    if (job.problem.index_width == 8) write_indices<int64_t>(job, tile, sources);
    if (job.problem.index_width == 4) write_indices<int32_t>(job, tile, sources);
    write_keys(job, tile, ranks, sources);
  }
  if constexpr (kHasPayloads) move_payloads(payloads, tile, job.by_staged, sources);
}

// Narrow keys without records fit in 48 registers, which admits a fifth block.
template <class Bits, class Payloads>
constexpr int kResidentBlocks = sizeof(Bits) < 8 && std::is_same_v<Payloads, NoPayloads> ? 5 : 4;

template <class Bits, bool kWholeRows, class Payloads>
__global__ void __launch_bounds__(kMergeThreads, (kResidentBlocks<Bits, Payloads>))
    merge_tiles(const __grid_constant__ MergeJob<Bits> job, const Cut* cuts,
                const __grid_constant__ Payloads payloads) {
  await_predecessor();
  if constexpr (kWholeRows) {
    merge_tile(job, tile_of_rows(job), payloads);
  } else {
    merge_tile(job, tile_of_row(job, cuts), payloads);
  }
}

template <class Bits, class Payloads>
void launch_merge(const MergeJob<Bits>& job, const Cut* cuts, const Payloads& payloads,
                  Launcher& launch) {
  const MergePlan& plan = job.plan;
  launch(plan.tiles_per_row == 0 ? merge_tiles<Bits, true, Payloads>
                                 : merge_tiles<Bits, false, Payloads>,
         {plan.blocks, kMergeThreads, plan.shared_bytes, plan.slices}, job, cuts, payloads);
}

template <class Bits>
void merge_keys(const MergeProblem& problem, const MergePlan& plan, Cut* cuts, Launcher& launch) {
  const MergeJob<Bits> job{problem, plan, KeyOrder<Bits>(problem.dtype, problem.goal()),
                           Divisor(plan.staged / plan.rows_per_block), Divisor(plan.runs_per_row)};
  if (cuts != nullptr) {
    const int64_t count = plan.scratch_bytes / MergePlan::kCutBytes;
    launch(find_cuts<Bits>, {ceil_div<int64_t>(count, kMergeThreads), kMergeThreads}, job, cuts);
  }
  if (problem.payload_count == 0) launch_merge(job, cuts, NoPayloads{}, launch);
  // With more value tensors than a launch takes, each further launch merges the keys again.
  for (int next = 0; next < problem.payload_count;) {
    PayloadMoves payloads;
    while (next < problem.payload_count && payloads.count < tuning::kPayloadsPerLaunch) {
      payloads.moves[payloads.count++] = PayloadMove(problem.payloads[next++]);
    }
    launch_merge(job, cuts, payloads, launch);
  }
}

}  // namespace

void merge(const MergeProblem& problem, const MergePlan& plan, void* scratch, int device,
           void* stream) {
  Launcher launch(device, static_cast<cudaStream_t>(stream));
  dispatch_width(problem.dtype, [&](auto bits) {
    merge_keys<decltype(bits)>(problem, plan, static_cast<Cut*>(scratch), launch);
  });
}

}  // namespace selectops::cuda
