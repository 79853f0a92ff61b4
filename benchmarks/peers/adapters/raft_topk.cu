// RAFT's select_k, by its own choice of algorithm or by its radix select.
#include <raft/core/resource/cuda_stream.hpp>
#include <raft/core/resource/device_memory_resource.hpp>
#include <raft/core/resources.hpp>
#include <raft/matrix/select_k.cuh>
#include <rmm/mr/callback_memory_resource.hpp>

#include "adapter.cuh"

namespace {

raft::resources& resources_on(cudaStream_t stream) {
  // Never destroyed: the CUDA runtime may be gone by then.
  static raft::resources* const resources = [] {
    auto* made = new raft::resources;
    rmm::mr::callback_memory_resource pooled(
        [](size_t bytes, auto, void*) -> void* { return adapter::Pool().allocate(bytes); },
        [](void* block, size_t bytes, auto, void*) { adapter::Pool().deallocate(block, bytes); });
    raft::resource::set_workspace_resource(*made, raft::mr::device_resource{pooled});
    return made;
  }();
  raft::resource::set_cuda_stream(*resources, cuda::stream_ref{stream});
  return *resources;
}

}  // namespace

ADAPTER_FUNCTION topk_float32(int64_t radix, int64_t sorted, const float* x, int64_t rows,
                              int64_t length, int64_t k, float* values, int32_t* indices,
                              cudaStream_t stream) {
  using raft::matrix::SelectAlgo;
  return adapter::error_of([&] {
    raft::matrix::select_k<float, int32_t>(
        resources_on(stream), raft::make_device_matrix_view<const float, int64_t>(x, rows, length),
        std::nullopt, raft::make_device_matrix_view<float, int64_t>(values, rows, k),
        raft::make_device_matrix_view<int32_t, int64_t>(indices, rows, k), /*select_min=*/false,
        sorted != 0, radix != 0 ? SelectAlgo::kRadix11bits : SelectAlgo::kAuto);
  });
}
