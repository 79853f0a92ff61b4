// Segmented sort, with the same launches whatever the offsets hold.
//
// One kernel finds the windows (windows.cuh), and one sorts each (window_sort.cuh), which finishes
// every segment no longer than a run. Passes then merge the runs of the longer ones in pairs. A
// segment takes part in only as many as it needs, and a pass that none needs takes microseconds.

#include "core/tile_sizing.h"
#include "cuda/compact/compact.h"
#include "cuda/compact/window_sort.cuh"
#include "cuda/merge/tile.cuh"
#include "cuda/tiles/records.cuh"

namespace selectops::cuda {
namespace {

template <class Bits>
__global__ void __launch_bounds__(kTileThreads)
    find_windows(const __grid_constant__ SortJob<Bits> job) {
  release_successor();
  const int64_t number = int64_t{blockIdx.x} * kTileThreads + threadIdx.x;
  if (number <= job.plan.windows) job.windows()[number] = find_window(job, number);
}

template <class From, class To>
__device__ __forceinline__ void move_positions(const Origins<false>& origins,
                                               const uint16_t* sources, uint32_t count, To* out) {
  fill(out, count, [&](uint32_t i) { return key_at<From>(origins[sources[i]]); });
}

// Pass number `pass` writes up to a run's length of the window's segment, from `start` on.
template <class Bits>
__device__ __forceinline__ void merge_piece(const SortJob<Bits>& job, const Window& window,
                                            int pass, int64_t start) {
  constexpr int kRun = SortJob<Bits>::kRun;
  constexpr int kSlack = kRun / 16 - 1;
  __shared__ Bits ranks[staging_bytes(kRun + 2 * kSlack, 1)];
  __shared__ uint16_t sources[kRun];

  const SortBuffer<Bits> from = job.buffer(window, job.passes(window) - pass);
  const SortBuffer<Bits> to = job.buffer(window, job.passes(window) - pass - 1);
  const int64_t run = int64_t{kRun} << pass, skipped = (start - window.low) & (2 * run - 1);
  const int64_t begin = start - skipped, middle = lesser(begin + run, window.high);
  const auto side = [](const void* data, int64_t first, int64_t width) {
    return RowInput{static_cast<const char*>(data) + first * width, 0, width};
  };
  const RowInput a = side(from.keys, begin, sizeof(Bits)),
                 b = side(from.keys, middle, sizeof(Bits));
  const RowPair<Bits> pair{job.order, a, b, 0, middle - begin, lesser(run, window.high - middle)};

  const int64_t end = skipped + lesser<int64_t>(kRun, window.high - start);
  Bounds first, last;
  search_ends(pair, skipped, end, kSlack, first, last);
  const MergeTile<false> tile = tile_between(pair, skipped, end, first, last);
  stage_ranks(job.order, tile, a, b, ranks);
  __syncthreads();
  merge_run(tile, 0, threadIdx.x, items_per_thread(kRun), ranks, sources);
  __syncthreads();

  const Origins<false> positions(tile, side(from.positions, begin, from.width),
                                 side(from.positions, middle, from.width));
  auto* const wide = reinterpret_cast<uint64_t*>(to.positions) + start;
  auto* const narrow = reinterpret_cast<uint32_t*>(to.positions) + start;
  if (from.width == 8) {
    move_positions<uint64_t>(positions, sources, tile.results, wide);
  } else if (to.width == 8) {
    move_positions<uint32_t>(positions, sources, tile.results, wide);
  } else {
    move_positions<uint32_t>(positions, sources, tile.results, narrow);
  }
  const Origins<false> keys(tile, a, b);
  fill_keys(
      job.order, to.keys + start, tile.results, [&](uint32_t i) { return ranks[sources[i]]; },
      [&](uint32_t i) { return keys[sources[i]]; });
}

template <class Bits>
__global__ void __launch_bounds__(kTileThreads,
                                  resident(tuning::kMergePassBlocksPerMultiprocessor, kTileThreads))
    merge_runs(const __grid_constant__ SortJob<Bits> job, int pass) {
  await_predecessor();
  const auto window_of = [&](int lane) { return int64_t{lane} * gridDim.x + blockIdx.x; };
  const bool has_work = window_of(lane_id()) < job.plan.windows &&
                        job.passes(job.windows()[window_of(lane_id())]) > pass;
#pragma unroll 1
  for (uint32_t lanes = __ballot_sync(kAllLanes, has_work); lanes != 0; lanes &= lanes - 1) {
    const int64_t number = window_of(__ffs(lanes) - 1);
    const Window window = job.windows()[number];
    const int64_t end = lesser(window.high, job.start(number + 1, job.windows()[number + 1]));
    // The second turn is for a segment's last, short run, if no window sees it.
#pragma unroll 1
    for (int64_t start = job.start(number, window); start < end; start += job.kRun) {
      merge_piece(job, window, pass, start);
    }
  }
}

}  // namespace

void segment_sort(const SegmentSortProblem& problem, const SegmentSortPlan& plan, void* scratch,
                  int device, void* stream) {
  Launcher launch(device, static_cast<cudaStream_t>(stream));
  dispatch_width(problem.dtype, [&](auto bits) {
    using Bits = decltype(bits);
    const SortJob<Bits> job{problem, plan, KeyOrder<Bits>(problem.dtype, problem.goal()),
                            static_cast<char*>(scratch)};
    launch(find_windows<Bits>, {plan.windows / kTileThreads + 1, kTileThreads}, job);
    launch(sort_windows<Bits>, {plan.windows, WindowSort<Bits>::kThreads}, job);
    for (int pass = 0; pass < plan.passes; ++pass) {
      launch(merge_runs<Bits>, {plan.pass_blocks, kTileThreads}, job, pass);
    }
  });
}

}  // namespace selectops::cuda
