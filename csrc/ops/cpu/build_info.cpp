// What the CPU library chose when it loaded. torch_selectops/_introspection.py calls these through
// ctypes.
#include "cpu/simd/level.h"

extern "C" {

// The name of each level that this machine has, from the least, and then null.
[[gnu::visibility("default")]] const char* selectops_cpu_level_name(unsigned level) {
  using namespace selectops::cpu;
  return level <= static_cast<unsigned>(best_level()) ? kLevelNames[level] : nullptr;
}

[[gnu::visibility("default")]] int selectops_cpu_level() {
  return static_cast<int>(selectops::cpu::level_in_use());
}
}
