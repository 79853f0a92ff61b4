// Marks a function of merge, the set operations or compaction whose loops are written for the
// compiler's vectoriser. Top-k and the sort use the explicit loops of simd/ instead.
//
// With GCC on x86-64 it is compiled for AVX2 as well as for the baseline, and the loader chooses.
// It cannot be inlined then, so it should do a good deal of work per call.
#pragma once

#include <cstdint>  // for __GLIBC__

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define SELECTOPS_VECTORIZED __attribute__((target_clones("avx2", "default")))
#else
#define SELECTOPS_VECTORIZED
#endif
