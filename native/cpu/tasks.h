// Runs arithmetic on the pool: in the kernels' floating-point mode, and with scratch memory at hand.
#pragma once

#include <atomic>

#include "cpu/float_mode.h"
#include "cpu/pool.h"
#include "cpu/staging.h"

namespace accarray::cpu {

struct Tasks {
  // Calls `body(i, scratch)` for each i below `count`, `grain` of them to a task.
  template <class Body>
  void run(Size count, Size grain, Body body) {
    parallel_for(count, grain, [&](Size begin, Size end) {
      FloatMode mode;
      Scratch& scratch = Scratch::of_this_thread();
      for (Size i = begin; i < end; ++i) body(i, scratch);
      if (mode.overflowed() && !overflowed) overflowed = true;
      if (mode.underflowed() && !underflowed) underflowed = true;
    });
  }

  // The processor's flags tell whether a finite value left the range, at no cost to the inner loops.
  std::atomic<bool> overflowed = false, underflowed = false;
};

}  // namespace accarray::cpu
