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

// How many threads should share a job that takes about as long as reading `bytes` from the cache. Waking a
// thread costs more than it gains on a brief job, unless others are following closely.
int threads_for(Size bytes);

// Calls `task(context, i)` for each i below `count`, and rethrows the first exception. One thread becomes all
// if the first task is slow. A call from within a task, or while another thread has the pool, runs on the
// calling thread alone.
void run_tasks(int threads, Size count, void (*task)(void*, Size), void* context);

// Calls `body(begin, end)` on ranges of about `grain` that cover [0, count).
template <class Body>
void parallel_for(int threads, Size count, Size grain, Body body) {
  constexpr Size max_tasks = 1 << 16;
  if (count <= grain || count == 1) return body(Size(0), count);
  // An even number of equal tasks, so that two threads finish together.
  const Size tasks = std::min({count, max_tasks, round_up(divide_up(count, std::max<Size>(grain, 1)), 2)});
  const Size least = count / tasks, longer = count % tasks;
  auto start = [&](Size i) { return i * least + i * longer / tasks; };
  auto task = [&](Size i) { body(start(i), start(i + 1)); };
  run_tasks(
      threads, tasks, [](void* context, Size i) { (*static_cast<decltype(task)*>(context))(i); }, &task);
}

template <class Body>
void parallel_for_each(int threads, Size count, Body body) {
  parallel_for(threads, count, 1, [&](Size begin, Size end) {
    for (Size i = begin; i < end; ++i) body(i);
  });
}

}  // namespace accarray::cpu
