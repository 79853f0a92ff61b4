// Moves a tile's records into merged order, as opaque words of the widest size that they allow.
#pragma once

#include "cuda/merge/tile.cuh"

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

// out[i] = *source(i) for i = first, first + step and so on, with several loads in flight.
template <class Word, class Index, class Source>
__device__ __forceinline__ void copy_words(Word* out, Index first, Index step, Index count,
                                           Source source) {
  constexpr int kBatch = tuning::kPayloadWordsInFlight;
#pragma unroll 1
  for (Index base = first; base < count; base += kBatch * step) {
    Word words[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (base + i * step < count) words[i] = __ldg(source(base + i * step));
    }
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (base + i * step < count) out[base + i * step] = words[i];
    }
  }
}

// sources[i] is the staged key that became the tile's i-th result.
template <class Word, bool kWholeRows>
__device__ __forceinline__ void move_records(const PayloadMove& move, const Tile<kWholeRows>& tile,
                                             Divisor by_staged, const uint16_t* sources) {
  const Origins<kWholeRows> origins(tile, move.payload.a, move.payload.b, by_staged);
  const auto record = [&](uint32_t i) {
    return reinterpret_cast<const Word*>(origins[sources[i]]);
  };
  const uint64_t words = static_cast<uint64_t>(move.payload.record_bytes) / sizeof(Word);
  const uint32_t records = tile.rows * tile.results;
  Word* const out = reinterpret_cast<Word*>(move.payload.out) + tile.first_out * words;

  if (words < kMergeThreads) {
    if (blockIdx.y > 0) return;
    const auto each = static_cast<uint32_t>(words);
    copy_words(out, threadIdx.x, kMergeThreads, records * each, [&](uint32_t word) {
      const uint32_t i = move.by_words.divide(word);
      return record(i) + (word - i * each);
    });
    return;
  }
  // A warp takes a long record, or its slice of one.
#pragma unroll 1
  for (uint32_t i = warp_id(); i < records; i += kMergeThreads / kWarp) {
    const Word* const from = record(i);
    copy_words<Word, uint64_t>(out + i * words, blockIdx.y * kWarp + lane_id(), gridDim.y * kWarp,
                               words, [&](uint64_t word) { return from + word; });
  }
}

template <bool kWholeRows>
__device__ __forceinline__ void move_payloads(const PayloadMoves& payloads,
                                              const Tile<kWholeRows>& tile, Divisor by_staged,
                                              const uint16_t* sources) {
#pragma unroll 1
  for (int i = 0; i < payloads.count; ++i) {
    const PayloadMove& move = payloads.moves[i];
    switch (move.word_bytes) {
      case 1:
        move_records<uint8_t>(move, tile, by_staged, sources);
        break;
      case 2:
        move_records<uint16_t>(move, tile, by_staged, sources);
        break;
      case 4:
        move_records<uint32_t>(move, tile, by_staged, sources);
        break;
      case 8:
        move_records<uint2>(move, tile, by_staged, sources);
        break;
      default:
        move_records<uint4>(move, tile, by_staged, sources);
    }
  }
}

}  // namespace selectops::cuda
