// Sorts each segment's ranks and places, then gathers the keys by place, which keeps their bits.
//
// Threads take stretches of whole segments. A segment too long for one thread is shared by all. An
// offset below an earlier one counts as that one, so segments never overlap.
#include <algorithm>
#include <vector>

#include "cpu/buffer.h"
#include "cpu/compact/compact.h"
#include "cpu/ranked_row.h"
#include "cpu/records.h"
#include "cpu/sharing.h"
#include "cpu/sort/sort.h"
#include "cpu/sort/tuning.h"

namespace selectops::cpu {
namespace {

struct Segment {
  int64_t begin, end;

  int64_t size() const { return end - begin; }
};

// Consecutive segments for one thread. The first has the index `first`, and starts at `begin`.
struct Task {
  int64_t first, last, begin;
  int64_t longest = 0;  // of those that are not shared
};

struct Schedule {
  std::vector<Task> tasks;
  std::vector<Segment> shared;  // by all the threads, one after another
  int64_t longest_unshared = 0;
  Segment covered{};
};

// Calls visit(index, segment) for the task's segments.
template <class Visit>
void for_each_segment(const SegmentSortProblem& problem, const Task& task, const Visit& visit) {
  int64_t begin = task.begin;
  for (int64_t index = task.first; index < task.last; ++index) {
    const int64_t end = std::max(begin, problem.offsets.of(index + 1, problem.length));
    visit(index, Segment{begin, end});
    begin = end;
  }
}

Schedule make_schedule(const SegmentSortProblem& problem, int64_t threads, int64_t per_thread) {
  const int64_t begin = problem.offsets.of(0, problem.length);
  const int64_t share = ceil_div(problem.length, threads);
  Schedule schedule;
  schedule.longest_unshared = threads == 1 ? problem.length : std::max(share / 2, 2 * per_thread);
  schedule.covered = {begin, begin};
  schedule.tasks.push_back({0, problem.segments, begin});
  int64_t assigned = 0;
  for_each_segment(problem, Task(schedule.tasks[0]), [&](int64_t index, Segment segment) {
    schedule.covered.end = segment.end;
    if (segment.size() > schedule.longest_unshared) return schedule.shared.push_back(segment);
    if (assigned + segment.size() / 2 >= share * static_cast<int64_t>(schedule.tasks.size())) {
      schedule.tasks.back().last = index;
      schedule.tasks.push_back({index, problem.segments, segment.begin});
    }
    assigned += segment.size();
    schedule.tasks.back().longest = std::max(schedule.tasks.back().longest, segment.size());
  });
  return schedule;
}

template <class Bits, class Place>
class SegmentSorter {
 public:
  SegmentSorter(const SegmentSortProblem& problem, const Threads& threads)
      : problem_(problem),
        threads_(threads),
        ranker_(problem.dtype, problem.goal()),
        indices_{problem.indices, problem.index_width} {}

  void run() const {
    const int64_t per_thread = elements_per_thread(tuning::kSortingBytes);
    const auto threads_for = [&](int64_t size) {
      return std::clamp<int64_t>(size / per_thread, 1, threads_.count);
    };
    const Schedule schedule = make_schedule(problem_, threads_for(problem_.length), per_thread);
    leave({0, schedule.covered.begin});
    leave({schedule.covered.end, problem_.length});
    threads_.for_each(static_cast<int64_t>(schedule.tasks.size()), [&](int64_t task) {
      sort_alone(schedule.tasks[task], schedule.longest_unshared);
    });
    for (const Segment& segment : schedule.shared) {
      sort(segment, threads_for(segment.size()), make_buffer<Item>(2 * segment.size()).get());
    }
  }

 private:
  using Item = SortItem<Rank<Bits>, Place>;

  Bits* values() const { return static_cast<Bits*>(problem_.values); }

  void leave(Segment range) const {
    copy_records({problem_.input, 0, range.begin, sizeof(Bits)}, range.size(),
                 reinterpret_cast<char*>(values() + range.begin));
    indices_.write_rising(range.begin, range.size(), range.begin);
  }

  void read(Segment range, Item* items) const {
    RankedRow<Bits>(problem_.input, 0, ranker_)
        .for_each(range.begin, range.size(), [=](int64_t i, Rank<Bits> rank) {
          items[i] = {rank, static_cast<Place>(range.begin + i)};
        });
  }

  void write(Segment range, const Item* sorted) const {
    const RowInput input = problem_.input;
    Bits* out = values() + range.begin;
    for (int64_t i = 0; i < range.size(); ++i)
      out[i] = load_key<Bits>(input.at(0, sorted[i].place));
    indices_.write(range.begin, range.size(), [sorted](int64_t i) { return sorted[i].place; });
  }

  // `items` has room for twice the segment.
  void sort(Segment segment, int64_t parts, Item* items) const {
    const auto range = [segment](int64_t begin, int64_t end) {
      return Segment{segment.begin + begin, segment.begin + end};
    };
    sort_in_parts(
        threads_, parts, segment.size(), items,
        [&](int64_t begin, int64_t end, Item* out) { read(range(begin, end), out); },
        [&](int64_t begin, int64_t end, const Item* sorted) { write(range(begin, end), sorted); });
  }

  void sort_alone(const Task& task, int64_t longest_unshared) const {
    const Buffer<Item> items = make_buffer<Item>(2 * task.longest);
    for_each_segment(problem_, task, [&](int64_t /*index*/, Segment segment) {
      if (segment.size() > 0 && segment.size() <= longest_unshared) sort(segment, 1, items.get());
    });
  }

  const SegmentSortProblem& problem_;
  const Threads& threads_;
  Ranker<Bits> ranker_;
  IndexOutput indices_;
};

}  // namespace

void segment_sort(const SegmentSortProblem& problem, const Threads& threads) {
  dispatch_width(problem.dtype, [&](auto zero) {
    using Bits = decltype(zero);
    dispatch_place<Rank<Bits>>(problem.length, [&](auto place) {
      SegmentSorter<Bits, decltype(place)>(problem, threads).run();
    });
  });
}

}  // namespace selectops::cpu
