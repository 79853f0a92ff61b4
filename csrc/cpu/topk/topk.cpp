// Shares the rows, or the parts of a few long ones, among the threads.
#include "cpu/topk/topk.h"

#include <algorithm>

#include "cpu/topk/columns.h"
#include "cpu/topk/parts.h"
#include "cpu/topk/selectors.h"
#include "cpu/topk/writer.h"

namespace selectops::cpu {
namespace {

template <class Bits, class Selector>
void select_rows(const TopkProblem& problem, const TopkPlan& plan, const Threads& threads) {
  threads.parallel_for(problem.rows, plan.grain, [&](int64_t begin, int64_t end) {
    Selector selector(problem, plan);
    const Writer<Bits> writer(problem);
    for (int64_t row = begin; row < end; ++row) {
      const RowSpan span = problem.locate(row);
      writer.write(span, selector.winners(keys_of<Bits>(problem, span), {0, span.length}));
    }
  });
}

template <class Bits, class Selector>
void select_parts(const TopkProblem& problem, const TopkPlan& plan, const Threads& threads) {
  PartWinners<Bits> winners(problem, plan.parts);
  threads.parallel_for(problem.rows * plan.parts, plan.grain, [&](int64_t begin, int64_t end) {
    Selector selector(problem, plan);
    for (int64_t task = begin; task < end; ++task) {
      const int64_t row = task / plan.parts;
      const int64_t part = task % plan.parts;
      const RowSpan span = problem.locate(row);
      const Range range = part_of(span.length, part, plan.parts);
      winners.store(row, part, selector.winners(keys_of<Bits>(problem, span), range));
    }
  });
  winners.write_all(threads);
}

template <class Bits, class Selector>
void select(const TopkProblem& problem, const TopkPlan& plan, const Threads& threads) {
  if (plan.parts == 1) {
    select_rows<Bits, Selector>(problem, plan, threads);
  } else {
    select_parts<Bits, Selector>(problem, plan, threads);
  }
}

// Calls report(row, part, winner) for every part of every row.
template <class Bits, class Report>
void scan_columns(const TopkProblem& problem, const TopkPlan& plan, const Threads& threads,
                  const Report& report) {
  const KeyOrder<Bits> order(problem.dtype, problem.goal);
  const int64_t width = problem.batch.size[0];
  const int64_t groups_across = ceil_div(width, plan.columns);
  const int64_t groups = problem.rows / width * groups_across;
  threads.parallel_for(groups * plan.parts, plan.grain, [&](int64_t begin, int64_t end) {
    Rank<Bits> ranks[tuning::kMostColumns];
    int64_t positions[tuning::kMostColumns];
    for (int64_t task = begin; task < end; ++task) {
      const int64_t group = task / plan.parts;
      const int64_t part = task % plan.parts;
      const int64_t first_column = group % groups_across * plan.columns;
      const int64_t first_row = group / groups_across * width + first_column;
      const int64_t columns = std::min(plan.columns, width - first_column);
      const Range range = part_of(problem.length, part, plan.parts);
      find_column_winners(keys_of<Bits>(problem, problem.locate(first_row)), range, columns,
                          problem.batch.stride[0].input, order, ranks, positions);
      const int64_t found = range.length() > 0 ? 1 : 0;
      for (int64_t i = 0; i < columns; ++i) {
        report(first_row + i, part, Entries<Rank<Bits>>{ranks + i, positions + i, found});
      }
    }
  });
}

template <class Bits>
void select_columns(const TopkProblem& problem, const TopkPlan& plan, const Threads& threads) {
  using Winner = Entries<Rank<Bits>>;
  if (plan.parts == 1) {
    const KeyOrder<Bits> order(problem.dtype, problem.goal);
    scan_columns<Bits>(problem, plan, threads, [&](int64_t row, int64_t /*part*/, Winner winner) {
      problem.write_winner(problem.locate(row), order, 0, *winner.ranks, *winner.positions);
    });
    return;
  }
  PartWinners<Bits> winners(problem, plan.parts);
  scan_columns<Bits>(problem, plan, threads, [&](int64_t row, int64_t part, Winner winner) {
    winners.store(row, part, winner);
  });
  winners.write_all(threads);
}

}  // namespace

void topk(const TopkProblem& problem, const TopkPlan& plan, const Threads& threads) {
  dispatch_width(problem.dtype, [&](auto zero) {
    using Bits = decltype(zero);
    if (plan.algorithm == TopkAlgorithm::Select) {
      select<Bits, Select<Bits>>(problem, plan, threads);
    } else if (plan.columns > 0) {
      select_columns<Bits>(problem, plan, threads);
    } else if (problem.k == 1) {
      select<Bits, Best<Bits>>(problem, plan, threads);
    } else {
      select<Bits, Filter<Bits>>(problem, plan, threads);
    }
  });
}

}  // namespace selectops::cpu
