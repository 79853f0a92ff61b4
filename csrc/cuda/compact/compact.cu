// Stable compaction and partition: a block takes a tile of a row, or several short rows.
//
// It classifies its elements, lists each part's in shared memory, and gathers them from that list,
// so records are read only if they are kept. A tile pads the row from the end, by as much as it
// dropped, which needs no total.

#include "cuda/compact/compact.h"

#include "cuda/compact/counts.cuh"
#include "cuda/tiles/bytes.cuh"
#include "cuda/tiles/look_back.cuh"

namespace selectops::cuda {
namespace {

using Method = CompactPlan::Method;

// The rows' results lie together with their padding between them, so that is always written.
template <class Bits>
__global__ void __launch_bounds__(kTileThreads, 4)
    compact_rows(const __grid_constant__ CompactJob<Bits> job, Divisor by_length) {
  __shared__ alignas(16) uint16_t sources[kTileThreads * tuning::kRoundsInFlight];
  const CompactProblem& problem = job.problem;
  const Team team{job.plan.log_lanes};
  const uint32_t length = problem.length, teams = kTileThreads >> team.log_lanes;
  const int64_t first_row = int64_t{blockIdx.x} * teams, row = first_row + team.number();
  const uint32_t slots = lesser<int64_t>(teams, problem.rows - first_row) * length;

  clear_sources(sources, round_up(slots, 8u));
  const uint32_t count = row < problem.rows ? problem.lengths.of(row, length) : 0;
  const Flags flags = classify(job, {row, 0, count}, team, job.plan.rounds);
  __syncthreads();
  uint16_t* list = sources + team.number() * length;
#pragma unroll 1
  for (int part = 0; part < problem.parts; ++part) {
    uint16_t* const end =
        list_by_team(flags.of_part(part, problem.parts), team, job.plan.rounds, 0, list);
    if (part < problem.counts_per_row() && row < problem.rows && team.lane() == 0 &&
        blockIdx.y == 0) {
      problem.counts[row * problem.counts_per_row() + part] = end - list;
    }
    list = end;
  }
  __syncthreads();
  write_elements<true>(
      job, first_row * length, slots,
      [&](uint32_t i) { return sources[i] == kNoSource ? -1 : int{sources[i]}; },
      [&](uint32_t i) {
        if (sources[i] == kNoSource) return static_cast<const char*>(nullptr);
        return problem.input.at(first_row + by_length.divide(i), sources[i]);
      });
}

// How `all` elements fall into parts. The first two counts are packed as by Flags::counts.
struct PartCounts {
  int parts, packed;
  uint32_t all;

  __device__ __forceinline__ uint32_t selected(int part) const {
    return packed >> 16 * part & 0xFFFF;
  }

  __device__ __forceinline__ uint32_t of(int part) const {
    return part == 0 || part < parts - 1 ? selected(part) : all - selected(0) - selected(1);
  }
};

// Lists the parts one after the other. `earlier` counts the elements of the warps before this one.
__device__ __forceinline__ void list_parts(const Flags& flags, int rounds,
                                           const PartCounts& earlier, const PartCounts& in_tile,
                                           uint16_t* sources) {
#pragma unroll 1
  for (int part = 0; part < in_tile.parts; ++part) {
    list_by_warp(flags.of_part(part, in_tile.parts), rounds, earlier.all,
                 sources + earlier.of(part));
    sources += in_tile.of(part);
  }
}

template <class Bits>
__device__ __forceinline__ void write_parts(const CompactJob<Bits>& job, const Span& tile,
                                            const PartCounts& in_tile, const PartPlace (&places)[2],
                                            const uint16_t* sources) {
  const CompactProblem& problem = job.problem;
  const char* const elements = problem.input.at(tile.row, tile.begin);
#pragma unroll 1
  for (int part = 0; part < in_tile.parts; ++part) {
    const PartPlace first = places[0], second = places[1];
    const int64_t others_before = tile.begin - first.before - second.before;
    const int64_t slot = part == 0                  ? first.before
                         : part < in_tile.parts - 1 ? first.total + second.before
                                                    : first.total + second.total + others_before;
    write_elements<false>(
        job, tile.row * problem.length + slot, in_tile.of(part),
        [&](uint32_t i) { return tile.begin + sources[i]; },
        [&](uint32_t i) { return elements + sources[i] * problem.input.stride; });
    sources += in_tile.of(part);
  }
}

// The layers of the grid share the bytes.
__device__ __forceinline__ void pad_dropped(const CompactProblem& problem, const Span& tile,
                                            uint32_t size, int64_t kept_before, uint32_t kept) {
  const int64_t dropped = size - kept;
  const int64_t first = (tile.row + 1) * problem.length - (tile.begin - kept_before) - dropped;
  const uint32_t share = ceil_div(size - kept, gridDim.y);
  const int64_t skipped = lesser<int64_t>(blockIdx.y * share, dropped);
  fill_bytes(problem.values + (first + skipped) * problem.record_bytes,
             lesser<int64_t>(share, dropped - skipped) * problem.record_bytes, 0);
  if (problem.index_width != 0) {
    fill_bytes(static_cast<char*>(problem.indices) + first * problem.index_width,
               dropped * problem.index_width, 0xFF);
  }
}

template <class Bits>
__global__ void __launch_bounds__(kTileThreads, 4)
    compact_tiles(const __grid_constant__ CompactJob<Bits> job, TileCounts counts,
                  uint64_t* words) {
  __shared__ uint16_t sources[kTileThreads * tuning::kMostRounds];
  __shared__ int warp_counts[kTileWarps];
  __shared__ PartPlace places[2];
  const CompactProblem& problem = job.problem;
  const CompactPlan& plan = job.plan;
  const int parts = problem.parts;
  const bool looks_back = !kIsMasked<Bits> && plan.method == Method::LookBack;

  if (looks_back) await_predecessor();
  const LookBack look_back(looks_back ? words : nullptr);
  const uint32_t number = look_back.share_tile(), tiles = plan.tiles_per_row;
  const uint32_t row = problem.rows == 1 ? 0 : number / tiles, index = number - row * tiles;
  const Span tile = tile_span(plan, row, index, problem.lengths.of(row, problem.length));
  const uint32_t origin = warp_id() * kWarp * plan.rounds;
  const Flags flags = classify_by_warp(job, part_of(tile, origin, kWarp * plan.rounds));
  const int own = warp_sum(flags.counts());
  if (lane_id() == 0) warp_counts[warp_id()] = own;
  __syncthreads();

  const PartCounts in_tile{parts, block_total(warp_counts), tile.count};
  const PartCounts earlier{parts, warp_sum(lane_id() < warp_id() ? warp_counts[lane_id()] : 0),
                           origin};
  look_back.publish(number, index, in_tile.selected(0));
  list_parts(flags, plan.rounds, earlier, in_tile, sources);

  if (!looks_back) await_predecessor();
  if (const int part = warp_id(); part < 2) {
    PartPlace place{0, in_tile.selected(part)};
    if (part < problem.counts_per_row()) {
      if (plan.method == Method::Counted) place = find_place(plan, counts, row, index, part);
      if (looks_back) {
        place.before = look_back.sum_before(number, index, in_tile.selected(0));
        place.total += place.before;  // so far, which in the last tile is all
      }
      if (index == tiles - 1 && lane_id() == 0 && blockIdx.y == 0) {
        problem.counts[int64_t{row} * problem.counts_per_row() + part] = place.total;
      }
    }
    if (lane_id() == 0) places[part] = place;
  }
  __syncthreads();

  write_parts(job, tile, in_tile, places, sources);
  if (parts == 1 && problem.pad) {
    const uint32_t size = tile_span(plan, row, index, problem.length).count;
    pad_dropped(problem, tile, size, places[0].before, in_tile.selected(0));
  }
}

template <class Bits>
void launch_compact(const CompactProblem& problem, const CompactPlan& plan, void* scratch,
                    Launcher& launch) {
  const CompactJob<Bits> job(problem, plan);
  const Grid grid{plan.blocks, kTileThreads, 0, plan.slices};
  if (plan.method == Method::Rows) {
    return launch(compact_rows<Bits>, grid, job, Divisor(problem.length));
  }

  const int64_t chunks = problem.rows * plan.chunks_per_row;
  const TileCounts counts(scratch, chunks);
  auto* const words = static_cast<uint64_t*>(scratch);
  if (plan.method == Method::Counted) {
    launch(count_parts<Bits>, {chunks, plan.counting_warps * kWarp}, job, counts);
  }
  if (plan.method == Method::LookBack) launch_clear_look_back(words, plan.blocks + 1, launch);
  launch(compact_tiles<Bits>, grid, job, counts, words);
}

}  // namespace

void compact(const CompactProblem& problem, const CompactPlan& plan, void* scratch, int device,
             void* stream) {
  Launcher launch(device, static_cast<cudaStream_t>(stream));
  if (problem.selector == Selector::Mask) {
    return launch_compact<Masked>(problem, plan, scratch, launch);
  }
  dispatch_width(problem.dtype, [&](auto bits) {
    launch_compact<decltype(bits)>(problem, plan, scratch, launch);
  });
}

}  // namespace selectops::cuda
