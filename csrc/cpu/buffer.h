// Working memory for the CPU kernels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "cpu/pages.h"
#include "cpu/tuning.h"

namespace selectops::cpu {

template <class T>
using Buffer = std::unique_ptr<T[]>;

// Left uninitialised, so the pages that a call never reaches cost nothing.
template <class T>
Buffer<T> make_buffer(int64_t count) {
  if (count <= 0) return nullptr;
  Buffer<T> buffer(new T[count]);
  const int64_t bytes = count * sizeof(T);
  if (bytes >= tuning::kHugePagesFromBytes) ask_for_huge_pages(buffer.get(), bytes);
  return buffer;
}

// A buffer that grows to the most that is asked of it, and keeps nothing when it does.
class Scratch {
 public:
  template <class T>
  T* get(int64_t count) {
    const int64_t bytes = count * sizeof(T);
    if (bytes > bytes_) {
      data_.reset();
      bytes_ = 0;
      data_ = make_buffer<std::byte>(bytes);
      bytes_ = bytes;
    }
    return reinterpret_cast<T*>(data_.get());
  }

 private:
  Buffer<std::byte> data_;
  int64_t bytes_ = 0;
};

}  // namespace selectops::cpu
