// Short rows: a warp per row, with the whole row's ranks in registers.
//
// The k-th best of the lanes' maxima is a bound that at least k keys reach, and usually few more.
// Those survivors go to shared memory and are placed by counting. When too many survive, the bound
// is raised by bisection, and ties at the k-th rank are cut by position, so the buffer cannot
// overflow. Registers past the row's end hold rank 0: they come last and are written as padding.

#include "core/topk_tuning.h"
#include "cuda/topk/warp_write.cuh"

namespace selectops::cuda {
namespace {

// Item i of a lane is position i * 32 + lane. A set of items is a mask with bit i for item i.
template <class Word, int kItems>
struct WarpRow {
  Word rank[kItems];

  __device__ __forceinline__ Word lane_best() const {
    Word best = 0;
#pragma unroll
    for (int i = 0; i < kItems; ++i) best = greater(best, rank[i]);
    return best;
  }

  __device__ __forceinline__ uint32_t reaching(Word bound) const {
    uint32_t items = 0;
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      if (rank[i] >= bound) items |= 1u << i;
    }
    return items;
  }
};

template <int kItems, class Bits>
__device__ __forceinline__ auto load_row(const Job<Bits>& job, const RowSpan& span) {
  const int remaining = static_cast<int>(span.length) - lane_id();
  const Bits* next = job.keys(span) + lane_id() * job.problem.input_stride;
  WarpRow<Rank<Bits>, kItems> row;
#pragma unroll
  for (int i = 0; i < kItems; ++i, next += kWarp * job.problem.input_stride) {
    row.rank[i] = i * kWarp < remaining ? *next : Bits{0};
  }
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    const Rank<Bits> rank = job.order.rank(row.rank[i]);
    row.rank[i] = i * kWarp < remaining ? rank : 0;
  }
  return row;
}

// The first `count` items of `items`, by position.
__device__ __forceinline__ uint32_t first_items(uint32_t items, int count) {
  uint32_t kept = 0;
  for (uint32_t bit = 1; count > 0; bit *= 2) {
    const unsigned lanes = __ballot_sync(kAllLanes, items & bit);
    if (lanes_before(lanes) < count) kept |= items & bit;
    count -= __popc(lanes);
  }
  return kept;
}

// Between k and `limit` items that include the winners.
template <class Word, int kItems>
__device__ __forceinline__ uint32_t survivors_of(const WarpRow<Word, kItems>& row, int k,
                                                 int limit) {
  const Word lane_best = row.lane_best();
  Word low = k <= kWarp ? warp_kth_greatest(lane_best, k) : 0;
  uint32_t survivors = row.reaching(low);
  if (warp_sum(__popc(survivors)) <= limit) return survivors;

  // The k-th rank is in [low, high], and `above` are the items past high. Heavy ties are usually
  // at the bound itself, so the first probe is just over it.
  Word high = warp_max(lane_best);
  uint32_t above = 0;
  for (Word probe = low + 1; low < high; probe = high - (high - low) / 2) {
    const uint32_t items = row.reaching(probe);
    const int count = warp_sum(__popc(items));
    if (count < k) {
      high = probe - 1;
      above = items;
    } else if (count <= limit) {
      return items;
    } else {
      low = probe;
      survivors = items;
    }
  }
  return above | first_items(survivors & ~above, k - warp_sum(__popc(above)));
}

template <class Word, int kItems>
__device__ __forceinline__ int store_entries(const WarpRow<Word, kItems>& row, uint32_t items,
                                             Entry<Word>* entries) {
  const int end = warp_inclusive_sum(__popc(items));
  Entry<Word>* next = entries + (end - __popc(items));
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    if (items >> i & 1) *next++ = warp_entry(row.rank[i], i * kWarp + lane_id());
  }
  return __shfl_sync(kAllLanes, end, kWarp - 1);
}

// With kSkipsTiny, a warp looks at 32 segments, and takes in turn those that threads do not.
template <class Bits, int kItems, bool kSkipsTiny = false>
__global__ void __launch_bounds__(tuning::kWarpRowsPerBlock* kWarp)
    warp_topk(const __grid_constant__ Job<Bits> job, const WarpPlan plan) {
  using Word = Rank<Bits>;
  constexpr int kRoom = tuning::kWarpCapacity + kListPadding;
  __shared__ __align__(16) Entry<Word> buffers[tuning::kWarpRowsPerBlock][2][kRoom];
  // The shuffle tells the compiler that all that follows from it is the same in every lane.
  const int warp = __shfl_sync(kAllLanes, warp_id(), 0);
  Entry<Word>* entries = buffers[warp][0];

  const auto k = static_cast<int>(job.problem.k);
  if (job.problem.ragged == Extents::Offsets) outlast_predecessor();

  const int64_t index = int64_t{blockIdx.x} * tuning::kWarpRowsPerBlock + warp;
  const auto select = [&](const RowSpan& span) {
    const auto row = load_row<kItems>(job, span);
    const int count = store_entries(row, survivors_of(row, k, plan.capacity), entries);
    warp_write(job, span, entries, count, buffers[warp][1]);
  };
  if constexpr (kSkipsTiny) {
    const int64_t own = index * kWarp + lane_id();
    const int64_t length = own < job.problem.rows ? job.problem.locate(own).length : 0;
    const bool is_taken = plan.shortest <= length && length <= kItems * kWarp;
    for (unsigned lanes = __ballot_sync(kAllLanes, is_taken); lanes != 0; lanes &= lanes - 1) {
      select(job.problem.locate(index * kWarp + __ffs(lanes) - 1));
      __syncwarp();
    }
  } else if (index < job.problem.rows) {
    const RowSpan span = job.problem.locate(index);
    if (span.length <= kItems * kWarp) select(span);  // blocks take longer segments
  }
}

template <class Bits>
void select_by_warps(const Job<Bits>& job, const WarpPlan& plan, Launcher& launch) {
  const auto kernel = plan.shortest > 0  ? warp_topk<Bits, tuning::kShortSegment / kWarp, true>
                      : plan.items <= 4  ? warp_topk<Bits, 4>
                      : plan.items <= 8  ? warp_topk<Bits, 8>
                      : plan.items <= 16 ? warp_topk<Bits, 16>
                                         : warp_topk<Bits, 32>;
  constexpr int kWarps = tuning::kWarpRowsPerBlock;
  const int64_t rows_per_block = plan.shortest > 0 ? kWarps * kWarp : kWarps;
  launch(kernel, {ceil_div(job.problem.rows, rows_per_block), kWarps * kWarp}, job, plan);
}

}  // namespace

void run_warp(const TopkProblem& problem, const WarpPlan& plan, Launcher& launch) {
  with_job(problem, [&](const auto& job) { select_by_warps(job, plan, launch); });
}

}  // namespace selectops::cuda
