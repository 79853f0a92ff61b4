// A row of keys, read as ranks.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "core/balanced_path.h"
#include "core/key_order.h"
#include "core/rows.h"
#include "cpu/vectorized.h"

namespace selectops::cpu {

template <class Bits>
Bits load_key(const char* address) {
  Bits bits;
  std::memcpy(&bits, address, sizeof(Bits));
  return bits;
}

// A KeyOrder that knows the short cut for integers: their rank only flips some of their bits.
template <class Bits>
class Ranker {
 public:
  Ranker(DType dtype, Goal goal)
      : order_(dtype, goal), flip_(order_.rank(0)), is_integer_(order_.is_integer()) {}

  const KeyOrder<Bits>& order() const { return order_; }

  [[gnu::always_inline]] Rank<Bits> operator()(Bits bits) const {
    return is_integer_ ? bits ^ flip_ : order_.rank(bits);
  }

  // Calls `function` with a ranker that has no test in it, and that no store can alias.
  template <class Function>
  [[gnu::always_inline]] void specialize(Function function) const {
    if (is_integer_) {
      function([flip = flip_](Bits bits) { return bits ^ flip; });
    } else {
      function([order = order_](Bits bits) { return order.rank(bits); });
    }
  }

 private:
  KeyOrder<Bits> order_;
  Rank<Bits> flip_;
  bool is_integer_;
};

template <class Bits>
class RankedRow {
 public:
  using Word = Rank<Bits>;

  RankedRow(const RowInput& input, int64_t row, const Ranker<Bits>& ranker)
      : keys_(input.at(row, 0)), stride_(input.stride), ranker_(ranker) {}

  [[gnu::always_inline]] Word operator[](int64_t i) const {
    return ranker_(load_key<Bits>(keys_ + i * stride_));
  }

  // Calls visit(i, the rank at begin + i) for each i below `count`, in a loop that can vectorise.
  template <class Count, class Visit>
  [[gnu::always_inline]] void for_each(int64_t begin, Count count, Visit visit) const {
    const int64_t stride = stride_;
    const char* keys = keys_ + begin * stride;
    ranker_.specialize([&](auto rank) __attribute__((always_inline)) {
      if (stride == sizeof(Bits)) {
        for (Count i = 0; i < count; ++i) visit(i, rank(load_key<Bits>(keys + i * sizeof(Bits))));
      } else {
        for (Count i = 0; i < count; ++i) visit(i, rank(load_key<Bits>(keys + i * stride)));
      }
    });
  }

  // In a sorted row, where the keys from `begin` on that go before `rank` end.
  int64_t skip_before(Word rank, int64_t begin, int64_t end) const {
    return begin + gallop(end - begin, [&](int64_t i) { return (*this)[begin + i] > rank; });
  }

  // The same for the keys that go before `rank` or equal it.
  int64_t skip_through(Word rank, int64_t begin, int64_t end) const {
    return begin + gallop(end - begin, [&](int64_t i) { return (*this)[begin + i] >= rank; });
  }

  // For each i below `count`, finds the last of `length` > 0 keys from `begin` on for which
  // passes(i, rank) holds, or else `begin`. The searches advance in turn, with no branch, so their
  // cache misses overlap.
  template <class Passes>
  void search_jointly(int64_t begin, int64_t length, int count, int64_t* __restrict places,
                      Passes passes) const {
    for (int i = 0; i < count; ++i) places[i] = begin;
    const auto search = [=, keys = keys_](auto rank, auto stride) {
      for (int64_t left = length; left > 1; left -= left / 2) {
        const int64_t leap = left / 2;
        const char* const ahead = keys + leap * stride;
        for (int i = 0; i < count; ++i) {
          places[i] += leap & -int64_t{passes(i, rank(load_key<Bits>(ahead + places[i] * stride)))};
        }
      }
    };
    ranker_.specialize([&](auto rank) {
      using Adjacent = std::integral_constant<int64_t, sizeof(Bits)>;
      stride_ == Adjacent{} ? search(rank, Adjacent{}) : search(rank, stride_);
    });
  }

  // Whether the key at `i` is the first of its run.
  bool is_head(int64_t i) const { return i == 0 || (*this)[i - 1] != (*this)[i]; }

 private:
  const char* keys_;
  int64_t stride_;
  const Ranker<Bits>& ranker_;
};

template <class Bits>
SELECTOPS_VECTORIZED void rank_run(const RankedRow<Bits>& row, int64_t begin, int count,
                                   Rank<Bits>* ranks) {
  row.for_each(begin, count, [ranks](int i, Rank<Bits> rank) { ranks[i] = rank; });
}

}  // namespace selectops::cpu
