// What the planners need to know about a card. Includes no CUDA header.
#pragma once

#include "core/topk_plan.h"

namespace selectops::cuda {

// Cached after the first call for each device. Throws std::runtime_error when CUDA fails.
const DeviceLimits& device_limits(int device);

}  // namespace selectops::cuda
