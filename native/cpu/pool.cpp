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
using Clock = std::chrono::steady_clock;

// How long a worker waits for another job before it sleeps.
constexpr auto patience = 100us;

#if defined(__linux__)
int current_core() { return sched_getcpu(); }

// The scheduler often wakes a worker on its caller's core, where it could only take the caller's time.
void leave_core(int core) {
  cpu_set_t allowed, others;
  if (core < 0 || core != current_core() || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  others = allowed;
  CPU_CLR(core, &others);
  if (sched_setaffinity(0, sizeof others, &others) == 0) sched_setaffinity(0, sizeof allowed, &allowed);
}
#else
int current_core() { return -1; }
void leave_core(int) {}
#endif

// A place to wait for a condition: briefly by spinning, because waking a thread costs more than a small task.
class Signal {
 public:
  // False if it had to sleep.
  template <class Condition>
  bool wait(std::chrono::microseconds spin, Condition holds) {
    const auto start = Clock::now();
    for (auto now = start; now <= start + spin; now = Clock::now()) {
      // Another thread that wants this core, such as one of BLAS's, has it at once.
      if (now > start + 5us) std::this_thread::yield();
      for (int i = 0; i < 32; ++i) {
        if (holds()) return true;
        relax();
      }
    }
    std::unique_lock lock(mutex_);
    ++sleepers_;
    woken_.wait(lock, holds);
    --sleepers_;
    return false;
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
  // Workers that stall or stay away are sharing their cores. All but long jobs are then quicker without them.
  bool is_crowded(Clock::time_point now) const { return now < crowded_until_.load(); }

  bool try_run(int threads, Size first, Size count, void (*task)(void*, Size), void* context) {
    if (taken_.exchange(true)) return false;
    threads = start_workers(threads - 1) + 1;
    task_ = task;
    context_ = context;
    unfinished_ = count;
    threads_ = threads;
    callers_core_ = current_core();
    for (int i = 0; i < threads; ++i)
      shares_[i].assign(first + divide_up(count * i, threads), first + divide_up(count * (i + 1), threads));
    ++job_number_;
    posted_.notify();
    const auto start = Clock::now();
    unaided_ = work(0) == count ? unaided_ + 1 : 0;
    const auto idle = Clock::now();
    const bool waited_long = !finished_.wait(200us, [&] { return unfinished_ == 0; });
    const bool stalled = waited_long && Clock::now() - idle > idle - start;
    if (stalled || (unaided_ && (unaided_ % 64 == 0 || idle - start > 4 * patience))) back_off();
    std::exception_ptr error = std::exchange(error_, nullptr);
    taken_ = false;
    if (error) std::rethrow_exception(error);
    return true;
  }

 private:
  // For longer each time that the crowd is still there.
  void back_off() {
    const auto now = Clock::now();
    respite_ = now < crowded_until_.load() + 10ms ? std::min(2 * respite_, 128ms) : 2ms;
    crowded_until_ = now + respite_;
  }

  // Returns how many tasks it did. A job cannot end while a task is unfinished, so its fields are safe to
  // read once a task is taken.
  Size work(int self) {
    const int threads = threads_;
    if (self >= threads) return 0;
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
    return done;
  }

  [[noreturn]] void serve(int self) {
    // Signals are for the program's own threads.
    sigset_t signals;
    sigfillset(&signals);
    for (int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&signals, fault);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    for (std::uint64_t seen = 0;;) {
      posted_.wait(self < threads_ ? patience : 0us, [&] { return job_number_ != seen && self < threads_; });
      seen = job_number_;
      leave_core(callers_core_);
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
  unsigned unaided_ = 0;  // Jobs in a row that no worker came to.
  std::atomic<Clock::time_point> crowded_until_;
  std::chrono::milliseconds respite_ = 2ms;
  std::mutex error_mutex_;
  std::exception_ptr error_;
  alignas(128) std::atomic<std::uint64_t> job_number_ = 0;
  std::atomic<int> threads_ = 0, callers_core_ = -1;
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
std::atomic<Clock::time_point> last_active;

}  // namespace

int usable_cores() {
#if defined(__linux__)
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::thread::hardware_concurrency();
}

int thread_count() { return wanted_threads; }

void set_thread_count(int count) { wanted_threads = std::clamp(count, 1, max_threads); }

int threads_for(Size bytes) {
  constexpr Size trifling = 1 << 18, brief = 1 << 21, lengthy = 1 << 27;
  if (bytes < trifling) return 1;
  const auto now = Clock::now();
  const bool follows = now - last_active.exchange(now, std::memory_order_relaxed) < patience;
  return bytes >= (pool->is_crowded(now) ? lengthy : follows ? 0 : brief) ? thread_count() : 1;
}

void run_tasks(int threads, Size count, void (*task)(void*, Size), void* context) {
  Size next = 0;
  // A job that was thought brief may show otherwise, as the C library's functions do.
  if (threads == 1 && count > 2 && thread_count() > 1) {
    const auto start = Clock::now();
    task(context, next++);
    if ((Clock::now() - start) * (count - 1) > (pool->is_crowded(start) ? 10ms : patience))
      threads = thread_count();
  }
  threads = int(std::min<Size>(threads, count - next));
  if (threads < 2 || !pool->try_run(threads, next, count - next, task, context)) {
    while (next < count) task(context, next++);
  }
  last_active.store(Clock::now(), std::memory_order_relaxed);
}

}  // namespace accarray::cpu
