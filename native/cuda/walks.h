// The ways in which the threads of an elementwise kernel find their elements. Each thread has `size` packs,
// and a walk can `load<T>(slot)` them all, and `store` as many.
#pragma once

#include "cuda/elements.h"

namespace accarray {

struct DenseJob : Operands {
  i64 count;
};

struct StridedJob : DenseJob {
  Loops loops;
};

struct TransposedJob : Operands {
  Divisor column_tiles, row_tiles;
  Loops loops;  // Along the output's memory, along the input's, and then the rest.
};

namespace {

// For arrays that are all contiguous and aligned.
template <int pack_size, int packs>
class Dense {
 public:
  using Job = DenseJob;
  static constexpr int pack = pack_size, size = packs;

  static void for_each(const Job& job, auto compute) {
    const i64 whole = u64(job.count) / pack;
    for_each_block(job, [&](i64 block) {
      compute(Dense(job, block * (size * block_threads) + threadIdx.x, whole));
      if (pack > 1 && block == 0) compute(Dense<1, 1>(job, whole * pack + threadIdx.x, job.count));
    });
  }

  Dense(const Job& job, i64 first, i64 end) : job_(job), first_(first), left_(left_of(end, first, 1 << 30)) {}

  template <class T>
  auto load(int slot) const {
    Fields<Pack<T, pack>, size> loaded = {};
    ACCARRAY_UNROLL
    for (int i = 0; i < size; ++i) {
      if (i * block_threads < left_) loaded[i] = loaded[i].load(address<T>(slot, i));
    }
    return loaded;
  }

  template <class T>
  void store(const Fields<Pack<T, pack>, size>& results) const {
    ACCARRAY_UNROLL
    for (int i = 0; i < size; ++i) {
      if (i * block_threads < left_) results[i].store(address<T>(output_slot, i));
    }
  }

 private:
  template <class T>
  char* address(int slot, int i) const {
    return job_.data[slot] + (first_ + i * block_threads) * sizeof(Pack<T, pack>);
  }

  const Job& job_;
  const i64 first_;
  const int left_;
};

// For any strides. Neighbouring threads take neighbouring elements of the output. Index holds every offset.
template <class Index, int elements>
class Strided {
 public:
  using Job = StridedJob;
  static constexpr int pack = 1, size = elements;

  static void for_each(const Job& job, auto compute) {
    for_each_block(job,
                   [&](i64 block) { compute(Strided(job, block * (size * block_threads) + threadIdx.x)); });
  }

  template <class T>
  auto load(int slot) const {
    return make_fields<size>([&](int i) { return Pack<T, 1>::load(job_.data[slot] + offsets_[i][slot]); });
  }

  template <class T>
  void store(const Fields<Pack<T, 1>, size>& results) const {
    ACCARRAY_UNROLL
    for (int i = 0; i < size; ++i) {
      if (i * block_threads < left_) results[i].store(job_.data[output_slot] + offsets_[i][output_slot]);
    }
  }

 private:
  // Past the end, a thread loads the last element and stores nothing.
  Strided(const Job& job, i64 first) : job_(job), left_(left_of(job.count, first, 1 << 30)) {
    auto indices = make_fields<size>(
        [&](int i) { return lesser(Index(first) + i * block_threads, Index(job.count - 1)); });
    auto advance = [&](const Loop& loop, auto step_of) {
      ACCARRAY_UNROLL
      for (int i = 0; i < size; ++i) {
        const Index step = step_of(indices[i]);
        for (int slot = 0; slot < slots; ++slot) offsets_[i][slot] += step * Index(loop.stride[slot]);
      }
    };
    const int last = int(job.loops.rank) - 1;
#pragma unroll 1
    for (int level = 0; level < last; ++level)
      advance(job.loops.at[level], [&](Index& index) { return job.loops.at[level].extent.take(index); });
    advance(job.loops.at[last], [](Index index) { return index; });
  }

  const Job& job_;
  const int left_;
  Index offsets_[size][slots] = {};
};

// For one input whose memory runs across the output's. A square tile turns round in shared memory.
template <int side>
class Transposed {
 public:
  using Job = TransposedJob;
  static constexpr int pack = 1, size = side * side / block_threads;

  static void for_each(const Job& job, auto compute) {
    for_each_block(job, [&](i64 block) { compute(Transposed(job, block)); });
  }

  template <class T>
  auto load(int slot) const {
    __shared__ Pack<T, 1> tile[side][side + (3 + sizeof(T)) / sizeof(T)];
    const char* from = address(slot, slow(0), fast());
    Fields<Pack<T, 1>, size> loaded = {};
    ACCARRAY_UNROLL
    for (int i = 0; i < size; ++i) {
      if (slow(i) < columns_ && fast() < rows_) loaded[i] = loaded[i].load(from + i * step * stride(0, slot));
    }
    __syncthreads();
    ACCARRAY_UNROLL
    for (int i = 0; i < size; ++i) tile[slow(i)][fast()] = loaded[i];
    __syncthreads();
    return make_fields<size>([&](int i) { return tile[fast()][slow(i)]; });
  }

  template <class T>
  void store(const Fields<Pack<T, 1>, size>& results) const {
    char* to = address(output_slot, fast(), slow(0));
    ACCARRAY_UNROLL
    for (int i = 0; i < size; ++i) {
      if (fast() < columns_ && slow(i) < rows_) results[i].store(to + i * step * stride(1, output_slot));
    }
  }

 private:
  static constexpr int step = block_threads / side;
  static int fast() { return threadIdx.x % side; }
  static int slow(int i) { return threadIdx.x / side + i * step; }

  Transposed(const Job& job, i64 block)
      : job_(job),
        left_(job.column_tiles.take(block) * side),
        top_(job.row_tiles.take(block) * side),
        start_(job.loops.start_of(block)),
        columns_(left_of(job.loops.at[0].extent.value, left_, side)),
        rows_(left_of(job.loops.at[1].extent.value, top_, side)) {}

  i64 stride(int level, int slot) const { return job_.loops.at[level].stride[slot]; }

  char* address(int slot, int column, int row) const {
    return job_.data[slot] + start_[slot] + (left_ + column) * stride(0, slot) +
           (top_ + row) * stride(1, slot);
  }

  const Job& job_;
  const i64 left_, top_;
  const Fields<i64, slots> start_;
  const int columns_, rows_;
};

}  // namespace
}  // namespace accarray
