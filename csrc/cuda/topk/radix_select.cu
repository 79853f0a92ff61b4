// Any k and any length: radix select, then an ordered compaction, then a sort (radix_sort.cu).
//
// Each pass histograms the next 11 bits of the ranks that can still be the k-th, until one bin is
// taken whole or holds a single rank. Every warp then counts the winners in its strip of the row,
// and in a last read writes them after those of the strips before it. Nothing is buffered, so
// nothing can overflow. The first read also notes the best rank in each tile of 32 keys, and the
// later ones skip the tiles that cannot hold a winner.

#include <cub/block/block_scan.cuh>

#include "core/topk_tuning.h"
#include "cuda/collectives.cuh"
#include "cuda/topk/radix.cuh"

namespace selectops::cuda {
namespace {

using Count = unsigned long long;

constexpr int kThreads = tuning::kRadixThreads;
constexpr int kWarps = kThreads / kWarp;
constexpr int kBins = 1 << tuning::kRadixDigitBits;
constexpr int kBatch = tuning::kRadixLoadsInFlight;

struct Search {
  int64_t first_row;
  int chunks;
  RadixCut* cuts;
  Count* histograms;
  StripCounts* strips;
  void* tile_maxima;  // or null
  int64_t tiles;      // per row
};

// A warp's contiguous share of a row.
template <class Bits>
struct Strip {
  int64_t row;  // in the batch
  int index;
  RowSpan span;
  int64_t begin;
  uint32_t length;
  Bits* tile_maxima = nullptr;  // from the strip's first tile on

  __device__ __forceinline__ Strip(const Job<Bits>& job, const Search& search)
      : row(blockIdx.x / search.chunks),
        index(blockIdx.x % search.chunks * kWarps + warp_id()),
        span(job.problem.locate(search.first_row + row)) {
    const int64_t share =
        round_up<int64_t>(ceil_div<int64_t>(span.length, search.chunks * kWarps), kWarp * kBatch);
    begin = index * share;
    length = static_cast<uint32_t>(clamped<int64_t>(span.length - begin, 0, share));
    if (search.tile_maxima != nullptr) {
      tile_maxima = static_cast<Bits*>(search.tile_maxima) + row * search.tiles + begin / kWarp;
    }
  }

  // The whole warp calls visit(is it in the strip, key, rank, offset) for each tile, in order.
  template <class Visit>
  __device__ __forceinline__ void read_all(const Job<Bits>& job, Visit visit) const {
    const auto note = [&](bool valid, Bits key, uint32_t offset) {
      const Rank<Bits> rank = job.order.rank(key);
      const Rank<Bits> best = warp_max(valid ? rank : Rank<Bits>{0});
      if (lane_id() == 0 && tile_maxima != nullptr)
        tile_maxima[offset / kWarp] = static_cast<Bits>(best);
      visit(valid, key, rank, offset);
    };
    const int64_t stride = job.problem.input_stride;
    const Bits* next = job.keys(span) + (begin + lane_id()) * stride;
    uint32_t offset = lane_id();
    for (uint32_t whole = length / (kWarp * kBatch); whole > 0; --whole) {
      Bits keys[kBatch];
#pragma unroll
      for (int i = 0; i < kBatch; ++i, next += kWarp * stride) keys[i] = *next;
#pragma unroll
      for (int i = 0; i < kBatch; ++i, offset += kWarp) note(true, keys[i], offset);
    }
    for (; offset - lane_id() < length; offset += kWarp, next += kWarp * stride) {
      note(offset < length, offset < length ? *next : Bits{0}, offset);
    }
  }

  // As read_all, after it, but it may leave out tiles with no rank that reaches `low`.
  template <class Visit>
  __device__ __forceinline__ void reread(const Job<Bits>& job, Rank<Bits> low, Visit visit) const {
    const Bits* const keys = job.keys(span) + begin * job.problem.input_stride;
    const auto maximum_from = [&](uint32_t base) -> Rank<Bits> {
      const bool is_noted = tile_maxima != nullptr && base + lane_id() * kWarp < length;
      return is_noted ? tile_maxima[base / kWarp + lane_id()] : low;
    };
    Rank<Bits> maximum = maximum_from(0);
    for (uint32_t base = 0; base < length; base += kWarp * kWarp) {
      unsigned tiles =
          __ballot_sync(kAllLanes, base + lane_id() * kWarp < length && maximum >= low);
      maximum = maximum_from(base + kWarp * kWarp);
      while (tiles != 0) {
        const int count = __popc(tiles);
        uint32_t offset[kBatch];
        Bits key[kBatch];
#pragma unroll
        for (int i = 0; i < kBatch; ++i, tiles &= tiles - 1) {
          if (i >= count) break;
          offset[i] = base + (__ffs(tiles) - 1) * kWarp + lane_id();
          key[i] = keys[lesser(offset[i], length - 1) * job.problem.input_stride];
        }
#pragma unroll
        for (int i = 0; i < kBatch; ++i) {
          if (i >= count) break;
          visit(offset[i] < length, key[i], job.order.rank(key[i]), offset[i]);
        }
      }
    }
  }
};

template <class Bits>
__global__ void __launch_bounds__(kThreads)
    start_search(const __grid_constant__ Job<Bits> job, const Search search) {
  await_predecessor();
  for (int bin = threadIdx.x; bin < kBins; bin += kThreads) {
    search.histograms[int64_t{blockIdx.x} * kBins + bin] = 0;
  }
  if (threadIdx.x != 0) return;
  const int64_t length = job.problem.locate(search.first_row + blockIdx.x).length;
  search.cuts[blockIdx.x] = {0, KeyOrder<Bits>::kAllBits, lesser(job.problem.k, length),
                             length <= job.problem.k};
}

struct Pass {
  int shift;      // of the digit, or kNoDigit
  bool is_first;  // the strips have no counts yet
};

constexpr int kNoDigit = -1;

// Counts each strip's keys above and inside the cut, and histograms those inside. A strip with
// none inside is not read again, as no later cut can change its counts.
template <class Bits>
__global__ void __launch_bounds__(kThreads)
    count_keys(const __grid_constant__ Job<Bits> job, const Search search, const Pass pass) {
  __shared__ uint32_t counts[kBins];
  for (int bin = threadIdx.x; bin < kBins; bin += kThreads) counts[bin] = 0;
  const Strip<Bits> strip(job, search);
  await_predecessor();
  const RadixCut cut = search.cuts[strip.row];
  if (cut.settled && pass.shift != kNoDigit && !pass.is_first) return;
  StripCounts& strip_counts = search.strips[int64_t{blockIdx.x} * kWarps + warp_id()];
  const bool is_open = pass.is_first || strip_counts.inside > 0;
  if (!__syncthreads_or(is_open)) return;

  if (is_open) {
    const auto high = static_cast<Rank<Bits>>(cut.high);
    const auto range = static_cast<Rank<Bits>>(cut.high - cut.low);
    int above = 0, inside = 0;
    const auto count = [&](bool valid, Bits, Rank<Bits> rank, uint32_t) {
      above += valid && rank > high;
      if (!valid || high - rank > range) return;
      ++inside;
      if (pass.shift != kNoDigit) atomicAdd(&counts[(high - rank) >> pass.shift], 1u);
    };
    pass.is_first ? strip.read_all(job, count) : strip.reread(job, high - range, count);
    const StripCounts total{warp_sum(above), warp_sum(inside)};
    if (lane_id() == 0) strip_counts = total;
  }
  if (pass.shift == kNoDigit) return;
  __syncthreads();
  for (int bin = threadIdx.x; bin < kBins; bin += kThreads) {
    if (counts[bin] > 0) atomicAdd(&search.histograms[strip.row * kBins + bin], Count{counts[bin]});
  }
}

// Narrows each row's cut to the bin that holds its k-th key, and clears the histogram.
__global__ void __launch_bounds__(kThreads) narrow_cut(const Search search, const int shift) {
  using Scan = cub::BlockScan<Count, kThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  constexpr int kOwn = kBins / kThreads;
  __shared__ Scan::TempStorage storage;
  await_predecessor();
  const RadixCut cut = search.cuts[blockIdx.x];
  if (cut.settled) return;

  Count* const histogram = search.histograms + int64_t{blockIdx.x} * kBins + threadIdx.x * kOwn;
  Count counts[kOwn], before[kOwn];
#pragma unroll
  for (int i = 0; i < kOwn; ++i) {
    counts[i] = histogram[i];
    histogram[i] = 0;
  }
  Scan(storage).ExclusiveSum(counts, before);
#pragma unroll
  for (int i = 0; i < kOwn; ++i) {
    const int64_t needed = cut.needed - static_cast<int64_t>(before[i]);
    if (needed <= 0 || needed > static_cast<int64_t>(counts[i])) continue;
    const uint64_t high = cut.high - (uint64_t{threadIdx.x * kOwn + i} << shift);
    search.cuts[blockIdx.x] = {high - ((uint64_t{1} << shift) - 1), high, needed,
                               needed == static_cast<int64_t>(counts[i])};
  }
}

struct Totals {
  int64_t above = 0, inside = 0;
};

// Adds up the counts of the strips before `strip`. The block shares those before its first warp's.
__device__ __forceinline__ Totals totals_before(const StripCounts* strips, int strip) {
  __shared__ int64_t above[kWarps], inside[kWarps];
  const int first = strip - warp_id();
  Totals sum;
#pragma unroll 4
  for (int i = threadIdx.x; i < first; i += kThreads) {
    sum.above += strips[i].above;
    sum.inside += strips[i].inside;
  }
  sum = {warp_sum(sum.above), warp_sum(sum.inside)};
  if (lane_id() == 0) above[warp_id()] = sum.above, inside[warp_id()] = sum.inside;
  __syncthreads();
  sum = lane_id() < kWarps ? Totals{above[lane_id()], inside[lane_id()]} : Totals{};
  if (lane_id() < warp_id()) {
    sum.above += strips[first + lane_id()].above;
    sum.inside += strips[first + lane_id()].inside;
  }
  return {warp_sum(sum.above), warp_sum(sum.inside)};
}

template <class Bits>
__global__ void __launch_bounds__(kThreads)
    gather_winners(const __grid_constant__ Job<Bits> job, const Search search,
                   const WinnerBuffer<Bits> out) {
  const Strip<Bits> strip(job, search);
  await_predecessor();
  for (int64_t slot = strip.span.length + strip.index * kWarp + lane_id(); slot < job.problem.k;
       slot += search.chunks * kThreads) {
    job.problem.write_padding(strip.span, job.order, slot);
  }

  const RadixCut cut = search.cuts[strip.row];
  const StripCounts* const strips = search.strips + strip.row * search.chunks * kWarps;
  const Totals before = totals_before(strips, strip.index);
  int64_t slot = before.above + lesser(before.inside, cut.needed);
  auto quota =
      static_cast<int>(clamped<int64_t>(cut.needed - before.inside, 0, strips[strip.index].inside));
  if (quota == 0 && strips[strip.index].above == 0) return;

  const auto low = static_cast<Rank<Bits>>(cut.low);
  const auto high = static_cast<Rank<Bits>>(cut.high);
  strip.reread(job, low, [&](bool valid, Bits key, Rank<Bits> rank, uint32_t offset) {
    bool wins = valid && rank > high;
    if (quota > 0) {
      const bool is_inside = valid && rank >= low && !wins;
      const unsigned inside = __ballot_sync(kAllLanes, is_inside);
      wins |= is_inside && lanes_before(inside) < quota;
      quota -= __popc(inside);
    }
    const unsigned winners = __ballot_sync(kAllLanes, wins);
    if (wins) {
      out.store(job, strip.span, strip.row, slot + lanes_before(winners), key,
                strip.begin + offset);
    }
    slot += __popc(winners);
  });
}

template <class Bits>
void select_winners(const Job<Bits>& job, const RadixPlan& plan, RowBatch batch, char* scratch,
                    Launcher& launch) {
  const Search search{batch.first,
                      plan.chunks,
                      reinterpret_cast<RadixCut*>(scratch + plan.cuts),
                      reinterpret_cast<Count*>(scratch + plan.histograms),
                      reinterpret_cast<StripCounts*>(scratch + plan.strips),
                      plan.tiles > 0 ? scratch + plan.tile_maxima : nullptr,
                      plan.tiles};
  const Grid rows{batch.count, kThreads}, chunks{batch.count * plan.chunks, kThreads};
  launch(start_search<Bits>, rows, job, search);
  Pass pass{8 * sizeof(Bits), true};
  for (; pass.shift > 0 && job.problem.k < job.problem.length; pass.is_first = false) {
    pass.shift = greater(pass.shift - tuning::kRadixDigitBits, 0);
    launch(count_keys<Bits>, chunks, job, search, pass);
    launch(narrow_cut, rows, search, pass.shift);
  }
  launch(count_keys<Bits>, chunks, job, search, Pass{kNoDigit, pass.is_first});
  launch(gather_winners<Bits>, chunks, job, search,
         plan.spans > 0 ? WinnerBuffer<Bits>(plan, scratch, 0) : WinnerBuffer<Bits>());
}

}  // namespace

void run_radix(const TopkProblem& problem, const RadixPlan& plan, void* memory, Launcher& launch) {
  auto* const scratch = static_cast<char*>(memory);
  for (int64_t first = 0; first < problem.rows; first += plan.batch_rows) {
    const RowBatch batch{first, lesser(plan.batch_rows, problem.rows - first)};
    with_job(problem, [&](const auto& job) { select_winners(job, plan, batch, scratch, launch); });
    if (plan.spans > 0) sort_winners(problem, plan, batch, scratch, launch);
  }
}

}  // namespace selectops::cuda
