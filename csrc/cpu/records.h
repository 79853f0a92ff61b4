// Writes results: records of opaque bytes, which keys are too, and indices.
#pragma once

#include <cstdint>
#include <cstring>

#include "core/rows.h"
#include "cpu/block.h"
#include "cpu/vectorized.h"

namespace selectops::cpu {

// The records of one row, from some place on.
struct Records {
  const char* data;
  int64_t stride;
  int64_t bytes;

  Records(const RowInput& input, int64_t row, int64_t begin, int64_t record_bytes)
      : data(input.at(row, begin)), stride(input.stride), bytes(record_bytes) {}
};

void copy_records(const Records& from, int64_t count, char* out);

void gather_records(const Records& from, const Slot* slots, int count, char* out);

// Gathers from both sides of a block.
void interleave_records(const Payload& from, const Block& block, const Slot* slots, int count,
                        char* out);

// Calls `function` with the keys and with each of the problem's payloads.
template <class Problem, class Function>
void for_each_payload(const Payload& keys, const Problem& problem, const Function& function) {
  function(keys);
  for (int i = 0; i < problem.payload_count; ++i) function(problem.payloads[i]);
}

// A contiguous result of int32 or int64, or none if `width` is 0.
struct IndexOutput {
  void* data;
  int width;

  // Sets the index at first + i to index_of(i), for each i below `count`.
  template <class IndexOf>
  void write(int64_t first, int64_t count, IndexOf index_of) const {
    if (width == sizeof(int32_t)) fill(static_cast<int32_t*>(data) + first, count, index_of);
    if (width == sizeof(int64_t)) fill(static_cast<int64_t*>(data) + first, count, index_of);
  }

  void write_rising(int64_t first, int64_t count, int64_t start) const {
    write(first, count, [start](int64_t i) { return start + i; });
  }

  // Sets them to -1.
  void write_none(int64_t first, int64_t count) const {
    if (width != 0) std::memset(static_cast<char*>(data) + first * width, 0xFF, count * width);
  }

 private:
  template <class Index, class IndexOf>
  SELECTOPS_VECTORIZED static void fill(Index* __restrict out, int64_t count, IndexOf index_of) {
    for (int64_t i = 0; i < count; ++i) out[i] = static_cast<Index>(index_of(i));
  }
};

}  // namespace selectops::cpu
