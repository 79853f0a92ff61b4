// Runs a set operation by its plan's method, and pads each row past its count.

#include "cuda/sets/sets.h"

#include "core/set_tuning.h"
#include "cuda/sets/methods.cuh"
#include "cuda/tiles/bytes.cuh"

namespace selectops::cuda {
namespace {

// Some of a call's outputs. A block takes a piece of one row in each.
struct Tails {
  static constexpr int kMostArrays = 8;

  struct Array {
    char* data;
    int64_t record_bytes;
    uint8_t filler;
  };

  const int64_t* counts;
  int64_t capacity;
  int64_t piece = 0;
  uint32_t pieces_per_row = 0;
  int count = 0;
  Array arrays[kMostArrays] = {};
};

__global__ void __launch_bounds__(kTileThreads) pad_tails(const __grid_constant__ Tails tails) {
  await_predecessor();
  const uint32_t row = blockIdx.x / tails.pieces_per_row;
  const int64_t start = (blockIdx.x - row * tails.pieces_per_row) * tails.piece;
  const int64_t begin = greater(start, tails.counts[row]);
  const int64_t end = lesser(start + tails.piece, tails.capacity);
#pragma unroll 1
  for (int i = 0; i < tails.count && begin < end; ++i) {
    const Tails::Array& array = tails.arrays[i];
    fill_bytes(array.data + (row * tails.capacity + begin) * array.record_bytes,
               (end - begin) * array.record_bytes, array.filler);
  }
}

void launch_padding(const SetProblem& problem, Launcher& launch) {
  Tails tails{problem.counts, problem.capacity};
  const auto flush = [&] {
    int64_t bytes = 0;
    for (int i = 0; i < tails.count; ++i) bytes += tails.arrays[i].record_bytes;
    tails.piece = ceil_div(tuning::kPaddingBytesPerBlock, bytes);
    const int64_t pieces = ceil_div(problem.capacity, tails.piece);
    tails.pieces_per_row = static_cast<uint32_t>(pieces);
    launch(pad_tails, {problem.rows * pieces, kTileThreads}, tails);
    tails.count = 0;
  };
  const auto add = [&](void* data, int64_t record_bytes, uint8_t filler) {
    if (tails.count == Tails::kMostArrays) flush();
    tails.arrays[tails.count++] = {static_cast<char*>(data), record_bytes, filler};
  };
  add(problem.keys, info(problem.dtype).width, 0);
  if (problem.index_width != 0) {
    add(problem.a_indices, problem.index_width, 0xFF);
    add(problem.b_indices, problem.index_width, 0xFF);
  }
  for (int i = 0; i < problem.payload_count; ++i) {
    add(problem.payloads[i].out, problem.payloads[i].record_bytes, 0);
  }
  flush();
}

}  // namespace

void set_operation(const SetProblem& problem, const SetPlan& plan, void* scratch, int device,
                   void* stream) {
  Launcher launch(device, static_cast<cudaStream_t>(stream));
  if (plan.method == SetPlan::Method::Rows) return launch_set_rows(problem, plan, launch);
  if (plan.method == SetPlan::Method::Tiles) {
    launch_set_tiles(problem, plan, scratch, launch);
  } else {
    launch_set_probes(problem, plan, scratch, launch);
  }
  if (problem.pad && problem.capacity > 0) launch_padding(problem, launch);
}

}  // namespace selectops::cuda
