// What the adapters share. Each is a library of C functions that take device pointers, 64-bit
// integers and a stream, and return null or the text of an error.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>

#define ADAPTER_FUNCTION extern "C" __attribute__((visibility("default"))) const char*

namespace adapter {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <typename Action>
const char* error_of(Action action) {
  static std::string message;
  try {
    action();
    check(cudaGetLastError());
    return nullptr;
  } catch (const std::exception& error) {
    message = error.what();
    return message.c_str();
  }
}

// Keeps freed blocks by size. A repeated call allocates nothing, so no peer is charged for
// cudaMalloc, and a call that has run once can be captured in a graph. For one stream at a time.
class Pool {
 public:
  using value_type = char;  // which makes it an allocator for Thrust

  char* allocate(size_t bytes) {
    void* block = nullptr;
    if (const auto found = free_blocks().find(bytes); found != free_blocks().end()) {
      block = found->second;
      free_blocks().erase(found);
    } else {
      check(cudaMalloc(&block, bytes == 0 ? 1 : bytes));
    }
    return static_cast<char*>(block);
  }

  void deallocate(void* block, size_t bytes) { free_blocks().emplace(bytes, block); }

 private:
  static std::multimap<size_t, void*>& free_blocks() {
    static std::multimap<size_t, void*> blocks;
    return blocks;
  }
};

// CUB's convention: the first call, without scratch memory, says how much the second needs.
template <typename Call>
const char* run_with_scratch(Call call) {
  return error_of([&] {
    size_t bytes = 0;
    check(call(nullptr, bytes));
    Pool pool;
    void* scratch = pool.allocate(bytes);
    size_t offered = bytes;
    check(call(scratch, offered));
    pool.deallocate(scratch, bytes);
  });
}

}  // namespace adapter
