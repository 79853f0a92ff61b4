// The CUDA planner: a pure host function from a problem and a card's limits to a printable plan.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/device_limits.h"
#include "core/topk_problem.h"

namespace selectops {

enum class TopkAlgorithm : uint8_t { Reduce, Thread, Warp, Block, Split, Radix };

// In the order of TopkAlgorithm.
inline constexpr std::array<std::string_view, 6> kTopkAlgorithmNames = {
    "reduce", "thread", "warp", "block", "split", "radix"};

// A row of the table that makes the automatic choice. All limits are inclusive upper ones.
struct TopkRule {
  int64_t width, rows, length, k, elements;
  TopkAlgorithm algorithm;
};

inline constexpr int64_t kAny = INT64_MAX;

struct ReducePlan {
  int columns = 0;   // rows per thread, or 0 when teams stream contiguous rows
  int log_team = 0;  // threads per part of a contiguous row
  int log_combining_team = 0;
  uint32_t parts = 1;
  int64_t part_length = 0;
};

// What scratch holds for each part of a reduced row.
struct alignas(16) PartResult {
  uint64_t rank;
  int64_t position;
};

struct ThreadPlan {
  int slots = 0;
  int threads = 0;
  int longest = INT32_MAX;  // longer segments are left to another launch
};

struct WarpPlan {
  int items = 0;     // keys per lane; longer rows are left to another launch
  int capacity = 0;  // the survivors that are sorted without raising the bound
  int shortest = 0;  // if not 0, shorter segments are left to threads
};

struct BlockPlan {
  int64_t blocks = 0;
  int threads = 0;
  int shared_bytes = 0;
  int top_length = 0;      // the ranks or maxima that shared memory holds
  int capacity = 0;        // the entries that a list holds
  int group_limit = 0;     // a raised bound passes at most this many groups
  bool holds_row = false;  // first try with the row in registers
  int log_wide_group = 0;  // groups this wide are narrowed to vectors before keys
  int shortest = 0;        // segments of other lengths are left to another launch
  int longest = INT32_MAX;
};

// The levels of group maxima in scratch, for each row. Level i + 1 holds the maxima of level i.
struct MaximaTree {
  static constexpr int kMaxLevels = 3;
  int levels = 0;
  int log_group[kMaxLevels] = {};
  int64_t offset[kMaxLevels] = {};  // in keys, like the pitch
  int64_t pitch = 0;
  // The blocks that descend each row. If they are several, a list for each follows the maxima.
  int log_shares = 0;
  static constexpr int kListHeader = 2;  // entries
};

// The search for a row's k-th rank. The winners are all keys past `high`, and the first `needed` of
// those in [low, high].
struct RadixCut {
  uint64_t low, high;
  int64_t needed;
  int64_t settled;
};

// What a warp of the radix selection counted in its strip of a row.
struct StripCounts {
  int above, inside;
};

struct RadixPlan {
  int64_t batch_rows = 0;  // the rows that share the scratch at a time
  int chunks = 0;          // blocks per row when selecting
  int spans = 0;           // blocks per row when sorting, or 0 for no sort
  int64_t tiles = 0;       // maxima of 32 keys per row, or 0 when none are kept
  int64_t winners = 0;     // per row, at most
  // What moves through the sort. Keys that do not are read from the input by position.
  bool carries_keys = false;
  int position_width = 0;
  // Byte offsets into scratch.
  int64_t cuts = 0, histograms = 0, strips = 0, tile_maxima = 0;
  int64_t digit_counts = 0, keys[2] = {}, positions[2] = {};
};

// Only the parts that the algorithm uses are filled.
struct TopkPlan {
  TopkAlgorithm algorithm = TopkAlgorithm::Radix;
  int64_t scratch_bytes = 0;
  ReducePlan reduce;
  ThreadPlan thread;
  WarpPlan warp;
  BlockPlan block;  // for split too
  BlockPlan medium_segments;
  MaximaTree tree;
  RadixPlan radix;
};

// Why `algorithm` cannot serve `problem`, such as "it needs k <= 128", or null when it can.
const char* obstacle(TopkAlgorithm algorithm, const TopkProblem& problem,
                     const DeviceLimits& limits);

// Needs rows > 0, k > 0 and, when an algorithm is forced, no obstacle to it.
TopkPlan plan_topk(const TopkProblem& problem, const DeviceLimits& limits,
                   std::optional<TopkAlgorithm> forced);

// One line: the algorithm's name, a colon, then `name=value` pairs that end with scratch_bytes.
std::string describe(const TopkPlan& plan);

}  // namespace selectops
