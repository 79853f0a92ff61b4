// Copies strided keys to where the vector loops can read them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

namespace selectops::cpu {

// A square of keys whose side is a vector that every processor has.
template <class Bits>
class Square {
 public:
  static constexpr int kBytes = 16;
  static constexpr int kSide = kBytes / sizeof(Bits);

  // Each round interleaves the first half of the lines with the second.
  static void transpose(const Bits* from, int64_t stride, Bits* to, int64_t pitch) {
    Line lines[kSide];
    for (int i = 0; i < kSide; ++i) std::memcpy(&lines[i], from + i * stride, kBytes);
#pragma GCC unroll 4
    for (int round = 1; round < kSide; round *= 2) {
      Line mixed[kSide];
      for (int i = 0; i < kSide / 2; ++i) {
        mixed[2 * i] = interleave<0>(lines[i], lines[i + kSide / 2], kEachLane);
        mixed[2 * i + 1] = interleave<kSide / 2>(lines[i], lines[i + kSide / 2], kEachLane);
      }
      for (int i = 0; i < kSide; ++i) lines[i] = mixed[i];
    }
    for (int i = 0; i < kSide; ++i) std::memcpy(to + i * pitch, &lines[i], kBytes);
  }

 private:
  typedef Bits Line __attribute__((vector_size(kBytes)));  // NOLINT(modernize-use-using)
  static constexpr std::make_index_sequence<kSide> kEachLane{};

  template <size_t kFirst, size_t... kLane>
  static Line interleave(Line a, Line b, std::index_sequence<kLane...> /*lanes*/) {
#ifdef __clang__
    return __builtin_shufflevector(a, b, (kFirst + kLane / 2 + kLane % 2 * kSide)...);
#else
    return __builtin_shuffle(a, b, Line{(kFirst + kLane / 2 + kLane % 2 * kSide)...});
#endif
  }
};

// One direction of a matrix.
struct Axis {
  int64_t size;
  int64_t stride;
};

// Sets to[line * pitch + i] to from[line * lines.stride + i * along.stride]. It is fastest when
// lines.stride is 1, and reads in the order that suits that.
template <class Bits>
void copy_lines(const Bits* from, Axis lines, Axis along, Bits* __restrict to, int64_t pitch) {
  constexpr int kSide = Square<Bits>::kSide;
  constexpr int kCacheLine = 64 / sizeof(Bits);
  constexpr int kAhead = 16;
  const int64_t whole_lines = lines.stride == 1 ? lines.size - lines.size % kSide : 0;
  const int64_t whole_along = whole_lines > 0 ? along.size - along.size % kSide : 0;
  for (int64_t i = 0; i < whole_along; i += kSide) {
    const Bits* const across = from + i * along.stride;
    for (int64_t line = 0; line < whole_lines; line += kSide) {
      for (int j = 0; j < kSide && line % kCacheLine == 0; ++j) {
        __builtin_prefetch(across + (kAhead + j) * along.stride + line);
      }
      Square<Bits>::transpose(across + line, along.stride, to + line * pitch + i, pitch);
    }
  }
  for (int64_t line = whole_along == along.size ? whole_lines : 0; line < lines.size; ++line) {
#pragma GCC unroll 4
    for (int64_t i = line < whole_lines ? whole_along : 0; i < along.size; ++i) {
      to[line * pitch + i] = from[line * lines.stride + i * along.stride];
    }
  }
}

}  // namespace selectops::cpu
