// The loops that are compiled once for each level, as tables of functions.
//
// A level's source file includes this header, switches the instruction set with a pragma, and only
// then defines its loops, all with internal linkage. Whatever the linker can share between files is
// therefore compiled for the baseline. To keep it so, every header that the loops need is included
// here and not by them.
#pragma once

#include <cstdint>
#include <cstring>
#include <limits>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include "core/host_device.h"
#include "cpu/simd/lane_order.h"

namespace selectops::cpu {

inline constexpr int kWidestVector = 64;  // bytes

// Keys are tested this many at a time, into the bits of one word.
inline constexpr int kMaskKeys = 64;

// The most rows that are scanned side by side. More would push their state out of L1.
inline constexpr int64_t kMostColumns = 1024;

// The most keys in a row of order_columns. Its work grows with their square.
inline constexpr int kLongestShortRow = 64;

// The most ranks that order_by_counting takes, for the same reason.
template <class Word>
inline constexpr int kLongestCounted = 768 / sizeof(Word);

// `rows` rows of `length` keys, at least one each. Keys are adjacent in one direction, and `stride`
// apart in the other.
template <class Bits>
struct Tile {
  const Bits* keys;
  int64_t rows;
  int64_t length;
  int64_t stride;
};

// The first best key of each row of a tile, and its position.
template <class Bits>
struct Bests {
  Bits* keys;
  int64_t* positions;  // null if they are not wanted
};

// Ranks and their positions, in parallel arrays that belong to someone else.
template <class Word>
struct Entries {
  Word* ranks = nullptr;
  int64_t* positions = nullptr;
  int64_t count = 0;
};

// Adjacent keys of a row, and perhaps a summary of them: a vector of maxima for each whole block.
template <class Bits>
struct Run {
  const Bits* keys;
  int64_t count;
  int64_t first_position;
  int block_bits = 0;  // log2 of a block's keys, which are at least kMaskKeys, or 0 for no summary
  Bits* maxima = nullptr;
};

template <class Word>
struct Bounds {
  Word low;
  Word high;
};

// The winners are the ranks above `rank`, and the first `ties` that equal it.
template <class Word>
struct Cut {
  Word rank;
  int64_t ties;
};

template <class Bits>
struct KeyKernels {
  using Word = Rank<Bits>;
  using Order = LaneOrder<Bits>;
  using FindBest = void (*)(const Tile<Bits>&, const Order&, Bests<Bits>);

  // In the first a row's keys are adjacent. In the second the rows are, and there must be from
  // kWidestVector bytes to kMostColumns of them.
  FindBest best_of_rows;
  FindBest best_of_columns;

  // For adjacent rows of up to kLongestShortRow keys: sets slots[i * stride + row] to the place of
  // the row's i-th key in its order. Both arrays are used up to a whole vector of rows.
  void (*order_columns)(const Tile<Bits>&, const Order&, Bits* slots);

  // Fills the run's summary, then deals the keys into disjoint groups and writes the best rank of
  // each. Returns their number, which is at least `wanted` if the run is long enough. Past the
  // summary, and in `ranks`, there must be room for wanted + kWidestVector elements.
  int64_t (*summarize)(const Run<Bits>&, const Order&, int64_t wanted, Word* ranks);

  // Appends the keys from index `begin` on whose ranks are above `bar`, or all if there is none,
  // until `list` has `limit` entries. Returns the index from which to go on.
  int64_t (*collect)(const Run<Bits>&, const Order&, int64_t begin, const std::optional<Word>& bar,
                     Entries<Word>& list, int64_t limit);
};

template <class Word>
struct RankKernels {
  Bounds<Word> (*bounds_of)(const Word* ranks, int64_t count);

  // Where the k best end, by one count of all the ranks for each bit of `bounds`. Needs
  // 0 < k <= count < 2^32.
  Cut<Word> (*bisect)(const Word* ranks, int64_t count, int64_t k, Bounds<Word> bounds);

  // Lists the ranks' indices by falling rank, stably. Reads up to kWidestVector bytes past them.
  void (*order_by_counting)(const Word* ranks, int count, uint8_t* order);
};

using Kernels = std::tuple<KeyKernels<uint8_t>, KeyKernels<uint16_t>, KeyKernels<uint32_t>,
                           KeyKernels<uint64_t>, RankKernels<uint32_t>, RankKernels<uint64_t>>;

extern const Kernels kPortableKernels;
extern const Kernels kAvx2Kernels;
extern const Kernels kAvx512Kernels;

const Kernels& kernels_in_use();

template <class Bits>
const KeyKernels<Bits>& key_kernels() {
  return std::get<KeyKernels<Bits>>(kernels_in_use());
}

template <class Word>
const RankKernels<Word>& rank_kernels() {
  return std::get<RankKernels<Word>>(kernels_in_use());
}

}  // namespace selectops::cpu
