// What a launch passes to a kernel, and how a thread finds its elements. _backends/cuda/jobs.py writes it.
#pragma once

#include "shared/dtypes.h"

namespace accarray {

// Inputs take the first slots. The planner in layout/ fills them, as it does for the CPU.
constexpr int slots = 4, position_slot = 2, output_slot = 3;

struct Loop {
  long long extent, stride[slots];
};

struct Job {
  char* data[slots];
  char* workspace;
  long long blocks;  // A grid may be smaller, and its blocks then take several turns.
  long long team, pieces, piece_steps;
  long long along_rank, across_rank;  // At least 1 each.
  double numbers[8];                  // Scalar operands, or an operator's arguments.
  Loop loops[66];                     // Those along a line, then those across; the innermost first.
};

namespace {

constexpr int block_threads = 256;

inline i64 divide_up(i64 n, i64 divisor) { return (n + divisor - 1) / divisor; }

// Up to a pack of consecutive iterations of the innermost loop.
struct Place {
  i64 offset[slots];
  int count;
};

// Nested loops, numbered in units of `pack` iterations of the innermost.
template <int pack>
class Units {
 public:
  Units(const Loop* loops, int rank)
      : loops_(loops), rank_(rank), packs_(divide_up(loops[0].extent, pack)), count_(packs_) {
#pragma unroll 1
    for (int i = 1; i < rank; ++i) count_ *= loops[i].extent;
  }

  i64 count() const { return count_; }
  i64 stride(int slot) const { return loops_[0].stride[slot]; }

  // A unit past the last has no elements.
  Place operator[](i64 unit) const {
    Place place = {};
    if (unit >= count_) return place;
    const i64 first = take(unit, packs_, rank_ == 1) * pack;
    place.count = int(lesser<i64>(pack, loops_[0].extent - first));
    for (int slot = 0; slot < slots; ++slot) place.offset[slot] = first * stride(slot);
#pragma unroll 1
    for (int i = 1; i < rank_; ++i) {
      const i64 step = take(unit, loops_[i].extent, i + 1 == rank_);
      for (int slot = 0; slot < slots; ++slot) place.offset[slot] += step * loops_[i].stride[slot];
    }
    return place;
  }

 private:
  // Division is slow on a GPU, and the outermost loop needs none.
  static i64 take(i64& index, i64 extent, bool is_last) {
    if (is_last) return index;
    const i64 outer = index / extent, step = index - outer * extent;
    index = outer;
    return step;
  }

  const Loop* loops_;
  int rank_;
  i64 packs_, count_;
};

template <int pack>
Units<pack> along(const Job& job) {
  return {job.loops, int(job.along_rank)};
}

template <int pack>
Units<pack> across(const Job& job) {
  return {job.loops + job.along_rank, int(job.across_rank)};
}

template <class Body>
void for_each_block(const Job& job, Body body) {
  for (i64 block = blockIdx.x; block < job.blocks; block += gridDim.x) body(block);
}

// A pack moves in loads and stores of up to 16 bytes, wherever it is whole, contiguous and aligned.
template <class T, int size>
struct alignas(size * sizeof(T) < 16 ? size * sizeof(T) : 16) Pack {
  T at[size];

  static bool is_whole(const char* address, i64 stride, int count) {
    return count == size && stride == sizeof(T) && reinterpret_cast<u64>(address) % alignof(Pack) == 0;
  }

  static Pack load(const char* from, i64 stride, int count) {
    if (is_whole(from, stride, count)) return *reinterpret_cast<const Pack*>(from);
    Pack pack = {};
    ACCARRAY_UNROLL
    for (int i = 0; i < size; ++i) {
      if (i < count) pack.at[i] = *reinterpret_cast<const T*>(from + i * stride);
    }
    return pack;
  }

  void store(char* to, i64 stride, int count) const {
    if (is_whole(to, stride, count)) {
      *reinterpret_cast<Pack*>(to) = *this;
      return;
    }
    ACCARRAY_UNROLL
    for (int i = 0; i < size; ++i) {
      if (i < count) *reinterpret_cast<T*>(to + i * stride) = at[i];
    }
  }
};

// The parts of an element as lanes, and back with one rounding.
template <class Lane, class T>
Fields<Lane, parts<T>> to_lanes(T element) {
  if constexpr (parts<T> == 2)
    return {Lane(element.real), Lane(element.imag)};
  else
    return {cast<Lane>(element)};
}

template <class T, class Lane, int n>
T from_lanes(Fields<Lane, n> lanes) {
  if constexpr (n == 2)
    return cast<T>(Complex<Lane>{lanes[0], lanes[1]});
  else
    return cast<T>(lanes[0]);
}

// A GPU has no flags that tell of an overflow, so what the CPU would redo in this dtype starts in it.
template <class T>
using Widest = If<parts<T> == 2, Complex<double>, Wide<T>>;

}  // namespace
}  // namespace accarray
