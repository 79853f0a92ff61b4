// CUB's top-k, which is unsorted: of one row, or of short rows whose length it knows when compiled.
#include <cuda_bf16.h>

#include <cub/device/device_batched_topk.cuh>
#include <cub/device/device_topk.cuh>
#include <cuda/iterator>

#include "adapter.cuh"

namespace {

namespace execution = cuda::execution;

constexpr int kMostOfShortRows = 8;

template <typename T>
auto rows_of(T* data, int64_t length) {
  return cuda::make_strided_iterator(cuda::make_counting_iterator(data), length);
}

template <int kLength, typename Key>
const char* of_short_rows(const Key* x, int64_t rows, int64_t k, Key* values, int32_t* indices,
                          cudaStream_t stream) {
  const cuda::std::execution::env options{
      cuda::stream_ref{stream},
      execution::require(execution::determinism::not_guaranteed, execution::tie_break::unspecified,
                         execution::output_ordering::unsorted)};
  const auto positions = cuda::make_constant_iterator(cuda::make_counting_iterator(0));
  return adapter::run_with_scratch([&](void* scratch, size_t& bytes) {
    return cub::DeviceBatchedTopK::MaxPairs(
        scratch, bytes, rows_of(x, kLength), rows_of(values, k), positions, rows_of(indices, k),
        cuda::args::constant<kLength>{},
        cuda::args::immediate{static_cast<int>(k), cuda::args::bounds<1, kMostOfShortRows>()}, rows,
        options);
  });
}

}  // namespace

ADAPTER_FUNCTION topk_float32(const float* x, int64_t rows, int64_t length, int64_t k,
                              float* values, int32_t* indices, cudaStream_t stream) {
  if (length == 256 && k <= kMostOfShortRows) {
    return of_short_rows<256>(x, rows, k, values, indices, stream);
  }
  if (rows != 1) return "not compiled for this shape";
  const cuda::std::execution::env options{cuda::stream_ref{stream},
                                          execution::require(execution::determinism::not_guaranteed,
                                                             execution::output_ordering::unsorted)};
  return adapter::run_with_scratch([&](void* scratch, size_t& bytes) {
    return cub::DeviceTopK::MaxPairs(scratch, bytes, x, values, cuda::make_counting_iterator(0),
                                     indices, static_cast<int>(length), static_cast<int>(k),
                                     options);
  });
}

ADAPTER_FUNCTION topk_bfloat16(const __nv_bfloat16* x, int64_t rows, int64_t length, int64_t k,
                               __nv_bfloat16* values, int32_t* indices, cudaStream_t stream) {
  if (length != 128 || k > kMostOfShortRows) return "not compiled for this shape";
  return of_short_rows<128>(x, rows, k, values, indices, stream);
}
