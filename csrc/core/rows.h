// The arrays of an op that works along the last dim of a batch of rows.
#pragma once

#include <cstdint>

#include "core/host_device.h"

namespace selectops {

// Element i of row r starts r * row_stride + i * stride bytes into `data`.
struct RowInput {
  const char* data = nullptr;
  int64_t row_stride = 0;
  int64_t stride = 0;

  SELECTOPS_HD const char* at(int64_t row, int64_t i) const {
    return data + row * row_stride + i * stride;
  }
};

// A pair of value tensors. An element is a record of contiguous, opaque bytes, at least one.
struct Payload {
  RowInput a, b;
  char* out = nullptr;  // contiguous: [rows][the results' length][record_bytes]
  int64_t record_bytes = 0;
};

// An array of int32 or int64.
struct IndexArray {
  const void* data = nullptr;
  bool wide = true;

  SELECTOPS_HD int64_t operator[](int64_t i) const {
    return wide ? static_cast<const int64_t*>(data)[i] : static_cast<const int32_t*>(data)[i];
  }
};

// How many elements of each row count. Without data, all of them do.
struct RowLengths {
  IndexArray lengths;
  int64_t stride = 0;  // in elements

  // Whatever the array holds, this is from 0 to `size`.
  SELECTOPS_HD int64_t of(int64_t row, int64_t size) const {
    return lengths.data == nullptr ? size : clamped<int64_t>(lengths[row * stride], 0, size);
  }
};

}  // namespace selectops
