// The tuned numbers of compaction on the CPU. They follow from the reasons given, and have not been
// swept.
#pragma once

#include <cstdint>

namespace selectops::cpu::tuning {

// Selecting an element costs about as much as writing this many bytes more.
inline constexpr int64_t kSelectingBytes = 2;

}  // namespace selectops::cpu::tuning
