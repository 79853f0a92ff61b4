// Walks a stretch of one row: by galloping while that pays, and key by key where it does not.
//
// A gallop takes a whole run of like steps, so unequal sizes, disjoint ranges and long runs of one
// key all cost a search and a copy. Both ways take each key once, sorted or not, so the results
// always fit the capacity. With `unique`, a step counts only if it takes the first copy of its key.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/set_problem.h"
#include "cpu/flags.h"
#include "cpu/ranked_row.h"
#include "cpu/sets/chain.h"
#include "cpu/sets/cut.h"
#include "cpu/sets/tuning.h"
#include "cpu/sets/writer.h"

namespace selectops::cpu {

template <class Bits>
class Walker {
 public:
  Walker(const SetProblem& problem, const Ranker<Bits>& ranker, SetWriter& writer)
      : problem_(problem),
        a_(problem.a, writer.row(), ranker),
        b_(problem.b, writer.row(), ranker),
        writer_(writer) {}

  void walk(RowCut at, RowCut to) {
    while (at.a < to.a && at.b < to.b) {
      if (keys_between(at, to) < tuning::kShortestChainedWalk) {
        walk_densely<1>(at, to);
        return;
      }
      const RowCut from = at;
      if (to.b - at.b >= (to.a - at.a) * tuning::kSoughtRatio) {
        at = seek_group(a_, &RowCut::a, b_, &RowCut::b, at, to);
      } else if (to.a - at.a >= (to.b - at.b) * tuning::kSoughtRatio) {
        at = seek_group(b_, &RowCut::b, a_, &RowCut::a, at, to);
      }
      if (keys_between(from, at) >= tuning::kShortestSoughtGroup) continue;
      at = gallop_in_credit(at, to);
      if (at.a < to.a && at.b < to.b) at = walk_densely<tuning::kChains>(at, to);
    }
    take_rest(at, to);
  }

 private:
  using Side = int64_t RowCut::*;

  // Takes a group of the short side's keys. One gallop would wait for each of its cache misses, so
  // the long side's runs between them are found together.
  RowCut seek_group(const RankedRow<Bits>& few, Side in_few, const RankedRow<Bits>& many,
                    Side in_many, RowCut at, RowCut to) {
    const int64_t first = at.*in_few;
    const auto count =
        static_cast<int>(std::min<int64_t>(to.*in_few - first, tuning::kJointSearches));
    Rank<Bits> wanted[tuning::kJointSearches];
    int64_t places[tuning::kJointSearches];
    rank_run(few, first, count, wanted);
    const int64_t end = many.skip_before(wanted[count - 1], at.*in_many + 1, to.*in_many);
    many.search_jointly(at.*in_many, end - at.*in_many, count, places,
                        [&](int i, Rank<Bits> rank) { return rank > wanted[i]; });
    while (at.*in_few < first + count && at.*in_many < to.*in_many) {
      const int64_t i = at.*in_few - first;
      RowCut next = at;
      next.*in_many = greater(at.*in_many, places[i] + (many[places[i]] > wanted[i] ? 1 : 0));
      take_rest(at, next);
      at = next.*in_many < to.*in_many ? take_run(next, to) : next;
    }
    return at;
  }

  RowCut gallop_in_credit(RowCut at, RowCut to) {
    int64_t credit = tuning::kFirstCredit;
    while (credit > 0 && at.a < to.a && at.b < to.b) {
      const RowCut next = take_run(at, to);
      credit = std::min(credit + keys_between(at, next) - tuning::kGallopCost, tuning::kMostCredit);
      at = next;
    }
    return at;
  }

  // Takes up to `Count` blocks of equal size, and returns where they end.
  template <int Count>
  RowCut walk_densely(RowCut from, RowCut to) {
    Chains<Bits, Count> chains(a_, b_);
    RowCut at = from;
    bool is_loaded = true;
    for (int chain = 0; chain < Count; ++chain) {
      const int64_t share = ceil_div<int64_t>(keys_between(at, to), Count - chain);
      const RowCut next = advance(a_, b_, at, to, std::min<int64_t>(share, tuning::kChainKeys - 1));
      is_loaded = is_loaded &&
                  chains.load(chain, {writer_.row(), at.a, at.b, static_cast<int>(next.a - at.a),
                                      static_cast<int>(next.b - at.b)});
      at = next;
    }
    if (is_loaded) {
      chains.walk();
      for (int chain = 0; chain < Count; ++chain) chains.write(chain, problem_, writer_);
    } else {
      while (from.a < at.a && from.b < at.b) from = take_run(from, at);
      take_rest(from, at);
    }
    return at;
  }

  // Needs a key on each side, and takes at least one.
  RowCut take_run(RowCut at, RowCut to) {
    const Rank<Bits> of_a = a_[at.a];
    const Rank<Bits> of_b = b_[at.b];
    if (of_a != of_b) {
      const RowCut next = of_a > of_b ? RowCut{a_.skip_before(of_b, at.a + 1, to.a), at.b}
                                      : RowCut{at.a, b_.skip_before(of_a, at.b + 1, to.b)};
      take_rest(at, next);
      return next;
    }
    const RowCut end{a_.skip_through(of_a, at.a + 1, to.a), b_.skip_through(of_b, at.b + 1, to.b)};
    const int64_t pairs = std::min(end.a - at.a, end.b - at.b);
    if (problem_.operation.keeps_pairs) {
      writer_.append_run(Step::Pair, at, problem_.unique ? int64_t{a_.is_head(at.a)} : pairs);
    }
    if (!problem_.unique) take_rest({at.a + pairs, at.b + pairs}, end);
    return end;
  }

  // Takes keys that have no partners. Only one side may have any.
  void take_rest(RowCut at, RowCut to) {
    const Step step = at.a < to.a ? Step::OnlyA : Step::OnlyB;
    const int64_t count = keys_between(at, to);
    if (count == 0 || !keeps(problem_.operation, step)) return;
    if (!problem_.unique) {
      writer_.append_run(step, at, count);
    } else if (step == Step::OnlyA) {
      take_heads(step, a_, at.a, to.a);
    } else {
      take_heads(step, b_, at.b, to.b);
    }
  }

  void take_heads(Step step, const RankedRow<Bits>& row, int64_t begin, int64_t end) {
    while (begin < end) {
      const auto count = static_cast<int>(std::min<int64_t>(end - begin, tuning::kBlock));
      if (const Rank<Bits> key = row[begin]; key == row[begin + count - 1]) {
        writer_.append_run(step, {begin, begin}, row.is_head(begin));
        begin = row.skip_through(key, begin + count, end);
      } else {
        take_block_of_heads(step, row, begin, count);
        begin += count;
      }
    }
  }

  void take_block_of_heads(Step step, const RankedRow<Bits>& row, int64_t begin, int count) {
    uint8_t flags[tuning::kBlock + kFlagGroup];
    Slot slots[tuning::kBlock + kFlagGroup];
    flag_heads(row, begin, count, flags);
    const int heads = list_flagged(flags, count, slots);
    if (heads == count) {
      writer_.append_run(step, {begin, begin}, count);
    } else if (step == Step::OnlyA) {
      writer_.append({writer_.row(), begin, 0, count, 0}, {slots, nullptr, heads});
    } else {
      writer_.append({writer_.row(), 0, begin, 0, count}, {slots, slots, heads});
    }
  }

  const SetProblem& problem_;
  RankedRow<Bits> a_, b_;
  SetWriter& writer_;
};

}  // namespace selectops::cpu
