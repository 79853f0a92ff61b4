// The instruction sets that the vector loops are compiled for, and the choice among them.
#pragma once

#include <array>
#include <cstdint>

namespace selectops::cpu {

// A machine that has a level has all those before it.
enum class Level : uint8_t { Portable, Avx2, Avx512 };

// In the order of Level.
inline constexpr std::array<const char*, 3> kLevelNames = {"portable", "avx2", "avx512"};

// The best that this processor and its operating system support.
Level best_level();

// Chosen when the library loads: the level that SELECTOPS_CPU_LEVEL names, or else the best.
Level level_in_use();

}  // namespace selectops::cpu
