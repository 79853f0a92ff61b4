// How a segmented sort shares out its input.
//
// A segment is cut into runs of a fixed length, from its own start. A window looks at each multiple
// of that length. It owns the elements from the start of the run that it sees to the start of the
// next window's: fewer than two runs' worth, of which only the first segment can be long.
#pragma once

#include "core/compact_plan.h"
#include "core/compact_tuning.h"
#include "cuda/tiles/tile.cuh"

namespace selectops::cuda {

struct Window {
  int64_t low, high;    // the segment that it sees; an element outside all is its own
  int64_t next_offset;  // the number of the first offset past that element
};
static_assert(sizeof(Window) == SegmentSortPlan::kWindowBytes);

// Where a segment's keys and positions stand at some stage, by their place in the whole input.
template <class Bits>
struct SortBuffer {
  Bits* keys;
  char* positions;
  int width;  // of a position

  __device__ __forceinline__ void write(int64_t at, Bits key, int64_t position) const {
    keys[at] = key;
    if (width == 8) reinterpret_cast<int64_t*>(positions)[at] = position;
    if (width == 4) reinterpret_cast<int32_t*>(positions)[at] = static_cast<int32_t>(position);
  }
};

template <class Bits>
struct SortJob {
  static constexpr int kRun = tuning::sort_run(sizeof(Bits));

  SegmentSortProblem problem;
  SegmentSortPlan plan;
  KeyOrder<Bits> order;
  char* scratch;

  __device__ __forceinline__ Window* windows() const { return reinterpret_cast<Window*>(scratch); }

  // The first element that window number `number` owns.
  __device__ __forceinline__ int64_t start(int64_t number, const Window& window) const {
    const int64_t seen = lesser(number * kRun, problem.length);
    return seen - static_cast<uint64_t>(seen - window.low) % kRun;
  }

  __device__ __forceinline__ static int passes(const Window& window) {
    return ceil_log2(ceil_div<uint64_t>(window.high - window.low, kRun));
  }

  // A segment goes to and fro between the scratch and the outputs, and ends in the outputs. Until
  // then its positions may be narrower than the indices, and fill the front of its part of them.
  __device__ __forceinline__ SortBuffer<Bits> buffer(const Window& window, int passes_left) const {
    if (passes_left % 2 != 0) {
      return {reinterpret_cast<Bits*>(scratch + plan.keys_offset), scratch + plan.positions_offset,
              plan.position_width};
    }
    const int width = passes_left == 0 ? problem.index_width : plan.position_width;
    return {static_cast<Bits*>(problem.values),
            static_cast<char*>(problem.indices) + window.low * (problem.index_width - width),
            width};
  }
};

// All searches descend one tree and keep the tightest offsets that they pass. So whatever the
// offsets hold, the windows agree on segments that do not overlap, and the result is a permutation.
template <class Bits>
__device__ __forceinline__ Window find_window(const SortJob<Bits>& job, int64_t number) {
  const SegmentSortProblem& problem = job.problem;
  const int64_t seen = number * job.kRun, offsets = problem.segments + 1;
  if (seen >= problem.length) return {problem.length, problem.length, offsets};
  Window window{0, problem.length, 0};
  for (int64_t end = offsets; window.next_offset < end;) {
    const int64_t middle = (window.next_offset + end) / 2;
    const int64_t offset = problem.offsets.of(middle, problem.length);
    if (offset <= seen) {
      window.next_offset = middle + 1, window.low = greater(window.low, offset);
    } else {
      end = middle, window.high = lesser(window.high, offset);
    }
  }
  const bool is_outside = window.next_offset == 0 || window.next_offset == offsets;
  return is_outside ? Window{seen, seen + 1, window.next_offset} : window;
}

}  // namespace selectops::cuda
