// Radix sorts, a byte at a time from the lowest. Each thread holds `rounds` items, and their order is
// by warp, then round, then lane.
#pragma once

#include "cuda/sort_job.h"

namespace accarray {
namespace {

constexpr int digits = block_threads;

// The lanes of this warp that have the same digit as this one.
inline LaneMask lanes_alike(u32 digit) {
  LaneMask differing = 0;
  ACCARRAY_UNROLL
  for (int bit = 0; bit < 8; ++bit) {
    LaneMask others;
#if defined(__CUDA_ARCH__) && ACCARRAY_WARP_WIDTH == 32
    // The compiler takes twice the instructions.
    asm volatile(
        "{ .reg .pred is_set; and.b32 %0, %1, %2; setp.ne.u32 is_set, %0, 0;"
        "  vote.sync.ballot.b32 %0, is_set, -1; @is_set not.b32 %0, %0; }"
        : "=&r"(others)
        : "r"(digit), "r"(1 << bit));
#else
    others = __ballot_sync(all_lanes, digit >> bit & 1) ^ (digit >> bit & 1 ? all_lanes : 0);
#endif
    differing |= others;
  }
  return ~differing;
}

// The sum of the values of the block's earlier threads.
inline int sum_of_earlier(int total) {
  __shared__ int warp_totals[block_warps];
  int earlier = 0;
  ACCARRAY_UNROLL
  for (int half = 1; half < warp_width; half *= 2) {
    const int other = __shfl_xor_sync(all_lanes, total, half);
    if (threadIdx.x & half) earlier += other;
    total += other;
  }
  if (own_lane() == 0) warp_totals[own_warp()] = total;
  __syncthreads();
  ACCARRAY_UNROLL
  for (int warp = 0; warp + 1 < block_warps; ++warp) earlier += warp < own_warp() ? warp_totals[warp] : 0;
  return earlier;
}

// The stable order of a block's items by one digit, within each team of 2^`team_bits` warps.
template <int rounds>
class Ordering {
 public:
  Ordering(int team_bits, auto digit_of) {
    __shared__ u32 counts[block_warps][digits];
    u32* own = counts[own_warp()];
    ACCARRAY_UNROLL
    for (int i = 0; i < digits / warp_width; ++i) own[i * warp_width + own_lane()] = 0;
    __syncwarp();
    for_each_round([&](int i) {
      const u32 digit = digit_of(i), seen = own[digit];
      const LaneMask alike = lanes_alike(digit);
      const u32 rank = seen + count_earlier_lanes(alike);
      __syncwarp();
      if (alike >> own_lane() == 1) own[digit] = rank + 1;
      __syncwarp();
      places_[i] = rank << 8 | digit;
    });
    __syncthreads();
    // Each thread has a few counts in the order of team, digit and warp.
    auto count_of = [&](int i) -> u32& {
      const u32 entry = threadIdx.x * block_warps + i, team = (entry >> team_bits) / digits;
      return counts[team << team_bits | entry & ((1 << team_bits) - 1)][(entry >> team_bits) % digits];
    };
    const auto found = make_fields<block_warps>([&](int i) { return count_of(i); });
    for (int i = 0; i < block_warps; ++i) count += found[i];
    int next = start = sum_of_earlier(count);
    ACCARRAY_UNROLL
    for (int i = 0; i < block_warps; next += found[i++]) count_of(i) = next;
    __syncthreads();
    for_each_round([&](int i) { places_[i] = (places_[i] >> 8) + own[places_[i] & 255]; });
  }

  // Puts the items in that order, through `bytes` of shared memory for each.
  template <int bytes, class Item>
  void apply(Item (&held)[rounds]) const {
    Item* moved = reinterpret_cast<Item*>(buffer<bytes>());
    for_each_round([&](int i) { moved[places_[i]] = held[i]; });
    __syncthreads();
    const Item* own = moved + own_warp() * rounds * warp_width + own_lane();
    for_each_round([&](int i) { held[i] = own[i * warp_width]; });
    __syncthreads();
  }

  // In a block that is one team: where the digit that is this thread's number starts, and how many have it.
  int start, count = 0;

 private:
  static void for_each_round(auto body) {
    ACCARRAY_UNROLL
    for (int i = 0; i < rounds; ++i) body(i);
  }

  template <int bytes>
  static u64* buffer() {
    __shared__ u64 memory[rounds * block_threads * bytes / 8];
    return memory;
  }

  u32 places_[rounds];
};

// Sorts lines that fit a block's registers, each with a team of warps.
template <class T, bool gives_indices, int rounds>
struct BlockSort {
  using Job = SortJob;
  using Key = KeyOf<T>;
  // A narrow key and its index move as one item.
  static constexpr int index_bits = gives_indices && sizeof(Key) <= 2 ? 16 : 0;
  using Item = If<sizeof(Key) == 8, u64, u32>;

  static void sort(const Job& job) {
    const auto codec = codec_for<T>(job);
    const Key padding = codec.decode(codec.ones);  // Has the last key, and so stays at the end.
    const int length = int(job.length.value), team_warps = block_warps / int(job.block_lines);
    const int team_bits = __popc(team_warps - 1);
    const int first = (own_warp() & (team_warps - 1)) * rounds * warp_width + own_lane();
    for_each_block(job, [&](i64 block) {
      const i64 line = block * job.block_lines + (own_warp() >> team_bits), start = line * length + first;
      const int left = line < job.lines ? length - first : 0;
      const Key* from = items<Key>(job, 0) + start;
      Item keys[rounds];
      u32 indices[rounds];
      ACCARRAY_UNROLL
      for (int i = 0; i < rounds; ++i) keys[i] = i * warp_width < left ? from[i * warp_width] : padding;
      ACCARRAY_UNROLL
      for (int i = 0; i < rounds; ++i) {
        const Key key = codec.encode(Key(keys[i]));
        indices[i] = first + i * warp_width;
        keys[i] = gives_indices ? Item(codec.tie(key)) << index_bits | (index_bits ? indices[i] : 0) : key;
      }
#pragma unroll 1
      for (int shift = 0; shift < codec.bits; shift += 8) {
        const Ordering<rounds> ordering(team_bits, [&](int i) {
          return u8(gives_indices ? keys[i] >> (index_bits + shift) : codec.tie(Key(keys[i])) >> shift);
        });
        ordering.template apply<sizeof(Item)>(keys);
        if constexpr (gives_indices && index_bits == 0) ordering.template apply<sizeof(Item)>(indices);
      }
      ACCARRAY_UNROLL
      for (int i = 0; i < rounds; ++i) {
        if (i * warp_width >= left) continue;
        if constexpr (gives_indices)
          items<i64>(job, indices_out)[start + i * warp_width] = index_bits ? u16(keys[i]) : indices[i];
        else
          items<Key>(job, output_slot)[start + i * warp_width] = codec.decode(Key(keys[i]));
      }
    });
  }
};

// One pass over lines of any length, a piece to a block. `count` fills the workspace with a count for each
// line, digit and piece. `scatter` needs the prefix sums of each line's counts.
//
// Between passes, indices have the type Index. The first pass has none to read, and the last writes no
// elements.
template <class T, bool gives_indices, class Index, int rounds>
struct RadixPass {
  using Job = SortJob;
  using Key = KeyOf<T>;
  static constexpr int tile = rounds * block_threads;

  static auto digit_finder(const Job& job) {
    return [codec = codec_for<T>(job), shift = int(job.numbers[1])](Key value) -> u32 {
      return u8(codec.rank(value) >> shift);
    };
  }

  // That of the digit that is this thread's number.
  static i64 entry(const Job& job, const Piece& piece) {
    return (piece.line * digits + threadIdx.x) * job.pieces.value + piece.index;
  }

  static void count(const Job& job) {
    __shared__ u32 counts[digits];
    const auto digit_of = digit_finder(job);
    for_each_block(job, [&](i64 block) {
      const Piece piece(job, block);
      counts[threadIdx.x] = 0;
      __syncthreads();
      const char* first = job.data[0] + (piece.line_start + piece.first) * sizeof(Key);
      for_each_pack<Key, 4>(first, piece.count, [&](int, auto pack) {
        ACCARRAY_UNROLL
        for (int i = 0; i < int(sizeof pack / sizeof(Key)); ++i)
          atomicAdd(&counts[digit_of(pack.elements()[i])], 1u);
      });
      __syncthreads();
      reinterpret_cast<i64*>(job.workspace)[entry(job, piece)] = counts[threadIdx.x];
    });
  }

  static void scatter(const Job& job) {
    constexpr int bytes = gives_indices && sizeof(Index) > sizeof(Key) ? sizeof(Index) : sizeof(Key);
    __shared__ Index shifts[digits];  // From a place in the ordered tile to one in the line.
    const auto digit_of = digit_finder(job);
    const int own = own_warp() * rounds * warp_width + own_lane();
    // No digit goes after this one's, so it stays at the end of a tile.
    const Key padding = codec_for<T>(job).decode(Key(Key(digits - 1) << int(job.numbers[1])));
    const Index last = Index(job.length.value - 1);
    for_each_block(job, [&](i64 block) {
      const Piece piece(job, block);
      const i64* ends = reinterpret_cast<const i64*>(job.workspace) + entry(job, piece);
      Index next = threadIdx.x == 0 && piece.index == 0 ? 0 : Index(ends[-1]);
      for (int done = 0; done < piece.count; done += tile) {
        const int left = piece.count - done - own, stored = job.data[indices_in] ? left : 0;
        const i64 first = piece.first + done + own;
        const Key* values_from = items<Key>(job, 0) + piece.line_start + first;
        const Index* indices_from = items<Index>(job, indices_in) + piece.line_start + first;
        Key values[rounds];
        ACCARRAY_UNROLL
        for (int i = 0; i < rounds; ++i)
          values[i] = i * warp_width < left ? values_from[i * warp_width] : padding;
        const Ordering<rounds> ordering(__popc(block_warps - 1), [&](int i) { return digit_of(values[i]); });
        Index indices[rounds];
        ACCARRAY_UNROLL
        for (int i = 0; i < rounds; ++i) {
          const bool is_stored = gives_indices && i * warp_width < stored;
          indices[i] = is_stored ? indices_from[i * warp_width] : Index(first) + i * warp_width;
        }
        shifts[threadIdx.x] = next - ordering.start;
        next += ordering.count;
        ordering.template apply<bytes>(values);
        if constexpr (gives_indices) ordering.template apply<bytes>(indices);
        ACCARRAY_UNROLL
        for (int i = 0; i < rounds; ++i) {
          if (i * warp_width >= left) continue;
          // If another stream has written to the input since it was counted, a place can be outside the line.
          const i64 to =
              piece.line_start + lesser<Index>(shifts[digit_of(values[i])] + own + i * warp_width, last);
          if (gives_indices && !job.data[output_slot]) {
            items<i64>(job, indices_out)[to] = indices[i];
          } else {
            items<Key>(job, output_slot)[to] = values[i];
            if constexpr (gives_indices) items<Index>(job, indices_out)[to] = indices[i];
          }
        }
      }
    });
  }
};

}  // namespace
}  // namespace accarray
