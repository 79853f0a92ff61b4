// Shares the rows of a set operation among threads, and splits them when there are too few.
//
// A row for n threads is cut into n + 1 stretches, each starting where the one before ends. First
// one thread writes the opening stretch while the others count all but the last. Then every
// stretch knows where its results go, and the n that remain are written.
#include "cpu/sets/sets.h"

#include <vector>

#include "cpu/ranked_row.h"
#include "cpu/sets/cut.h"
#include "cpu/sets/walker.h"
#include "cpu/sets/writer.h"
#include "cpu/sharing.h"

namespace selectops::cpu {
namespace {

using Mode = SetWriter::Mode;

template <class Bits>
class SetRunner {
 public:
  SetRunner(const SetProblem& problem, const Threads& threads)
      : problem_(problem),
        ranker_(problem.dtype, problem.goal()),
        sharing_(threads, problem.rows, problem.a_length + problem.b_length,
                 ordered_per_thread(problem)) {}

  void run() const {
    if (sharing_.shares() > 1) return run_split_rows();
    sharing_.for_rows([this](int64_t first, int64_t last) {
      for (int64_t row = first; row < last; ++row) {
        SetWriter writer(problem_, row, 0, Mode::Write);
        Walker(problem_, ranker_, writer).walk({}, row_end(row));
        problem_.counts[row] = writer.position();
        if (problem_.pad) writer.pad_to(problem_.capacity);
      }
    });
  }

 private:
  struct Stretch {
    RowCut from{}, to{};
    int64_t results = 0;
    int64_t position = 0;  // of its first result
  };

  RowCut row_end(int64_t row) const {
    return {problem_.a_lengths.of(row, problem_.a_length),
            problem_.b_lengths.of(row, problem_.b_length)};
  }

  // The opening stretch is the shorter, as counting takes about half as long as writing.
  void cut_row(int64_t row, Stretch* stretches, int64_t count) const {
    const RankedRow<Bits> a(problem_.a, row, ranker_);
    const RankedRow<Bits> b(problem_.b, row, ranker_);
    const RowCut end = row_end(row);
    RowCut at{};
    for (int64_t i = 0; i < count; ++i) {
      const int64_t goal = part_begin(end.a + end.b, 2 * count - 1, 2 * i + 1);
      stretches[i].from = at;
      stretches[i].to = at = advance(a, b, at, end, greater<int64_t>(goal - at.a - at.b, 0));
    }
  }

  void walk(int64_t row, Stretch& stretch, Mode mode) const {
    SetWriter writer(problem_, row, stretch.position, mode);
    Walker(problem_, ranker_, writer).walk(stretch.from, stretch.to);
    stretch.results = writer.position() - stretch.position;
  }

  void run_split_rows() const {
    const int64_t per_row = sharing_.shares() + 1;
    std::vector<Stretch> all(problem_.rows * per_row);
    const auto of = [&](int64_t row) { return all.data() + row * per_row; };
    for (int64_t row = 0; row < problem_.rows; ++row) cut_row(row, of(row), per_row);

    sharing_.for_shares([&](int64_t row, int64_t share) {
      walk(row, of(row)[share], share == 0 ? Mode::Write : Mode::Count);
    });
    for (int64_t row = 0; row < problem_.rows; ++row) {
      for (Stretch* next = of(row) + 1; next != of(row + 1); ++next) {
        next->position = next[-1].position + next[-1].results;
      }
    }
    sharing_.for_shares([&](int64_t row, int64_t share) {
      Stretch& stretch = of(row)[share + 1];
      walk(row, stretch, Mode::Write);
      if (share + 2 == per_row) problem_.counts[row] = stretch.position + stretch.results;
    });
    if (!problem_.pad) return;
    sharing_.pad_rows(problem_.counts, problem_.capacity,
                      [this](int64_t row, int64_t begin, int64_t end) {
                        SetWriter(problem_, row, begin, Mode::Write).pad_to(end);
                      });
  }

  const SetProblem& problem_;
  Ranker<Bits> ranker_;
  RowSharing sharing_;
};

}  // namespace

void set_operation(const SetProblem& problem, const Threads& threads) {
  dispatch_width(problem.dtype,
                 [&](auto zero) { SetRunner<decltype(zero)>(problem, threads).run(); });
}

}  // namespace selectops::cpu
