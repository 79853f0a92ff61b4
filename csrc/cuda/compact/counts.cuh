// Counts the parts of every tile ahead of the kernel that moves them.
//
// A block counts a chunk of a row. It leaves the chunk's totals, and for each tile the counts
// before it in the chunk. A row has so few chunks that whoever needs their sum can add them up.
#pragma once

#include "cuda/compact/classify.cuh"
#include "cuda/launch.cuh"
#include "cuda/vector.cuh"

namespace selectops::cuda {

// Each entry has the counts of the first two parts.
struct TileCounts {
  int64_t (*chunks)[2];
  uint32_t (*before_in_chunk)[2];

  TileCounts() = default;
  TileCounts(void* scratch, int64_t chunk_count)
      : chunks(static_cast<int64_t (*)[2]>(scratch)),
        before_in_chunk(reinterpret_cast<uint32_t (*)[2]>(chunks + chunk_count)) {}
};

// The span of tile number `index` in a row of which `length` elements count.
__device__ __forceinline__ Span tile_span(const CompactPlan& plan, int64_t row, uint32_t index,
                                          int64_t length) {
  const uint32_t tile = plan.rounds * kTileThreads;
  const int64_t begin = int64_t{index} * tile;
  return {row, begin, static_cast<uint32_t>(clamped<int64_t>(length - begin, 0, tile))};
}

constexpr int kVectorsInFlight = 8;

// A lane's share of the bytes that are not zero, 16 per load.
__device__ __forceinline__ int count_set_bytes(const Run<uint8_t>& run) {
  Vector<uint8_t> vectors[kVectorsInFlight] = {};
#pragma unroll
  for (int i = 0; i < kVectorsInFlight; ++i) {
    const uint32_t own = i * kWarp + lane_id();
    if (own < run.vectors()) vectors[i] = Vector<uint8_t>::load(run.body(), own);
  }
  int count = lane_id() < run.edges() && run[run.edge_position(lane_id())] != 0;
#pragma unroll
  for (const Vector<uint8_t>& vector : vectors) {
    uint32_t marks = 0;
#pragma unroll
    for (const uint32_t word : vector.word) {
      marks = marks >> 1 | ((((word & 0x7F7F7F7F) + 0x7F7F7F7F) | word) & 0x80808080);
    }
    count += __popc(marks);
  }
  return count;
}

// As Flags::counts, over a tile, by one warp.
template <class Bits>
__device__ __forceinline__ int count_tile(const CompactJob<Bits>& job, const Span& tile) {
  const RowInput& mask = job.problem.mask;
  const bool reads_vectors = kIsMasked<Bits> && mask.stride == 1;
  const uint32_t step = kWarp * (reads_vectors ? 16 * kVectorsInFlight : tuning::kMostRounds);
  int counts = 0;
#pragma unroll 1
  for (uint32_t done = 0; done < tile.count; done += step) {
    const Span part = part_of(tile, done, step);
    const auto* const bytes = reinterpret_cast<const uint8_t*>(mask.at(part.row, part.begin));
    counts += reads_vectors ? count_set_bytes({bytes, 1, part.count})
                            : classify_by_warp(job, part).counts();
  }
  return warp_sum(counts);
}

template <class Bits>
__global__ void __launch_bounds__(kWarp* kWarp)
    count_parts(const __grid_constant__ CompactJob<Bits> job, TileCounts counts) {
  __shared__ int warp_totals[2][kWarp];
  release_successor();
  const CompactPlan& plan = job.plan;
  const uint32_t row = blockIdx.x / plan.chunks_per_row;
  const uint32_t chunk = blockIdx.x - row * plan.chunks_per_row;
  const uint32_t begin = (chunk * plan.counting_warps + warp_id()) * plan.tiles_per_warp;
  const uint32_t end = lesser<uint32_t>(begin + plan.tiles_per_warp, plan.tiles_per_row);
  const int64_t length = job.problem.lengths.of(row, job.problem.length);
  uint32_t (*const before)[2] = counts.before_in_chunk + row * plan.tiles_per_row;

  // Lanes 0 and 1 keep the counts of one part each.
  const int part = lane_id() % 2;
  int total = 0;
#pragma unroll 1
  for (uint32_t tile = begin; tile < end; ++tile) {
    if (lane_id() < 2) before[tile][part] = total;
    total += count_tile(job, tile_span(plan, row, tile, length)) >> 16 * part & 0xFFFF;
  }
  if (lane_id() < 2) warp_totals[part][warp_id()] = total;
  __syncthreads();

  const int firsts = warp_sum(lane_id() < warp_id() ? warp_totals[0][lane_id()] : 0);
  const int seconds = warp_sum(lane_id() < warp_id() ? warp_totals[1][lane_id()] : 0);
  const int earlier = part == 0 ? firsts : seconds;
#pragma unroll 1
  for (uint32_t tile = begin + lane_id() / 2; tile < end; tile += kWarp / 2) {
    before[tile][part] += earlier;
  }
  if (warp_id() == plan.counting_warps - 1 && lane_id() < 2) {
    counts.chunks[blockIdx.x][part] = earlier + total;
  }
}

// A part's elements before a tile, and in its whole row.
struct PartPlace {
  int64_t before, total;
};

// By one warp.
__device__ __forceinline__ PartPlace find_place(const CompactPlan& plan, const TileCounts& counts,
                                                uint32_t row, uint32_t index, int part) {
  const uint32_t chunk = index / (plan.counting_warps * plan.tiles_per_warp);
  const int64_t (*const chunks)[2] = counts.chunks + row * plan.chunks_per_row;
  const uint32_t in_chunk = counts.before_in_chunk[row * plan.tiles_per_row + index][part];
  PartPlace place{};
#pragma unroll
  for (uint32_t first = 0; first < tuning::kMostChunks; first += kWarp) {
    const uint32_t own = first + lane_id();
    const int64_t count = own < plan.chunks_per_row ? chunks[own][part] : 0;
    place.total += count;
    if (own < chunk) place.before += count;
  }
  return {warp_sum(place.before) + in_chunk, warp_sum(place.total)};
}

}  // namespace selectops::cuda
