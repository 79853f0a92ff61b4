// An intersection or difference whose results all belong to a side much shorter than the other.
//
// A team of lanes takes an element of the short side. It finds which copy of its key that is, and
// then the same copy in the long side, of which it reads a logarithm.

#include "cuda/sets/methods.cuh"

namespace selectops::cuda {
namespace {

struct Match {
  int64_t copy;     // how many copies of the key come before it on its own side
  int64_t partner;  // its position in the other side, or -1
};

// Looks up element `at` of pair.a in pair.b. Past the end of pair.a there is no partner.
template <class Bits>
__device__ __forceinline__ Match find_partner(const RowPair<Bits>& pair, Team team, int64_t at) {
  const bool exists = at < pair.a_length;
  const Rank<Bits> rank = exists ? pair.order.rank(pair.a_key(at)) : 0;
  const bool repeats = exists && at > 0 && pair.order.rank(pair.a_key(at - 1)) == rank;
  Bounds starts[] = {{repeats ? 0 : at, at - repeats}, {0, exists ? pair.b_length : 0}};
  search(
      team, starts, 0,
      [&](int side, int64_t i) { return side == 0 ? pair.a_key(i) : pair.b_key(i); },
      [&](int, Bits key) { return pair.order.rank(key) > rank; });
  const int64_t copy = at - starts[0].low, partner = starts[1].low + copy;
  const bool is_paired =
      exists && partner < pair.b_length && pair.order.rank(pair.b_key(partner)) == rank;
  return {copy, is_paired ? partner : -1};
}

template <class Bits, class Payloads>
__global__ void __launch_bounds__(kTileThreads, 4)
    set_probes(const __grid_constant__ SetJob<Bits> job, uint64_t* words,
               const __grid_constant__ Payloads payloads) {
  __shared__ int warp_counts[kTileWarps];
  __shared__ int64_t positions[2][kTileThreads];  // of the survivors, in `a` and in `b`
  const SetProblem& problem = job.problem;
  await_predecessor();
  const LookBack look_back(words);
  const RowShare share(problem, job.plan, look_back.share_tile());
  const RowPair<Bits> given = job.row(share.row);
  const bool swaps = !job.plan.a_is_short;
  const RowPair<Bits> pair{job.order,
                           swaps ? given.b : given.a,
                           swaps ? given.a : given.b,
                           given.row,
                           swaps ? given.b_length : given.a_length,
                           swaps ? given.a_length : given.b_length};
  const int64_t start = int64_t{share.index} * job.plan.tile;
  if (start >= pair.a_length && share.index > 0) return;

  const Team team{job.plan.log_lanes};
  const int64_t at = start + team.number();
  const Match match = find_partner(pair, team, at);
  const bool keeps = team.lane() == 0 && at < pair.a_length &&
                     (match.partner >= 0) == problem.operation.keeps_pairs &&
                     (match.copy == 0 || !problem.unique);
  const uint32_t slot = block_exclusive_sum(keeps, warp_counts);
  uint32_t count = block_total(warp_counts);
  look_back.publish(share.tile, share.index, count);
  if (keeps) {
    positions[swaps][slot] = at;
    positions[!swaps][slot] = match.partner;
  }
  const int64_t first_out =
      share.claim(problem, look_back, count, start + job.plan.tile >= pair.a_length);

  if (blockIdx.y == 0) {
    fill_indices(problem.a_indices, problem.index_width, first_out, count,
                 [&](uint32_t i) { return positions[0][i]; });
    fill_indices(problem.b_indices, problem.index_width, first_out, count,
                 [&](uint32_t i) { return positions[1][i]; });
    fill(static_cast<Bits*>(problem.keys) + first_out, count,
         [&](uint32_t i) { return key_at<Bits>(problem.a.at(share.row, positions[0][i])); });
  }
  for_each_move(payloads, [&](const PayloadMove& move) {
    move_records(move, first_out, count,
                 [&](uint32_t i) { return move.payload.a.at(share.row, positions[0][i]); });
  });
}

}  // namespace

void launch_set_probes(const SetProblem& problem, const SetPlan& plan, void* scratch,
                       Launcher& launch) {
  auto* const words = static_cast<uint64_t*>(scratch);
  dispatch_width(problem.dtype, [&](auto bits) {
    for_each_group(problem.payloads, problem.payload_count, [&](const auto& payloads) {
      if (words != nullptr) launch_clear_look_back(words, plan.scan_words, launch);
      launch(set_probes<decltype(bits), std::decay_t<decltype(payloads)>>,
             {plan.blocks, kTileThreads, 0, plan.slices}, SetJob<decltype(bits)>(problem, plan),
             words, payloads);
    });
  });
}

}  // namespace selectops::cuda
