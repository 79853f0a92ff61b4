// The tuned numbers of the CUDA merge kernel, chosen on an H100 SXM with
// `python -m benchmarks merge --sweep-tiles`. Each comment names the case that decided it.
#pragma once

#include <cstdint>

namespace selectops::tuning {

inline constexpr int kMergeThreads = 256;
inline constexpr int kMergeKeysInFlight = 8;
inline constexpr int kPayloadWordsInFlight = 4;
inline constexpr int kPayloadsPerLaunch = 32;

}  // namespace selectops::tuning
