// The sources of entries from which a block selects (block_select.cuh).
//
// for_each(visit) hands out every entry once. Whole warps call visit(an array of entries) together,
// with 0 where a lane has none. edge_rank() covers the keys that no group's maximum does.
#pragma once

#include "core/topk_tuning.h"
#include "cuda/collectives.cuh"
#include "cuda/topk/entry.cuh"
#include "cuda/vector.cuh"

namespace selectops::cuda {

// The keys that a thread turns into entries at a time.
template <class Bits>
using Quad = Pack<Bits, lesser(Vector<Bits>::kKeys, 4)>;

// Packs positions below `length` into entries. They fill the tie-break from its top bit, so that a
// histogram over few distinct ranks spreads their ties over its bins. No tie-break is 0.
template <class Word>
struct PositionCode {
  uint32_t length;
  int shift;

  __device__ __forceinline__ explicit PositionCode(uint32_t count) : length(count) {
    shift = kWordBits<Word> - 32 + __clz(length | 1);
  }

  __device__ __forceinline__ Entry<Word> entry(Word rank, uint32_t position) const {
    return make_entry<Word>(rank, ~(Word{position} << shift));
  }

  __device__ __forceinline__ uint32_t position(Entry<Word> entry) const {
    return static_cast<uint32_t>(~minor_of<Word>(entry) >> shift);
  }
};

// One of the 2^log_count blocks that divide a row's chosen groups among them.
struct Share {
  int index = 0;
  int log_count = 0;
};

// The ranks in shared memory, or one share of them.
template <class Bits>
struct TopLevel {
  using Word = Rank<Bits>;

  const Bits* ranks;
  uint32_t count;
  int log_group;  // 0 when they are the level below itself, and not its maxima
  Share share = {};

  __device__ __forceinline__ Word edge_rank() const { return 0; }

  template <class Visit>
  __device__ __forceinline__ void for_each(Visit visit) const {
    constexpr int kKeys = Quad<Bits>::kKeys;
    const PositionCode<Word> code(count);
#pragma unroll 1
    for (uint32_t base = warp_id() * kWarp; (base << share.log_count) * kKeys < count;
         base += blockDim.x) {
      const uint32_t first = (((base + lane_id()) << share.log_count) + share.index) * kKeys;
      const auto quad = Quad<Bits>::load(ranks, lesser(first, count - 1) / kKeys);
      Entry<Word> entries[kKeys];
#pragma unroll
      for (int i = 0; i < kKeys; ++i) {
        entries[i] = first + i < count ? code.entry(quad[i], first + i) : 0;
      }
      visit(entries);
    }
  }
};

// A list of the chosen groups of a level.
template <class Word>
struct Groups {
  const Entry<Word>* entries;
  int count;
  PositionCode<Word> code;
  int log_size;

  // The parts of the groups, in units of 2^log_part keys.
  __device__ __forceinline__ uint32_t parts(int log_part) const {
    return static_cast<uint32_t>(count) << (log_size - log_part);
  }

  // Where the i-th part is in the level's body, in the same units.
  __device__ __forceinline__ uint32_t part(uint32_t i, int log_part) const {
    const int log_parts = log_size - log_part;
    return (code.position(entries[i >> log_parts]) << log_parts) + (i & ~(~0u << log_parts));
  }

  // The bound on parts, numbered from `first` in `parts_code`, that means what `bound` did on
  // groups.
  __device__ __forceinline__ Entry<Word> translate(Entry<Word> bound, int log_part, uint32_t first,
                                                   PositionCode<Word> parts_code) const {
    const uint64_t end = first + ((code.position(bound) + 1ull) << (log_size - log_part));
    if (end >= parts_code.length) return make_entry<Word>(major_of<Word>(bound), 1);
    return parts_code.entry(major_of<Word>(bound), static_cast<uint32_t>(end - 1));
  }
};

// The maxima of the vectors in the chosen groups of a contiguous level. They cost much less than an
// entry for each key, so wide groups are first narrowed to vectors.
template <class Bits>
struct ChosenVectors {
  using Word = Rank<Bits>;

  const Run<Bits>& level;
  const KeyOrder<Bits>& order;
  Groups<Word> groups;

  __device__ __forceinline__ Word edge_rank() const { return 0; }

  template <class Visit>
  __device__ __forceinline__ void for_each(Visit visit) const {
    constexpr int kBatch = tuning::kRereadVectorsInFlight;
    constexpr int kLogKeys = Vector<Bits>::kLogKeys;
    const uint32_t count = groups.parts(kLogKeys), limit = level.vectors();
    const PositionCode<Word> code(limit);
#pragma unroll 1
    for (uint32_t base = warp_id() * kWarp; base < count; base += kBatch * blockDim.x) {
      uint32_t index[kBatch];
      Vector<Bits> vectors[kBatch];
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        const uint32_t part = base + i * blockDim.x + lane_id();
        index[i] = part < count ? groups.part(part, kLogKeys) : limit;
        vectors[i] = Vector<Bits>::load(level.body(), lesser(index[i], limit - 1));
      }
      Word ranks[kBatch];
      best_ranks(vectors, order, ranks);
      Entry<Word> entries[kBatch];
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        entries[i] = index[i] < limit ? code.entry(ranks[i], index[i]) : 0;
      }
      visit(entries);
    }
  }
};

// The keys in the chosen groups of a level, and its edge keys.
template <class Bits>
struct ChosenKeys {
  using Word = Rank<Bits>;

  const Run<Bits>& level;
  const KeyOrder<Bits>& order;
  Groups<Word> groups;
  int edges;  // 0 if another block takes them
  Bits edge_key = has_edge() ? level[level.edge_position(threadIdx.x)] : Bits{0};

  __device__ __forceinline__ bool has_edge() const { return threadIdx.x < edges; }
  __device__ __forceinline__ Word edge_rank() const {
    return has_edge() ? order.rank(edge_key) : 0;
  }

  template <class Visit>
  __device__ __forceinline__ void for_each(Visit visit) const {
    constexpr int kKeys = Quad<Bits>::kKeys;
    const uint32_t count = groups.parts(Quad<Bits>::kLogKeys);
    const PositionCode<Word> code(level.length);

    // The next quad is on its way while this one is visited.
    Quad<Bits> next{};
    uint32_t next_first = fetch(threadIdx.x, count, next);
#pragma unroll 1
    for (uint32_t base = warp_id() * kWarp; base < count; base += blockDim.x) {
      const Quad<Bits> quad = next;
      const uint32_t first = next_first;
      next_first = fetch(base + blockDim.x + lane_id(), count, next);
      Entry<Word> entries[kKeys];
#pragma unroll
      for (int i = 0; i < kKeys; ++i) {
        const Entry<Word> entry = code.entry(order.rank(quad[i]), first + i);
        entries[i] = first < level.body_end ? entry : 0;
      }
      visit(entries);
    }
    if (warp_id() == 0 && edges > 0) {
      const Entry<Word> edge[] = {
          has_edge() ? code.entry(edge_rank(), level.edge_position(threadIdx.x)) : 0};
      visit(edge);
    }
  }

 private:
  // Returns the position of the quad's first key, which is past the body if there is no such quad.
  __device__ __forceinline__ uint32_t fetch(uint32_t part, uint32_t count, Quad<Bits>& quad) const {
    if (part >= count) return level.body_end;
    const uint32_t first =
        level.body_begin + groups.part(part, Quad<Bits>::kLogKeys) * Quad<Bits>::kKeys;
    if (first < level.body_end) {
      quad = level.stride == 1
                 ? Quad<Bits>::load(level.data + first)
                 : Quad<Bits>::gather(level.data + first * level.stride, level.stride);
    }
    return first;
  }
};

}  // namespace selectops::cuda
