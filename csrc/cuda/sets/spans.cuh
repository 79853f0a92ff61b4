// A tile that holds one key or one side needs no walk: its results are a span of `a`, then one of
// `b`.
#pragma once

#include "cuda/sets/methods.cuh"
#include "cuda/tiles/bytes.cuh"
#include "cuda/tiles/staging.cuh"

namespace selectops::cuda {

// Positions count from the tile's start, and the first `pairs` of both sides are paired.
struct Spans {
  uint32_t pairs, a_first, a_kept, b_kept;

  Spans() = default;
  __device__ __forceinline__ Spans(SetOperation operation, uint32_t a_count, uint32_t b_count)
      : pairs(lesser(a_count, b_count)),
        a_first(operation.keeps_pairs ? 0 : pairs),
        a_kept((operation.keeps_only_a ? a_count : pairs) - a_first),
        b_kept(operation.keeps_only_b ? b_count - pairs : 0) {}

  __device__ __forceinline__ uint32_t count() const { return a_kept + b_kept; }
};

// The keys, then each pair of value tensors.
template <class Bits, class Payloads, class Function>
__device__ __forceinline__ void for_each_array(const SetJob<Bits>& job, const Payloads& payloads,
                                               Function function) {
  function({job.problem.a, job.problem.b, static_cast<char*>(job.problem.keys), sizeof(Bits)});
  for_each_move(payloads, [&](const PayloadMove& move) { function(move.payload); });
}

template <class Bits, class Payloads>
__device__ __forceinline__ void prefetch_spans(const SetJob<Bits>& job, const Staged<false>& staged,
                                               const Spans& spans, const Payloads& payloads) {
  for_each_array(job, payloads, [&](const Payload& array) {
    prefetch_bytes(array.a.at(staged.first_row, staged.a_begin + spans.a_first),
                   spans.a_kept * array.record_bytes);
    prefetch_bytes(array.b.at(staged.first_row, staged.b_begin + spans.pairs),
                   spans.b_kept * array.record_bytes);
  });
}

// Writes the first `count` of the spans' results. The inputs must be contiguous.
template <class Bits, class Payloads>
__device__ __forceinline__ void copy_spans(const SetJob<Bits>& job, const Staged<false>& staged,
                                           const Spans& spans, int64_t first_out, uint32_t count,
                                           const Payloads& payloads) {
  const SetProblem& problem = job.problem;
  const uint32_t from_a = lesser(spans.a_kept, count);
  const int64_t a_first = staged.a_begin + spans.a_first, b_first = staged.b_begin + spans.pairs;
  fill_indices(problem.a_indices, problem.index_width, first_out, count,
               [&](uint32_t i) { return i < from_a ? a_first + i : -1; });
  fill_indices(problem.b_indices, problem.index_width, first_out, count, [&](uint32_t i) {
    if (i >= from_a) return b_first + (i - from_a);
    return spans.a_first + i < spans.pairs ? staged.b_begin + i : -1;
  });
  const auto copy = [&](const Payload& array) {
    char* const out = array.out + first_out * array.record_bytes;
    if (from_a > 0) {
      copy_bytes(out, array.a.at(staged.first_row, a_first), from_a * array.record_bytes);
    }
    if (count > from_a) {
      copy_bytes(out + from_a * array.record_bytes, array.b.at(staged.first_row, b_first),
                 (count - from_a) * array.record_bytes);
    }
  };
  for_each_array(job, payloads, copy);
}

}  // namespace selectops::cuda
