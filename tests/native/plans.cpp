// Exposes the CUDA planners of the set operations and compaction to tests that have no GPU.
#include <algorithm>
#include <cstdint>
#include <initializer_list>

#include "core/compact_plan.h"
#include "core/set_plan.h"

namespace {

using selectops::DType;

DType of_width(int64_t width) {
  return width == 1   ? DType::Int8
         : width == 2 ? DType::Int16
         : width == 4 ? DType::Int32
                      : DType::Int64;
}

void report(int64_t* out, std::initializer_list<int64_t> fields) {
  std::copy(fields.begin(), fields.end(), out);
}

}  // namespace

// in: rows, the two lengths, key bytes, record bytes, and whether it is a union or an intersection.
extern "C" void plan_sets(const int64_t* in, int64_t* out) {
  selectops::Payload payload;
  payload.record_bytes = in[4];
  selectops::SetProblem problem;
  problem.rows = in[0];
  problem.a_length = in[1];
  problem.b_length = in[2];
  problem.dtype = of_width(in[3]);
  problem.payloads = &payload;
  problem.payload_count = in[4] > 0 ? 1 : 0;
  problem.index_width = in[4] > 0 ? 0 : 8;
  problem.operation = in[5] != 0 ? selectops::kUnion : selectops::kIntersection;
  problem.capacity = in[5] != 0 ? in[1] + in[2] : std::min(in[1], in[2]);
  const selectops::SetPlan plan = plan_set_operation(problem, {});
  report(out, {static_cast<int64_t>(plan.method), plan.tile, plan.tiles_per_row,
               plan.rows_per_block, plan.runs_per_row, plan.items_per_thread, plan.slots,
               plan.blocks, plan.shared_bytes, plan.scratch_bytes});
}

// in: rows, length, record bytes, parts, and whether a mask selects.
extern "C" void plan_compaction(const int64_t* in, int64_t* out) {
  selectops::CompactProblem problem;
  problem.rows = in[0];
  problem.length = in[1];
  problem.record_bytes = in[2];
  problem.parts = static_cast<uint8_t>(in[3]);
  problem.selector = in[4] != 0 ? selectops::Selector::Mask : selectops::Selector::Threshold;
  const selectops::CompactPlan plan = plan_compact(problem, {});
  report(out, {static_cast<int64_t>(plan.method), plan.log_lanes, plan.rounds, plan.tiles_per_row,
               plan.blocks, plan.chunks_per_row, plan.counting_warps, plan.tiles_per_warp});
}
