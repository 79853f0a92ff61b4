// Sorts each segment's ranks and places, then gathers the keys by place, which keeps their bits.
//
// Threads take stretches of whole segments. A segment too long for one thread is cut into a part
// for each, and the sorted parts are merged in rounds that all the threads share by merge path. An
// offset below an earlier one counts as that one, so segments never overlap.
#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>
#include <vector>

#include "core/merge_path.h"
#include "cpu/buffer.h"
#include "cpu/compact/compact.h"
#include "cpu/compact/radix_sort.h"
#include "cpu/compact/tuning.h"
#include "cpu/ranked_row.h"
#include "cpu/records.h"
#include "cpu/sharing.h"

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

// Writes the results [begin, end) of merging two sorted arrays of items to the same places in
// `out`.
template <class Item>
void merge_items(const Item* a, int64_t a_count, const Item* b, int64_t b_count, Segment results,
                 Item* out) {
  int64_t i = merge_path(results.begin, a_count, b_count,
                         [=](int64_t in_a, int64_t in_b) { return a[in_a].rank >= b[in_b].rank; });
  int64_t at = results.begin;
  for (; at < results.end && i < a_count && at - i < b_count; ++at) {
    const Item* const next[] = {b + at - i, a + i};
    const bool from_a = next[1]->rank >= next[0]->rank;
    out[at] = *next[from_a];
    i += from_a;
  }
  std::copy_n(i < a_count ? a + i : b + at - i, results.end - at, out + at);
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
    for_each_task(static_cast<int64_t>(schedule.tasks.size()), [&](int64_t task) {
      sort_alone(schedule.tasks[task], schedule.longest_unshared);
    });
    for (const Segment& segment : schedule.shared)
      sort_shared(segment, threads_for(segment.size()));
  }

 private:
  using Item = SortItem<Rank<Bits>, Place>;

  template <class Function>
  void for_each_task(int64_t count, const Function& function) const {
    threads_.parallel_for(count, 1, [&](int64_t first, int64_t last) {
      for (int64_t task = first; task < last; ++task) function(task);
    });
  }

  Bits* values() const { return static_cast<Bits*>(problem_.values); }

  void leave(Segment range) const {
    copy_records({problem_.input, 0, range.begin, sizeof(Bits)}, range.size(),
                 reinterpret_cast<char*>(values() + range.begin));
    indices_.write_rising(range.begin, range.size(), range.begin);
  }

  // The result is in `sorted`.
  void sort(Segment range, Item* items, Item* sorted) const {
    RankedRow<Bits>(problem_.input, 0, ranker_)
        .for_each(range.begin, range.size(), [=](int64_t i, Rank<Bits> rank) {
          items[i] = {rank, static_cast<Place>(range.begin + i)};
        });
    radix_sort(items, sorted, range.size(), sorted);
  }

  void write(Segment range, const Item* sorted) const {
    const RowInput input = problem_.input;
    Bits* out = values() + range.begin;
    for (int64_t i = 0; i < range.size(); ++i)
      out[i] = load_key<Bits>(input.at(0, sorted[i].place));
    indices_.write(range.begin, range.size(), [sorted](int64_t i) { return sorted[i].place; });
  }

  void sort_alone(const Task& task, int64_t longest_unshared) const {
    const Buffer<Item> items = make_buffer<Item>(2 * task.longest);
    for_each_segment(problem_, task, [&](int64_t /*index*/, Segment segment) {
      if (segment.size() == 0 || segment.size() > longest_unshared) return;
      Item* sorted = items.get() + segment.size();
      sort(segment, items.get(), sorted);
      write(segment, sorted);
    });
  }

  void sort_shared(Segment segment, int64_t parts) const {
    const Buffer<Item> items = make_buffer<Item>(2 * segment.size());
    Item* spare = items.get();
    Item* sorted = spare + segment.size();
    const auto edge = [&](int64_t part) {
      return part_begin(segment.size(), parts, std::min(part, parts));
    };
    const auto range = [&](int64_t part) {
      return Segment{segment.begin + edge(part), segment.begin + edge(part + 1)};
    };
    for_each_task(
        parts, [&](int64_t part) { sort(range(part), spare + edge(part), sorted + edge(part)); });
    for (int64_t width = 1; width < parts; width *= 2, std::swap(sorted, spare)) {
      for_each_task(parts, [&](int64_t part) {
        const int64_t first = part - part % (2 * width);
        const int64_t begin = edge(first);
        const int64_t middle = edge(first + width);
        merge_items(sorted + begin, middle - begin, sorted + middle,
                    edge(first + 2 * width) - middle, {edge(part) - begin, edge(part + 1) - begin},
                    spare + begin);
      });
    }
    for_each_task(parts, [&](int64_t part) { write(range(part), sorted + edge(part)); });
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
    // Beside a 64-bit rank, a narrow place would save nothing.
    if constexpr (sizeof(Bits) < sizeof(uint64_t)) {
      if (problem.length <= std::numeric_limits<uint32_t>::max()) {
        return SegmentSorter<Bits, uint32_t>(problem, threads).run();
      }
    }
    SegmentSorter<Bits, uint64_t>(problem, threads).run();
  });
}

}  // namespace selectops::cpu
