// A block's piece of a merge, and how the block finds it.
#pragma once

#include "core/merge_path.h"
#include "core/merge_plan.h"
#include "cuda/collectives.cuh"

namespace selectops::cuda {

// Division by a number known at launch, exact while the dividend times the divisor is below 2^32.
struct Divisor {
  uint32_t reciprocal = 0;  // 0 stands for a divisor of 1

  Divisor() = default;
  explicit Divisor(int64_t divisor)
      : reciprocal(divisor > 1 ? static_cast<uint32_t>(ceil_div(int64_t{1} << 32, divisor)) : 0) {}

  __device__ __forceinline__ uint32_t divide(uint32_t dividend) const {
    return reciprocal == 0 ? dividend : __umulhi(dividend, reciprocal);
  }
};

template <class Bits>
struct MergeJob {
  MergeProblem problem;
  MergePlan plan;
  KeyOrder<Bits> order;
  Divisor by_staged, by_runs;  // by those of a row, for blocks of whole rows

  __device__ __forceinline__ static Bits key_at(const char* address) {
    return *reinterpret_cast<const Bits*>(address);
  }
};

// Each of `rows` rows stages a_count keys of `a`, then b_count of `b`. Its results are those from
// number `skipped` on in the merge of the two. Without kWholeRows there is just one row.
template <bool kWholeRows>
struct Tile {
  int64_t first_row;
  uint32_t rows = 1;
  int64_t a_begin = 0, b_begin = 0;
  uint32_t a_count, b_count;
  uint32_t skipped = 0;
  uint32_t results;   // in each row
  int64_t first_out;  // in the flattened outputs, where all the tile's results lie together

  __device__ __forceinline__ uint32_t staged() const { return a_count + b_count; }

  __device__ __forceinline__ uint32_t row_of(uint32_t item, Divisor per_row) const {
    return kWholeRows ? per_row.divide(item) : 0;
  }
};

// Finds the element, in keys or values, that stands behind each staged key of a tile.
template <bool kWholeRows>
class Origins {
 public:
  __device__ __forceinline__ Origins(const Tile<kWholeRows>& tile, const MergeInput& a,
                                     const MergeInput& b, Divisor by_staged)
      : tile_(tile),
        by_staged_(by_staged),
        a_{a.at(tile.first_row, tile.a_begin), a.row_stride, a.stride},
        b_{b.at(tile.first_row, tile.b_begin - tile.a_count), b.row_stride, b.stride} {}

  __device__ __forceinline__ const char* operator[](uint32_t staged) const {
    const uint32_t row = tile_.row_of(staged, by_staged_);
    const uint32_t i = staged - row * tile_.staged();
    return i < tile_.a_count ? a_.at(row, i) : b_.at(row, i);
  }

 private:
  const Tile<kWholeRows>& tile_;
  Divisor by_staged_;
  MergeInput a_, b_;
};

// Merge path by a warp, 32 probes a round, until the cut is known to within `slack`. Probes are at
// multiples of a power of two, so that all blocks' first rounds read the same few cached keys.
template <class AFirst>
__device__ __forceinline__ void narrow_cut(CutRange<int64_t>& range, int64_t count, int slack,
                                           AFirst a_first) {
  while (range.high - range.low > slack) {
    int shift = greater(bit_length(range.high - 1 - range.low) - 5, 0);
    if (((range.high - 1) >> shift) - (range.low >> shift) >= kWarp) ++shift;
    const auto probe = [&](int lane) { return (((range.low >> shift) + lane + 1) << shift) - 1; };
    const int64_t own = probe(lane_id());
    const bool passes = own < range.high && a_first(own, count - 1 - own);
    const int passed = __clz(__brev(~__ballot_sync(kAllLanes, passes)));
    range.high = lesser(range.high, probe(passed));
    range.low = greater(range.low, probe(passed - 1) + 1);
  }
}

template <class Bits>
__device__ __forceinline__ void find_tile(const MergeJob<Bits>& job, Tile<true>& tile) {
  const MergeProblem& problem = job.problem;
  tile.first_row = int64_t{blockIdx.x} * job.plan.rows_per_block;
  tile.rows = lesser<int64_t>(job.plan.rows_per_block, problem.rows - tile.first_row);
  tile.a_count = lesser(problem.a_length, problem.out_length);
  tile.b_count = lesser(problem.b_length, problem.out_length);
  tile.results = problem.out_length;
  tile.first_out = tile.first_row * problem.out_length;
}

// Two warps search for the tile's two ends. Holds one barrier.
template <class Bits>
__device__ __forceinline__ void find_tile(const MergeJob<Bits>& job, Tile<false>& tile) {
  __shared__ int64_t cuts[2][2];
  const MergeProblem& problem = job.problem;
  const auto tiles = static_cast<uint32_t>(job.plan.tiles_per_row);
  const uint32_t row = problem.rows == 1 ? 0 : blockIdx.x / tiles;
  const int64_t begin = int64_t{blockIdx.x - row * tiles} * job.plan.tile;
  tile.first_row = row;
  tile.results = lesser<int64_t>(job.plan.tile, problem.out_length - begin);
  tile.first_out = row * problem.out_length + begin;

  if (warp_id() < 2) {
    const int64_t count = begin + warp_id() * tile.results;
    CutRange<int64_t> range(count, problem.a_length, problem.b_length);
    narrow_cut(range, count, job.plan.slack, [&](int64_t i, int64_t j) {
      return job.order.rank(job.key_at(problem.a.at(row, i))) >=
             job.order.rank(job.key_at(problem.b.at(row, j)));
    });
    if (lane_id() == 0) cuts[warp_id()][0] = range.low, cuts[warp_id()][1] = range.high;
  }
  __syncthreads();

  // The tile stages whatever may lie between its ends. The clamps only act on unsorted input.
  tile.a_begin = cuts[0][0];
  tile.b_begin = begin - cuts[0][1];
  tile.skipped = cuts[0][1] - cuts[0][0];
  const int64_t a_left = problem.a_length - tile.a_begin, b_left = problem.b_length - tile.b_begin;
  const int64_t staged =
      lesser(tile.skipped + tile.results + cuts[1][1] - cuts[1][0], a_left + b_left);
  const CutRange<int64_t> possible(staged, a_left, b_left);
  tile.a_count = clamped(cuts[1][1] - tile.a_begin, possible.low, possible.high);
  tile.b_count = staged - tile.a_count;
}

}  // namespace selectops::cuda
