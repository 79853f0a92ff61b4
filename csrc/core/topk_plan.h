// The CUDA planner: a pure host function from a problem and a card's limits to a printable plan.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/topk_problem.h"

namespace selectops {

// The defaults are an H100 SXM's.
struct DeviceLimits {
  int multiprocessors = 132;
  int shared_bytes_per_block = 227 * 1024;  // with opt-in
};

enum class TopkAlgorithm : uint8_t { Reduce, Thread, Warp, Block, Split, Radix };

// In the order of TopkAlgorithm.
inline constexpr std::array<std::string_view, 6> kTopkAlgorithmNames = {"reduce", "thread", "warp",
                                                                        "block",  "split",  "radix"};

struct TopkPlan {
  TopkAlgorithm algorithm = TopkAlgorithm::Radix;
  int64_t scratch_bytes = 0;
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
