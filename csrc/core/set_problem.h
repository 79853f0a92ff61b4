// One set operation or membership test as the back ends see it: rows, strides and pointers.
#pragma once

#include <cstdint>

#include "core/dtype.h"
#include "core/host_device.h"
#include "core/key_order.h"
#include "core/rows.h"

namespace selectops {

// The r-th copy of a key in `a` pairs with the r-th copy in `b`. An operation is the kinds of
// element that it keeps.
struct SetOperation {
  bool keeps_pairs = true;
  bool keeps_only_a = true;
  bool keeps_only_b = true;
};

inline constexpr SetOperation kUnion{true, true, true};
inline constexpr SetOperation kIntersection{true, false, false};
inline constexpr SetOperation kDifference{false, true, false};
inline constexpr SetOperation kSymmetricDifference{false, true, true};

// A back end writes every count, and keeps it within the capacity even when rows are unsorted.
// Either length, and so the capacity, may be 0. An array with no elements may have no data.
struct SetProblem {
  DType dtype = DType::Float32;
  SetOperation operation;
  bool descending = false;
  bool unique = false;
  bool pad = true;
  uint8_t index_width = 0;  // bytes: 4 or 8, or 0 when no indices are wanted

  int64_t rows = 0;
  int64_t a_length = 0;
  int64_t b_length = 0;
  int64_t capacity = 0;

  RowInput a, b;
  RowLengths a_lengths, b_lengths;

  void* keys = nullptr;  // contiguous, like the indices: [rows][capacity]
  void* a_indices = nullptr;
  void* b_indices = nullptr;
  int64_t* counts = nullptr;

  const Payload* payloads = nullptr;  // in host memory; `b` is empty unless keeps_only_b
  int payload_count = 0;

  // Under this goal a sorted row's ranks fall.
  Goal goal() const { return descending ? Goal::Largest : Goal::Smallest; }
};

// Shared keys make one row of all the elements.
struct IsinProblem {
  DType dtype = DType::Float32;
  bool descending = false;
  bool invert = false;

  int64_t rows = 0;
  int64_t element_length = 0;
  int64_t key_length = 0;  // may be 0

  RowInput elements, keys;
  RowLengths lengths;        // of the keys
  uint8_t* found = nullptr;  // contiguous: [rows][element_length], each 0 or 1

  Goal goal() const { return descending ? Goal::Largest : Goal::Smallest; }
};

}  // namespace selectops
