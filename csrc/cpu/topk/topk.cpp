// Shares the work among the threads. A task is a part of a group of neighbouring rows, and usually
// all of one row.
#include "cpu/topk/topk.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "core/balanced_path.h"
#include "cpu/sharing.h"
#include "cpu/simd/kernels.h"
#include "cpu/topk/parts.h"
#include "cpu/topk/shortlist.h"
#include "cpu/topk/transpose.h"
#include "cpu/topk/writer.h"

namespace selectops::cpu {
namespace {

struct Task {
  int64_t first_row;
  int64_t rows;
  int64_t part;
};

// The positions [begin, end) of a row.
struct Range {
  int64_t begin;
  int64_t end;
};

// The segment at which each thread starts, then the end. A segment goes to the thread in whose
// share of the work its middle lies. Whatever the offsets hold, the cuts never fall.
std::vector<int64_t> share_segments(const TopkProblem& problem, const TopkPlan& plan) {
  const auto middle = [&](int64_t row) {
    const RowSpan span = problem.locate(row);
    return span.first_index + span.length / 2 + row * plan.row_keys + plan.row_keys / 2;
  };
  const int64_t start = problem.locate(0).first_index;
  const RowSpan last = problem.locate(problem.rows - 1);
  const int64_t total = last.first_index + last.length - start + problem.rows * plan.row_keys;
  std::vector<int64_t> cuts(plan.threads + 1, problem.rows);
  cuts[0] = 0;
  for (int64_t i = 1; i < plan.threads; ++i) {
    const int64_t from = cuts[i - 1];
    const int64_t goal = start + part_begin(total, plan.threads, i);
    cuts[i] =
        from + gallop(problem.rows - from, [&](int64_t j) { return middle(from + j) < goal; });
  }
  return cuts;
}

template <class Bits>
class Topk {
 public:
  Topk(const TopkProblem& problem, const TopkPlan& plan, const Threads& threads)
      : problem_(problem),
        plan_(plan),
        threads_(threads),
        groups_across_(ceil_div(problem.batch.size[0], plan.columns)) {}

  void run() {
    if (plan_.walk == TopkWalk::Sort) {
      return write_rows<Bits>(
          problem_, plan_, threads_, plan_.grain,
          [&](auto& writer, int64_t row) { writer.write_from_all(problem_.locate(row)); });
    }
    if (plan_.parts > 1 || plan_.sorters > 1) parts_.emplace(problem_, plan_);
    const int64_t tasks = problem_.rows / problem_.batch.size[0] * groups_across_ * plan_.parts;
    const auto work = [&](int64_t first, int64_t last) {
      if (plan_.walk == TopkWalk::Rows) {
        select_rows(first, last);
      } else if (plan_.walk == TopkWalk::CopiedRows) {
        select_copied_rows(first, last);
      } else if (plan_.walk == TopkWalk::ShortRows) {
        select_short_rows(first, last);
      } else {
        find_best(first, last);
      }
    };
    if (problem_.ragged == Extents::Offsets && tasks == problem_.rows && plan_.threads > 1) {
      const std::vector<int64_t> cuts = share_segments(problem_, plan_);
      threads_.for_each(plan_.threads, [&](int64_t i) { work(cuts[i], cuts[i + 1]); });
    } else {
      threads_.parallel_for(tasks, plan_.grain, work);
    }
    if (parts_) parts_->write_all(threads_);
  }

 private:
  using Word = Rank<Bits>;

  Task task_of(int64_t index) const {
    if (plan_.columns == 1 && plan_.parts == 1) return {index, 1, 0};
    const int64_t width = problem_.batch.size[0];
    const int64_t group = index / plan_.parts;
    const int64_t begin = part_begin(width, groups_across_, group % groups_across_);
    const int64_t end = part_begin(width, groups_across_, group % groups_across_ + 1);
    return {group / groups_across_ * width + begin, end - begin, index % plan_.parts};
  }

  Range range_of(const Task& task, int64_t length) const {
    if (plan_.parts == 1) return {0, length};
    return {part_begin(length, plan_.parts, task.part),
            part_begin(length, plan_.parts, task.part + 1)};
  }

  void select_rows(int64_t first, int64_t last) {
    Selection<Bits> selection(problem_, plan_);
    Shortlist<Bits> list(selection);
    Writer<Bits> writer(problem_, threads_);
    for (int64_t index = first; index < last; ++index) {
      const Task task = task_of(index);
      const RowSpan span = problem_.locate(task.first_row);
      const auto [begin, end] = range_of(task, span.length);
      list.offer(keys_of<Bits>(problem_, span) + begin, end - begin, begin);
      if (parts_) {
        parts_->store(task.first_row, task.part, list.take(), selection.cut);
      } else {
        writer.write(span, list.take());
      }
    }
  }

  // A group's rows advance a run at a time, so each cache line of interleaved rows is read once.
  void select_copied_rows(int64_t first, int64_t last) {
    Selection<Bits> selection(problem_, plan_);
    std::vector<Shortlist<Bits>> lists;
    const int64_t list_count = plan_.run < problem_.length ? plan_.columns : 1;
    lists.reserve(list_count);
    for (int64_t i = 0; i < list_count; ++i) lists.emplace_back(selection);
    Writer<Bits> writer(problem_, threads_);
    std::vector<RowSpan> spans(plan_.columns);
    const int64_t pitch = copy_pitch(plan_.run, sizeof(Bits));
    const Buffer<Bits> copy = make_buffer<Bits>(plan_.columns * pitch);

    for (int64_t index = first; index < last; ++index) {
      const Task task = task_of(index);
      int64_t longest = 0;
      for (int64_t i = 0; i < task.rows; ++i) {
        spans[i] = problem_.locate(task.first_row + i);
        longest = std::max(longest, spans[i].length);
      }
      auto [begin, end] = range_of(task, longest);
      do {
        const int64_t run_end = std::min(begin + plan_.run, end);
        copy_lines(keys_of<Bits>(problem_, spans[0]) + begin * problem_.input_stride,
                   {task.rows, problem_.batch.stride[0].input},
                   {run_end - begin, problem_.input_stride}, copy.get(), pitch);
        for (int64_t i = 0; i < task.rows; ++i) {
          Shortlist<Bits>& list = lists[list_count > 1 ? i : 0];
          list.offer(copy.get() + i * pitch, std::min(run_end, spans[i].length) - begin, begin);
          if (run_end < end) continue;
          if (parts_) {
            parts_->store(task.first_row + i, task.part, list.take(), selection.cut);
          } else {
            writer.write(spans[i], list.take());
          }
        }
        begin = run_end;
      } while (begin < end);
    }
  }

  // Copies a group so that its rows are adjacent, into at least a vector of them.
  Tile<Bits> side_by_side(const Bits* keys, int64_t rows, int64_t length, Bits* copy) const {
    copy_lines(keys, {length, problem_.input_stride}, {rows, problem_.batch.stride[0].input}, copy,
               side_pitch());
    return {copy, std::max<int64_t>(rows, kWidestVector / sizeof(Bits)), length, side_pitch()};
  }

  int64_t side_pitch() const { return copy_pitch(plan_.columns, sizeof(Bits)); }

  void select_short_rows(int64_t first, int64_t last) {
    const LaneOrder<Bits> order(problem_.dtype, problem_.goal);
    const Writer<Bits> writer(problem_, threads_);
    const int64_t length = problem_.length;
    const int64_t k = problem_.k;
    const int64_t pitch = side_pitch();
    std::vector<Bits> copy(2 * length * pitch);
    Bits* const slots = copy.data() + length * pitch;
    const Buffer<uint8_t> buffer = make_buffer<uint8_t>((length + 1) * pitch);
    uint8_t* const positions = buffer.get();  // by slot, then by row
    for (int64_t index = first; index < last; ++index) {
      const auto [first_row, rows, part] = task_of(index);
      const RowSpan span = problem_.locate(first_row);
      const Tile<Bits> tile =
          side_by_side(keys_of<Bits>(problem_, span), rows, length, copy.data());
      key_kernels<Bits>().order_columns(tile, order, slots);
      if (problem_.sorted) {
        for (int64_t i = 0; i < length; ++i) {
#pragma GCC unroll 4
          for (int64_t row = 0; row < rows; ++row)
            positions[slots[i * pitch + row] * pitch + row] = i;
        }
      } else {
        for (int64_t row = 0; row < rows; ++row) {
          for (int64_t i = 0, kept = 0; i < length; ++i) {
            positions[kept * pitch + row] = i;
            kept += static_cast<int64_t>(slots[i * pitch + row]) < k ? 1 : 0;
          }
        }
      }
      for (int64_t slot = 0; slot < k; ++slot) {
        writer.write_across(span, slot, rows, positions + slot * pitch);
      }
    }
  }

  void find_best(int64_t first, int64_t last) {
    const KeyKernels<Bits>& kernels = key_kernels<Bits>();
    const LaneOrder<Bits> order(problem_.dtype, problem_.goal);
    const Writer<Bits> writer(problem_, threads_);
    const int64_t row_stride = problem_.batch.stride[0].input;
    std::vector<Bits> copy(plan_.walk == TopkWalk::BestOfCopy ? problem_.length * side_pitch() : 0);
    alignas(kWidestVector) Bits best_keys[kMostColumns];
    alignas(kWidestVector) int64_t positions[kMostColumns];
    const Bests<Bits> bests{best_keys, parts_ || problem_.index_width != 0 ? positions : nullptr};
    Scratch unused;
    for (int64_t index = first; index < last; ++index) {
      const Task task = task_of(index);
      const RowSpan span = problem_.locate(task.first_row);
      const auto [begin, end] = range_of(task, problem_.length);
      const int64_t length = end - begin;
      const Bits* const keys = keys_of<Bits>(problem_, span) + begin * problem_.input_stride;
      if (plan_.walk == TopkWalk::BestOfRows) {
        kernels.best_of_rows({keys, task.rows, length, row_stride}, order, bests);
      } else {
        const Tile<Bits> tile = plan_.walk == TopkWalk::BestOfCopy
                                    ? side_by_side(keys, task.rows, length, copy.data())
                                    : Tile<Bits>{keys, task.rows, length, problem_.input_stride};
        kernels.best_of_columns(tile, order, bests);
      }
      if (!parts_) writer.write_bests(span, task.rows, bests);
      for (int64_t i = 0; parts_ && i < task.rows; ++i) {
        Word rank = order.rank(best_keys[i]);
        positions[i] += begin;
        parts_->store(task.first_row + i, task.part, {&rank, positions + i, 1}, unused);
      }
    }
  }

  const TopkProblem& problem_;
  const TopkPlan& plan_;
  const Threads& threads_;
  int64_t groups_across_;  // the first batch dim
  std::optional<PartWinners<Bits>> parts_;
};

}  // namespace

void topk(const TopkProblem& problem, const TopkPlan& plan, const Threads& threads) {
  dispatch_width(problem.dtype,
                 [&](auto zero) { Topk<decltype(zero)>(regrouped(problem), plan, threads).run(); });
}

}  // namespace selectops::cpu
