// Small k: a thread per row, with the winners so far as a sorted list in registers.
//
// Neighbouring threads take neighbouring rows, so a dim other than the last is read coalesced, with
// no transpose. It also suits rows too short to share among a warp. A key costs one comparison, and
// four instructions per list slot when it enters the list.

#include "core/topk_tuning.h"
#include "cuda/topk/algorithms.cuh"

namespace selectops::cuda {
namespace {

constexpr uint32_t kNowhere = 0xFFFFFFFFu;

// Best first. Keys must arrive by rising position. Rank 0 marks an empty slot and never enters.
template <class Word, int kSlots>
struct WinnerList {
  Word rank[kSlots] = {};
  uint32_t position[kSlots] = {};

  __device__ __forceinline__ void offer(Word other, uint32_t at) {
    if (other <= rank[kSlots - 1]) return;
#pragma unroll
    for (int i = kSlots - 1; i >= 0; --i) {
      const bool shifts = i > 0 && other > rank[i - 1];
      if (other > rank[i]) {
        position[i] = shifts ? position[i - 1] : at;
        rank[i] = shifts ? rank[i - 1] : other;
      }
    }
  }
};

template <class Bits, int kSlots>
__global__ void __launch_bounds__(tuning::kColumnThreads)
    thread_topk(const __grid_constant__ Job<Bits> job, int longest) {
  constexpr int kBatch = tuning::kColumnLoadsInFlight;
  const TopkProblem& problem = job.problem;
  const int64_t row = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (problem.ragged == Extents::Offsets) outlast_predecessor();
  if (row >= problem.rows) return;
  const RowSpan span = problem.locate(row);
  if (span.length > longest) return;
  const auto length = static_cast<uint32_t>(span.length);
  const auto k = static_cast<int>(problem.k);

  WinnerList<Rank<Bits>, kSlots> list;
  const Bits* next = job.keys(span);
  for (uint32_t base = 0; base < length; base += kBatch) {
    Bits keys[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i, next += problem.input_stride) {
      keys[i] = base + i < length ? *next : Bits{0};
    }
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      list.offer(base + i < length ? job.order.rank(keys[i]) : 0, base + i);
    }
  }

  // Empty slots go to the first keys of rank 0. Fewer than k keys outrank them, so this is short.
  uint32_t cursor = 0;
#pragma unroll
  for (int i = 0; i < kSlots; ++i) {
    if (i >= k) {
      list.position[i] = kNowhere;
    } else if (list.rank[i] == 0) {
      while (cursor < length && job.order.rank(problem.key<Bits>(span, cursor)) != 0) ++cursor;
      list.position[i] = cursor++;
    }
  }

#pragma unroll
  for (int i = 0; i < kSlots; ++i) {
    if (i >= k) break;
    int slot = i;
    if (!problem.sorted) {
      slot = 0;
#pragma unroll
      for (int j = 0; j < kSlots; ++j) slot += list.position[j] < list.position[i];
    }
    job.write(span, slot, list.rank[i], list.position[i]);
  }
}

template <class Bits>
void select_by_threads(const Job<Bits>& job, const ThreadPlan& plan, Launcher& launch) {
  const auto kernel = plan.slots <= 2   ? thread_topk<Bits, 2>
                      : plan.slots <= 4 ? thread_topk<Bits, 4>
                      : plan.slots <= 8 ? thread_topk<Bits, 8>
                                        : thread_topk<Bits, 16>;
  launch(kernel, {ceil_div<int64_t>(job.problem.rows, plan.threads), plan.threads}, job,
         plan.longest);
}

}  // namespace

void run_thread(const TopkProblem& problem, const ThreadPlan& plan, Launcher& launch) {
  with_job(problem, [&](const auto& job) { select_by_threads(job, plan, launch); });
}

}  // namespace selectops::cuda
