// How the threads of a warp and of a block exchange values. The compiler's options give ACCARRAY_WARP_WIDTH.
#pragma once

#include "cuda/job.h"

namespace accarray {
namespace {

constexpr int warp_width = ACCARRAY_WARP_WIDTH;
using LaneMask = If<warp_width == 64, u64, u32>;
constexpr LaneMask all_lanes = ~LaneMask(0);

// The value of the thread whose index differs in the bit `distance`. Every thread of the block must call.
template <class Lane, int fields>
Fields<Lane, fields> exchange(Fields<Lane, fields> own, int distance) {
  if (distance < warp_width)
    return make_fields<fields>([&](int i) { return __shfl_xor_sync(all_lanes, own[i], distance); });
  __shared__ Fields<Lane, fields> posted[block_threads];
  posted[threadIdx.x] = own;
  __syncthreads();
  const Fields<Lane, fields> other = posted[threadIdx.x ^ distance];
  __syncthreads();
  return other;
}

// The lanes of this warp that have the same `bits` lowest bits as this one.
template <int bits>
LaneMask lanes_alike(int value) {
  LaneMask alike = all_lanes;
  ACCARRAY_UNROLL
  for (int bit = 0; bit < bits; ++bit) {
    const bool is_set = value >> bit & 1;
    const LaneMask set = __ballot_sync(all_lanes, is_set);
    alike &= is_set ? set : ~set;
  }
  return alike;
}

// The threads that share one piece of a line, or of a pack of lines. Whichever way the packs lie, so do
// neighbouring threads, and their loads coalesce.
template <int pack, bool packs_along>
struct Team {
  static constexpr int along_pack = packs_along ? pack : 1, lines = packs_along ? 1 : pack;

  Team(const Job& job, i64 block)
      : along_units(along<along_pack>(job)), across_units(across<lines>(job)), size(int(job.team)) {
    const int teams = block_threads / size;
    const i64 groups = divide_up(across_units.count(), teams);
    member = packs_along ? threadIdx.x % size : threadIdx.x / teams;
    spacing = packs_along ? 1 : teams;
    unit = block % groups * teams + (packs_along ? threadIdx.x / size : threadIdx.x % teams);
    piece = block / groups;
    start = across_units[unit];
    first_step = piece * job.piece_steps;
    end_step = lesser(first_step + job.piece_steps, divide_up(along_units.count(), size));
  }

  // This thread's pack in a step.
  Place place(i64 step) const {
    Place found = along_units[step * size + member];
    for (int slot = 0; slot < slots; ++slot) found.offset[slot] += start.offset[slot];
    found.count = lesser(found.count, start.count) == 0 ? 0 : packs_along ? found.count : start.count;
    return found;
  }

  i64 stride(int slot) const { return packs_along ? along_units.stride(slot) : across_units.stride(slot); }

  // Where the workspace keeps the states of this team's lines in a piece.
  template <class State>
  State* kept(const Job& job, i64 of_piece) const {
    return reinterpret_cast<State*>(job.workspace) + (of_piece * across_units.count() + unit) * lines;
  }

  const Units<along_pack> along_units;
  const Units<lines> across_units;
  const int size;
  int member, spacing;
  i64 unit, piece, first_step, end_step;
  Place start;
};

}  // namespace
}  // namespace accarray
