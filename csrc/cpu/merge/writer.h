// Writes a block's keys, indices and payloads. Keys move as any other record does.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "core/merge_problem.h"
#include "cpu/merge/block.h"

namespace selectops::cpu {

// Calls `function` with `bytes`, as a constant for the usual sizes so that memcpy is inlined.
template <class Function>
void dispatch_record_bytes(int64_t bytes, const Function& function) {
  switch (bytes) {
    case 1:
      return function(std::integral_constant<int64_t, 1>{});
    case 2:
      return function(std::integral_constant<int64_t, 2>{});
    case 4:
      return function(std::integral_constant<int64_t, 4>{});
    case 8:
      return function(std::integral_constant<int64_t, 8>{});
    case 12:
      return function(std::integral_constant<int64_t, 12>{});
    case 16:
      return function(std::integral_constant<int64_t, 16>{});
    case 24:
      return function(std::integral_constant<int64_t, 24>{});
    case 32:
      return function(std::integral_constant<int64_t, 32>{});
    default:
      return function(bytes);
  }
}

class BlockWriter {
 public:
  // `slots` is null when the block has keys from one side only.
  BlockWriter(const MergeProblem& problem, const MergeBlock& block, const Slot* slots)
      : problem_(problem),
        block_(block),
        slots_(slots),
        first_(block.row * problem.out_length + block.out_begin()) {}

  void write_records(const Payload& records) const {
    char* out = records.out + first_ * records.record_bytes;
    dispatch_record_bytes(records.record_bytes, [&](auto bytes) {
      if (slots_ != nullptr) {
        interleave(records, bytes, out);
      } else if (block_.a_count > 0) {
        copy_run(records.a, block_.a_begin, bytes, out);
      } else {
        copy_run(records.b, block_.b_begin, bytes, out);
      }
    });
  }

  template <class Index>
  void write_indices() const {
    Index* out = static_cast<Index*>(problem_.indices) + first_;
    const int count = block_.count();
    const int a_count = block_.a_count;
    const int64_t a_base = block_.a_begin;
    const int64_t gap = problem_.a_length + block_.b_begin - a_count - a_base;
    const auto index_of = [=](int slot) {
      return static_cast<Index>(a_base + slot + (gap & -int64_t{slot >= a_count}));
    };
    if (const Slot* slots = slots_) {
      for (int i = 0; i < count; ++i) out[i] = index_of(slots[i]);
    } else {
      for (int i = 0; i < count; ++i) out[i] = index_of(i);
    }
  }

 private:
  // The side is looked up, because a branch on it would be mispredicted half the time.
  template <class Bytes>
  void interleave(const Payload& records, Bytes bytes, char* out) const {
    const int64_t a_count = block_.a_count;
    const char* const starts[] = {records.a.at(block_.row, block_.a_begin),
                                  records.b.at(block_.row, block_.b_begin)};
    const int64_t strides[] = {records.a.stride, records.b.stride};
    const int64_t first_slots[] = {0, a_count};
    const Slot* const end = slots_ + block_.count();
    for (const Slot* slot = slots_; slot != end; ++slot, out += bytes) {
      const bool side = *slot >= a_count;
      std::memcpy(out, starts[side] + (*slot - first_slots[side]) * strides[side], bytes);
    }
  }

  template <class Bytes>
  void copy_run(const RowInput& input, int64_t begin, Bytes bytes, char* out) const {
    const char* start = input.at(block_.row, begin);
    const int64_t stride = input.stride;
    const int64_t count = block_.count();
    if (stride == bytes) {
      std::memcpy(out, start, count * bytes);
    } else {
      for (int64_t i = 0; i < count; ++i) std::memcpy(out + i * bytes, start + i * stride, bytes);
    }
  }

  const MergeProblem& problem_;
  const MergeBlock& block_;
  const Slot* slots_;
  int64_t first_;  // the block's first result, counted over all rows
};

}  // namespace selectops::cpu
