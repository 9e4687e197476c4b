// Stable sorts of lines. They move the elements' own bits, in the order of the CPU's keys.
//
// Slot 0 has the elements, and slot 3 gets them. Slot 1 has their indices, and slot 2 gets those. Where
// there are none to read, an element's index is its place. What has no memory is not written.
#pragma once

#include "cuda/warp.h"
#include "shared/sort_keys.h"

namespace accarray {
namespace {

constexpr int indices_in = 1, indices_out = 2;

template <class T>
struct Lines {
  using Key = KeyOf<T>;

  explicit Lines(const Job& of)
      : job(of), starts(across<1>(of)), length(of.loops[0].extent), codec(codec_of<T>(of.numbers[0] != 0)) {}

  template <class Item>
  Item& at(int slot, const Place& start, i64 place) const {
    return *reinterpret_cast<Item*>(job.data[slot] + start.offset[slot] + place * job.loops[0].stride[slot]);
  }

  void move(const Place& start, i64 from, i64 to) const {
    if (job.data[output_slot]) at<Key>(output_slot, start, to) = at<Key>(0, start, from);
    if (job.data[indices_out])
      at<i64>(indices_out, start, to) = job.data[indices_in] ? at<i64>(indices_in, start, from) : from;
  }

  const Job& job;
  const Units<1> starts;
  const i64 length;
  const KeyCodec<Key> codec;
};

// Sorts in shared memory, by a bitonic network. A block takes as many lines as fit, each padded to `width`,
// which is the job's team. An index beside each key breaks ties.
template <class T, int capacity>
struct BlockSort {
  using Key = KeyOf<T>;

  static void sort(const Job& job) {
    __shared__ Key keys[capacity];
    __shared__ u16 places[capacity];
    const Lines<T> lines(job);
    const int width = int(job.team), per_block = capacity / width;
    for_each_block(job, [&](i64 block) {
      const int used = int(lesser<i64>(per_block, lines.starts.count() - block * per_block)) * width;
      auto start_of = [&](int i) { return lines.starts[block * per_block + i / width]; };
      for (int i = threadIdx.x; i < used; i += block_threads) {
        const int place = i & (width - 1);
        keys[i] = place < lines.length ? lines.codec.rank(lines.template at<Key>(0, start_of(i), place))
                                       : Key(~Key(0));
        places[i] = u16(place);
      }
      __syncthreads();
      for (int size = 2; size <= width; size *= 2) {
        for (int gap = size / 2; gap > 0; gap /= 2) {
          for (int pair = threadIdx.x; pair < used / 2; pair += block_threads) {
            const int low = 2 * pair - (pair & (gap - 1)), high = low ^ (2 * gap == size ? size - 1 : gap);
            const Key low_key = keys[low], high_key = keys[high];
            const u16 low_place = places[low], high_place = places[high];
            if (low_key < high_key || (low_key == high_key && low_place < high_place)) continue;
            keys[low] = high_key, keys[high] = low_key;
            places[low] = high_place, places[high] = low_place;
          }
          __syncthreads();
        }
      }
      for (int i = threadIdx.x; i < used; i += block_threads) {
        if ((i & (width - 1)) < lines.length) lines.move(start_of(i), places[i], i & (width - 1));
      }
      __syncthreads();
    });
  }
};

// One stable pass over a byte of the keys, for lines of any length. A block takes a tile of one line.
// `count` fills the workspace with a count for each line, digit and tile. `scatter` needs their prefix sums.
template <class T, int tile>
struct RadixPass {
  using Key = KeyOf<T>;
  static constexpr int digits = block_threads, warps = block_threads / warp_width,
                       rounds = tile / block_threads;

  static int digit_at(const Lines<T>& lines, const Place& start, i64 place) {
    return u8(lines.codec.rank(lines.template at<Key>(0, start, place)) >> int(lines.job.numbers[1]));
  }

  // This thread's digit has one entry in the workspace for each tile of the line.
  static i64& entry(const Job& job, i64 block) {
    return reinterpret_cast<i64*>(
        job.workspace)[(block / job.pieces * digits + threadIdx.x) * job.pieces + block % job.pieces];
  }

  static void count(const Job& job) {
    __shared__ int counts[digits];
    const Lines<T> lines(job);
    for_each_block(job, [&](i64 block) {
      const Place start = lines.starts[block / job.pieces];
      const i64 first = block % job.pieces * tile, end = lesser(first + tile, lines.length);
      counts[threadIdx.x] = 0;
      __syncthreads();
      for (i64 place = first + threadIdx.x; place < end; place += block_threads)
        atomicAdd(&counts[digit_at(lines, start, place)], 1);
      __syncthreads();
      entry(job, block) = counts[threadIdx.x];
    });
  }

  static void scatter(const Job& job) {
    __shared__ int counts[warps][digits];
    __shared__ i64 firsts[digits];
    const Lines<T> lines(job);
    const int warp = threadIdx.x / warp_width, lane = threadIdx.x % warp_width;
    for_each_block(job, [&](i64 block) {
      const Place start = lines.starts[block / job.pieces];
      const i64 first = block % job.pieces * tile + warp * (tile / warps) + lane;
      for (int i = 0; i < warps; ++i) counts[i][threadIdx.x] = 0;
      __syncthreads();
      // Each warp ranks its own part of the tile. Places past the end have a digit of their own.
      int found[rounds], ranks[rounds];
      ACCARRAY_UNROLL
      for (int i = 0; i < rounds; ++i) {
        const i64 place = first + i * warp_width;
        const int digit = found[i] = place < lines.length ? digit_at(lines, start, place) : digits;
        const LaneMask alike = lanes_alike<9>(digit);
        const int before = __popcll(alike & ((LaneMask(1) << lane) - 1));
        if (digit < digits) ranks[i] = counts[warp][digit] + before;
        __syncwarp();
        if (digit < digits && before == 0) counts[warp][digit] += __popcll(alike);
        __syncwarp();
      }
      __syncthreads();
      int total = 0;
      for (int i = 0; i < warps; ++i) {
        const int in_warp = counts[i][threadIdx.x];
        counts[i][threadIdx.x] = total;
        total += in_warp;
      }
      firsts[threadIdx.x] = entry(job, block) - total;
      __syncthreads();
      ACCARRAY_UNROLL
      for (int i = 0; i < rounds; ++i) {
        if (found[i] == digits) continue;
        // If another stream has written to the input since it was counted, a place can be outside the line.
        const i64 to = firsts[found[i]] + counts[warp][found[i]] + ranks[i];
        lines.move(start, first + i * warp_width, lesser(greater<i64>(to, 0), lines.length - 1));
      }
      __syncthreads();
    });
  }
};

}  // namespace
}  // namespace accarray
