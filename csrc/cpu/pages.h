// Faulting in a large, fresh array 4 KB at a time takes several times as long as computing it.
#pragma once

#ifdef __linux__
#include <sys/mman.h>
#endif

#include <cstdint>

namespace selectops::cpu {

// Only a hint, and only for the huge pages that lie wholly inside the range.
inline void ask_for_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] int64_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr int64_t kHugePage = int64_t{2} << 20;
  const auto skipped = static_cast<int64_t>(-reinterpret_cast<uintptr_t>(data) % kHugePage);
  const int64_t covered = (bytes - skipped) / kHugePage * kHugePage;
  if (covered > 0) madvise(static_cast<char*>(data) + skipped, covered, MADV_HUGEPAGE);
#endif
}

}  // namespace selectops::cpu
