// A stable sort of ranks, falling, together with their places.
//
// A pass takes its digit from the top of the range that its ranks really span, and has about as
// many buckets as items. So a few passes leave only tiny buckets, however wide the keys are, and
// one insertion sort finishes them all. Each pass narrows the range, which bounds the depth.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/host_device.h"
#include "cpu/compact/tuning.h"
#include "cpu/vectorized.h"

namespace selectops::cpu {

template <class Word, class Place>
struct SortItem {
  Word rank;
  Place place;
};

template <class Word>
constexpr int kLongestCountedSort = tuning::kCountedSortBytes / sizeof(Word);

// An item's place in the order is the number of those that go before it.
template <class Word, class Place>
SELECTOPS_VECTORIZED void sort_by_counting(const SortItem<Word, Place>* items, int count,
                                           SortItem<Word, Place>* sorted) {
  constexpr int kGroup = 8;
  static_assert(kLongestCountedSort<Word> % kGroup == 0);
  Word ranks[kLongestCountedSort<Word>];
  for (int i = 0; i < count; ++i) ranks[i] = items[i].rank;
  for (int i = count; i % kGroup != 0; ++i) ranks[i] = 0;
  for (int first = 0; first < count; first += kGroup) {
    Word before[kGroup] = {};
    const Word* own = ranks + first;
    for (int other = 0; other < count; ++other) {
      const Word rank = ranks[other];
#pragma GCC unroll 1
      for (int i = 0; i < kGroup; ++i) {
        before[i] += (rank > own[i]) | ((rank == own[i]) & (other < first + i));
      }
    }
    for (int i = 0; i < std::min(kGroup, count - first); ++i) sorted[before[i]] = items[first + i];
  }
}

// `items` and `sorted` may be the same.
template <class Item>
void sort_by_insertion(const Item* items, int64_t count, Item* sorted) {
  for (int64_t i = 0; i < count; ++i) {
    const Item item = items[i];
    int64_t at = i;
    for (; at > 0 && sorted[at - 1].rank < item.rank; --at) sorted[at] = sorted[at - 1];
    sorted[at] = item;
  }
}

// The result is in `sorted`, which is either `items` or `spare`. The other is overwritten.
template <class Word, class Place>
void radix_sort(SortItem<Word, Place>* items, SortItem<Word, Place>* spare, int64_t count,
                SortItem<Word, Place>* sorted) {
  if (count <= kLongestCountedSort<Word>) {
    sort_by_counting(items, static_cast<int>(count), spare);
    if (sorted == items) std::copy_n(spare, count, items);
    return;
  }
  Word top = items[0].rank;
  Word bottom = top;
  bool is_sorted = true;
  for (int64_t i = 1; i < count; ++i) {
    top = std::max(top, items[i].rank);
    bottom = std::min(bottom, items[i].rank);
    is_sorted &= items[i].rank == bottom;
  }
  if (is_sorted) {
    if (sorted == spare) std::copy_n(items, count, spare);
    return;
  }

  const int bits = std::min(bit_length(count), tuning::kWidestDigit);
  const int shift = std::max(bit_length(top - bottom) - bits, 0);
  const auto bucket_of = [top, shift](Word rank) { return (top - rank) >> shift; };
  const int64_t buckets = bucket_of(bottom) + 1;
  Place ends[1 << tuning::kWidestDigit];
  std::fill_n(ends, buckets, 0);
  for (int64_t i = 0; i < count; ++i) ++ends[bucket_of(items[i].rank)];
  Place total = 0;
  for (int64_t bucket = 0; bucket < buckets; ++bucket) total += std::exchange(ends[bucket], total);
  for (int64_t i = 0; i < count; ++i) spare[ends[bucket_of(items[i].rank)]++] = items[i];

  int64_t done = 0;
  int64_t begin = 0;
  for (int64_t bucket = 0; shift > 0 && bucket < buckets; begin = ends[bucket++]) {
    const int64_t size = ends[bucket] - begin;
    if (size <= tuning::kLargestInsertedBucket) continue;
    sort_by_insertion(spare + done, begin - done, sorted + done);
    radix_sort(spare + begin, items + begin, size, sorted + begin);
    done = begin + size;
  }
  sort_by_insertion(spare + done, count - done, sorted + done);
}

}  // namespace selectops::cpu
