#include "core/topk_sizing.h"

#include "core/topk_tuning.h"

namespace selectops {
namespace {

constexpr int kWarp = 32;
constexpr int kMaxThreads = 1024;
constexpr int kVectorBytes = 16;
constexpr int64_t kLongestPart = int64_t{1} << 30;  // keeps positions inside a part to 32 bits

int64_t power_of_two_above(int64_t value) {
  return int64_t{1} << ceil_log2(value);
}

int floor_log2(int64_t value) {
  return value <= 1 ? 0 : bit_length(static_cast<uint64_t>(value)) - 1;
}

// The numbers that the sizing of every algorithm starts from.
struct Shape {
  const TopkProblem& problem;
  const DeviceLimits& limits;
  int64_t rows = problem.rows;
  int64_t length = greater<int64_t>(problem.length, 1);
  int64_t typical_length = problem.ragged == Extents::Offsets ? ceil_div(length, rows) : length;
  int64_t k = problem.k;
  int width = info(problem.dtype).width;
  int vector_keys = kVectorBytes / width;
  int entry_bytes = width == 8 ? 16 : 8;
  int64_t multiprocessors = limits.multiprocessors;
};

// Whether `columns` neighbouring rows can always be read and written as aligned packs.
bool packs_columns(const Shape& shape, int columns) {
  const TopkProblem& problem = shape.problem;
  const Batch& batch = problem.batch;
  int64_t strides = problem.input_stride | batch.size[0];
  for (int dim = 1; dim < batch.dims; ++dim) {
    strides |= batch.stride[dim].input | batch.stride[dim].output;
  }
  const auto pack_bytes = static_cast<uintptr_t>(columns) * static_cast<uintptr_t>(shape.width);
  return problem.ragged == Extents::None && problem.ids.data == nullptr &&
         batch.stride[0].input == 1 && batch.stride[0].output == 1 && strides % columns == 0 &&
         reinterpret_cast<uintptr_t>(problem.input) % pack_bytes == 0;
}

void cut_into_parts(const Shape& shape, int64_t wanted, int64_t granule, TopkPlan& plan) {
  ReducePlan& reduce = plan.reduce;
  reduce.part_length =
      lesser(round_up(ceil_div(shape.length, greater<int64_t>(wanted, 1)), granule),
             reduce.columns > 1 ? tuning::kLongestPackedPart : kLongestPart);
  const int64_t parts = ceil_div(shape.length, reduce.part_length);
  reduce.parts = static_cast<uint32_t>(parts);
  if (parts == 1) return;
  reduce.log_combining_team = lesser(ceil_log2(ceil_div<int64_t>(parts, 4)), 10);
  plan.scratch_bytes = shape.rows * parts * static_cast<int64_t>(sizeof(PartResult));
}

void size_column_reduce(const Shape& shape, TopkPlan& plan) {
  const int packed = tuning::packed_columns(shape.width);
  plan.reduce.columns = packs_columns(shape, packed) ? packed : 1;
  const int64_t column_fill = 1280;
  const int64_t threads = shape.rows / plan.reduce.columns;
  int64_t parts = shape.multiprocessors * column_fill / threads;
  if (shape.length <= 64) parts = 1;
  // Parts are long enough that their results are small beside the keys.
  const int64_t shortest = shape.rows * shape.length < 900'000 ? 16 : 128 / shape.width;
  cut_into_parts(shape, lesser(parts, shape.length / shortest), tuning::kColumnLoadsInFlight, plan);
}

void size_row_reduce(const Shape& shape, TopkPlan& plan) {
  const int64_t vectors = ceil_div<int64_t>(shape.length, shape.vector_keys);
  const int64_t lone_block = vectors * 50;
  const int64_t card = shape.rows * vectors;
  const bool splits =
      lone_block > (shape.rows <= shape.multiprocessors ? card : card / 20) + 320'000;
  const int64_t batches = power_of_two_above(ceil_div<int64_t>(vectors, 4));
  const int64_t for_work =
      greater(lesser<int64_t>(batches, kWarp), lesser<int64_t>(batches / 4, 128));
  const int64_t for_occupancy = lesser(batches, shape.multiprocessors * kMaxThreads / shape.rows);
  const int log_team = splits ? (card < (1 << 20) ? 7 : 8)
                              : lesser(floor_log2(greater(for_work, for_occupancy)), 10);
  plan.reduce.log_team = log_team;
  const int64_t tile = int64_t{tuning::kReduceVectorsInFlight} << log_team;
  const int64_t reduce_blocks = shape.multiprocessors * 32;
  const int64_t parts = splits ? ceil_div(reduce_blocks, shape.rows) : 1;
  cut_into_parts(shape, parts, tile * shape.vector_keys, plan);
}

void size_thread(const Shape& shape, TopkPlan& plan) {
  plan.thread.slots = static_cast<int>(power_of_two_above(greater<int64_t>(shape.k, 2)));
  plan.thread.threads = static_cast<int>(clamped<int64_t>(
      power_of_two_above(shape.rows / shape.multiprocessors / 8), kWarp, tuning::kColumnThreads));
}

void size_warp(const Shape& shape, int64_t longest, WarpPlan& warp) {
  warp.items = static_cast<int>(greater<int64_t>(power_of_two_above(longest) / kWarp, 4));
  warp.capacity = static_cast<int>(
      lesser<int64_t>(round_up<int64_t>(shape.k + 8, kWarp), tuning::kWarpCapacity));
}

int list_capacity(const Shape& shape) {
  const int64_t slack = 2;
  return static_cast<int>(round_up<int64_t>(shape.k + shape.k / slack + 48, 16));
}

int block_shared_bytes(const Shape& shape, int threads, int64_t top_length) {
  const int64_t list = int64_t{list_capacity(shape)} * shape.entry_bytes;
  const int64_t histogram = int64_t{threads} * tuning::kBinsPerThread * 6;
  return static_cast<int>(histogram + list +
                          greater(list, round_up<int64_t>(top_length * shape.width, kVectorBytes)));
}

// The most ranks that shared memory can hold beside the rest.
int64_t longest_top(const Shape& shape) {
  const int64_t list = int64_t{list_capacity(shape)} * shape.entry_bytes;
  const int64_t others = block_shared_bytes(shape, kMaxThreads, 0) - list + kStaticSharedBytes;
  return (shape.limits.shared_bytes_per_block - others) / kVectorBytes * shape.vector_keys;
}

void fill_block_plan(const Shape& shape, int threads, int64_t top_length, BlockPlan& block) {
  block.blocks = shape.rows;
  block.threads = threads;
  block.capacity = list_capacity(shape);
  const int64_t margin = 4;
  block.group_limit = static_cast<int>(shape.k + shape.k / margin + 16);
  const int log_wide = greater(floor_log2(shape.vector_keys) + 2,
                               ceil_log2(ceil_div<int64_t>(int64_t{8} * threads + 1, shape.k)));
  block.log_wide_group = log_wide;
  block.top_length = static_cast<int>(clamped<int64_t>(top_length, kWarp, longest_top(shape)));
  block.shared_bytes = block_shared_bytes(shape, threads, block.top_length);
}

// The cost of ranking groups and that of rereading k of them balance near sqrt(length / k).
int balanced_log_group(const Shape& shape, int64_t length) {
  return greater(floor_log2(2 * length / shape.k) / 2, floor_log2(shape.vector_keys));
}

void size_block(const Shape& shape, int64_t rows, int64_t length, BlockPlan& block) {
  const int log_group = balanced_log_group(shape, length);
  const bool groups_help = 2 * length >= 3 * shape.k * shape.vector_keys && length > 256;
  const int64_t top_length = groups_help ? ceil_div(length, int64_t{1} << log_group) : length;

  // Enough threads to fill each multiprocessor, given how many blocks it will hold.
  const int64_t vectors = ceil_div<int64_t>(length, shape.vector_keys);
  const int64_t fitting = shape.limits.shared_bytes_per_block /
                          block_shared_bytes(shape, 256, lesser(top_length, longest_top(shape)));
  const int64_t resident = ceil_div(rows, shape.multiprocessors);
  const int64_t for_work = greater(
      lesser<int64_t>(power_of_two_above(vectors) / (resident <= 8 ? 32 : 16), 256), shape.k / 4);
  const int64_t for_occupancy =
      lesser(greater(kMaxThreads / resident, 2 * (kMaxThreads - 1) / greater<int64_t>(fitting, 1)),
             greater(vectors / 2, shape.k));
  const int threads =
      clamped(1 << floor_log2(greater(for_work, for_occupancy)), kWarp, kMaxThreads);
  fill_block_plan(shape, threads, top_length, block);
}

// The device sends each segment to a warp, a small block or a large one, by its length.
void size_segments(const Shape& shape, TopkPlan& plan) {
  const auto size_class = [&](int threads, int64_t length, BlockPlan& block) {
    fill_block_plan(shape, threads,
                    ceil_div(length, int64_t{1} << balanced_log_group(shape, length)), block);
    const int64_t waves = 1;
    block.blocks = lesser(shape.rows, waves * shape.multiprocessors * kMaxThreads / threads);
  };
  const int short_segment = 256;
  const int medium_segment = 16384;
  const int long_threads = 1024;
  const int medium_threads =
      static_cast<int>(clamped<int64_t>(power_of_two_above(shape.k / 4), 64, 512));
  size_class(long_threads, greater<int64_t>(shape.typical_length, 1 << 17), plan.block);
  size_class(medium_threads, medium_segment, plan.medium_segments);
  plan.medium_segments.longest = medium_segment;
  plan.block.shortest = medium_segment + 1;
  if (shape.k > tuning::kWarpCapacity) return;
  size_warp(shape, short_segment, plan.warp);
  plan.medium_segments.shortest = short_segment + 1;
}

void size_split(const Shape& shape, TopkPlan& plan) {
  MaximaTree& tree = plan.tree;
  const int log_vector = floor_log2(shape.vector_keys);
  const int log_widest = log_vector + 5;  // one load of a warp

  // The finishing block's work is its top level plus k groups at each level below.
  const int64_t top_goal = lesser(greater<int64_t>(4096, 4 * shape.k), longest_top(shape));
  const int log_total = greater(ceil_log2(ceil_div(shape.length, top_goal)), 1);
  int levels = 1;
  const int64_t level_members = 16384;
  while (levels < MaximaTree::kMaxLevels &&
         (log_total > levels * log_widest + 1 ||
          (shape.k << ceil_div(log_total, levels)) > greater(level_members, 32 * shape.k))) {
    ++levels;
  }
  tree.levels = levels;

  int64_t length = shape.length;
  for (int i = 0, log_left = log_total; i < levels; ++i) {
    // The first level is wide, so that writing it is cheap beside reading the keys.
    const int log_first = lesser(balanced_log_group(shape, length), 5);
    const int log_fan =
        i == 0 ? greater(ceil_div(log_left, levels), log_first) : ceil_div(log_left, levels - i);
    tree.log_group[i] = clamped(log_fan, log_vector, log_widest);
    log_left -= tree.log_group[i];
    length = ceil_div(length, int64_t{1} << tree.log_group[i]);
    tree.offset[i] = tree.pitch;
    tree.pitch += round_up<int64_t>(length, shape.vector_keys);
  }
  plan.scratch_bytes = shape.rows * tree.pitch * shape.width;

  const int64_t top_length =
      length <= top_goal ? length : lesser(top_goal, length / shape.vector_keys + 1);
  const int64_t items = greater(length, shape.k << tree.log_group[0]);
  const int64_t resident = ceil_div(shape.rows, shape.multiprocessors);
  const int threads = static_cast<int>(
      clamped<int64_t>(power_of_two_above(greater(lesser(items / 4, kMaxThreads / resident),
                                                  greater(shape.k / 4, items / 32))),
                       64, kMaxThreads));
  fill_block_plan(shape, threads, top_length, plan.block);
}

// Lays out the scratch for `rows` rows at a time, and returns its size.
int64_t lay_out_radix(const Shape& shape, int64_t rows, RadixPlan& radix) {
  const int64_t per_multiprocessor = 4;
  const int64_t blocks = ceil_div(shape.multiprocessors * per_multiprocessor, rows);
  const auto blocks_for = [&](int64_t count, int64_t least_each, int64_t most) {
    return static_cast<int>(greater(clamped<int64_t>(ceil_div(count, least_each), 1, most),
                                    ceil_div(count, kLongestPart)));
  };
  radix.batch_rows = rows;
  radix.chunks = blocks_for(shape.length, 4096, blocks);
  radix.spans = shape.problem.sorted ? blocks_for(radix.winners, tuning::kSortTile, blocks) : 0;

  int64_t end = 0;
  const auto take = [&](int64_t count, size_t bytes_each) {
    const int64_t begin = end;
    end += round_up<int64_t>(rows * count * static_cast<int64_t>(bytes_each), kVectorBytes);
    return begin;
  };
  radix.cuts = take(1, sizeof(RadixCut));
  radix.histograms = take(1 << tuning::kRadixDigitBits, sizeof(uint64_t));
  radix.strips = take(int64_t{radix.chunks} * (tuning::kRadixThreads / kWarp), sizeof(StripCounts));
  radix.digit_counts = take(int64_t{radix.spans} * tuning::kSortDigits, sizeof(uint32_t));
  const int buffers = shape.problem.sorted ? lesser(shape.width, 2) : 0;
  for (int i = 0; i < buffers; ++i) {
    radix.keys[i] = take(radix.winners, radix.carries_keys ? shape.width : 0);
    radix.positions[i] = take(radix.winners, radix.position_width);
  }
  return end;
}

void size_radix(const Shape& shape, TopkPlan& plan) {
  const TopkProblem& problem = shape.problem;
  RadixPlan& radix = plan.radix;
  radix.winners = lesser(shape.k, shape.length);
  radix.carries_keys = true;
  if (problem.index_width > 0) radix.position_width = shape.length > INT32_MAX ? 8 : 4;

  const int64_t keys =
      problem.ragged == Extents::Offsets ? shape.length : shape.rows * shape.length;
  const int64_t slot_bytes = problem.index_width + (problem.wants_values ? shape.width : 0);
  const int64_t budget = keys * shape.width + 3 * shape.rows * shape.k * slot_bytes + 900'000;
  if (radix.position_width > 0 && lay_out_radix(shape, 1, radix) > budget) {
    radix.carries_keys = false;
  }
  int64_t rows = lesser<int64_t>(shape.rows, 1 << 20);
  while ((plan.scratch_bytes = lay_out_radix(shape, rows, radix)) > budget && rows > 1) {
    rows = ceil_div<int64_t>(rows, 2);
  }
}

}  // namespace

bool lists_fit_on_chip(const TopkProblem& problem, const DeviceLimits& limits) {
  return block_shared_bytes(Shape{problem, limits}, kMaxThreads, 0) + kStaticSharedBytes <=
         limits.shared_bytes_per_block;
}

TopkPlan size_plan(TopkAlgorithm algorithm, const TopkProblem& problem,
                   const DeviceLimits& limits) {
  const Shape shape{problem, limits};
  TopkPlan plan;
  plan.algorithm = algorithm;
  switch (algorithm) {
    case TopkAlgorithm::Reduce:
      has_strided_rows(problem) ? size_column_reduce(shape, plan) : size_row_reduce(shape, plan);
      break;
    case TopkAlgorithm::Thread:
      size_thread(shape, plan);
      break;
    case TopkAlgorithm::Warp:
      size_warp(shape, shape.length, plan.warp);
      break;
    case TopkAlgorithm::Block:
      problem.ragged == Extents::Offsets ? size_segments(shape, plan)
                                         : size_block(shape, shape.rows, shape.length, plan.block);
      break;
    case TopkAlgorithm::Split:
      size_split(shape, plan);
      break;
    case TopkAlgorithm::Radix:
      size_radix(shape, plan);
      break;
  }
  return plan;
}

}  // namespace selectops
