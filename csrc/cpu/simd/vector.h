// Vectors of integers, on the vector extensions of GCC and Clang.
//
// For a level's source file alone, which has defined what the extensions lack:
//   kVectorBytes
//   greater_bits(a, b)       a word with bit i set where a[i] > b[i]
//   with_sign(size, sign)    -size where sign < 0, else size. Where sign is 0, so is size
#pragma once

namespace selectops::cpu {
namespace {

template <class Lane, int kBytes>
struct VectorOf {
  using Type [[gnu::vector_size(kBytes)]] = Lane;
};

template <class Lane, int kBytes = kVectorBytes>
using Vector = typename VectorOf<Lane, kBytes>::Type;

template <class Lane>
constexpr int kLanes = kVectorBytes / sizeof(Lane);

template <class Lane>
Vector<Lane> load(const void* from) {
  Vector<Lane> vector;
  std::memcpy(&vector, from, kVectorBytes);
  return vector;
}

template <class V>
void store(void* to, V vector) {
  std::memcpy(to, &vector, sizeof(V));
}

template <class Lane>
Vector<Lane> splat(Lane lane) {
  return Vector<Lane>{} + lane;
}

template <class V>
V max(V a, V b) {
  return a > b ? a : b;
}

template <class V>
V min(V a, V b) {
  return a < b ? a : b;
}

template <class Lane>
Vector<Lane> wrapping_add(Vector<Lane> a, Vector<Lane> b) {
  using Unsigned = Vector<std::make_unsigned_t<Lane>>;
  return Vector<Lane>(Unsigned(a) + Unsigned(b));
}

template <class Lane, int kBytes = kVectorBytes>
Lane greatest_lane(Vector<Lane, kBytes> vector) {
  if constexpr (kBytes > 16) {
    Vector<Lane, kBytes / 2> halves[2];
    std::memcpy(halves, &vector, kBytes);
    return greatest_lane<Lane, kBytes / 2>(max(halves[0], halves[1]));
  } else {
    using V = Vector<Lane, 16>;
    using Pair = Vector<uint64_t, 16>;
    vector = max(vector, V(Pair{Pair(vector)[1], Pair(vector)[0]}));
    for (size_t bits = 32; bits >= 8 * sizeof(Lane); bits /= 2) {
      vector = max(vector, V(Pair(vector) >> bits));
    }
    return vector[0];
  }
}

}  // namespace
}  // namespace selectops::cpu
