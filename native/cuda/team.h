// How the threads of a block work together. The compiler's options give ACCARRAY_WARP_WIDTH.
#pragma once

#include "cuda/elements.h"

namespace accarray {

// A team is the threads that share a line. `spacing` teams are interleaved in each of a block's slabs, so
// that neighbouring threads read neighbouring elements whichever way the lines lie.
struct Teams {
  Divisor spacing, size;
  i64 slabs;
};

namespace {

constexpr int warp_width = ACCARRAY_WARP_WIDTH, block_warps = block_threads / warp_width;
using LaneMask = If<warp_width == 64, u64, u32>;
constexpr LaneMask all_lanes = ~LaneMask(0);

inline int own_warp() { return threadIdx.x / warp_width; }
inline int own_lane() { return threadIdx.x % warp_width; }

inline int count_lanes(LaneMask lanes) { return warp_width == 64 ? __popcll(lanes) : __popc(u32(lanes)); }
inline int count_earlier_lanes(LaneMask lanes) { return count_lanes(lanes & ~(all_lanes << own_lane())); }

// A thread's place among the teams of its block.
struct Seat {
  explicit Seat(const Teams& teams)
      : slab(threadIdx.x), column(teams.spacing.take(slab)), member(teams.size.take(slab)) {}

  int slab;  // A thread that is left over has one past the last.
  const int column, member;
};

// Shows `own` to the block while `read(posted)` runs. Every thread of the block must call.
template <class State, class Read>
void post(State own, Read read) {
  __shared__ State posted[block_threads];
  posted[threadIdx.x] = own;
  __syncthreads();
  read(posted);
  __syncthreads();
}

}  // namespace
}  // namespace accarray
