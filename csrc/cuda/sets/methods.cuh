// The kernels of a set operation, and what they are given.
#pragma once

#include "core/set_plan.h"
#include "cuda/launch.cuh"
#include "cuda/tiles/look_back.cuh"
#include "cuda/tiles/records.cuh"
#include "cuda/tiles/search.cuh"

namespace selectops::cuda {

// Each enqueues one method. Only the first pads.
void launch_set_rows(const SetProblem& problem, const SetPlan& plan, Launcher& launch);
void launch_set_tiles(const SetProblem& problem, const SetPlan& plan, void* scratch,
                      Launcher& launch);
void launch_set_probes(const SetProblem& problem, const SetPlan& plan, void* scratch,
                       Launcher& launch);

template <class Bits>
struct SetJob {
  SetProblem problem;
  SetPlan plan;
  KeyOrder<Bits> order;

  SetJob(const SetProblem& p, const SetPlan& s) : problem(p), plan(s), order(p.dtype, p.goal()) {}

  __device__ __forceinline__ RowPair<Bits> row(int64_t number) const {
    return {order,
            problem.a,
            problem.b,
            number,
            problem.a_lengths.of(number, problem.a_length),
            problem.b_lengths.of(number, problem.b_length)};
  }
};

// A tile's place in its row's running count.
class RowShare {
 public:
  // Holds a barrier.
  __device__ __forceinline__ RowShare(const SetProblem& problem, const SetPlan& plan,
                                      uint64_t* words)
      : problem_(problem), look_back_(words), tile(look_back_.take_tile()) {
    const auto tiles = static_cast<uint32_t>(plan.tiles_per_row);
    row = problem.rows == 1 ? 0 : tile / tiles;
    index = tile - row * tiles;
  }

  __device__ __forceinline__ void publish(uint32_t count) const {
    look_back_.publish(tile, index, count);
  }

  // Returns the number of the tile's first result among all rows. Cuts `count` to what the row has
  // room for, which only unsorted input exceeds. Holds a barrier.
  __device__ __forceinline__ int64_t claim(uint32_t& count, bool is_last) const {
    __shared__ int64_t before;
    if (warp_id() == 0) {
      const int64_t sum = look_back_.sum_before(tile, index, count);
      if (lane_id() == 0) before = lesser(sum, problem_.capacity);
    }
    __syncthreads();
    count = lesser<int64_t>(count, problem_.capacity - before);
    if (is_last && threadIdx.x == 0 && blockIdx.y == 0) problem_.counts[row] = before + count;
    return row * problem_.capacity + before;
  }

 private:
  const SetProblem& problem_;
  LookBack look_back_;

 public:
  uint32_t tile;  // among all rows
  uint32_t row, index;
};

}  // namespace selectops::cuda
