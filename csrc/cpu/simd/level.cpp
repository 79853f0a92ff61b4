#include "cpu/simd/level.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

#include "cpu/simd/kernels.h"

namespace selectops::cpu {
namespace {

// Nothing can be thrown while a library loads, so a level that cannot be had gets a warning.
Level choose_level() noexcept {
  const auto best = static_cast<size_t>(best_level());
  const char* const wanted = std::getenv("SELECTOPS_CPU_LEVEL");
  if (wanted == nullptr || *wanted == '\0') return best_level();
  std::string allowed;
  for (size_t level = 0; level <= best; ++level) {
    if (std::strcmp(wanted, kLevelNames[level]) == 0) return static_cast<Level>(level);
    allowed.append(level > 0 ? ", " : "").append(kLevelNames[level]);
  }
  std::fprintf(stderr,
               "selectops: warning: SELECTOPS_CPU_LEVEL is \"%s\", but on this machine must be one "
               "of: %s. Using %s.\n",
               wanted, allowed.c_str(), kLevelNames[best]);
  return best_level();
}

const Level kLevelInUse = choose_level();

}  // namespace

Level best_level() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
      __builtin_cpu_supports("bmi2")) {
    const bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq");
    return wide ? Level::Avx512 : Level::Avx2;
  }
#endif
  return Level::Portable;
}

Level level_in_use() {
  return kLevelInUse;
}

const Kernels& kernels_in_use() {
#ifdef __x86_64__
  if (kLevelInUse == Level::Avx512) return kAvx512Kernels;
  if (kLevelInUse == Level::Avx2) return kAvx2Kernels;
#endif
  return kPortableKernels;
}

}  // namespace selectops::cpu
