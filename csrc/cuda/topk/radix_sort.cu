// Sorts each row's winners by rank with a stable radix sort, a byte at a time from the lowest.
//
// They arrive in order of position, so ties stay in that order. A row is cut into spans; one kernel
// counts each span's digits, and the next moves its keys, a tile at a time, after those of better
// digits and earlier spans. CUB's segmented radix sort gives a row just one block, and its other
// segmented sort waits for the GPU.

#include <cub/block/block_radix_rank.cuh>
#include <cub/block/block_scan.cuh>

#include "core/topk_tuning.h"
#include "cuda/collectives.cuh"
#include "cuda/topk/radix.cuh"

namespace selectops::cuda {
namespace {

constexpr int kDigits = tuning::kSortDigits;
constexpr int kThreads = kDigits;  // a thread looks after one digit
constexpr int kTile = tuning::kSortTile;
constexpr int kItems = kTile / kThreads;

struct Pass {
  int64_t first_row;
  int spans;
  int shift;
  uint32_t* digit_counts;  // [row][span][digit]
};

// A block's share of a row's winners.
template <class Bits>
struct Share {
  int64_t row;  // in the batch
  int index;
  RowSpan span;
  int64_t begin, end;

  __device__ __forceinline__ Share(const Job<Bits>& job, const Pass& pass)
      : row(blockIdx.x / pass.spans),
        index(blockIdx.x % pass.spans),
        span(job.problem.locate(pass.first_row + row)) {
    const int64_t winners = lesser(job.problem.k, span.length);
    const int64_t length = round_up<int64_t>(ceil_div<int64_t>(winners, pass.spans), kTile);
    begin = index * length;
    end = lesser(begin + length, winners);
  }
};

// Rising digits are falling ranks.
template <class Bits>
__device__ __forceinline__ uint32_t digit_of(const Job<Bits>& job, const Pass& pass, Bits key) {
  return static_cast<uint32_t>(~job.order.rank(key) >> pass.shift) % kDigits;
}

// Loads the digits of the tile at `first`, warp by warp. Slots past the end get the last digit.
template <class Bits>
__device__ __forceinline__ void load_digits(const Job<Bits>& job, const Pass& pass,
                                            const Share<Bits>& share, const WinnerBuffer<Bits>& in,
                                            int64_t first, uint32_t (&digits)[kItems]) {
  Bits keys[kItems];
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    keys[i] = in.key(job, share.span, share.row, lesser(first + i * kWarp, share.end - 1));
  }
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    digits[i] = first + i * kWarp < share.end ? digit_of(job, pass, keys[i]) : kDigits - 1;
  }
}

// Where a thread's first item is in a tile. Its others follow at steps of 32.
__device__ __forceinline__ int first_item() {
  return warp_id() * kWarp * kItems + lane_id();
}

template <class Bits>
__global__ void __launch_bounds__(kThreads)
    count_span(const __grid_constant__ Job<Bits> job, const Pass pass,
               const WinnerBuffer<Bits> in) {
  __shared__ uint32_t counts[kDigits];
  counts[threadIdx.x] = 0;
  const Share<Bits> share(job, pass);
  __syncthreads();
  await_predecessor();
  for (int64_t tile = share.begin; tile < share.end; tile += kTile) {
    uint32_t digits[kItems];
    load_digits(job, pass, share, in, tile + first_item(), digits);
    // Slots past the end count too. They come last of all, so they move nothing.
#pragma unroll
    for (int i = 0; i < kItems; ++i) atomicAdd(&counts[digits[i]], 1u);
  }
  __syncthreads();
  pass.digit_counts[int64_t{blockIdx.x} * kDigits + threadIdx.x] = counts[threadIdx.x];
}

struct WholeDigit {
  __device__ __forceinline__ uint32_t Digit(uint32_t digit) const { return digit; }
};

template <class Bits>
__global__ void __launch_bounds__(kThreads)
    move_span(const __grid_constant__ Job<Bits> job, const Pass pass, const WinnerBuffer<Bits> in,
              const WinnerBuffer<Bits> out) {
  using Scan = cub::BlockScan<int64_t, kThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  using Ranker = cub::BlockRadixRankMatch<kThreads, 8, false>;
  __shared__ typename Scan::TempStorage scan_storage;
  __shared__ typename Ranker::TempStorage rank_storage;
  __shared__ uint16_t source[kTile];    // the tile's items in order of digit
  __shared__ int digit_start[kDigits];  // in that order
  __shared__ int64_t displacement[kDigits];

  const Share<Bits> share(job, pass);
  await_predecessor();
  if (share.begin >= share.end) return;

  // The slot for the next key with this thread's digit.
  const uint32_t* counts = pass.digit_counts + share.row * pass.spans * kDigits + threadIdx.x;
  int64_t total = 0, earlier = 0, next_slot;
#pragma unroll 16
  for (int span = 0; span < pass.spans; ++span) {
    if (span == share.index) earlier = total;
    total += counts[span * kDigits];
  }
  Scan(scan_storage).ExclusiveSum(total, next_slot);
  next_slot += earlier;

  for (int64_t tile = share.begin; tile < share.end; tile += kTile) {
    uint32_t digits[kItems];
    int places[kItems], start[1];
    load_digits(job, pass, share, in, tile + first_item(), digits);
    Ranker(rank_storage).RankKeys(digits, places, WholeDigit{}, start);
#pragma unroll
    for (int i = 0; i < kItems; ++i) source[places[i]] = first_item() + i * kWarp;
    digit_start[threadIdx.x] = start[0];
    displacement[threadIdx.x] = next_slot - start[0];
    __syncthreads();
    next_slot += (threadIdx.x + 1 < kDigits ? digit_start[threadIdx.x + 1] : kTile) - start[0];

    const auto count = static_cast<int>(lesser<int64_t>(kTile, share.end - tile));
    Bits keys[kItems];
    int64_t positions[kItems];
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      const int64_t from = tile + source[lesser<int>(i * kThreads + threadIdx.x, count - 1)];
      keys[i] = in.key(job, share.span, share.row, from);
      positions[i] = in.position(share.row, from);
    }
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      const int place = i * kThreads + threadIdx.x;
      if (place >= count) break;
      out.store(job, share.span, share.row, displacement[digit_of(job, pass, keys[i])] + place,
                keys[i], positions[i]);
    }
    __syncthreads();
  }
}

template <class Bits>
void sort(const Job<Bits>& job, const RadixPlan& plan, RowBatch batch, char* scratch,
          Launcher& launch) {
  const Grid grid{batch.count * plan.spans, kThreads};
  for (int byte = 0; byte < static_cast<int>(sizeof(Bits)); ++byte) {
    const Pass pass{batch.first, plan.spans, 8 * byte,
                    reinterpret_cast<uint32_t*>(scratch + plan.digit_counts)};
    const WinnerBuffer<Bits> in(plan, scratch, byte % 2), other(plan, scratch, 1 - byte % 2);
    launch(count_span<Bits>, grid, job, pass, in);
    launch(move_span<Bits>, grid, job, pass, in,
           byte + 1 < static_cast<int>(sizeof(Bits)) ? other : WinnerBuffer<Bits>());
  }
}

}  // namespace

void sort_winners(const TopkProblem& problem, const RadixPlan& plan, RowBatch batch, char* scratch,
                  Launcher& launch) {
  with_job(problem, [&](const auto& job) { sort(job, plan, batch, scratch, launch); });
}

}  // namespace selectops::cuda
