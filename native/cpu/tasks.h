// Runs arithmetic on the pool: in the kernels' floating-point mode, and with scratch memory at hand.
#pragma once

#include <atomic>

#include "cpu/float_mode.h"
#include "cpu/pool.h"
#include "cpu/staging.h"
#include "cpu/streaming.h"

namespace accarray::cpu {

class Tasks {
 public:
  // `bytes` is as for threads_for. With `checks_range`, work stops soon after a value overflows or
  // underflows. The processor's flags tell, at no cost to the inner loops.
  explicit Tasks(Size bytes, bool checks_range = false)
      : threads_(threads_for(bytes)), checks_range_(checks_range) {}

  int threads() const { return threads_; }

  // Calls `body(i, scratch)` for each i below `count`, `grain` of them to a task.
  template <class Body>
  void run(Size count, Size grain, Body body) {
    parallel_for(threads_, count, grain, [&](Size begin, Size end) {
      if (left_range_) return;
      FloatMode mode;
      Scratch& scratch = Scratch::of_this_thread();
      for (Size i = begin; i < end; ++i) body(i, scratch);
      finish_streaming();
      if (checks_range_ && mode.left_range()) left_range_ = true;
    });
  }

  bool stayed_in_range() const { return !left_range_; }

 private:
  const int threads_;
  const bool checks_range_;
  std::atomic<bool> left_range_ = false;
};

}  // namespace accarray::cpu
