// Sorted merge: a block takes a tile of results, or a few short rows.
//
// A block finds where its tile starts and ends in the inputs and stages the ranks in between. Each
// thread finds its own start among those, and merges a few, noting only which staged key each
// result is. Every note names a staged key whatever the order, so unsorted input stays in bounds.

#include "cuda/merge/merge.h"

#include "cuda/launch.cuh"
#include "cuda/merge/tile.cuh"
#include "cuda/tiles/records.cuh"

namespace selectops::cuda {
namespace {

static_assert(sizeof(Bounds) == MergePlan::kCutBytes);

template <class Bits>
struct MergeJob {
  MergeProblem problem;
  MergePlan plan;
  KeyOrder<Bits> order;
  Divisor by_staged, by_runs;  // by those of a row, for blocks of whole rows

  __device__ __forceinline__ RowPair<Bits> row(int64_t number) const {
    return {order, problem.a, problem.b, number, problem.a_length, problem.b_length};
  }

  // The results before tile number `tile` of a row.
  __device__ __forceinline__ int64_t tile_start(uint32_t tile) const {
    return lesser(int64_t{tile} * plan.tile, problem.out_length);
  }
};

// Fills cuts[row][tile], up to the end of each row's last tile.
template <class Bits>
__global__ void __launch_bounds__(kTileThreads)
    find_cuts(const __grid_constant__ MergeJob<Bits> job, Bounds* cuts) {
  release_successor();
  const int64_t per_row = job.plan.tiles_per_row + 1;
  const int64_t own = int64_t{blockIdx.x} * kTileThreads + threadIdx.x;
  const int64_t index = lesser(own, job.problem.rows * per_row - 1);
  const int64_t row = index / per_row;
  const Bounds cut =
      job.row(row).merge_path(Team{0}, job.tile_start(index - row * per_row), job.plan.slack);
  if (own == index) cuts[index] = cut;
}

// The block's tile, and the number of its first result among all rows.
template <class Bits>
__device__ __forceinline__ MergeTile<false> tile_of_row(const MergeJob<Bits>& job,
                                                        const Bounds* cuts, int64_t& first_out) {
  const auto tiles = static_cast<uint32_t>(job.plan.tiles_per_row);
  const uint32_t row = job.problem.rows == 1 ? 0 : blockIdx.x / tiles;
  const uint32_t index = blockIdx.x - row * tiles;
  const int64_t start = job.tile_start(index), end = job.tile_start(index + 1);
  Bounds first, last;
  if (cuts != nullptr) {
    first = cuts[blockIdx.x + row];
    last = cuts[blockIdx.x + row + 1];
  } else {
    search_ends(job.row(row), start, end, job.plan.slack, first, last);
  }
  first_out = row * job.problem.out_length + start;
  return tile_between(job.row(row), start, end, first, last);
}

template <class Bits>
__device__ __forceinline__ MergeTile<true> tile_of_rows(const MergeJob<Bits>& job,
                                                        int64_t& first_out) {
  MergeTile<true> tile;
  const MergeProblem& problem = job.problem;
  tile.first_row = int64_t{blockIdx.x} * job.plan.rows_per_block;
  tile.rows = lesser<int64_t>(job.plan.rows_per_block, problem.rows - tile.first_row);
  tile.a_count = lesser(problem.a_length, problem.out_length);
  tile.b_count = lesser(problem.b_length, problem.out_length);
  tile.by_row = job.by_staged;
  tile.results = problem.out_length;
  first_out = tile.first_row * problem.out_length;
  return tile;
}

template <class Bits, bool kWholeRows>
__device__ __forceinline__ void find_sources(const MergeJob<Bits>& job,
                                             const MergeTile<kWholeRows>& tile, const Bits* ranks,
                                             uint16_t* sources) {
  const uint32_t runs = kWholeRows ? job.plan.runs_per_row : kTileThreads;
#pragma unroll 1
  for (uint32_t run = threadIdx.x; run < tile.rows * runs; run += kTileThreads) {
    const uint32_t row = kWholeRows ? job.by_runs.divide(run) : 0;
    merge_run(tile, row, run - row * runs, job.plan.items_per_thread, ranks, sources);
  }
}

template <class Bits, bool kWholeRows>
__device__ __forceinline__ void write_keys_and_indices(const MergeJob<Bits>& job,
                                                       const MergeTile<kWholeRows>& tile,
                                                       int64_t first_out, const Bits* ranks,
                                                       const uint16_t* sources) {
  const MergeProblem& problem = job.problem;
  const uint32_t count = tile.rows * tile.results;
  const int64_t b_origin = problem.a_length + tile.b_begin - tile.a_count;
  fill_indices(problem.indices, problem.index_width, first_out, count, [&](uint32_t result) {
    const uint32_t i = tile.within_row(sources[result]);
    return (i < tile.a_count ? tile.a_begin : b_origin) + i;
  });
  const Origins<kWholeRows> origins(tile, problem.a, problem.b);
  fill_keys(
      job.order, static_cast<Bits*>(problem.keys) + first_out, count,
      [&](uint32_t result) { return ranks[sources[result]]; },
      [&](uint32_t result) { return origins[sources[result]]; });
}

// Narrow keys without records fit in 48 registers, which admits a fifth block.
template <class Bits, class Payloads>
constexpr int kResidentBlocks =
    resident(sizeof(Bits) < 8 && !kHasPayloads<Payloads> ? 5 : 4, kTileThreads);

template <class Bits, bool kWholeRows, class Payloads>
__global__ void __launch_bounds__(kTileThreads, (kResidentBlocks<Bits, Payloads>))
    merge_tiles(const __grid_constant__ MergeJob<Bits> job, const Bounds* cuts,
                const __grid_constant__ Payloads payloads) {
  extern __shared__ int4 memory[];
  auto* const sources = reinterpret_cast<uint16_t*>(memory);
  auto* const ranks = reinterpret_cast<Bits*>(sources + job.plan.tile);

  await_predecessor();
  MergeTile<kWholeRows> tile;
  int64_t first_out;
  if constexpr (kWholeRows) {
    tile = tile_of_rows(job, first_out);
  } else {
    tile = tile_of_row(job, cuts, first_out);
  }
  stage_ranks(job.order, tile, job.problem.a, job.problem.b, ranks);
  __syncthreads();
  find_sources(job, tile, ranks, sources);
  __syncthreads();
  if (!kHasPayloads<Payloads> || blockIdx.y == 0) {
    write_keys_and_indices(job, tile, first_out, ranks, sources);
  }
  for_each_move(payloads, [&](const PayloadMove& move) {
    const Origins<kWholeRows> origins(tile, move.payload.a, move.payload.b);
    move_records(move, first_out, tile.rows * tile.results,
                 [&](uint32_t result) { return origins[sources[result]]; });
  });
}

template <class Bits>
void merge_keys(const MergeProblem& problem, const MergePlan& plan, Bounds* cuts,
                Launcher& launch) {
  const MergeJob<Bits> job{problem, plan, KeyOrder<Bits>(problem.dtype, problem.goal()),
                           Divisor(plan.staged / plan.rows_per_block), Divisor(plan.runs_per_row)};
  if (cuts != nullptr) {
    const int64_t count = plan.scratch_bytes / MergePlan::kCutBytes;
    launch(find_cuts<Bits>, {ceil_div<int64_t>(count, kTileThreads), kTileThreads}, job, cuts);
  }
  // With more value tensors than a launch takes, each further launch merges the keys again.
  for_each_group(problem.payloads, problem.payload_count, [&](const auto& payloads) {
    using Payloads = std::decay_t<decltype(payloads)>;
    launch(plan.tiles_per_row == 0 ? merge_tiles<Bits, true, Payloads>
                                   : merge_tiles<Bits, false, Payloads>,
           {plan.blocks, kTileThreads, plan.shared_bytes, plan.slices}, job,
           static_cast<const Bounds*>(cuts), payloads);
  });
}

}  // namespace

void merge(const MergeProblem& problem, const MergePlan& plan, void* scratch, int device,
           void* stream) {
  Launcher launch(device, static_cast<cudaStream_t>(stream));
  dispatch_width(problem.dtype, [&](auto bits) {
    merge_keys<decltype(bits)>(problem, plan, static_cast<Bounds*>(scratch), launch);
  });
}

}  // namespace selectops::cuda
