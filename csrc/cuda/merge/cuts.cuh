// Finds where a tile of results starts and ends in the two inputs.
//
// The searches stop once a cut is known to within the plan's slack. They probe at multiples of
// powers of two, so that the first rounds of all of them read the same few cached keys.
#pragma once

#include "cuda/launch.cuh"
#include "cuda/merge/tile.cuh"

namespace selectops::cuda {

using Cut = CutRange<int64_t>;
static_assert(sizeof(Cut) == MergePlan::kCutBytes);

// The results before tile number `tile` of a row.
template <class Bits>
__device__ __forceinline__ int64_t tile_start(const MergeJob<Bits>& job, uint32_t tile) {
  return lesser(int64_t{tile} * job.plan.tile, job.problem.out_length);
}

// Whether a[i] is among a row's first `count` results.
template <class Bits>
__device__ __forceinline__ bool is_taken(const MergeJob<Bits>& job, uint32_t row, int64_t count,
                                         int64_t i) {
  return job.order.rank(job.key_at(job.problem.a.at(row, i))) >=
         job.order.rank(job.key_at(job.problem.b.at(row, count - 1 - i)));
}

// 32 probes a round: few rounds, for a block that waits for them.
template <class Bits>
__device__ __forceinline__ Cut warp_search(const MergeJob<Bits>& job, uint32_t row, int64_t count) {
  Cut cut(count, job.problem.a_length, job.problem.b_length);
  while (cut.high - cut.low > job.plan.slack) {
    int shift = greater(bit_length(cut.high - 1 - cut.low) - 5, 0);
    if (((cut.high - 1) >> shift) - (cut.low >> shift) >= kWarp) ++shift;
    const auto probe = [&](int lane) { return (((cut.low >> shift) + lane + 1) << shift) - 1; };
    const int64_t own = probe(lane_id());
    const bool passes = own < cut.high && is_taken(job, row, count, own);
    const int passed = __clz(__brev(~__ballot_sync(kAllLanes, passes)));
    cut.high = lesser(cut.high, probe(passed));
    cut.low = greater(cut.low, probe(passed - 1) + 1);
  }
  return cut;
}

// One probe a round: few reads, for very many cuts at once. Fills cuts[row][tile], up to the end
// of each row's last tile.
template <class Bits>
__global__ void __launch_bounds__(kMergeThreads)
    find_cuts(const __grid_constant__ MergeJob<Bits> job, Cut* cuts) {
  release_successor();
  const int64_t index = int64_t{blockIdx.x} * kMergeThreads + threadIdx.x;
  const int64_t row = index / (job.plan.tiles_per_row + 1);
  if (row >= job.problem.rows) return;
  const int64_t count = tile_start(job, index - row * (job.plan.tiles_per_row + 1));
  Cut cut(count, job.problem.a_length, job.problem.b_length);
  while (cut.high - cut.low > job.plan.slack) {
    // The roundest number in (low, high].
    const int shift = bit_length(cut.low ^ cut.high) - 1;
    const int64_t middle = cut.high >> shift << shift;
    if (is_taken(job, row, count, middle - 1)) {
      cut.low = middle;
    } else {
      cut.high = middle - 1;
    }
  }
  cuts[index] = cut;
}

// The block's tile, with its ends from `cuts`, or else from a search by two warps.
template <class Bits>
__device__ __forceinline__ Tile<false> tile_of_row(const MergeJob<Bits>& job, const Cut* cuts) {
  const MergeProblem& problem = job.problem;
  const auto tiles = static_cast<uint32_t>(job.plan.tiles_per_row);
  const uint32_t row = problem.rows == 1 ? 0 : blockIdx.x / tiles;
  const uint32_t index = blockIdx.x - row * tiles;
  Cut first, last;
  if (cuts != nullptr) {
    first = cuts[blockIdx.x + row];
    last = cuts[blockIdx.x + row + 1];
  } else {
    __shared__ Cut found[2];
    if (warp_id() < 2) {
      const Cut cut = warp_search(job, row, tile_start(job, index + warp_id()));
      if (lane_id() == 0) found[warp_id()] = cut;
    }
    __syncthreads();
    first = found[0];
    last = found[1];
  }

  const int64_t start = tile_start(job, index);
  Tile<false> tile;
  tile.first_row = row;
  tile.first_out = row * problem.out_length + start;
  tile.results = tile_start(job, index + 1) - start;

  // The tile stages whatever may lie between its ends. The clamps only act on unsorted input.
  tile.a_begin = first.low;
  tile.b_begin = start - first.high;
  tile.skipped = first.high - first.low;
  const int64_t a_left = problem.a_length - tile.a_begin;
  const int64_t b_left = problem.b_length - tile.b_begin;
  const int64_t staged =
      lesser(tile.skipped + tile.results + last.high - last.low, a_left + b_left);
  const Cut possible(staged, a_left, b_left);
  tile.a_count = clamped(last.high - tile.a_begin, possible.low, possible.high);
  tile.b_count = staged - tile.a_count;
  return tile;
}

}  // namespace selectops::cuda
