// Picks a row's winners from its candidates, puts them in their final order and writes them out.
//
// They arrive by rising position, so any stable sort by falling rank gives the order of ties too.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "core/topk_problem.h"
#include "cpu/buffer.h"
#include "cpu/ranked_row.h"
#include "cpu/simd/kernels.h"
#include "cpu/sort/sort.h"
#include "cpu/topk/cut.h"
#include "cpu/topk/plan.h"

namespace selectops::cpu {

template <class Bits>
const Bits* keys_of(const TopkProblem& problem, const RowSpan& span) {
  return static_cast<const Bits*>(problem.input) + span.at.input;
}

// Serves one thread, or one that leads `sorters` of them.
template <class Bits>
class Writer {
 public:
  using Word = Rank<Bits>;

  Writer(const TopkProblem& problem, const Threads& threads, int64_t sorters = 1)
      : problem_(problem),
        threads_(threads),
        sorters_(sorters),
        ranker_(problem.dtype, problem.goal) {}

  // May reorder `candidates`, whose ranks are read for kWidestVector bytes past their end.
  void write(const RowSpan& span, Entries<Word> candidates) {
    const int64_t count = std::min(candidates.count, problem_.k);
    const Word* const ranks = candidates.ranks;
    const int64_t* const positions = candidates.positions;
    if (count < candidates.count && !(problem_.sorted && sorts_all(candidates.count, count))) {
      keep_best(candidates, count, scratch_);
    }
    if (!problem_.sorted || candidates.count <= 1) {
      write_slots(span, 0, count, [=](int64_t i) { return positions[i]; });
    } else if (candidates.count <= kLongestCounted<Word>) {
      uint8_t order[kLongestCounted<Word>];
      rank_kernels<Word>().order_by_counting(ranks, static_cast<int>(candidates.count), order);
      write_slots(span, 0, count, [&order, positions](int64_t i) { return positions[order[i]]; });
    } else {
      sort(span, candidates.count, [=](int64_t begin, int64_t end, const auto& put) {
        for (int64_t i = begin; i < end; ++i) put(i, ranks[i], positions[i]);
      });
    }
    pad(span, count);
  }

  // Every key of the row is a candidate. Needs problem.sorted.
  void write_from_all(const RowSpan& span) {
    const RowInput input{reinterpret_cast<const char*>(keys_of<Bits>(problem_, span)), 0,
                         problem_.input_stride * int64_t{sizeof(Bits)}};
    const RankedRow<Bits> row(input, 0, ranker_);
    sort(span, span.length, [&](int64_t begin, int64_t end, const auto& put) {
      row.for_each(begin, end - begin,
                   [=](int64_t i, Word rank) { put(begin + i, rank, begin + i); });
    });
    pad(span, std::min(span.length, problem_.k));
  }

  // Fills one slot of `rows` neighbours, of which `span` is the first. They must not be ragged.
  template <class Position>
  void write_across(RowSpan span, int64_t slot, int64_t rows, const Position* positions) const {
    span.at.output += slot * problem_.output_stride;
    write_run(span, problem_.batch.stride[0], rows,
              [=](int64_t i) -> int64_t { return positions[i]; });
  }

  // The same for k = 1, when the winning keys are at hand.
  void write_bests(const RowSpan& span, int64_t rows, Bests<Bits> bests) const {
    const RowOffsets& step = problem_.batch.stride[0];
    if (problem_.wants_values) {
      fill<Bits>(problem_.values, span.at.output, step.output, rows,
                 [=](int64_t i) { return bests.keys[i]; });
    }
    write_run(span, step, rows, [=](int64_t i) { return bests.positions[i]; }, false);
  }

 private:
  template <class T, class Make>
  static void fill(void* array, int64_t first, int64_t stride, int64_t count, Make make) {
    T* const out = static_cast<T*>(array) + first;
    if (stride == 1) {
      for (int64_t i = 0; i < count; ++i) out[i] = static_cast<T>(make(i));
      return;
    }
    for (int64_t i = 0; i < count; ++i) out[i * stride] = static_cast<T>(make(i));
  }

  template <class IndexOf>
  void write_indices(int64_t first, int64_t stride, int64_t count, IndexOf index_of) const {
    if (problem_.index_width == 4) fill<int32_t>(problem_.indices, first, stride, count, index_of);
    if (problem_.index_width == 8) fill<int64_t>(problem_.indices, first, stride, count, index_of);
  }

  // Winner i is at position_of(i) in the row that is i times `step` from `span`.
  template <class PositionOf>
  void write_run(const RowSpan& span, RowOffsets step, int64_t count, PositionOf position_of,
                 bool with_values = true) const {
    if (problem_.wants_values && with_values) {
      fill<Bits>(problem_.values, span.at.output, step.output, count,
                 [=, keys = keys_of<Bits>(problem_, span), stride = problem_.input_stride](
                     int64_t i) { return keys[i * step.input + position_of(i) * stride]; });
    }
    if (problem_.ids.data == nullptr) {
      write_indices(span.at.output, step.output, count,
                    [=, first = span.first_index](int64_t i) { return first + position_of(i); });
    } else {
      write_indices(span.at.output, step.output, count, [&](int64_t i) {
        return problem_.ids[span.at.ids + i * step.ids + position_of(i) * problem_.ids_stride];
      });
    }
  }

  template <class PositionOf>
  void write_slots(RowSpan span, int64_t first_slot, int64_t count, PositionOf position_of,
                   bool with_values = true) const {
    RowOffsets step;
    step.output = problem_.output_stride;
    span.at.advance(step, first_slot);
    write_run(span, step, count, position_of, with_values);
  }

  void pad(const RowSpan& span, int64_t first_slot) const {
    for (int64_t slot = first_slot; slot < problem_.k; ++slot) {
      problem_.write_padding(span, ranker_.order(), slot);
    }
  }

  // visit(begin, end, put) calls put(i, rank, position) for those of the `count` candidates.
  template <class Visit>
  void sort(const RowSpan& span, int64_t count, const Visit& visit) {
    if (problem_.index_width == 0) return sort_as<void>(span, count, visit);
    dispatch_place<Word>(problem_.length,
                         [&](auto place) { sort_as<decltype(place)>(span, count, visit); });
  }

  // To read so many keys again would miss the cache, so values are made from their ranks. Only
  // zeros and NaNs are then fetched, as several bit patterns share their ranks.
  template <class Place, class Visit>
  void sort_as(const RowSpan& span, int64_t count, const Visit& visit) {
    using Item = SortItem<Word, Place>;
    const auto read = [&](int64_t begin, int64_t end, Item* items) {
      visit(begin, end, [=](int64_t i, Word rank, [[maybe_unused]] int64_t position) {
        items[i - begin].rank = rank;
        if constexpr (!std::is_void_v<Place>) items[i - begin].place = position;
      });
    };
    const auto write = [&](int64_t begin, int64_t end, const Item* sorted) {
      const int64_t winners = std::min(end, problem_.k) - begin;
      if (winners <= 0) return;
      if (problem_.wants_values) {
        fill<Bits>(problem_.values, span.at.output + begin * problem_.output_stride,
                   problem_.output_stride, winners, [=, order = ranker_.order()](int64_t i) {
                     return order.invert(sorted[i].rank);
                   });
      }
      if constexpr (!std::is_void_v<Place>) {
        write_slots(
            span, begin, winners, [=](int64_t i) -> int64_t { return sorted[i].place; }, false);
      }
    };
    const Item* const sorted =
        sort_in_parts(threads_, sorters_, count, scratch_.get<Item>(2 * count), read, write);

    const KeyOrder<Bits>& order = ranker_.order();
    if (!problem_.wants_values || order.is_integer()) return;
    for (const Word rank : {order.origin, order.nan_rank}) {
      const auto slot_after = [&](auto goes_before) {
        return std::partition_point(sorted, sorted + std::min(count, problem_.k), goes_before) -
               sorted;
      };
      const int64_t begin = slot_after([=](Item item) { return item.rank > rank; });
      const int64_t end = slot_after([=](Item item) { return item.rank >= rank; });
      if constexpr (std::is_void_v<Place>) {
        restore_bits(span, rank, begin, end);
      } else {
        for (int64_t slot = begin; slot < end; ++slot) {
          problem_.write_value(span, slot, problem_.key<Bits>(span, sorted[slot].place));
        }
      }
    }
  }

  // Gives the slots [begin, end) the row's first keys that have `rank`.
  void restore_bits(const RowSpan& span, Word rank, int64_t begin, int64_t end) const {
    const KeyOrder<Bits> order = ranker_.order();
    for (int64_t position = 0; begin < end && position < span.length; ++position) {
      const Bits key = problem_.key<Bits>(span, position);
      problem_.write_value(span, begin, key);
      begin += order.rank(key) == rank ? 1 : 0;
    }
  }

  const TopkProblem& problem_;
  const Threads& threads_;
  int64_t sorters_;
  Ranker<Bits> ranker_;
  Scratch scratch_;
};

}  // namespace selectops::cpu
