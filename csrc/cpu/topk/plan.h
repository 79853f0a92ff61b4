// The CPU planner: a pure function from a problem and a thread count to a printable plan.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/topk_problem.h"

namespace selectops::cpu {

// Each serves every problem.
enum class TopkAlgorithm : uint8_t { Filter, Select };

// In the order of TopkAlgorithm.
inline constexpr std::array<std::string_view, 2> kTopkAlgorithmNames = {"filter", "select"};

struct TopkPlan {
  TopkAlgorithm algorithm = TopkAlgorithm::Select;
  int64_t block = 0;    // "filter": the elements under one maximum
  int64_t columns = 0;  // "filter" with k = 1: the rows scanned side by side, or 0 for one by one
  int64_t parts = 1;    // each row is cut into this many tasks
  int64_t grain = 1;    // the fewest tasks for a thread
  int64_t threads = 1;
  int64_t scratch_bytes = 0;  // an upper bound, over all threads
};

// Needs rows > 0 and k > 0.
TopkPlan plan_topk(const TopkProblem& problem, int threads, std::optional<TopkAlgorithm> forced);

// One line: the algorithm's name, a colon, then `name=value` pairs that end with scratch_bytes.
std::string describe(const TopkPlan& plan);

// The entries of a shortlist that keeps the best `k` of at most `offered`.
int64_t shortlist_capacity(int64_t k, int64_t offered);

}  // namespace selectops::cpu
