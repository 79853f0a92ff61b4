// What the two halves of the radix algorithm share: radix_select.cu hands the winners, in order of
// position, to radix_sort.cu.
#pragma once

#include "cuda/topk/algorithms.cuh"

namespace selectops::cuda {

// The winners of a batch of rows, `pitch` per row. One of the two arrays may be absent.
template <class Bits>
struct WinnerBuffer {
  Bits* keys = nullptr;
  void* positions = nullptr;
  bool wide = false;
  int64_t pitch = 0;

  WinnerBuffer() = default;

  WinnerBuffer(const RadixPlan& plan, char* scratch, int which)
      : keys(plan.carries_keys ? reinterpret_cast<Bits*>(scratch + plan.keys[which]) : nullptr),
        positions(plan.position_width > 0 ? scratch + plan.positions[which] : nullptr),
        wide(plan.position_width == 8),
        pitch(plan.winners) {}

  __device__ __forceinline__ int64_t position(int64_t row, int64_t slot) const {
    return positions == nullptr ? 0 : IndexArray{positions, wide}[row * pitch + slot];
  }

  __device__ __forceinline__ Bits key(const Job<Bits>& job, const RowSpan& span, int64_t row,
                                      int64_t slot) const {
    return keys != nullptr ? keys[row * pitch + slot]
                           : job.problem.template key<Bits>(span, position(row, slot));
  }

  // A buffer with no arrays stands for the call's outputs.
  __device__ __forceinline__ void store(const Job<Bits>& job, const RowSpan& span, int64_t row,
                                        int64_t slot, Bits key, int64_t position) const {
    if (keys == nullptr && positions == nullptr) {
      if (job.problem.wants_values) job.problem.write_value(span, slot, key);
      job.problem.write_position(span, slot, position);
      return;
    }
    const int64_t at = row * pitch + slot;
    if (keys != nullptr) keys[at] = key;
    if (positions == nullptr) return;
    if (wide) {
      static_cast<int64_t*>(positions)[at] = position;
    } else {
      static_cast<int32_t*>(positions)[at] = static_cast<int32_t>(position);
    }
  }
};

struct RowBatch {
  int64_t first;
  int64_t count;
};

// Sorts the winners in the plan's first buffer into the outputs.
void sort_winners(const TopkProblem& problem, const RadixPlan& plan, RowBatch batch, char* scratch,
                  Launcher& launch);

}  // namespace selectops::cuda
