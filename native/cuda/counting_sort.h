// Sorts long lines of 16-bit elements by counting each key, and writing it out that many times.
//
// Slot 1 has a count for each line and key, and after `count` their prefix sums over all lines.
#pragma once

#include "cuda/sort_job.h"

#ifdef __CUDA_ARCH__
extern __shared__ unsigned launch_memory[];  // As large as the launch asks for.
#endif

namespace accarray {
namespace {

// Shared memory cannot count every key, so `shares` blocks read each piece, and split the elements by their
// lowest bits.
template <class T, int shares>
struct CountingSort {
  using Job = SortJob;
  static constexpr int keys = 1 << 16, counted = 1;

  static void count(const Job& job) {
    const auto codec = codec_for<T>(job);
    for_each_block(job, [&](i64 block) {
      const Piece piece(job, block / shares);
      const u32 share = u32(block % shares);
      for (int i = threadIdx.x; i < keys / shares; i += block_threads) launch_memory[i] = 0;
      __syncthreads();
      const char* first = job.data[0] + (piece.line_start + piece.first) * 2;
      for_each_pack<u16, 8>(first, piece.count, [&](int, auto pack) {
        ACCARRAY_UNROLL
        for (int i = 0; i < int(sizeof pack / 2); ++i) {
          const u32 bits = pack.elements()[i];
          // A spare count after the others is cheaper than a branch.
          atomicAdd(&launch_memory[bits % shares == share ? bits / shares : keys / shares], 1u);
        }
      });
      __syncthreads();
      u64* counts = items<u64>(job, counted) + piece.line * keys;
      for (int i = threadIdx.x; i < keys / shares; i += block_threads) {
        if (launch_memory[i] > 0)
          atomicAdd(&counts[codec.encode(u16(i * shares + share))], u64(launch_memory[i]));
      }
    });
  }

  // The first of the entries from `low` to `high` that ends after `place`.
  static i64 entry_of(const i64* ends, i64 place, i64 low, i64 high) {
    while (low < high) {
      const i64 middle = (low + high) >> 1;
      if (ends[middle] > place)
        high = middle;
      else
        low = middle + 1;
    }
    return low;
  }

  // Takes all lines as one, `piece_length` elements to a block.
  static void fill(const Job& job) {
    const auto codec = codec_for<T>(job);
    const i64* ends = items<i64>(job, counted);
    for_each_block(job, [&](i64 block) {
      const i64 first = block * job.piece_length,
                end = lesser(first + job.piece_length, job.lines * job.length.value);
      const i64 last_entry = entry_of(ends, end - 1, 0, job.lines * keys - 1);
      i64 entry = 0, entry_end = 0;
      auto value_at = [&](i64 place) {
        if (place >= entry_end) entry_end = ends[entry = entry_of(ends, place, entry, last_entry)];
        return codec.decode(u16(entry));
      };
      for (i64 place = first + threadIdx.x * 8; place < end; place += block_threads * 8) {
        const u16 value = value_at(place);
        u16* to = items<u16>(job, output_slot) + place;
        if (place + 8 <= entry_end) {
          Pack<u16, 8>::of(make_fields<8>([&](int) { return value; })).store(reinterpret_cast<char*>(to));
          continue;
        }
#pragma unroll 1
        for (int i = 0; i < left_of(end, place, 8); ++i) to[i] = value_at(place + i);
      }
    });
  }

  // Zeros of both signs tie, and so do all NaNs, so these must be copied in the order that they came in.
  // A warp takes a piece. First it counts each kind into the workspace, and then it needs their prefix sums.
  template <bool places>
  static void walk_ties(const Job& job) {
    constexpr int kinds = 2, batch = 16;
    const auto codec = codec_for<T>(job);
    for_each_block(job, [&](i64 block) {
      const Piece piece(job, block * block_warps + own_warp());
      const i64 line = lesser(piece.line, job.lines - 1);
      const i64 *ends = items<i64>(job, counted) + line * keys, *zero = ends + codec.first_zero;
      i64 next[kinds] = {zero[-1], ends[codec.first_nan - 1]}, found[kinds] = {};
      bool may_have_ties = (zero[-1] < zero[0] && zero[0] < zero[1]) || next[1] < ends[keys - 1];
      auto tally = [&](int kind) -> i64& {
        return reinterpret_cast<i64*>(job.workspace)[(line * kinds + kind) * job.pieces.value + piece.index];
      };
      if constexpr (places) {
        may_have_ties = false;
        for (int kind = 0; kind < kinds; ++kind) {
          const i64 earlier = piece.index == 0 ? 0 : (&tally(kind))[-1];
          may_have_ties |= tally(kind) > earlier;
          next[kind] += earlier;
        }
      }
      const int count = piece.line == line && may_have_ties ? piece.count : 0;
      const u16* values = items<u16>(job, 0) + piece.line_start + piece.first;
      for (int done = 0; done < count; done += batch * warp_width) {
        const int own = done + own_lane();
        const auto loaded =
            make_fields<batch>([&](int i) { return values[lesser(own + i * warp_width, count - 1)]; });
        ACCARRAY_UNROLL
        for (int i = 0; i < batch; ++i) {
          const u16 magnitude = loaded[i] & 0x7FFF, infinite = 0x7FFF & (0x7FFF << T::mantissa_bits);
          const bool is_tied = own + i * warp_width < count && u16(magnitude - 1) >= infinite;
          if (__ballot_sync(all_lanes, is_tied) == 0) continue;
          for (int kind = 0; kind < kinds; ++kind) {
            const bool is_of_kind = is_tied && (magnitude != 0) == kind;
            const LaneMask lanes = __ballot_sync(all_lanes, is_of_kind);
            const i64 to = next[kind] + found[kind] + count_earlier_lanes(lanes);
            if (places && is_of_kind && to < piece.line_start + job.length.value)
              items<u16>(job, output_slot)[to] = loaded[i];
            found[kind] += count_lanes(lanes);
          }
        }
      }
      for (int kind = 0; !places && piece.line == line && own_lane() == 0 && kind < kinds; ++kind)
        tally(kind) = found[kind];
    });
  }

  static void count_ties(const Job& job) { walk_ties<false>(job); }
  static void place_ties(const Job& job) { walk_ties<true>(job); }
};

}  // namespace
}  // namespace accarray
