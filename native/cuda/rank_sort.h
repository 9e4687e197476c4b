// Sorts very short lines: an element's place is the number of those that go before it.
#pragma once

#include "cuda/sort_job.h"

namespace accarray {
namespace {

template <class T, bool gives_indices, int rounds>
struct RankSort {
  using Job = SortJob;
  using Key = KeyOf<T>;
  // A key with the element's place below it, so that one comparison breaks ties too. 64 bits have no room.
  static constexpr bool has_room = sizeof(Key) < 8;
  using Entry = If<sizeof(Key) <= 2, u32, u64>;

  static void sort(const Job& job) {
    __shared__ Entry entries[rounds * block_threads];
    const auto codec = codec_for<T>(job);
    const int length = int(job.length.value);
    for_each_block(job, [&](i64 block) {
      const i64 first = block * job.block_lines * length;
      const int count = left_of(job.lines * length, first, int(job.block_lines) * length);
      const Key* values = items<Key>(job, 0) + first;
      const auto loaded = make_fields<rounds>(
          [&](int i) { return values[lesser<int>(i * block_threads + threadIdx.x, count - 1)]; });
      ACCARRAY_UNROLL
      for (int i = 0; i < rounds; ++i) {
        const int at = i * block_threads + threadIdx.x;
        const Entry key = codec.rank(loaded[i]);
        entries[at] = has_room ? key << 16 | at : key;
      }
      __syncthreads();
      ACCARRAY_UNROLL
      for (int i = 0; i < rounds; ++i) {
        const int at = i * block_threads + threadIdx.x;
        if (at >= count) continue;
        int line = at;
        const int place = job.length.take(line);
        const Entry own = entries[at], *others = entries + at - place;
        int to = at - place;
#pragma unroll 4
        for (int j = 0; j < length; ++j)
          to += others[j] < own || (!has_room && others[j] == own && j < place);
        if constexpr (gives_indices)
          items<i64>(job, indices_out)[first + to] = place;
        else
          items<Key>(job, output_slot)[first + to] = loaded[i];
      }
      __syncthreads();
    });
  }
};

}  // namespace
}  // namespace accarray
