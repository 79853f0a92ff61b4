#include "ops/cpu/context.h"

#include <atomic>
#include <exception>
#include <string>

#include "cpu/pages.h"
#include "cpu/tuning.h"

namespace selectops::ops {
namespace {

std::string diagnose(int64_t bytes, int /*device_index*/) {
  return "not enough memory: could not allocate " + std::to_string(bytes) + " bytes on the CPU";
}

void prepare(const Tensor& tensor, int64_t bytes) {
  if (bytes >= cpu::tuning::kHugePagesFromBytes)
    cpu::ask_for_huge_pages(tensor.mutable_data(), bytes);
}

// torch would reduce an exception to an error code, so the first one is carried past it.
struct GuardedBody {
  cpu::Threads::Body body;
  const void* context;
  std::atomic<bool> failed{false};
  std::exception_ptr error = nullptr;

  static void run(int64_t begin, int64_t end, void* self) {
    auto& guarded = *static_cast<GuardedBody*>(self);
    try {
      guarded.body(begin, end, guarded.context);
    } catch (...) {
      if (!guarded.failed.exchange(true)) guarded.error = std::current_exception();
    }
  }
};

void parallel_for(int64_t count, int64_t grain, cpu::Threads::Body body, const void* context) {
  GuardedBody guarded{body, context};
  check_status(torch_parallel_for(0, count, grain, &GuardedBody::run, &guarded), "start threads");
  if (guarded.error) std::rethrow_exception(guarded.error);
}

}  // namespace

Allocator CpuBackend::allocator(const char* op, const Device& /*device*/) {
  static const int32_t device_type = aoti_torch_device_type_cpu();
  return {op, device_type, -1, &diagnose, &prepare};
}

cpu::Threads torch_threads() {
  uint32_t count = 1;
  check_status(torch_get_num_threads(&count), "count its threads");
  return {static_cast<int>(count), &parallel_for};
}

}  // namespace selectops::ops
