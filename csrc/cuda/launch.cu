#include "cuda/launch.cuh"

#include <atomic>
#include <limits>
#include <mutex>
#include <stdexcept>
#include <string>

#include "cuda/device.h"

namespace selectops::cuda {
namespace {

constexpr int kMaxDevices = 128;  // torch's device index is an int8
constexpr int kSharedBytesWithoutOptIn = 48 * 1024;

struct Device {
  std::atomic<bool> known{false};
  DeviceLimits limits;
  bool launches_early = false;
};

__global__ void probe() {}

int attribute(cudaDeviceAttr which, int device) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, device), "querying the device");
  return value;
}

const Device& device_facts(int index) {
  static Device devices[kMaxDevices];
  static std::mutex mutex;
  Device& device = devices[index];
  if (device.known.load(std::memory_order_acquire)) return device;

  const std::lock_guard<std::mutex> lock(mutex);
  if (!device.known.load(std::memory_order_relaxed)) {
    device.limits.multiprocessors = attribute(cudaDevAttrMultiProcessorCount, index);
    device.limits.shared_bytes_per_block =
        attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, index);
    // The code decides, not the card: PTX for an older card does not wait, even on a Hopper.
    cudaFuncAttributes code{};
    check(cudaFuncGetAttributes(&code, probe), "loading the kernels");
    device.launches_early = code.ptxVersion >= 90;
    device.known.store(true, std::memory_order_release);
  }
  return device;
}

}  // namespace

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  std::string message = std::string(action) + " failed: " + cudaGetErrorString(status);
  if (status == cudaErrorMemoryAllocation) message += " (CUDA out of memory)";
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction) {
    message += ". Rebuild torch_selectops with this GPU in TORCH_CUDA_ARCH_LIST";
  }
  throw std::runtime_error(message);
}

const DeviceLimits& device_limits(int device) {
  return device_facts(device).limits;
}

void Launcher::launch(const void* kernel, Grid grid, void** arguments) {
  if (grid.blocks > std::numeric_limits<int32_t>::max()) {
    throw std::runtime_error("the call needs more than 2^31 thread blocks; split the batch");
  }
  const Device& device = device_facts(device_);
  if (grid.shared_bytes > kSharedBytesWithoutOptIn - kStaticSharedBytes) {
    // Always the same value, so that host threads cannot undo each other's setting.
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               device.limits.shared_bytes_per_block - kStaticSharedBytes),
          "reserving shared memory");
  }
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;

  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(grid.blocks), static_cast<unsigned>(grid.layers));
  config.blockDim = dim3(static_cast<unsigned>(grid.threads));
  config.dynamicSmemBytes = static_cast<size_t>(grid.shared_bytes);
  config.stream = stream_;
  config.attrs = &early;
  config.numAttrs = has_predecessor_ && device.launches_early ? 1 : 0;
  check(cudaLaunchKernelExC(&config, kernel, arguments), "launching a kernel");
  has_predecessor_ = true;
}

}  // namespace selectops::cuda
