#include "cpu/pool.h"

#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

namespace accarray::cpu {
namespace {

using namespace std::chrono_literals;

// A place to wait for a condition: briefly by spinning, because waking a thread costs more than a small task.
class Signal {
 public:
  template <class Condition>
  void wait(std::chrono::microseconds spin, Condition holds) {
    const auto deadline = std::chrono::steady_clock::now() + spin;
    do {
      for (int i = 0; i < 32; ++i) {
        if (holds()) return;
        relax();
      }
    } while (std::chrono::steady_clock::now() < deadline);
    std::unique_lock lock(mutex_);
    ++sleepers_;
    woken_.wait(lock, holds);
    --sleepers_;
  }

  void notify() {
    if (sleepers_ == 0) return;
    {
      std::lock_guard wait_has_begun(mutex_);
    }
    woken_.notify_all();
  }

 private:
  static void relax() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
  }

  std::mutex mutex_;
  std::condition_variable woken_;
  std::atomic<int> sleepers_ = 0;
};

// One thread's tasks. It takes them from the front, so that it streams through memory and finds its part
// still cached on the next call. Threads that have run out steal from the back.
class alignas(128) Share {
 public:
  void assign(Size begin, Size end) { range_ = std::uint64_t(end) << 32 | begin; }

  // Returns -1 if none is left.
  Size take(bool from_front) {
    for (std::uint64_t range = range_;;) {
      const Size begin = range & 0xFFFFFFFF, end = range >> 32;
      if (begin == end) return -1;
      if (range_.compare_exchange_weak(range, from_front ? range + 1 : range - (1ULL << 32)))
        return from_front ? begin : end - 1;
    }
  }

 private:
  std::atomic<std::uint64_t> range_ = 0;
};

class Pool {
 public:
  bool try_run(int threads, Size count, void (*task)(void*, Size), void* context) {
    if (taken_.exchange(true)) return false;
    threads = start_workers(threads - 1) + 1;
    task_ = task;
    context_ = context;
    unfinished_ = count;
    threads_ = threads;
    for (int i = 0; i < threads; ++i)
      shares_[i].assign(divide_up(count * i, threads), divide_up(count * (i + 1), threads));
    ++job_number_;
    posted_.notify();
    work(0);
    finished_.wait(200us, [&] { return unfinished_ == 0; });
    std::exception_ptr error = std::exchange(error_, nullptr);
    taken_ = false;
    if (error) std::rethrow_exception(error);
    return true;
  }

 private:
  // A job cannot end while a task is unfinished, so its fields are safe to read once a task is taken.
  void work(int self) {
    const int threads = threads_;
    if (self >= threads) return;
    Size done = 0;
    for (int i = 0; i < threads; ++i) {
      for (Size index; (index = shares_[(self + i) % threads].take(i == 0)) >= 0; ++done) {
        try {
          task_(context_, index);
        } catch (...) {
          std::lock_guard lock(error_mutex_);
          if (!error_) error_ = std::current_exception();
        }
      }
    }
    if (done && (unfinished_ -= done) == 0) finished_.notify();
  }

  [[noreturn]] void serve(int self) {
    // Signals are for the program's own threads.
    sigset_t signals;
    sigfillset(&signals);
    for (int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&signals, fault);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    for (std::uint64_t seen = 0;;) {
      posted_.wait(self < threads_ ? 100us : 0us, [&] { return job_number_ != seen && self < threads_; });
      seen = job_number_;
      work(self);
    }
  }

  // Returns how many there are. A system that refuses threads leaves the work to those it has given.
  int start_workers(int wanted) {
    try {
      for (; workers_ < wanted; ++workers_) std::thread(&Pool::serve, this, workers_ + 1).detach();
    } catch (const std::exception&) {
    }
    return std::min(wanted, workers_);
  }

  alignas(128) std::atomic<bool> taken_ = false;
  int workers_ = 0;
  std::mutex error_mutex_;
  std::exception_ptr error_;
  alignas(128) std::atomic<std::uint64_t> job_number_ = 0;
  std::atomic<int> threads_ = 0;
  void (*task_)(void*, Size) = nullptr;
  void* context_ = nullptr;
  alignas(128) std::atomic<Size> unfinished_ = 0;
  alignas(128) Signal posted_, finished_;
  Share shares_[max_threads];
};

// Never freed: workers may outlive main, and a forked child abandons a pool whose threads it does not have.
Pool* pool = [] {
  pthread_atfork(nullptr, nullptr, [] { pool = new Pool; });
  return new Pool;
}();

std::atomic<int> wanted_threads = 1;

}  // namespace

int usable_cores() {
#if defined(__linux__)
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::thread::hardware_concurrency();
}

int thread_count() { return wanted_threads; }

void set_thread_count(int count) { wanted_threads = std::clamp(count, 1, max_threads); }

void run_tasks(Size count, void (*task)(void*, Size), void* context) {
  const int threads = int(std::min<Size>(wanted_threads, count));
  if (threads > 1 && pool->try_run(threads, count, task, context)) return;
  for (Size i = 0; i < count; ++i) task(context, i);
}

}  // namespace accarray::cpu
