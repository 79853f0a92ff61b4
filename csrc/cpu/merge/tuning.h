// The tuned numbers of the CPU merge. They follow from the reasons given, and have not been swept.
#pragma once

namespace selectops::cpu::tuning {

// In a shorter block, finding where the chains start costs more than they save.
inline constexpr int kShortestChainedBlock = 64;

// When one side of a block has this many keys for each of the other's, they are not all ranked. A
// search and a copy per run cost about as much as ordering that many keys.
inline constexpr int kMergeGallopRatio = 64;

}  // namespace selectops::cpu::tuning
