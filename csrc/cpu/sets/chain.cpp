#include "cpu/sets/chain.h"

namespace selectops::cpu {

SELECTOPS_VECTORIZED void read_trail(const Trail& __restrict trail, int steps, int a_count,
                                     SetOperation operation, Takings& __restrict takings) {
  const Slot a_first = trail.a[0];
  const Slot b_first = trail.b[0];
  const auto first_b_slot = static_cast<Slot>(a_count);
  const Slot keeps_pairs = operation.keeps_pairs;
  const Slot keeps_only_a = operation.keeps_only_a;
  const Slot keeps_only_b = operation.keeps_only_b;
  for (int step = 0; step < steps; ++step) {
    // All ones if the side stood still, else zero.
    const Slot lacks_a = trail.a[step + 1] - trail.a[step] - 1;
    const Slot lacks_b = trail.b[step + 1] - trail.b[step] - 1;
    const Slot in_a = trail.a[step] - a_first;
    const Slot in_b = trail.b[step] - b_first;
    takings.slots[step] = (in_a & ~lacks_a) | ((in_b + first_b_slot) & lacks_a);
    takings.b_slots[step] = in_b | lacks_b;
    takings.kept[step] =
        (keeps_only_a & lacks_b) | (keeps_only_b & lacks_a) | (keeps_pairs & ~(lacks_a | lacks_b));
  }
}

void drop_copies(Takings& takings, int steps, const uint8_t* heads) {
#pragma GCC unroll 4
  for (int step = 0; step < steps; ++step) takings.kept[step] &= heads[takings.slots[step]];
}

Picks sift(Takings& takings, int steps, bool wants_b_slots) {
  Slot listed[tuning::kChainKeys + kFlagGroup];
  const int count = list_flagged(takings.kept, steps, listed);
  const auto move_to_front = [&](Slot* slots) {
#pragma GCC unroll 4
    for (int i = 0; i < count; ++i) slots[i] = slots[listed[i]];
    return slots;
  };
  return {move_to_front(takings.slots), wants_b_slots ? move_to_front(takings.b_slots) : nullptr,
          count};
}

}  // namespace selectops::cpu
