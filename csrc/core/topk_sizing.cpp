#include "core/topk_sizing.h"

#include <algorithm>

#include "core/topk_tuning.h"

namespace selectops {
namespace {

constexpr int kWarp = 32;
constexpr int kMaxThreads = 1024;
constexpr int kVectorBytes = 16;
constexpr int64_t kLongestPart = int64_t{1} << 30;  // keeps positions inside a part to 32 bits
constexpr int64_t kSmallScratch = 900'000;          // bytes that any call may take

int floor_log2(int64_t value) {
  return greater(bit_length(static_cast<uint64_t>(greater<int64_t>(value, 1))) - 1, 0);
}

int64_t power_of_two_above(int64_t value) {
  return int64_t{1} << ceil_log2(value);
}

// The largest block, a power of two, that `wanted` threads allow.
int block_of(int64_t wanted) {
  return 1 << floor_log2(clamped<int64_t>(wanted, kWarp, kMaxThreads));
}

// The numbers that the sizing of every algorithm starts from.
struct Shape {
  const TopkProblem& problem;
  const DeviceLimits& limits;
  int64_t rows = problem.rows;
  int64_t length = greater<int64_t>(problem.length, 1);
  int64_t k = problem.k;
  int width = info(problem.dtype).width;
  int vector_keys = kVectorBytes / width;
  int64_t vectors = ceil_div<int64_t>(length, vector_keys);
  int entry_bytes = width == 8 ? 16 : 8;
  int64_t multiprocessors = limits.multiprocessors;
  // The threads that each row can have if all rows are to run at once, with a block each.
  int64_t threads_per_row = tuning::kResidentThreads / ceil_div(rows, multiprocessors);
};

// ---- reduce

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
  reduce.log_combining_team = ceil_log2(
      lesser<int64_t>(ceil_div<int64_t>(parts, tuning::kReduceVectorsInFlight), kMaxThreads));
  plan.scratch_bytes = shape.rows * parts * static_cast<int64_t>(sizeof(PartResult));
}

void size_column_reduce(const Shape& shape, TopkPlan& plan) {
  const int packed = tuning::packed_columns(shape.width);
  plan.reduce.columns = packs_columns(shape, packed) ? packed : 1;
  const int64_t to_fill_card = shape.multiprocessors * tuning::kColumnThreadsPerMultiprocessor /
                               (shape.rows / plan.reduce.columns);
  // The results of the parts take at most an eighth of what the keys do, or else little.
  const int64_t result_bytes = sizeof(PartResult);
  const int64_t affordable =
      greater(shape.length * shape.width / 8, kSmallScratch / shape.rows) / result_bytes;
  const int64_t parts =
      std::min({to_fill_card, affordable, shape.length / tuning::kShortestColumnPart});
  cut_into_parts(shape, shape.length <= tuning::kLongestUncutColumn ? 1 : parts,
                 tuning::kColumnLoadsInFlight, plan);
}

void size_row_reduce(const Shape& shape, TopkPlan& plan) {
  // With more rows than multiprocessors, only the last few run alone. They may cost 5%.
  const int64_t card = shape.rows * shape.vectors / (shape.rows <= shape.multiprocessors ? 1 : 20);
  const bool is_cut =
      shape.vectors * tuning::kLoneBlockSlowdown > card + tuning::kSecondLaunchVectors;

  // A team of `widest` threads has the whole row in flight at once.
  const int64_t widest =
      power_of_two_above(ceil_div<int64_t>(shape.vectors, tuning::kReduceVectorsInFlight));
  const int64_t for_work = clamped<int64_t>(widest / 2, kWarp, tuning::kReduceTeam);
  plan.reduce.log_team =
      floor_log2(is_cut ? tuning::part_team(shape.rows * shape.vectors)
                        : lesser(widest, greater(for_work, shape.threads_per_row)));

  const int64_t tile = int64_t{tuning::kReduceVectorsInFlight} << plan.reduce.log_team;
  const int64_t blocks = shape.multiprocessors * tuning::kPartsPerMultiprocessor;
  cut_into_parts(shape, is_cut ? ceil_div(blocks, shape.rows) : 1, tile * shape.vector_keys, plan);
}

// ---- thread and warp

void size_thread(const Shape& shape, ThreadPlan& thread) {
  thread.slots = static_cast<int>(power_of_two_above(greater<int64_t>(shape.k, 2)));
  // Small blocks spread few rows evenly.
  thread.threads = lesser(block_of(shape.rows / shape.multiprocessors / 4), tuning::kColumnThreads);
}

void size_warp(const Shape& shape, int64_t longest, WarpPlan& warp) {
  warp.items = static_cast<int>(
      power_of_two_above(greater<int64_t>(longest, tuning::kWarpCapacity)) / kWarp);
  warp.capacity = static_cast<int>(lesser<int64_t>(
      round_up<int64_t>(shape.k + tuning::kWarpSlack, kWarp), tuning::kWarpCapacity));
}

// ---- block and split

int64_t list_bytes(const Shape& shape) {
  return tuning::list_capacity(shape.k) * shape.entry_bytes;
}

// Each bin has a counter and a 16-bit start. The top level shares the second list's memory.
int64_t shared_bytes(const Shape& shape, int64_t threads, int64_t top_length) {
  return threads * tuning::kBinsPerThread * 6 + list_bytes(shape) +
         greater(list_bytes(shape), round_up<int64_t>(top_length * shape.width, kVectorBytes));
}

// The most ranks that shared memory can hold beside the rest.
int64_t longest_top(const Shape& shape) {
  const int64_t rest = shared_bytes(shape, kMaxThreads, 0) - list_bytes(shape) + kStaticSharedBytes;
  return (shape.limits.shared_bytes_per_block - rest) / kVectorBytes * shape.vector_keys;
}

BlockPlan block_plan(const Shape& shape, int threads, int64_t top_length) {
  BlockPlan block;
  block.blocks = shape.rows;
  block.threads = threads;
  block.capacity = static_cast<int>(tuning::list_capacity(shape.k));
  block.group_limit = static_cast<int>(tuning::group_limit(shape.k));
  block.log_wide_group =
      greater(floor_log2(shape.vector_keys) + 2,
              ceil_log2(int64_t{tuning::kRereadKeysPerThread} * threads / shape.k + 1));
  block.top_length = static_cast<int>(clamped<int64_t>(top_length, kWarp, longest_top(shape)));
  block.shared_bytes = static_cast<int>(shared_bytes(shape, threads, block.top_length));
  return block;
}

// The cost of ranking groups and that of rereading k of them balance near sqrt(length / k).
int balanced_log_group(const Shape& shape, int64_t length) {
  return greater(floor_log2(2 * length / shape.k) / 2, floor_log2(shape.vector_keys));
}

// Groups only help when there can be well over k of them.
int64_t balanced_top(const Shape& shape, int64_t length) {
  if (2 * length < 3 * shape.k * shape.vector_keys) return length;
  return ceil_div(length, int64_t{1} << balanced_log_group(shape, length));
}

// The threads with which to hold each row in registers, or 0.
int holding_threads(const Shape& shape) {
  if (shape.k > tuning::kTightBoundMaxK || shape.vectors < tuning::kShortestHeldRow ||
      has_strided_rows(shape.problem)) {
    return 0;
  }
  const int64_t needed = power_of_two_above(ceil_div<int64_t>(shape.vectors, tuning::kHeldVectors));
  if (needed > greater<int64_t>(tuning::kHoldingThreads, shape.threads_per_row)) return 0;
  return block_of(greater(needed, std::min({2 * needed, shape.threads_per_row,
                                            int64_t{tuning::kSpreadHoldingThreads}})));
}

int streaming_threads(const Shape& shape, int64_t top_length) {
  int64_t for_work = lesser<int64_t>(power_of_two_above(shape.vectors) / tuning::kVectorsPerThread,
                                     tuning::kStreamingThreads);
  // One wave of smaller blocks beats two of larger ones.
  if (2 * shape.threads_per_row >= for_work) for_work = lesser(for_work, shape.threads_per_row);

  // Where rows are few, or shared memory admits few blocks, larger ones fill the multiprocessor.
  const int64_t admitted =
      greater<int64_t>(shape.limits.shared_bytes_per_block /
                           shared_bytes(shape, tuning::kStreamingThreads, top_length),
                       1);
  const int64_t to_fill =
      greater(shape.threads_per_row,
              power_of_two_above(ceil_div<int64_t>(tuning::kResidentThreads, admitted)));
  const int64_t useful = greater(shape.vectors / 2, shape.k);
  return block_of(
      std::max({for_work, shape.k / tuning::kWinnersPerThread, lesser(to_fill, useful)}));
}

void size_block(const Shape& shape, BlockPlan& block) {
  const int64_t top_length = balanced_top(shape, shape.length);
  const int holding = holding_threads(shape);
  block =
      block_plan(shape, holding > 0 ? holding : streaming_threads(shape, top_length), top_length);
  if (holding == 0) return;
  block.holds_row = true;
  block.shared_bytes = greater(block.shared_bytes, tuning::held_row_bytes(shape.width));
}

// The device sends each segment to a thread, a warp, a small block or a large one, by its length.
void size_segments(const Shape& shape, TopkPlan& plan) {
  const auto plan_class = [&](int64_t least_threads, int64_t length) {
    const int threads = block_of(greater(least_threads, shape.k / tuning::kWinnersPerThread));
    BlockPlan block = block_plan(shape, threads, balanced_top(shape, length));
    block.blocks = lesser(shape.rows, shape.multiprocessors * tuning::kResidentThreads / threads);
    return block;
  };
  plan.block = plan_class(greater<int64_t>(tuning::kLongSegmentThreads, shape.threads_per_row),
                          greater<int64_t>(shape.length / shape.rows, tuning::kLongSegment));
  plan.block.shortest = tuning::kMediumSegment + 1;
  plan.medium_segments = plan_class(shape.threads_per_row, tuning::kMediumSegment);
  plan.medium_segments.longest = tuning::kMediumSegment;
  if (shape.k > tuning::kWarpCapacity) return;
  plan.medium_segments.shortest = tuning::kShortSegment + 1;
  size_warp(shape, tuning::kShortSegment, plan.warp);
  if (shape.k > tuning::kThreadMaxK || shape.rows < tuning::kManySegments ||
      shape.length / shape.rows > tuning::kTinySegment)
    return;
  size_thread(shape, plan.thread);
  plan.thread.longest = tuning::kTinySegment;
  plan.warp.shortest = tuning::kTinySegment + 1;
}

// Adds levels until one block can take in the last, and returns that level's length.
int64_t grow_tree(const Shape& shape, int64_t grouped_top, MaximaTree& tree) {
  const int log_vector = floor_log2(shape.vector_keys);
  const int log_widest = log_vector + floor_log2(kWarp);  // one load of a warp
  // Maxima cost more in scratch than on chip, so the first groups are wider than they would be
  // there.
  int log_group = balanced_log_group(shape, 2 * shape.length);
  int64_t length = shape.length;
  do {
    log_group = clamped(log_group, log_vector, log_widest);
    length = ceil_div(length, int64_t{1} << log_group);
    tree.log_group[tree.levels] = log_group;
    tree.offset[tree.levels++] = tree.pitch;
    tree.pitch += round_up<int64_t>(length, shape.vector_keys);
    log_group = ceil_log2(ceil_div(length, grouped_top));
  } while (length > greater(tuning::kLongestLastLevel, grouped_top) &&
           tree.levels < MaximaTree::kMaxLevels);
  return length;
}

void size_split(const Shape& shape, TopkPlan& plan) {
  MaximaTree& tree = plan.tree;
  const int64_t grouped_top =
      clamped(tuning::kTopPerWinner * shape.k, tuning::kShortestTop, longest_top(shape));
  const int64_t last = grow_tree(shape, grouped_top, tree);
  plan.scratch_bytes = shape.rows * tree.pitch * shape.width;

  // Grouping the last level once more must leave enough groups to bound anything.
  const bool is_top = last <= greater(tuning::kLongestPlainTop, grouped_top) ||
                      last < 2 * shape.k * shape.vector_keys;
  const int64_t reread = shape.k << tree.log_group[0];
  // A thread takes kRereadKeysPerThread keys when the card has room, and eight times that
  // otherwise.
  const int64_t roomy = power_of_two_above(greater(last, reread) / tuning::kRereadKeysPerThread);
  const int64_t to_fill =
      lesser(shape.threads_per_row, clamped<int64_t>(tuning::kDescendingThreads, roomy, 4 * roomy));
  const int threads = block_of(std::max({to_fill, roomy / 8, shape.k / tuning::kWinnersPerThread}));
  plan.block = block_plan(shape, threads, is_top ? last : grouped_top);
  if (shape.k < tuning::kSharedMinK || reread < tuning::kSharedMinKeys) return;

  const int64_t share_bytes =
      shape.rows * (list_bytes(shape) + int64_t{MaximaTree::kListHeader} * shape.entry_bytes);
  tree.log_shares = floor_log2(std::min(
      {int64_t{tuning::kMaxShares}, int64_t{threads / kWarp}, shape.multiprocessors / shape.rows,
       (scratch_budget(shape.problem) - plan.scratch_bytes) / share_bytes}));
  if (tree.log_shares == 0) return;
  plan.scratch_bytes += share_bytes << tree.log_shares;
  ++plan.block.log_wide_group;  // each block has fewer keys to reread
}

// ---- radix

// Lays out the scratch for `rows` rows at a time, and returns its size.
int64_t lay_out_radix(const Shape& shape, int64_t rows, RadixPlan& radix) {
  const int64_t wave = shape.multiprocessors * tuning::kResidentThreads / tuning::kRadixThreads;
  const int64_t most = lesser(wave, ceil_div(wave * tuning::kRadixWaves, rows));
  const auto blocks_for = [&](int64_t count, int64_t least_each) {
    return static_cast<int>(
        greater(lesser(ceil_div(count, least_each), most), ceil_div(count, kLongestPart)));
  };
  radix.batch_rows = rows;
  radix.chunks = blocks_for(shape.length, tuning::kShortestRadixChunk);
  radix.spans = shape.problem.sorted ? blocks_for(radix.winners, tuning::kSortTile) : 0;

  int64_t end = 0;
  const auto take = [&](int64_t count, int64_t bytes_each) {
    const int64_t begin = end;
    end += round_up<int64_t>(rows * count * bytes_each, kVectorBytes);
    return begin;
  };
  radix.cuts = take(1, sizeof(RadixCut));
  radix.histograms = take(1 << tuning::kRadixDigitBits, sizeof(uint64_t));
  radix.strips = take(int64_t{radix.chunks} * (tuning::kRadixThreads / kWarp), sizeof(StripCounts));
  radix.tile_maxima = take(radix.tiles, shape.width);
  radix.digit_counts = take(int64_t{radix.spans} * tuning::kSortDigits, sizeof(uint32_t));
  const int buffers = shape.problem.sorted ? lesser(shape.width, 2) : 0;
  for (int i = 0; i < buffers; ++i) {
    radix.keys[i] = take(radix.winners, radix.carries_keys ? shape.width : 0);
    radix.positions[i] = take(radix.winners, radix.position_width);
  }
  return end;
}

void size_radix(const Shape& shape, TopkPlan& plan) {
  RadixPlan& radix = plan.radix;
  const int64_t budget = scratch_budget(shape.problem);
  radix.winners = lesser(shape.k, shape.length);
  // Any segment may be the whole input, which is too much to keep maxima for.
  if (shape.problem.ragged != Extents::Offsets &&
      shape.k <= shape.length / tuning::kKeysPerWinnerToSkip) {
    radix.tiles = ceil_div<int64_t>(shape.length, kWarp);
  }
  if (shape.problem.index_width > 0) radix.position_width = shape.length > INT32_MAX ? 8 : 4;
  radix.carries_keys = true;
  if (radix.position_width > 0 && lay_out_radix(shape, 1, radix) > budget) {
    radix.carries_keys = false;
  }
  int64_t rows = lesser(shape.rows, kLongestPart);
  while (lay_out_radix(shape, rows, radix) > budget && rows > 1) rows = ceil_div<int64_t>(rows, 2);
  plan.scratch_bytes = lay_out_radix(shape, rows, radix);
}

}  // namespace

int64_t scratch_budget(const TopkProblem& problem) {
  const int width = info(problem.dtype).width;
  const int64_t keys = problem.length * (problem.ragged == Extents::Offsets ? 1 : problem.rows);
  const int64_t slot_bytes = problem.index_width + (problem.wants_values ? width : 0);
  return keys * width + 3 * problem.rows * problem.k * slot_bytes + kSmallScratch;
}

bool lists_fit_on_chip(const TopkProblem& problem, const DeviceLimits& limits) {
  return shared_bytes(Shape{problem, limits}, kMaxThreads, 0) + kStaticSharedBytes <=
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
      size_thread(shape, plan.thread);
      break;
    case TopkAlgorithm::Warp:
      size_warp(shape, shape.length, plan.warp);
      break;
    case TopkAlgorithm::Block:
      problem.ragged == Extents::Offsets ? size_segments(shape, plan)
                                         : size_block(shape, plan.block);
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
