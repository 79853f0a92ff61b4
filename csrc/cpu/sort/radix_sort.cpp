// Sorts by the leading bits of the range that the ranks really span, then settles what those leave
// tied: long runs in the same way, and short ones by insertion.
//
// The leading bits take a few passes, least significant digit first, which have no branch on the
// data. There are enough of them to tell most items apart, however wide the keys are. Each level
// narrows the range, which bounds the depth.
#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/balanced_path.h"
#include "core/host_device.h"
#include "cpu/simd/kernels.h"
#include "cpu/sort/sort.h"
#include "cpu/sort/tuning.h"

namespace selectops::cpu {
namespace {

template <class Item, class Word = decltype(Item::rank)>
[[gnu::noinline]] void sort_by_counting(const Item* items, int count, Item* sorted) {
  Word ranks[kLongestCounted<Word> + kWidestVector / sizeof(Word)];
  uint8_t order[kLongestCounted<Word>];
  for (int i = 0; i < count; ++i) ranks[i] = items[i].rank;
  rank_kernels<Word>().order_by_counting(ranks, count, order);
  for (int i = 0; i < count; ++i) sorted[i] = items[order[i]];
}

// The same for so few that it does not pay to fill a vector.
template <class Item>
void sort_few(const Item* items, int64_t count, Item* __restrict sorted) {
  uint8_t slots[tuning::kFewItems];
  for (int64_t i = 0; i < count; ++i) {
    int64_t slot = i;
    for (int64_t earlier = 0; earlier < i; ++earlier) {
      const int overtakes = items[i].rank > items[earlier].rank ? 1 : 0;
      slot -= overtakes;
      slots[earlier] += overtakes;
    }
    slots[i] = slot;
  }
  for (int64_t i = 0; i < count; ++i) sorted[slots[i]] = items[i];
}

template <class Item>
void sort_by_insertion(Item* items, int64_t count) {
  for (int64_t i = 1; i < count; ++i) {
    const Item item = items[i];
    if (item.rank <= items[i - 1].rank) continue;
    int64_t at = i;
    for (; at > 0 && items[at - 1].rank < item.rank; --at) items[at] = items[at - 1];
    items[at] = item;
  }
}

// One stable pass on some bits of the distance from `top`. Not inlined, so that its counters are
// off the stack during the recursion.
template <class Count, class Item, class Word>
[[gnu::noinline]] void distribute(const Item* __restrict items, int64_t count, Word top, int shift,
                                  int bits, Item* __restrict out) {
  const Word mask = (Word{1} << bits) - 1;
  const auto digit = [=](const Item& item) { return (top - item.rank) >> shift & mask; };
  Count next[1 << tuning::kWidestDigit];
  std::fill_n(next, mask + 1, 0);
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; ++i) ++next[digit(items[i])];
  Count total = 0;
  for (Word bucket = 0; bucket <= mask; ++bucket) total += std::exchange(next[bucket], total);
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; ++i) out[next[digit(items[i])]++] = items[i];
}

// The items are in order but for the low `shift` bits of their distance from `top`.
template <class Item, class Word>
void settle_ties(Item* items, Item* spare, int64_t count, Word top, int shift) {
  constexpr int kStep = tuning::kTiedRunStep;
  const auto lead = [=](int64_t i) { return (top - items[i].rank) >> shift; };
  int64_t done = 0;
  for (int64_t i = 0; i + kStep < count; i += kStep) {
    const Word tied = lead(i);
    if (lead(i + kStep) != tied) continue;
    int64_t begin = i;
    while (begin > done && lead(begin - 1) == tied) --begin;
    const int64_t end = i + gallop(count - i, [&](int64_t j) { return lead(i + j) == tied; });
    sort_by_insertion(items + done, begin - done);
    const Item* const sorted = radix_sort(items + begin, spare + begin, end - begin);
    if (sorted != items + begin) std::copy(sorted, sorted + (end - begin), items + begin);
    done = end;
    i = end - kStep;
  }
  sort_by_insertion(items + done, count - done);
}

}  // namespace

template <class Item>
Item* radix_sort(Item* items, Item* spare, int64_t count) {
  using Word = decltype(Item::rank);
  if (count <= tuning::kFewItems) {
    sort_few(items, count, spare);
    return spare;
  }
  if (count <= kLongestCounted<Word>) {
    sort_by_counting(items, static_cast<int>(count), spare);
    return spare;
  }
  Word top = items[0].rank;
  Word bottom = top;
  int64_t rises = 0;
  for (int64_t i = 1; i < count; ++i) {
    top = std::max(top, items[i].rank);
    bottom = std::min(bottom, items[i].rank);
    rises += items[i].rank > items[i - 1].rank ? 1 : 0;
  }
  if (rises == count - 1) std::reverse(items, items + count);
  if (rises == 0 || rises == count - 1) return items;

  const int spanned = bit_length(top - bottom);
  const int widest = std::min(bit_length(count), tuning::kWidestDigit);
  const int wanted = std::min(spanned, bit_length(count) + tuning::kSpareSortBits);
  const bool is_cached = count * int64_t{sizeof(Item)} <= tuning::kCachedSortBytes;
  const int passes = is_cached ? ceil_div(wanted, widest) : 1;
  const int bits = std::min(widest, ceil_div(spanned, passes));
  const int shift = std::max(spanned - passes * bits, 0);
  for (int pass = 0; pass < passes; ++pass, std::swap(items, spare)) {
    if (count <= std::numeric_limits<uint32_t>::max()) {
      distribute<uint32_t>(items, count, top, shift + pass * bits, bits, spare);
    } else {
      distribute<uint64_t>(items, count, top, shift + pass * bits, bits, spare);
    }
  }
  if (shift > 0) settle_ties(items, spare, count, top, shift);
  return items;
}

#define SELECTOPS_SORTS(Word, Place)                                                         \
  template SortItem<Word, Place>* radix_sort(SortItem<Word, Place>*, SortItem<Word, Place>*, \
                                             int64_t)

SELECTOPS_SORTS(uint32_t, void);
SELECTOPS_SORTS(uint32_t, uint32_t);
SELECTOPS_SORTS(uint32_t, uint64_t);
SELECTOPS_SORTS(uint64_t, void);
SELECTOPS_SORTS(uint64_t, uint64_t);

}  // namespace selectops::cpu
