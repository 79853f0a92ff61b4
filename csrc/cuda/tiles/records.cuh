// Moves a tile's records into their order, as opaque words of the widest size that they allow.
//
// All the layers of the grid (gridDim.y) have the same order, and share the work.
#pragma once

#include <type_traits>

#include "cuda/tiles/tile.cuh"

namespace selectops::cuda {

struct PayloadMove {
  Payload payload;
  int word_bytes;
  Divisor by_words;  // by those in a record, if there are fewer than the block's threads

  PayloadMove() = default;
  explicit PayloadMove(const Payload& p) : payload(p) {
    int64_t offsets = 16 | p.record_bytes | reinterpret_cast<intptr_t>(p.out);
    for (const RowInput& side : {p.a, p.b}) {
      offsets |= reinterpret_cast<intptr_t>(side.data) | side.row_stride | side.stride;
    }
    word_bytes = static_cast<int>(offsets & -offsets);
    by_words = Divisor(p.record_bytes / word_bytes);
  }
};

struct PayloadMoves {
  int count = 0;
  PayloadMove moves[tuning::kPayloadsPerLaunch];
};

struct NoPayloads {};

template <class Payloads>
inline constexpr bool kHasPayloads = std::is_same_v<Payloads, PayloadMoves>;

// Calls launch(NoPayloads) once, or else launch(PayloadMoves) as often as it takes to cover them.
template <class Launch>
void for_each_group(const Payload* payloads, int count, Launch launch) {
  if (count == 0) launch(NoPayloads{});
  for (int next = 0; next < count;) {
    PayloadMoves group;
    while (next < count && group.count < tuning::kPayloadsPerLaunch) {
      group.moves[group.count++] = PayloadMove(payloads[next++]);
    }
    launch(group);
  }
}

// out[i] = *source(i) for i = first, first + step and so on, with several loads in flight.
template <bool kPadded, class Word, class Source>
__device__ __forceinline__ void copy_words(Word* out, uint32_t first, uint32_t step, uint32_t count,
                                           Source source) {
  constexpr int kBatch = tuning::kPayloadWordsInFlight;
#pragma unroll 1
  for (uint32_t base = first; base < count; base += kBatch * step) {
    Word words[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (base + i * step < count) words[i] = load_word<kPadded>(source(base + i * step));
    }
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (base + i * step < count) out[base + i * step] = words[i];
    }
  }
}

// Fills `count` output records from number `first_out` on. record(i) is the address of the i-th,
// or, if kPadded, null for a record of zeros.
template <bool kPadded, class Word, class Record>
__device__ __forceinline__ void move_words(const PayloadMove& move, int64_t first_out,
                                           uint32_t count, Record record) {
  const auto word_of = [](const char* start, uint64_t word) {
    return kPadded && start == nullptr ? nullptr : reinterpret_cast<const Word*>(start) + word;
  };
  const uint64_t words = static_cast<uint64_t>(move.payload.record_bytes) / sizeof(Word);
  Word* const out = reinterpret_cast<Word*>(move.payload.out) + first_out * words;

  if (words == 1 && gridDim.y == 1) {
    return fill(out, count, [&](uint32_t i) { return load_word<kPadded>(word_of(record(i), 0)); });
  }
  if (words < kTileThreads) {
    const auto each = static_cast<uint32_t>(words);
    const uint32_t share = gridDim.y == 1 ? count : ceil_div(count, gridDim.y);
    const uint32_t begin = blockIdx.y * share, end = lesser(begin + share, count);
    copy_words<kPadded>(out, begin * each + threadIdx.x, kTileThreads, end * each,
                        [&](uint32_t word) {
                          const uint32_t i = move.by_words.divide(word);
                          return word_of(record(i), word - i * each);
                        });
    return;
  }
  // The warps take turns at pieces of long records.
  constexpr uint64_t kPiece = 2 * kWarp * tuning::kPayloadWordsInFlight;
  const uint64_t padded = round_up(words, kPiece);
  uint64_t skipped = (blockIdx.y * kTileWarps + warp_id()) * kPiece;
#pragma unroll 1
  for (uint32_t i = 0; i < count; ++i, skipped -= padded) {
#pragma unroll 1
    for (; skipped < padded; skipped += gridDim.y * kTileWarps * kPiece) {
      const Word* const from = word_of(record(i), skipped);
      copy_words<kPadded>(
          out + i * words + skipped, lane_id(), kWarp, lesser(words - skipped, kPiece),
          [&](uint32_t word) { return word_of(reinterpret_cast<const char*>(from), word); });
    }
  }
}

template <bool kPadded = false, class Record>
__device__ __forceinline__ void move_records(const PayloadMove& move, int64_t first_out,
                                             uint32_t count, Record record) {
  switch (move.word_bytes) {
    case 1:
      return move_words<kPadded, uint8_t>(move, first_out, count, record);
    case 2:
      return move_words<kPadded, uint16_t>(move, first_out, count, record);
    case 4:
      return move_words<kPadded, uint32_t>(move, first_out, count, record);
    case 8:
      return move_words<kPadded, uint2>(move, first_out, count, record);
    default:
      return move_words<kPadded, uint4>(move, first_out, count, record);
  }
}

template <class Payloads, class Function>
__device__ __forceinline__ void for_each_move(const Payloads& payloads, Function function) {
  if constexpr (kHasPayloads<Payloads>) {
#pragma unroll 1
    for (int i = 0; i < payloads.count; ++i) function(payloads.moves[i]);
  }
}

}  // namespace selectops::cuda
