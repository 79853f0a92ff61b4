#include "cuda/tiles/look_back.cuh"

namespace selectops::cuda {
namespace {

constexpr int kThreads = 256;

__global__ void __launch_bounds__(kThreads) clear_words(uint64_t* words, int64_t count) {
  await_predecessor();
  clear_look_back(words, count);
}

}  // namespace

void launch_clear_look_back(uint64_t* words, int64_t count, Launcher& launch) {
  launch(clear_words, {ceil_div<int64_t>(count, 4 * kThreads), kThreads}, words, count);
}

}  // namespace selectops::cuda
