#include "cpu/flags.h"

#include <array>
#include <cstring>

namespace selectops::cpu {
namespace {

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Flags and slots are packed in little-endian words"
#endif

constexpr uint64_t kEachByte = 0x0101010101010101;
constexpr uint64_t kEachSlot = 0x0001000100010001;
// Multiplying by it collects the low bits of a word's bytes in the top byte.
constexpr uint64_t kCollectBits = 0x0102040810204080;

// For each pattern of eight flags, the places of those that are set, as eight slots.
constexpr auto kPlaces = [] {
  std::array<std::array<uint64_t, 2>, 256> table{};
  for (int pattern = 0; pattern < 256; ++pattern) {
    int found = 0;
    for (int place = 0; place < kFlagGroup; ++place) {
      if ((pattern >> place & 1) == 0) continue;
      table[pattern][found / 4] |= static_cast<uint64_t>(place) << (found % 4 * 16);
      ++found;
    }
  }
  return table;
}();

}  // namespace

SELECTOPS_VECTORIZED int count_flagged(const uint8_t* flags, int count, int bit) {
  const auto mask = static_cast<uint8_t>(1 << bit);
  Slot total = 0;
  for (int i = 0; i < count; ++i) total += (flags[i] & mask) != 0;
  return total;
}

int list_flagged(uint8_t* flags, int count, Slot* slots, int bit) {
  std::memset(flags + count, 0, kFlagGroup);
  Slot* next = slots;
  uint64_t first = 0;
  for (int i = 0; i < count; i += kFlagGroup, first += kFlagGroup * kEachSlot) {
    const uint64_t group =
        load_key<uint64_t>(reinterpret_cast<const char*>(flags + i)) >> bit & kEachByte;
    const auto& places = kPlaces[group * kCollectBits >> 56];
    const uint64_t listed[] = {places[0] + first, places[1] + first};
    std::memcpy(next, listed, sizeof(listed));
    next += group * kEachByte >> 56;
  }
  return static_cast<int>(next - slots);
}

}  // namespace selectops::cpu
