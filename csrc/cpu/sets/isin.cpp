// A binary search for each element. The searches in a row all take the same number of steps, so a
// group of them advances in turn, with no branch, and their cache misses overlap.
#include <algorithm>
#include <cstring>

#include "cpu/ranked_row.h"
#include "cpu/sets/sets.h"
#include "cpu/sets/tuning.h"
#include "cpu/sharing.h"

namespace selectops::cpu {
namespace {

// Needs at least one key. `rank` ranks a key's bits.
template <class Bits, class RankOf>
void search_group(const char* keys, int64_t stride, int64_t length, RankOf rank,
                  const Rank<Bits>* wanted, int count, bool invert, uint8_t* found) {
  // The last key that does not go after the element is among the `length` from this offset on.
  int64_t offsets[tuning::kJointSearches] = {};
  for (; length > 1; length -= length / 2) {
    const int64_t leap = length / 2 * stride;
    for (int i = 0; i < count; ++i) {
      offsets[i] += leap & -int64_t{rank(load_key<Bits>(keys + leap + offsets[i])) >= wanted[i]};
    }
  }
  for (int i = 0; i < count; ++i) {
    found[i] = (rank(load_key<Bits>(keys + offsets[i])) == wanted[i]) != invert;
  }
}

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
  for (int64_t done = 0; done < count; done += tuning::kJointSearches) {
    const auto group = static_cast<int>(std::min<int64_t>(count - done, tuning::kJointSearches));
    Rank<Bits> wanted[tuning::kJointSearches];
    rank_run(elements, begin + done, group, wanted);
    ranker.specialize([&](auto rank) {
      search_group<Bits>(problem.keys.at(row, 0), problem.keys.stride, length, rank, wanted, group,
                         problem.invert, found + done);
    });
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
