#include "cpu/records.h"

#include <type_traits>

namespace selectops::cpu {
namespace {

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

// `source` is taken by value, so that the stores cannot change what it holds.
template <class Source>
void move_records(int64_t record_bytes, int64_t count, char* out, Source source) {
  dispatch_record_bytes(record_bytes, [&](auto bytes) {
    const Source address_of = source;
    char* const first = out;
    const int64_t end = count;
#pragma GCC unroll 4
    for (int64_t i = 0; i < end; ++i) std::memcpy(first + i * bytes, address_of(i), bytes);
  });
}

}  // namespace

void copy_records(const Records& from, int64_t count, char* out) {
  if (count == 0) return;
  if (from.stride == from.bytes) {
    std::memcpy(out, from.data, count * from.bytes);
  } else {
    move_records(from.bytes, count, out, [from](int64_t i) { return from.data + i * from.stride; });
  }
}

void gather_records(const Records& from, const Slot* slots, int count, char* out) {
  move_records(from.bytes, count, out,
               [from, slots](int64_t i) { return from.data + slots[i] * from.stride; });
}

void interleave_records(const Payload& from, const Block& block, const Slot* slots, int count,
                        char* out) {
  const int64_t bytes = from.record_bytes;
  const Records a(from.a, block.row, block.a_begin, bytes);
  const Records b(from.b, block.row, block.b_begin, bytes);
  const int64_t a_count = block.a_count;

  // Small records are laid end to end first, which costs less than choosing a side for each.
  constexpr int64_t kWidestStaged = 8;
  if (bytes <= kWidestStaged && count * 2 >= block.count()) {
    alignas(kWidestStaged) char staged[tuning::kBlock * kWidestStaged];
    copy_records(a, a_count, staged);
    copy_records(b, block.b_count, staged + a_count * bytes);
    gather_records(Records({staged, 0, bytes}, 0, 0, bytes), slots, count, out);
    return;
  }

  // The side is looked up, because a branch on it would be mispredicted half the time.
  const Records sides[] = {a, b};
  const int64_t first_slots[] = {0, a_count};
  move_records(bytes, count, out, [&sides, &first_slots, slots, a_count](int64_t i) {
    const bool side = slots[i] >= a_count;
    return sides[side].data + (slots[i] - first_slots[side]) * sides[side].stride;
  });
}

}  // namespace selectops::cpu
