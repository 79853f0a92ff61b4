// A block's piece of a merge.
#pragma once

#include "core/merge_path.h"
#include "core/merge_plan.h"
#include "core/merge_tuning.h"
#include "cuda/collectives.cuh"

namespace selectops::cuda {

inline constexpr uint32_t kMergeThreads = tuning::kMergeThreads;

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
    return __ldg(reinterpret_cast<const Bits*>(address));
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
  __device__ __forceinline__ Origins(const Tile<kWholeRows>& tile, const RowInput& a,
                                     const RowInput& b, Divisor by_staged)
      : tile_(tile),
        by_staged_(by_staged),
        a_{a.at(tile.first_row, tile.a_begin), a.row_stride, a.stride},
        b_{b.at(tile.first_row, tile.b_begin - tile.a_count), b.row_stride, b.stride} {
    // Or the compiler works the two origins out anew for every element.
    asm("" : "+l"(a_.data), "+l"(b_.data));
  }

  __device__ __forceinline__ const char* operator[](uint32_t staged) const {
    const uint32_t row = tile_.row_of(staged, by_staged_);
    const uint32_t i = staged - row * tile_.staged();
    const bool in_a = i < tile_.a_count;
    return RowInput{in_a ? a_.data : b_.data, in_a ? a_.row_stride : b_.row_stride,
                    in_a ? a_.stride : b_.stride}
        .at(row, i);
  }

 private:
  const Tile<kWholeRows>& tile_;
  Divisor by_staged_;
  RowInput a_, b_;
};

template <class Bits>
__device__ __forceinline__ Tile<true> tile_of_rows(const MergeJob<Bits>& job) {
  Tile<true> tile;
  const MergeProblem& problem = job.problem;
  tile.first_row = int64_t{blockIdx.x} * job.plan.rows_per_block;
  tile.rows = lesser<int64_t>(job.plan.rows_per_block, problem.rows - tile.first_row);
  tile.a_count = lesser(problem.a_length, problem.out_length);
  tile.b_count = lesser(problem.b_length, problem.out_length);
  tile.results = problem.out_length;
  tile.first_out = tile.first_row * problem.out_length;
  return tile;
}

}  // namespace selectops::cuda
