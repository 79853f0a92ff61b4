// Sorts a span of a row into its parts, as flags, and lists the elements of a part in order.
//
// A team of lanes takes the span in rounds, an element per lane in each, so loads are coalesced at
// any alignment. The comparison, the thresholds and the number of parts are run-time values.
#pragma once

#include "core/compact_plan.h"
#include "core/compact_tuning.h"
#include "cuda/tiles/records.cuh"
#include "cuda/tiles/search.cuh"

namespace selectops::cuda {

// Stands for the width of a key where a mask selects records.
struct Masked {};

template <class Bits>
inline constexpr bool kIsMasked = std::is_same_v<Bits, Masked>;

template <class Bits>
struct CompactJob {
  CompactProblem problem;
  CompactPlan plan;
  KeyOrder<Bits> order;

  CompactJob(const CompactProblem& p, const CompactPlan& c)
      : problem(p), plan(c), order(p.dtype, Goal::Largest) {}
};

template <>
struct CompactJob<Masked> {
  CompactProblem problem;
  CompactPlan plan;
  PayloadMove move;

  CompactJob(const CompactProblem& p, const CompactPlan& c)
      : problem(p), plan(c), move({p.input, {}, p.values, p.record_bytes}) {}
};

// `count` elements of a row, from number `begin` on.
struct Span {
  int64_t row, begin;
  uint32_t count;
};

// The part of `span` from number `skipped` on, up to `most` long.
__device__ __forceinline__ Span part_of(const Span& span, uint32_t skipped, uint32_t most) {
  return {span.row, span.begin + skipped, lesser(span.count - lesser(skipped, span.count), most)};
}

// Bit r is about a lane's element in round r.
struct Flags {
  uint32_t exists, first = 0, second = 0;

  __device__ __forceinline__ uint32_t of_part(int part, int parts) const {
    return part == 0 ? first : part == parts - 1 ? exists & ~(first | second) : second;
  }

  // Those of the first part in the low half, and of the second in the high half.
  __device__ __forceinline__ int counts() const { return __popc(first) | __popc(second) << 16; }
};

// Calls function(round) for at least `rounds` rounds, unrolled.
template <class Function>
__device__ __forceinline__ void for_each_round(int rounds, Function function) {
#pragma unroll
  for (int round = 0; round < tuning::kRoundsInFlight; ++round) {
    if (round % 4 == 0 && round >= rounds) break;
    function(round);
  }
}

// The lane's elements, with zeros past the span's end.
template <class Bits>
__device__ __forceinline__ Flags load_rounds(const RowInput& input, const Span& span, Team team,
                                             int rounds,
                                             Rank<Bits> (&keys)[tuning::kRoundsInFlight]) {
  const int own = (span.count + team.lanes() - 1 - team.lane()) >> team.log_lanes;
  const char* address = input.at(span.row, span.begin + team.lane());
  if (input.stride == sizeof(Bits) && span.count == kWarp * tuning::kRoundsInFlight) {
    for_each_round(tuning::kRoundsInFlight, [&](int round) {
      keys[round] = key_at<Bits>(address + round * kWarp * sizeof(Bits));
    });
  } else {
    for_each_round(rounds, [&](int round) {
      keys[round] = round < own ? key_at<Bits>(address) : 0;
      address += input.stride << team.log_lanes;
    });
  }
  return {(1u << own) - 1};
}

__device__ __forceinline__ Flags classify(const CompactJob<Masked>& job, const Span& span,
                                          Team team, int rounds) {
  uint32_t bytes[tuning::kRoundsInFlight];
  Flags flags = load_rounds<uint8_t>(job.problem.mask, span, team, rounds, bytes);
  for_each_round(rounds, [&](int round) {
    if (bytes[round] != 0) flags.first |= 1u << round;
  });
  return flags;
}

// The whole warp must take part.
template <class Bits>
__device__ __forceinline__ Flags classify(const CompactJob<Bits>& job, const Span& span, Team team,
                                          int rounds) {
  const CompactProblem& problem = job.problem;
  const bool finds_heads = problem.selector == Selector::RunHead;
  Bits others[2] = {};  // the thresholds, or else the key before the span
  if (span.count > 0) {
    if (!finds_heads) others[0] = key_at<Bits>(problem.thresholds[0].at(span.row, 0));
    if (problem.parts == 3) others[1] = key_at<Bits>(problem.thresholds[1].at(span.row, 0));
    if (finds_heads && span.begin > 0) {
      others[0] = key_at<Bits>(problem.input.at(span.row, span.begin - 1));
    }
  }
  Rank<Bits> keys[tuning::kRoundsInFlight];
  Flags flags = load_rounds<Bits>(problem.input, span, team, rounds, keys);
  if (job.order.is_integer()) {
    for_each_round(rounds, [&](int round) { keys[round] ^= job.order.integer_flip(); });
  } else {
    for_each_round(rounds, [&](int round) { keys[round] = job.order.rank(keys[round]); });
  }

  const auto passing = [&](Bits threshold) {
    const Passes<Bits> passes(job.order, problem.comparison, threshold);
    uint32_t bits = 0;
    for_each_round(rounds, [&](int round) {
      if (passes.is_within(keys[round])) bits |= 1u << round;
    });
    return (passes.takes_outside() ? ~bits : bits) & flags.exists;
  };
  if (finds_heads) {
    Rank<Bits> before = job.order.rank(others[0]);
    flags.first = span.begin == 0 && team.lane() == 0;
    for_each_round(rounds, [&](int round) {
      // The last lane hands the first its key of the round before.
      const Rank<Bits> offered = team.lane() == team.lanes() - 1 ? before : keys[round];
      const Rank<Bits> left = __shfl_sync(kAllLanes, offered, team.lane() - 1, team.lanes());
      if (left != keys[round]) flags.first |= 1u << round;
      before = keys[round];
    });
    flags.first &= flags.exists;
  } else {
    flags.first = passing(others[0]);
    if (problem.parts == 3) flags.second = passing(others[1]) & ~flags.first;
  }
  return flags;
}

// The same by a whole warp, for up to 32 rounds.
template <class Bits>
__device__ __forceinline__ Flags classify_by_warp(const CompactJob<Bits>& job, const Span& span) {
  constexpr uint32_t kRounds = tuning::kRoundsInFlight;
  Flags flags{0};
#pragma unroll 1
  for (uint32_t done = 0; done * kWarp < span.count; done += kRounds) {
    const Span part = part_of(span, done * kWarp, kRounds * kWarp);
    const Flags more = classify(job, part, Team{5}, ceil_div<uint32_t>(part.count, kWarp));
    flags = {flags.exists | more.exists << done, flags.first | more.first << done,
             flags.second | more.second << done};
  }
  return flags;
}

// Lists a team's flagged elements at `sources`, in order, numbering the span's first `origin`.
// Returns the end of the list. The whole warp must take part.
__device__ __forceinline__ uint16_t* list_by_team(uint32_t flags, Team team, int rounds,
                                                  uint32_t origin, uint16_t* sources) {
  const uint32_t below = (1u << team.lane()) - 1;
  for_each_round(rounds, [&](int round) {
    const bool is_flagged = (flags & 1u << round) != 0;
    const uint32_t votes = team.ballot(is_flagged);
    if (is_flagged)
      sources[__popc(votes & below)] = origin + team.lane() + (round << team.log_lanes);
    sources += __popc(votes);
  });
  return sources;
}

// The same by a whole warp, for up to 32 rounds. Where flags are few, each lane takes one round, so
// that the cost follows their number.
__device__ __forceinline__ void list_by_warp(uint32_t flags, int rounds, uint32_t origin,
                                             uint16_t* sources) {
  constexpr int kRounds = tuning::kRoundsInFlight;
  if (rounds <= kRounds / 2 || warp_sum(__popc(flags)) > rounds * tuning::kFewFlagsPerRound) {
#pragma unroll 1
    for (int done = 0; done < rounds; done += kRounds) {
      sources = list_by_team(flags >> done, Team{5}, rounds - done, origin + done * kWarp, sources);
    }
    return;
  }
  uint32_t round = warp_transpose(flags);
  sources += warp_inclusive_sum(__popc(round));
#pragma unroll 1
  while (round != 0) {
    const int last = 31 - __clz(round);
    *--sources = origin + lane_id() * kWarp + last;
    round ^= 1u << last;
  }
}

// Writes `count` results from number `first_out` on. position(i) is where the i-th lies in its row,
// and element(i) its address; if kPadded, they are -1 and null for padding.
template <bool kPadded, class Bits, class Position, class Element>
__device__ __forceinline__ void write_elements(const CompactJob<Bits>& job, int64_t first_out,
                                               uint32_t count, Position position, Element element) {
  if constexpr (kIsMasked<Bits>) {
    if (job.problem.record_bytes > 0) move_records<kPadded>(job.move, first_out, count, element);
  } else {
    fill(reinterpret_cast<Bits*>(job.problem.values) + first_out, count,
         [&](uint32_t i) { return load_word<kPadded>(reinterpret_cast<const Bits*>(element(i))); });
    fill_indices(job.problem.indices, job.problem.index_width, first_out, count, position);
  }
}

}  // namespace selectops::cuda
