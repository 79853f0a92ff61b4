// One merge call as the back ends see it: rows, strides and pointers.
#pragma once

#include <cstdint>

#include "core/dtype.h"
#include "core/host_device.h"
#include "core/key_order.h"

namespace selectops {

// Element i of row r starts r * row_stride + i * stride bytes into `data`.
struct MergeInput {
  const char* data = nullptr;
  int64_t row_stride = 0;
  int64_t stride = 0;

  SELECTOPS_HD const char* at(int64_t row, int64_t i) const {
    return data + row * row_stride + i * stride;
  }
};

// A pair of value tensors. An element is a record of contiguous, opaque bytes, at least one.
struct Payload {
  MergeInput a, b;
  char* out = nullptr;  // contiguous: [rows][out_length][record_bytes]
  int64_t record_bytes = 0;
};

struct MergeProblem {
  DType dtype = DType::Float32;
  bool descending = false;
  uint8_t index_width = 0;  // bytes: 4 or 8, or 0 when no indices are wanted

  int64_t rows = 0;
  int64_t a_length = 0;
  int64_t b_length = 0;
  int64_t out_length = 0;  // the limit, or a_length + b_length if that is less

  MergeInput a, b;
  void* keys = nullptr;  // contiguous, like the indices: [rows][out_length]
  void* indices = nullptr;

  const Payload* payloads = nullptr;  // in host memory
  int payload_count = 0;

  // Under this goal a sorted row's ranks fall.
  Goal goal() const { return descending ? Goal::Largest : Goal::Smallest; }
};

}  // namespace selectops
