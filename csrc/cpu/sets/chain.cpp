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

int sift(Takings& takings, int steps, const uint8_t* heads) {
  if (heads == nullptr && count_flagged(takings.kept, steps) == steps) return steps;
  Slot listed[tuning::kChainKeys + kFlagGroup];
  const int count = list_flagged(takings.kept, steps, listed);
  const auto move_to_front = [&](auto is_head) {
    int64_t front = 0;
    for (int i = 0; i < count; ++i) {
      const Slot slot = takings.slots[listed[i]];
      takings.b_slots[front] = takings.b_slots[listed[i]];
      takings.slots[front] = slot;
      front += is_head(slot);
    }
    return static_cast<int>(front);
  };
  if (heads == nullptr) return move_to_front([](Slot /*slot*/) { return 1; });
  return move_to_front([heads](Slot slot) { return heads[slot]; });
}

}  // namespace selectops::cpu
