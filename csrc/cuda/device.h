// Asks a card for its limits. Includes no CUDA header.
#pragma once

#include "core/device_limits.h"

namespace selectops::cuda {

// Cached after the first call for each device. Throws std::runtime_error when CUDA fails.
const DeviceLimits& device_limits(int device);

}  // namespace selectops::cuda
