// What every sort of dense rows shares. Sorts are stable, and move the elements' own bits in the order of
// the CPU's keys.
#pragma once

#include "cuda/team.h"
#include "shared/sort_keys.h"

namespace accarray {

// Slot 0 has the elements, and slot 3 gets them. Slot 1 has their indices, and slot 2 gets those.
struct SortJob : Operands {
  i64 lines;
  Divisor length;
  i64 block_lines;  // Where a block has several lines.
  Divisor pieces;   // Where a line has several blocks or warps.
  i64 piece_length;
};

namespace {

constexpr int indices_in = 1, indices_out = 2;

template <class T>
auto codec_for(const SortJob& job) {
  return codec_of<T>(job.numbers[0] != 0);
}

template <class Item>
Item* items(const SortJob& job, int slot) {
  return reinterpret_cast<Item*>(job.data[slot]);
}

// The part of a line that one block or warp takes.
struct Piece {
  Piece(const SortJob& job, i64 number)
      : line(number),
        index(job.pieces.take(line)),
        line_start(line * job.length.value),
        first(index * job.piece_length),
        count(left_of(job.length.value, first, int(job.piece_length))) {}

  i64 line;
  const i64 index, line_start, first;
  const int count;
};

}  // namespace
}  // namespace accarray
