// What a launch passes to a kernel. _backends/cuda/jobs.py writes it.
#pragma once

#include "shared/dtypes.h"

namespace accarray {

// Inputs take the first slots. The planner in layout/ fills them, as it does for the CPU.
constexpr int slots = 4, position_slot = 2, output_slot = 3;

// What differs from call to call. Each kernel's job goes on with its layout, which is planned once.
struct Operands {
  char* data[slots];
  char* workspace;
  double numbers[8];  // Scalar operands, or an operator's arguments.
  i64 blocks;         // A grid may be smaller, and its blocks then take several turns.
};

// A GPU has no instruction that divides, so a divisor comes with a reciprocal for dividends below 2^31.
struct Divisor {
  i64 value;
  u32 reciprocal, shift;

  // Leaves the quotient in `index`, and returns the remainder.
  template <class Index>
  Index take(Index& index) const {
    const Index whole = index;
    if (sizeof(Index) == 4 || whole >> 31 == 0)
      index = Index(u64(u32(whole)) * reciprocal >> shift);
    else
      index = Index(whole / value);
    return whole - index * Index(value);
  }
};

struct Loop {
  Divisor extent;
  i64 stride[slots];
};

// Those along a line, then those across lines; the innermost first.
struct Loops {
  i64 along_rank, rank;
  Loop at[66];

  // The offset in each slot of an iteration of the loops from `first` up to `end`.
  auto locate(i64 index, int first, int end) const {
    Fields<i64, slots> offsets = {};
#pragma unroll 1
    for (int i = first; i < end; ++i) {
      const i64 step = i + 1 == end ? index : at[i].extent.take(index);
      for (int slot = 0; slot < slots; ++slot) offsets[slot] += step * at[i].stride[slot];
    }
    return offsets;
  }

  auto start_of(i64 line) const { return locate(line, int(along_rank), int(rank)); }
};

namespace {

constexpr int block_threads = 256;

template <class Body>
void for_each_block(const Operands& job, Body body) {
  for (i64 block = blockIdx.x; block < job.blocks; block += gridDim.x) body(block);
}

// How many of `count` things are left after `done`, but at most `limit`.
inline int left_of(i64 count, i64 done, int limit) {
  return int(greater<i64>(0, lesser<i64>(count - done, limit)));
}

}  // namespace
}  // namespace accarray
