// A stable sort of ranks, falling, together with their places. Top-k and segmented sort share it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

#include "core/merge_path.h"
#include "cpu/sharing.h"
#include "cpu/threads.h"

namespace selectops::cpu {

template <class Word, class Place>
struct SortItem {
  Word rank;
  Place place;
};

template <class Word>
struct SortItem<Word, void> {
  Word rank;
};

// Calls `function` with a zero of the type for places up to `length`.
template <class Word, class Function>
void dispatch_place(int64_t length, const Function& function) {
  // Beside a 64-bit rank, a narrow place would save nothing.
  if constexpr (sizeof(Word) < sizeof(uint64_t)) {
    if (length <= std::numeric_limits<uint32_t>::max()) return function(uint32_t{});
  }
  function(uint64_t{});
}

// Overwrites both arrays, and returns the one that has the result.
template <class Item>
Item* radix_sort(Item* items, Item* spare, int64_t count);

// Writes the results [begin, end) of merging two sorted arrays to the same places in `out`.
template <class Item>
void merge_items(const Item* a, int64_t a_count, const Item* b, int64_t b_count, int64_t begin,
                 int64_t end, Item* out) {
  int64_t i = merge_path(begin, a_count, b_count,
                         [=](int64_t in_a, int64_t in_b) { return a[in_a].rank >= b[in_b].rank; });
  int64_t at = begin;
  for (; at < end && i < a_count && at - i < b_count; ++at) {
    const Item* const next[] = {b + at - i, a + i};
    const bool from_a = next[1]->rank >= next[0]->rank;
    out[at] = *next[from_a];
    i += from_a;
  }
  std::copy_n(i < a_count ? a + i : b + at - i, end - at, out + at);
}

// Each of `parts` threads sorts a part, and then they merge in rounds that they share by merge
// path. read(begin, end, out) makes those of the `count` items, and write(begin, end, sorted) takes
// those of the results. `items` has room for twice `count`. Returns all the results.
template <class Item, class Read, class Write>
const Item* sort_in_parts(const Threads& threads, int64_t parts, int64_t count, Item* items,
                          const Read& read, const Write& write) {
  Item* spare = items + count;
  if (parts == 1) {
    read(0, count, items);
    const Item* const sorted = radix_sort(items, spare, count);
    write(0, count, sorted);
    return sorted;
  }
  const auto edge = [&](int64_t part) { return part_begin(count, parts, std::min(part, parts)); };
  threads.for_each(parts, [&](int64_t part) {
    const int64_t begin = edge(part);
    const int64_t size = edge(part + 1) - begin;
    read(begin, begin + size, items + begin);
    const Item* const sorted = radix_sort(items + begin, spare + begin, size);
    if (sorted != items + begin) std::copy_n(sorted, size, items + begin);
  });
  for (int64_t width = 1; width < parts; width *= 2, std::swap(items, spare)) {
    threads.for_each(parts, [&](int64_t part) {
      const int64_t first = part - part % (2 * width);
      const int64_t begin = edge(first);
      const int64_t middle = edge(first + width);
      merge_items(items + begin, middle - begin, items + middle, edge(first + 2 * width) - middle,
                  edge(part) - begin, edge(part + 1) - begin, spare + begin);
    });
  }
  threads.for_each(parts,
                   [&](int64_t part) { write(edge(part), edge(part + 1), items + edge(part)); });
  return items;
}

}  // namespace selectops::cpu
