// A thread pool that survives fork, and in which a caller never waits for a worker that has not started.
#pragma once

#include <algorithm>

#include "layout/view.h"

namespace accarray::cpu {

constexpr int max_threads = 256;

// The cores that this process may run on.
int usable_cores();

// Counts the calling thread.
int thread_count();
void set_thread_count(int count);

// Calls `task(context, i)` for each i below `count`, and rethrows the first exception. A call from within a
// task, or while another thread has the pool, runs on the calling thread alone.
void run_tasks(Size count, void (*task)(void*, Size), void* context);

// Calls `body(begin, end)` on ranges of about `grain` that cover [0, count).
template <class Body>
void parallel_for(Size count, Size grain, Body body) {
  constexpr Size max_tasks = 1 << 16;
  grain = std::max({grain, Size(1), divide_up(count, max_tasks)});
  if (count <= grain) return body(Size(0), count);
  // An even number of equal tasks, so that two threads finish together.
  const Size tasks = std::min(count, round_up(divide_up(count, grain), 2));
  const Size least = count / tasks, longer = count % tasks;
  auto start = [&](Size i) { return i * least + i * longer / tasks; };
  auto task = [&](Size i) { body(start(i), start(i + 1)); };
  run_tasks(tasks, [](void* context, Size i) { (*static_cast<decltype(task)*>(context))(i); }, &task);
}

template <class Body>
void parallel_for_each(Size count, Body body) {
  parallel_for(count, 1, [&](Size begin, Size end) {
    for (Size i = begin; i < end; ++i) body(i);
  });
}

}  // namespace accarray::cpu
