// A block: some consecutive results of one row, and the keys of `a` and `b` that they come from.
#pragma once

#include <cstdint>
#include <cstring>

#include "core/merge_problem.h"
#include "cpu/merge/tuning.h"

namespace selectops::cpu {

// A place in a block's inputs, laid end to end: those of `a`, then those of `b`.
using Slot = uint16_t;
static_assert(tuning::kMergeBlock <= UINT16_MAX);

struct MergeBlock {
  int64_t row = 0;
  int64_t a_begin = 0;
  int64_t b_begin = 0;
  int a_count = 0;
  int b_count = 0;

  int count() const { return a_count + b_count; }
  int64_t out_begin() const { return a_begin + b_begin; }
};

template <class Bits>
Bits load_key(const char* address) {
  Bits bits;
  std::memcpy(&bits, address, sizeof(Bits));
  return bits;
}

}  // namespace selectops::cpu
