// One merge call as the back ends see it: rows, strides and pointers.
#pragma once

#include <cstdint>

#include "core/dtype.h"
#include "core/key_order.h"
#include "core/rows.h"

namespace selectops {

struct MergeProblem {
  DType dtype = DType::Float32;
  bool descending = false;
  uint8_t index_width = 0;  // bytes: 4 or 8, or 0 when no indices are wanted

  int64_t rows = 0;
  int64_t a_length = 0;
  int64_t b_length = 0;
  int64_t out_length = 0;  // the limit, or a_length + b_length if that is less

  RowInput a, b;
  void* keys = nullptr;  // contiguous, like the indices: [rows][out_length]
  void* indices = nullptr;

  const Payload* payloads = nullptr;  // in host memory
  int payload_count = 0;

  // Under this goal a sorted row's ranks fall.
  Goal goal() const { return descending ? Goal::Largest : Goal::Smallest; }
};

}  // namespace selectops
