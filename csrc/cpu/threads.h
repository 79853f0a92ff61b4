// The thread pool that the CPU kernels borrow from their caller.
#pragma once

#include <cstdint>

namespace selectops::cpu {

struct Threads {
  using Body = void (*)(int64_t begin, int64_t end, const void* context);

  int count = 1;
  // Covers [0, tasks) with calls of `body`, waits for them all and rethrows what one threw.
  void (*run)(int64_t tasks, int64_t grain, Body body, const void* context) = nullptr;

  // Calls function(begin, end) on ranges of about `grain` tasks or more.
  template <class Function>
  void parallel_for(int64_t tasks, int64_t grain, const Function& function) const {
    if (count <= 1 || tasks <= grain) {
      function(int64_t{0}, tasks);
      return;
    }
    const Body body = [](int64_t begin, int64_t end, const void* context) {
      (*static_cast<const Function*>(context))(begin, end);
    };
    run(tasks, grain, body, &function);
  }

  // Calls function(task) on tasks that are each worth a thread.
  template <class Function>
  void for_each(int64_t tasks, const Function& function) const {
    parallel_for(tasks, 1, [&](int64_t first, int64_t last) {
      for (int64_t task = first; task < last; ++task) function(task);
    });
  }
};

}  // namespace selectops::cpu
