// CUB's merge, with indices from counting iterators, and its selection by flag.
#include <thrust/iterator/counting_iterator.h>

#include <cub/device/device_merge.cuh>
#include <cub/device/device_select.cuh>
#include <cuda/std/functional>

#include "adapter.cuh"

ADAPTER_FUNCTION merge_with_indices(const float* a, int64_t n, const float* b, int64_t m,
                                    float* keys, int64_t* indices, cudaStream_t stream) {
  using Counter = thrust::counting_iterator<int64_t>;
  return adapter::run_with_scratch([&](void* scratch, size_t& bytes) {
    return cub::DeviceMerge::MergePairs(scratch, bytes, a, Counter(0), n, b, Counter(n), m, keys,
                                        indices, cuda::std::less<>{}, stream);
  });
}

ADAPTER_FUNCTION select_flagged(const float* x, const bool* mask, int64_t length, float* kept,
                                int64_t* count, cudaStream_t stream) {
  return adapter::run_with_scratch([&](void* scratch, size_t& bytes) {
    return cub::DeviceSelect::Flagged(scratch, bytes, x, mask, kept, count, length, stream);
  });
}
