// k = 1: one read, keeping the best rank so far and where it was first seen.
//
// A contiguous row is streamed in vectors by a team of 1 to 1024 threads. A strided row belongs to
// one thread, and neighbouring threads take neighbouring rows, so their reads coalesce. When rows
// are too few to fill the card, each is cut into parts and a second kernel combines their results.
// A part is shorter than 2^31, so only the results need 64-bit positions.

#include "core/topk_tuning.h"
#include "cuda/collectives.cuh"
#include "cuda/topk/algorithms.cuh"
#include "cuda/vector.cuh"

namespace selectops::cuda {
namespace {

constexpr uint32_t kNowhere = 0xFFFFFFFFu;

template <class Word>
struct Best {
  Word rank = 0;
  uint32_t position = kNowhere;

  __device__ __forceinline__ void consider(Word other, uint32_t at) {
    if (other > rank || (other == rank && at < position)) *this = {other, at};
  }
};

// A team is a run of lanes or the whole block. Every member gets the result.
template <class Word>
__device__ __forceinline__ Best<Word> team_best(Best<Word> own, int team) {
  __shared__ Best<Word> slots[kWarp];
  if (team < kWarp) {
    const Word rank = lanes_max(own.rank, team);
    return {rank, ~lanes_max(own.rank == rank ? ~own.position : 0u, team)};
  }
  const auto warp_best = [](Best<Word> best) {
    const Word rank = warp_max(best.rank);
    return Best<Word>{rank, ~warp_max(best.rank == rank ? ~best.position : 0u)};
  };
  own = warp_best(own);
  if (team == kWarp) return own;
  if (lane_id() == 0) slots[warp_id()] = own;
  __syncthreads();
  return warp_best(lane_id() < team / kWarp ? slots[lane_id()] : Best<Word>{});
}

// A thread's place among the teams. Teams past the last repeat its work, but write nothing.
struct Member {
  int64_t team;
  uint32_t index;
  bool writes;

  __device__ __forceinline__ Member(int log_team, int64_t teams) {
    const int64_t thread = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
    writes = (thread >> log_team) < teams;
    team = writes ? thread >> log_team : teams - 1;
    index = threadIdx.x & ((1u << log_team) - 1);
  }
};

__device__ __forceinline__ uint32_t part_length(const RowSpan& span, const ReducePlan& plan,
                                                int64_t begin) {
  return static_cast<uint32_t>(clamped<int64_t>(span.length - begin, 0, plan.part_length));
}

// A thread's best vector, and where it starts. Only the team's winner looks inside.
template <class Bits>
struct BestVector {
  Best<Rank<Bits>> best;
  Vector<Bits> keys{};

  __device__ __forceinline__ uint32_t position(const Run<Bits>& run,
                                               const KeyOrder<Bits>& order) const {
    if (best.position < run.body_begin || best.position >= run.body_end) return best.position;
    int offset = Vector<Bits>::kKeys - 1;
#pragma unroll
    for (int i = Vector<Bits>::kKeys - 2; i >= 0; --i) {
      if (order.rank(keys[i]) == best.rank) offset = i;
    }
    return best.position + offset;
  }
};

template <class Bits>
__device__ __forceinline__ BestVector<Bits> scan_vectors(const Run<Bits>& run,
                                                         const KeyOrder<Bits>& order,
                                                         uint32_t first, uint32_t step) {
  constexpr int kBatch = tuning::kReduceVectorsInFlight;
  const uint32_t count = run.vectors();
  BestVector<Bits> own;
  if (first >= count) return own;

  for (uint32_t base = first; base < count; base += kBatch * step) {
    // The last vector stands in for those past it.
    Vector<Bits> vectors[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      vectors[i] = Vector<Bits>::load(run.body(), lesser(base + i * step, count - 1));
    }
    Rank<Bits> ranks[kBatch];
    best_ranks(vectors, order, ranks);
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (ranks[i] > own.best.rank || (i == 0 && base == first)) {
        own = {{ranks[i], base + i * step}, vectors[i]};
      }
    }
  }
  own.best.position = run.body_begin + lesser(own.best.position, count - 1) * Vector<Bits>::kKeys;
  return own;
}

template <class Bits>
__global__ void __launch_bounds__(1024)
    reduce_rows(const __grid_constant__ Job<Bits> job, const ReducePlan plan, PartResult* results) {
  const int team = 1 << plan.log_team;
  const Member member(plan.log_team, job.problem.rows * plan.parts);
  int64_t row = member.team, begin = 0;
  if (plan.parts > 1) {
    release_successor();
    row = member.team / plan.parts;
    begin = (member.team - row * plan.parts) * plan.part_length;
  }
  const RowSpan span = job.problem.locate(row);
  const Run<Bits> run(job.keys(span) + begin, 1, part_length(span, plan, begin));

  // Loaded first and used last, so that it is in flight together with the body.
  Bits edge_key = member.index < run.edges() ? run.data[run.edge_position(member.index)] : 0;
  auto own = scan_vectors(run, job.order, member.index, team);
#pragma unroll 1
  for (int edge = member.index; edge < run.edges(); edge += team) {
    if (edge >= team) edge_key = run.data[run.edge_position(edge)];
    own.best.consider(job.order.rank(edge_key), run.edge_position(edge));
  }

  // Several threads may hold the last vector, or nothing. They would all write the same.
  if (team_best(own.best, team).position != own.best.position || !member.writes) return;
  const uint32_t position = own.position(run, job.order);
  if (plan.parts > 1) {
    results[member.team] = {own.best.rank, begin + position};
  } else {
    job.write(span, 0, own.best.rank, position);
  }
}

// The best of each of kColumns rows that lie side by side. Narrow keys go several to a thread, and
// then a rank and a position share one register.
template <class Bits, int kColumns>
struct ColumnBests {
  static_assert(sizeof(Bits) <= 2 && tuning::kLongestPackedPart <= 1 << 16);
  uint32_t packed[kColumns] = {};

  __device__ __forceinline__ void consider(int c, uint32_t rank, uint32_t at) {
    packed[c] = greater(packed[c], rank * 0x10000 + (0xFFFF - at));
  }
  __device__ __forceinline__ uint32_t rank(int c) const { return packed[c] >> 16; }
  __device__ __forceinline__ uint32_t position(int c) const { return ~packed[c] & 0xFFFF; }
};

template <class Bits>
struct ColumnBests<Bits, 1> {
  Best<Rank<Bits>> best{0, 0};

  __device__ __forceinline__ void consider(int, Rank<Bits> rank, uint32_t at) {
    if (rank > best.rank) best = {rank, at};
  }
  __device__ __forceinline__ Rank<Bits> rank(int) const { return best.rank; }
  __device__ __forceinline__ uint32_t position(int) const { return best.position; }
};

template <class T, int kColumns, class Function>
__device__ __forceinline__ void store_columns(void* array, int64_t at, Function element) {
  struct alignas(lesser<size_t>(sizeof(T) * kColumns, 16)) Columns {
    T item[kColumns];
  } columns;
#pragma unroll
  for (int c = 0; c < kColumns; ++c) columns.item[c] = static_cast<T>(element(c));
  *reinterpret_cast<Columns*>(static_cast<T*>(array) + at) = columns;
}

// Packed columns have neighbouring, aligned outputs, and neither lengths nor ids.
template <class Bits, int kColumns>
__device__ __forceinline__ void write_columns(const Job<Bits>& job, const RowSpan& span,
                                              const ColumnBests<Bits, kColumns>& bests) {
  const TopkProblem& problem = job.problem;
  const int64_t at = span.at.output;
  const auto position = [&](int c) { return bests.position(c); };
  if (problem.index_width == 8) store_columns<int64_t, kColumns>(problem.indices, at, position);
  if (problem.index_width == 4) store_columns<int32_t, kColumns>(problem.indices, at, position);
  if (!problem.wants_values) return;
  store_columns<Bits, kColumns>(problem.values, at, [&](int c) {
    return job.order.is_invertible(bests.rank(c))
               ? job.order.invert(bests.rank(c))
               : job.keys(span)[position(c) * problem.input_stride + c];
  });
}

template <class Bits, int kColumns>
__global__ void __launch_bounds__(tuning::kColumnThreads, 4)
    reduce_columns(const __grid_constant__ Job<Bits> job, const ReducePlan plan,
                   PartResult* results) {
  constexpr int kBatch = tuning::kColumnLoadsInFlight;
  const TopkProblem& problem = job.problem;
  const int64_t slot = (int64_t{blockIdx.x} * blockDim.x + threadIdx.x) * kColumns;
  if (slot >= problem.rows * plan.parts) return;
  int64_t row = slot, begin = 0;
  if (plan.parts > 1) {
    release_successor();
    const int64_t part = slot / problem.rows;
    row = slot - part * problem.rows;
    begin = part * plan.part_length;
  }
  const RowSpan span = problem.locate(row);
  const uint32_t length = part_length(span, plan, begin);

  ColumnBests<Bits, kColumns> bests;
  const Bits* next = job.keys(span) + begin * problem.input_stride;
  const auto scan = [&](uint32_t base, uint32_t count) {
    Pack<Bits, kColumns> packs[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i, next += problem.input_stride) {
      if (i < count) packs[i] = Pack<Bits, kColumns>::load(next);
    }
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (i >= count) break;
#pragma unroll
      for (int c = 0; c < kColumns; ++c) bests.consider(c, job.order.rank(packs[i][c]), base + i);
    }
  };
  uint32_t base = 0;
  for (; base + kBatch <= length; base += kBatch) scan(base, kBatch);
  if (base < length) scan(base, length - base);

  if (plan.parts > 1) {
#pragma unroll
    for (int c = 0; c < kColumns; ++c) {
      results[slot + c] = {bests.rank(c), begin + bests.position(c)};
    }
  } else if constexpr (kColumns == 1) {
    job.write(span, 0, bests.rank(0), bests.position(0));
  } else {
    write_columns(job, span, bests);
  }
}

template <class Bits>
__global__ void __launch_bounds__(1024) combine_parts(const __grid_constant__ Job<Bits> job,
                                                      const ReducePlan plan, PartResult* results) {
  const int team = 1 << plan.log_combining_team;
  const Member member(plan.log_combining_team, job.problem.rows);
  const RowSpan span = job.problem.locate(member.team);
  const PartResult* own = results + (plan.columns > 0 ? member.team : member.team * plan.parts);
  const int64_t part_stride = plan.columns > 0 ? job.problem.rows : 1;
  await_predecessor();

  Best<Rank<Bits>> best;  // its position is a part
  int64_t position = 0;
#pragma unroll 4
  for (uint32_t part = member.index; part < plan.parts; part += team) {
    const PartResult result = own[part * part_stride];
    best.consider(static_cast<Rank<Bits>>(result.rank), part);
    if (best.position == part) position = result.position;
  }
  if (team_best(best, team).position == best.position && member.writes) {
    job.write(span, 0, best.rank, position);
  }
}

Grid grid_of_teams(int64_t teams, int log_team, int threads) {
  threads = (1 << log_team) > kWarp ? 1 << log_team : threads;
  return {ceil_div<int64_t>(teams << log_team, threads), threads};
}

template <class Bits>
void reduce(const Job<Bits>& job, const ReducePlan& plan, PartResult* results, Launcher& launch) {
  const int64_t parts = job.problem.rows * plan.parts;
  if (plan.columns == 0) {
    launch(reduce_rows<Bits>, grid_of_teams(parts, plan.log_team, tuning::kReduceThreads), job,
           plan, results);
  } else {
    constexpr int kPacked = tuning::packed_columns(sizeof(Bits));
    launch(plan.columns == 1 ? reduce_columns<Bits, 1> : reduce_columns<Bits, kPacked>,
           grid_of_teams(parts / plan.columns, 0, tuning::kColumnThreads), job, plan, results);
  }
  if (plan.parts > 1) {
    launch(combine_parts<Bits>,
           grid_of_teams(job.problem.rows, plan.log_combining_team, tuning::kReduceThreads), job,
           plan, results);
  }
}

}  // namespace

void run_reduce(const TopkProblem& problem, const ReducePlan& plan, void* scratch,
                Launcher& launch) {
  with_job(problem,
           [&](const auto& job) { reduce(job, plan, static_cast<PartResult*>(scratch), launch); });
}

}  // namespace selectops::cuda
