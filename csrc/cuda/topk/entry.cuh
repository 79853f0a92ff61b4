// An entry is a rank and a tie-break in one integer. The greater entry wins, and no two in a row
// are equal, so the code that selects and sorts entries has no ties to handle.
#pragma once

#include <cstdint>
#include <type_traits>

#include "core/host_device.h"

namespace selectops::cuda {

template <class Word>
using Entry = std::conditional_t<sizeof(Word) == 4, uint64_t, unsigned __int128>;

template <class Word>
inline constexpr int kWordBits = 8 * sizeof(Word);

template <class Word>
__device__ __forceinline__ Entry<Word> make_entry(Word major, Word minor) {
  return Entry<Word>{major} << kWordBits<Word> | minor;
}

template <class Word>
__device__ __forceinline__ Word major_of(Entry<Word> entry) {
  return static_cast<Word>(entry >> kWordBits<Word>);
}

template <class Word>
__device__ __forceinline__ Word minor_of(Entry<Word> entry) {
  return static_cast<Word>(entry);
}

// Entries with their words exchanged sort by position.
template <class Word>
__device__ __forceinline__ Entry<Word> exchanged(Entry<Word> entry) {
  return make_entry(minor_of<Word>(entry), major_of<Word>(entry));
}

template <class E>
__device__ __forceinline__ int entry_bit_length(E value) {
  if constexpr (sizeof(E) > 8) {
    if (value >> 64 != 0) return 64 + bit_length(static_cast<uint64_t>(value >> 64));
  }
  return bit_length(static_cast<uint64_t>(value));
}

template <class E>
__device__ __forceinline__ int count_greater(const E* entries, int begin, int end, E entry) {
  int count = 0;
#pragma unroll 4
  for (int i = begin; i < end; ++i) count += entries[i] > entry;
  return count;
}

}  // namespace selectops::cuda
