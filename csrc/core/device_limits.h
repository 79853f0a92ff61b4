// What the planners need to know about a card.
#pragma once

namespace selectops {

// The defaults are an H100 SXM's.
struct DeviceLimits {
  int multiprocessors = 132;
  int shared_bytes_per_block = 227 * 1024;  // with opt-in
};

// No kernel that sizes its shared memory at run time declares more than this besides.
inline constexpr int kStaticSharedBytes = 1024;

}  // namespace selectops
