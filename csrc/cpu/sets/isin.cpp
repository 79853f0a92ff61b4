// A binary search for each element, a group at a time.
#include <algorithm>
#include <cstring>

#include "cpu/ranked_row.h"
#include "cpu/sets/sets.h"
#include "cpu/sets/tuning.h"
#include "cpu/sharing.h"

namespace selectops::cpu {
namespace {

// Answers for `count` elements of `row`, from `begin` on.
template <class Bits>
void search_row(const IsinProblem& problem, const Ranker<Bits>& ranker, int64_t row, int64_t begin,
                int64_t count) {
  uint8_t* found = problem.found + row * problem.element_length + begin;
  const int64_t length = problem.lengths.of(row, problem.key_length);
  if (length == 0) {
    std::memset(found, problem.invert, count);
    return;
  }
  const RankedRow<Bits> elements(problem.elements, row, ranker);
  const RankedRow<Bits> keys(problem.keys, row, ranker);
  const bool invert = problem.invert;
  for (int64_t done = 0; done < count; done += tuning::kJointSearches) {
    const auto group = static_cast<int>(std::min<int64_t>(count - done, tuning::kJointSearches));
    Rank<Bits> wanted[tuning::kJointSearches];
    rank_run(elements, begin + done, group, wanted);
    int64_t places[tuning::kJointSearches];
    keys.search_jointly(0, length, group, places,
                        [&](int i, Rank<Bits> rank) { return rank >= wanted[i]; });
    for (int i = 0; i < group; ++i) found[done + i] = (keys[places[i]] == wanted[i]) != invert;
  }
}

}  // namespace

void isin_sorted(const IsinProblem& problem, const Threads& threads) {
  const int64_t length = problem.element_length;
  const int64_t grain =
      elements_per_thread(tuning::kSearchStepBytes * (ceil_log2(problem.key_length) + 1));
  dispatch_width(problem.dtype, [&](auto zero) {
    const Ranker<decltype(zero)> ranker(problem.dtype, problem.goal());
    threads.parallel_for(problem.rows * length, grain, [&](int64_t first, int64_t last) {
      int64_t begin = first % length;
      for (int64_t row = first / length; first < last; ++row, begin = 0) {
        const int64_t count = std::min(length - begin, last - first);
        search_row(problem, ranker, row, begin, count);
        first += count;
      }
    });
  });
}

}  // namespace selectops::cpu
