// The automatic choice among the CUDA top-k algorithms.
#pragma once

#include "core/topk_plan.h"

namespace selectops {

// clang-format off
inline constexpr TopkRule kTopkRules[] = {
    // width  rows   length   k     elements  algorithm
    {kAny,    kAny,  kAny,    1,    kAny,     TopkAlgorithm::Reduce},
    {kAny,    kAny,  32,      kAny, kAny,     TopkAlgorithm::Thread},
    {kAny,    kAny,  kAny,    64,   kAny,     TopkAlgorithm::Warp},
    {kAny,    kAny,  16384,   kAny, kAny,     TopkAlgorithm::Block},
    {kAny,    128,   kAny,    kAny, kAny,     TopkAlgorithm::Split},
    {kAny,    kAny,  1048576, kAny, kAny,     TopkAlgorithm::Block},
    {kAny,    kAny,  kAny,    kAny, kAny,     TopkAlgorithm::Split},
};
// clang-format on

}  // namespace selectops
