// Membership in sorted keys: a thread per element.
//
// A block samples its row's keys into shared memory, or takes them all when they are few. Between
// two samples a thread interpolates, which takes about four reads where keys are locally even, and
// then halves, which bounds the reads where they are not.

#include "core/set_tuning.h"
#include "cuda/launch.cuh"
#include "cuda/sets/sets.h"
#include "cuda/tiles/tile.cuh"

namespace selectops::cuda {
namespace {

template <class Bits>
struct IsinJob {
  IsinProblem problem;
  IsinPlan plan;
  KeyOrder<Bits> order;

  __device__ __forceinline__ Rank<Bits> key(int64_t row, int64_t i) const {
    return rank_at(order, problem.keys.at(row, i));
  }
};

// Whether a key from `low` to `high`, whose own ranks are given, has `rank`.
template <class Bits>
__device__ __forceinline__ bool is_between(const IsinJob<Bits>& job, int64_t row, Rank<Bits> rank,
                                           int64_t low, Rank<Bits> low_rank, int64_t high,
                                           Rank<Bits> high_rank) {
  if (rank >= low_rank || rank <= high_rank) return rank == low_rank || rank == high_rank;
#pragma unroll 1
  for (int round = 0; high - low > 1; ++round) {
    int64_t step = (high - low) / 2;
    if (round < tuning::kInterpolations) {
      const float part = __fdividef(low_rank - rank, low_rank - high_rank);
      step = __float2ll_rn(part * (high - low));
      // The first guess in a wide range is rough anyway. A round one is likely to be cached.
      constexpr int64_t kRound = tuning::kFirstGuessMultiple;
      if (round == 0 && high - low > 16 * kRound)
        step = ((low + step + kRound / 2) & -kRound) - low;
      step = clamped<int64_t>(step, 1, high - low - 1);
    }
    const Rank<Bits> found = job.key(row, low + step);
    if (found == rank) return true;
    if (found > rank) {
      low += step, low_rank = found;
    } else {
      high = low + step, high_rank = found;
    }
  }
  return false;
}

// For rows with too few elements to pay for a table.
template <class Bits>
__global__ void __launch_bounds__(kTileThreads)
    isin_directly(const __grid_constant__ IsinJob<Bits> job) {
  const IsinProblem& problem = job.problem;
  const int64_t own = int64_t{blockIdx.x} * kTileThreads + threadIdx.x;
  const int64_t row = own / problem.element_length;
  if (row >= problem.rows) return;
  const Rank<Bits> rank =
      rank_at(job.order, problem.elements.at(row, own - row * problem.element_length));
  const int64_t last = problem.lengths.of(row, problem.key_length) - 1;
  const bool found =
      last >= 0 && is_between(job, row, rank, 0, job.key(row, 0), last, job.key(row, last));
  problem.found[own] = found != problem.invert;
}

constexpr int kBatch = 2;

// For each rank, the last of `count` falling ones that reaches it, or else the first. The cuts are
// a little uneven, or a table of a round size would have all of a round's probes in one bank.
template <class Bits>
__device__ __forceinline__ void find_samples(const Bits* table, uint32_t count,
                                             const Rank<Bits> (&ranks)[kBatch],
                                             uint32_t (&samples)[kBatch]) {
#pragma unroll 1
  while (count > 1) {
    const uint32_t step = count / 2 - count / 64;
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (table[samples[i] + step] >= ranks[i]) samples[i] += step;
    }
    count -= step;
  }
}

template <class Bits>
__global__ void __launch_bounds__(kTileThreads, resident(6, kTileThreads))
    isin_by_table(const __grid_constant__ IsinJob<Bits> job) {
  extern __shared__ int4 memory[];
  auto* const table = reinterpret_cast<Bits*>(memory);
  const IsinProblem& problem = job.problem;
  const uint32_t row = blockIdx.x / static_cast<uint32_t>(job.plan.blocks_per_row);
  const int64_t begin = (blockIdx.x - row * job.plan.blocks_per_row) * job.plan.elements_per_block;
  const uint32_t count =
      lesser<int64_t>(job.plan.elements_per_block, problem.element_length - begin);
  Bits upcoming[kBatch];
  const auto load = [&](uint32_t first) {
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      upcoming[i] = key_at<Bits>(
          problem.elements.at(row, begin + lesser(first + i * kTileThreads, count - 1)));
    }
  };
  load(threadIdx.x);

  // Samples are `spacing` apart, and the last key is the last sample.
  const int64_t last = problem.lengths.of(row, problem.key_length) - 1;
  const int64_t spacing = job.plan.spacing;
  const uint32_t samples = last < 0 ? 0 : spacing == 1 ? last + 1 : ceil_div(last, spacing) + 1;
  const auto position = [&](uint32_t sample) { return lesser(sample * spacing, last); };
  fill(table, samples, [&](uint32_t sample) { return job.key(row, position(sample)); });
  __syncthreads();

  uint8_t* const out = problem.found + row * problem.element_length + begin;
#pragma unroll 1
  for (uint32_t first = threadIdx.x; first < count; first += kBatch * kTileThreads) {
    Rank<Bits> ranks[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i) ranks[i] = job.order.rank(upcoming[i]);
    if (first + kBatch * kTileThreads < count) load(first + kBatch * kTileThreads);
    uint32_t below[kBatch] = {};
    find_samples(table, samples, ranks, below);
#pragma unroll
    for (int i = 0; i < kBatch && first + i * kTileThreads < count; ++i) {
      const uint32_t low = below[i];
      bool found = samples > 0 && table[low] == ranks[i];
      if (spacing > 1 && low + 1 < samples) {
        found = is_between(job, row, ranks[i], position(low), table[low], position(low + 1),
                           table[low + 1]);
      }
      out[first + i * kTileThreads] = found != problem.invert;
    }
  }
}

}  // namespace

void isin_sorted(const IsinProblem& problem, const IsinPlan& plan, void* /*scratch*/, int device,
                 void* stream) {
  Launcher launch(device, static_cast<cudaStream_t>(stream));
  dispatch_width(problem.dtype, [&](auto bits) {
    using Bits = decltype(bits);
    launch(plan.table == 0 ? isin_directly<Bits> : isin_by_table<Bits>,
           {plan.blocks, kTileThreads, plan.table * static_cast<int>(sizeof(Bits))},
           IsinJob<Bits>{problem, plan, KeyOrder<Bits>(problem.dtype, problem.goal())});
  });
}

}  // namespace selectops::cuda
