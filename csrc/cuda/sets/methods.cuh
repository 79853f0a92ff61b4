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
struct RowShare {
  uint32_t tile;  // among all rows
  uint32_t row, index;

  RowShare() = default;
  __device__ __forceinline__ RowShare(const SetProblem& problem, const SetPlan& plan,
                                      uint32_t number)
      : tile(number),
        row(problem.rows == 1 ? 0 : tile / static_cast<uint32_t>(plan.tiles_per_row)),
        index(tile - row * plan.tiles_per_row) {}

  // Returns the number of the tile's first result among all rows. Cuts `count`, which it must have
  // published, to what the row has room for; only unsorted input exceeds that. Holds a barrier.
  __device__ __forceinline__ int64_t claim(const SetProblem& problem, const LookBack& look_back,
                                           uint32_t& count, bool is_last) const {
    __shared__ int64_t first_out;
    __shared__ uint32_t allowed;
    if (warp_id() == 0) {
      const int64_t before = lesser(look_back.sum_before(tile, index, count), problem.capacity);
      if (lane_id() == 0) {
        first_out = row * problem.capacity + before;
        allowed = lesser<int64_t>(count, problem.capacity - before);
        if (is_last && blockIdx.y == 0) problem.counts[row] = before + allowed;
      }
    }
    __syncthreads();
    count = allowed;
    return first_out;
  }
};

}  // namespace selectops::cuda
