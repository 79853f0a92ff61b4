// Working memory for the CPU kernels.
#pragma once

#include <cstdint>
#include <memory>

namespace selectops::cpu {

template <class T>
using Buffer = std::unique_ptr<T[]>;

// Left uninitialised, so the pages that a call never reaches cost nothing.
template <class T>
Buffer<T> make_buffer(int64_t count) {
  return Buffer<T>(count > 0 ? new T[count] : nullptr);
}

}  // namespace selectops::cpu
