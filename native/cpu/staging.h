// Brings tiles of any strides and dtype to and from the kernels, through buffers that stay in the cache.
// This is why no operation needs a widened or contiguous copy of its input.
#pragma once

#include <algorithm>

#include "cpu/kernels.h"
#include "layout/plan.h"

namespace accarray::cpu {

constexpr Size max_staged_elements = 4096, max_state_lanes = 2048;
// A tile that is transposed has up to this many rows, and so uses whole cache lines.
constexpr Size transposed_rows = 64;
// Of all that a kernel keeps for one line.
constexpr Size max_state_bytes = 80;

// A thread's working memory. Pages that no call has needed are never touched.
struct Scratch {
  // The odd sizes keep buffers from mapping to the same cache sets.
  struct Buffers {
    alignas(64) char first[max_staged_elements * 16 + 832], second[max_staged_elements * 16 + 832];
  };
  Buffers buffers[std::tuple_size_v<Offsets>];
  alignas(64) char states[max_state_bytes * (max_state_lanes + 2 * state_padding(8))];

  static Scratch& of_this_thread();
};

// How states of up to `lanes` lanes lie in memory.
struct StateLayout {
  StateLayout(Size lanes, StateSize size)
      : pitch((round_up(lanes, state_padding(size.field_bytes)) + state_padding(size.field_bytes)) *
              size.field_bytes),
        bytes(pitch * size.fields) {}
  States at(char* memory, Size index = 0) const { return {memory + index * bytes, pitch}; }
  Size pitch, bytes;
};

// One array's way to or from a kernel. Its values take the dtype `via` on the way, which may round them.
class Stage {
 public:
  Stage() = default;
  // `last` takes the place of the cast from `via` to `to`.
  Stage(DType from, DType via, DType to, Cast last = nullptr);
  Stage(DType from, DType to) : Stage(from, to, to) {}

  bool converts() const { return casts_[0]; }
  // Whether a kernel can use rows of this stride in place.
  bool is_direct(Size column_stride) const { return !converts() && column_stride == from_size_; }
  Size widest_item() const { return std::max(from_size_, to_size_); }

  Rows read(Strided from, Size rows, Size columns, Scratch::Buffers&) const;
  // Like read, but the rows also follow each other with no gap.
  char* read_dense(Strided from, Size rows, Size columns, Scratch::Buffers&) const;

  // Where a kernel should put a tile, and what to call once it has.
  Rows prepare(Strided to, Size columns, Scratch::Buffers&) const;
  Rows prepare_dense(Strided to, Size rows, Size columns, Scratch::Buffers&) const;
  void commit(Rows written, Strided to, Size rows, Size columns, Scratch::Buffers&) const;

 private:
  char* repeat_row(Strided from, Size rows, Size columns, Scratch::Buffers&) const;
  bool can_cast(Rows, Size item, Size rows, Size columns) const;
  void cast_rows(Rows from, Rows to, Size rows, Size columns) const;

  Size from_size_, via_size_, to_size_;  // An item's, before and after the first cast, and at the end.
  Cast casts_[2];
};

// How to cut a loop that an operation runs along, and one that it runs across, into panels.
struct PanelShape {
  // Takes the two loops out of the plan. `is_direct(loop)` says whether a kernel can follow it in place.
  // Lines shorter than `long_along` go side by side into the lanes of vectors, and so do at least
  // `least_across` lines that lie that way.
  template <class IsDirect>
  PanelShape(Plan& plan, Size long_along, Size least_across, Size widest_item, IsDirect is_direct) {
    choose_loops(plan, long_along, least_across);
    choose_tiles(is_direct(columns()), widest_item);
  }

  const Loop& rows() const { return lines_are_rows ? across : along; }
  const Loop& columns() const { return lines_are_rows ? along : across; }
  Size rows(Size along_extent, Size across_extent) const {
    return lines_are_rows ? across_extent : along_extent;
  }
  Size columns(Size along_extent, Size across_extent) const { return rows(across_extent, along_extent); }
  Strided tile(char* data, int slot) const { return {data, rows().stride[slot], columns().stride[slot]}; }

  void choose_tiles(bool direct, Size widest_item);

  Loop along, across;
  bool lines_are_rows;  // If not, each column of a panel is part of one line.
  Size along_tile, across_tile;

 private:
  void choose_loops(Plan& plan, Size long_along, Size least_across);
};

// Elements in a task: enough to pay for handing it to another thread.
constexpr Size task_elements = 1 << 15;

// Smaller arrays may be in the cores' own caches, where prefetching only costs.
constexpr Size cached_bytes = 1 << 22;

// The size of equal tiles that are at most `limit`: one or an even number, of whole vectors where there is
// room.
Size even_tile(Size extent, Size limit);

// How many elements a view has if they are in row-major order with no gaps, and at most a task's worth. Else
// 0.
inline Size count_if_small_and_dense(const View& view) {
  Size count = 1;
  for (int axis = view.rank - 1; axis >= 0; --axis) {
    if (view.shape[axis] == 1) continue;
    if (view.strides[axis] != count * size_of(view.dtype) || view.shape[axis] > task_elements) return 0;
    if ((count *= view.shape[axis]) > task_elements) return 0;
  }
  return count;
}

}  // namespace accarray::cpu
