// Gathers one level's loops into its table. For a level's source file alone.
#pragma once

#include "cpu/simd/best_loops.h"
#include "cpu/simd/filter_loops.h"
#include "cpu/simd/rank_loops.h"

namespace selectops::cpu {
namespace {

template <auto kForIntegers, auto kForFloats, class Result, class Keys, class Order, class... Rest>
Result by_encoding(const Keys& keys, const Order& order, Rest... rest) {
  return order.is_float ? kForFloats(keys, order, rest...) : kForIntegers(keys, order, rest...);
}

template <class Bits, class Integers = Lanes<Bits, false>,
          class Floats = Lanes<Bits, (sizeof(Bits) > 1)>>
constexpr KeyKernels<Bits> kKeyLoops = {
    &by_encoding<&best_of_rows<Integers>, &best_of_rows<Floats>>,
    &by_encoding<&best_of_columns<Integers>, &best_of_columns<Floats>>,
    &by_encoding<&order_columns<Integers>, &order_columns<Floats>>,
    &by_encoding<&summarize<Integers>, &summarize<Floats>>,
    &by_encoding<&collect<Integers>, &collect<Floats>>,
};

template <class Word>
constexpr RankKernels<Word> kRankLoops = {&bounds_of<Word>, &bisect<Word>,
                                          &order_by_counting<Word>};

// A constant, so none of the level's code runs when the library loads.
constexpr Kernels kLoops = {kKeyLoops<uint8_t>,  kKeyLoops<uint16_t>,  kKeyLoops<uint32_t>,
                            kKeyLoops<uint64_t>, kRankLoops<uint32_t>, kRankLoops<uint64_t>};

}  // namespace
}  // namespace selectops::cpu
