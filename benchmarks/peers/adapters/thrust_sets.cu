// Thrust's set operations by key. Each waits for the GPU to learn its count.
#include <thrust/execution_policy.h>
#include <thrust/set_operations.h>
#include <thrust/system/cuda/execution_policy.h>

#include "adapter.cuh"

namespace {

enum Operation : int64_t { kUnion, kIntersection, kDifference, kSymmetricDifference };

template <typename Key, typename Value>
int64_t combine(int64_t operation, const Key* a, int64_t n, const Key* b, int64_t m, const Value* u,
                const Value* v, Key* keys, Value* values, cudaStream_t stream) {
  adapter::Pool pool;
  const auto on = thrust::cuda::par_nosync(pool).on(stream);
  const auto ends = [&] {
    switch (operation) {
      case kUnion:
        return thrust::set_union_by_key(on, a, a + n, b, b + m, u, v, keys, values);
      case kIntersection:
        return thrust::set_intersection_by_key(on, a, a + n, b, b + m, u, keys, values);
      case kDifference:
        return thrust::set_difference_by_key(on, a, a + n, b, b + m, u, v, keys, values);
      default:
        return thrust::set_symmetric_difference_by_key(on, a, a + n, b, b + m, u, v, keys, values);
    }
  }();
  return ends.first - keys;
}

}  // namespace

// `count` is in host memory.
#define DEFINE_SET_BY_KEY(name, Key, Value)                                                       \
  ADAPTER_FUNCTION name(int64_t operation, const Key* a, int64_t n, const Key* b, int64_t m,      \
                        const Value* u, const Value* v, Key* keys, Value* values, int64_t* count, \
                        cudaStream_t stream) {                                                    \
    return adapter::error_of(                                                                     \
        [&] { *count = combine(operation, a, n, b, m, u, v, keys, values, stream); });            \
  }

DEFINE_SET_BY_KEY(set_by_key_int32_int64, int32_t, int64_t)
DEFINE_SET_BY_KEY(set_by_key_int8_int8, int8_t, int8_t)
