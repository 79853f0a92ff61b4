// A block: some consecutive elements of a row of `a`, and some of the same row of `b`.
#pragma once

#include <cstdint>

#include "cpu/tuning.h"

namespace selectops::cpu {

// A place in a block's inputs, laid end to end: those of `a`, then those of `b`.
using Slot = uint16_t;
static_assert(tuning::kBlock < UINT16_MAX);

struct Block {
  int64_t row = 0;
  int64_t a_begin = 0;
  int64_t b_begin = 0;
  int a_count = 0;
  int b_count = 0;

  int count() const { return a_count + b_count; }
};

}  // namespace selectops::cpu
