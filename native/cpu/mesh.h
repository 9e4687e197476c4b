// The tiles of an elementwise operation.
#pragma once

#include "cpu/dispatch.h"
#include "cpu/memory.h"
#include "cpu/tasks.h"

namespace accarray::cpu {

constexpr std::size_t max_arrays = output_slot;

constexpr Size elements_in_task(Size cost) {
  return std::clamp(8 * task_elements / cost, max_staged_elements / 2, task_elements);
}

// Cuts arrays of one shape into rectangles, in the memory order of the output. Scalars have no data.
class Mesh {
 public:
  struct Tile {
    Strided at[max_arrays + 1];
    Size rows, columns;
  };

  Mesh(std::span<const View> inputs, const View& output) : plan_(inputs, output, 0, Plan::Order::output) {
    for (std::size_t i = 0; i < inputs.size(); ++i) data_[i] = inputs[i].data;
    data_[output_slot] = output.data;
    columns = others_.take(others_.innermost());
    // A tile needs enough rows to pay for starting it.
    const Size least_rows = divide_up(256, columns.extent);
    int row_loop =
        columns.extent < 512 ? others_.innermost_long(std::max<Size>(8, least_rows)) : others_.innermost();
    // Rows follow an input that lies the other way in memory, so that a tile uses whole cache lines of it.
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const Size item = size_of(inputs[i].dtype);
      for (int loop = 0; loop < others_.size() && std::abs(columns.stride[i]) > item; ++loop) {
        if (others_[loop].stride[i] == item &&
            others_[loop].extent >= std::min(least_rows, others_[row_loop].extent))
          row_loop = loop, transposes_ = true;
      }
    }
    rows = others_.take(row_loop);
    streams_ = has_long_rows(size_of(output.dtype)) && gains_by_streaming(bytes_moved(inputs, output)) &&
               !is_fresh(output);
  }

  // Calls `body(tile, scratch)` for tiles of at most `capacity` elements, each of which takes about as long
  // as reading `cost` bytes from the cache. False if an intermediate left its range, where that is checked.
  template <class Body>
  bool run(Size cost, Size capacity, Body body, bool checks_range = false) {
    Tasks tasks(elements_ * cost, checks_range);
    const Size grain = elements_in_task(cost);
    capacity = std::min(capacity, grain);
    const Size least_rows = transposes_ ? std::min<Size>(rows.extent, transposed_rows) : 1;
    const Size column_tile = even_tile(columns.extent, capacity / least_rows);
    const Size row_tile = even_tile(rows.extent, capacity / column_tile);
    const Tiling bands(others_, rows, row_tile);
    const Size per_band = divide_up(columns.extent, column_tile);
    tasks.run(bands.count() * per_band, grain / (row_tile * column_tile), [&](Size index, Scratch& scratch) {
      const Tiling::Tile band = bands[index / per_band];
      const Size first = index % per_band * column_tile;
      Tile tile;
      tile.rows = band.extent;
      tile.columns = std::min(column_tile, columns.extent - first);
      for (std::size_t i = 0; i <= max_arrays; ++i)
        tile.at[i] = {data_[i] + band.offset[i] + first * columns.stride[i], rows.stride[i],
                      columns.stride[i]};
      body(tile, scratch);
    });
    return tasks.stayed_in_range();
  }

  bool transposes() const { return transposes_; }
  // Whether the output should be written as in streaming.h.
  bool streams() const { return streams_; }

  Loop rows, columns;

 private:
  // Whether tiles write mostly whole cache lines.
  bool has_long_rows(Size item) const {
    return !transposes_ && columns.stride[output_slot] == item && columns.extent * item >= 2048;
  }

  // The system clears a fresh page when it is first touched, which leaves it in the cache.
  static bool is_fresh(const View& output) {
    const char* middle = output.data;
    for (int axis = 0; axis < output.rank; ++axis) middle += output.shape[axis] / 2 * output.strides[axis];
    return !is_resident(middle);
  }

  // 0 for an operation in place, which has read the output's lines anyway.
  Size bytes_moved(std::span<const View> inputs, const View& output) const {
    Size total = elements_ * size_of(output.dtype);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const View& input = inputs[i];
      if (input.data == output.data) return 0;
      if (!input.data || (i > 0 && input.data == inputs[i - 1].data)) continue;
      Size bytes = size_of(input.dtype);
      for (int axis = 0; axis < input.rank; ++axis) bytes *= input.strides[axis] ? input.shape[axis] : 1;
      total += bytes;
    }
    return total;
  }

  Plan plan_;
  Loops& others_ = plan_.across;
  const Size elements_ = others_.iterations();
  char* data_[max_arrays + 1] = {};
  bool transposes_ = false, streams_;
};

}  // namespace accarray::cpu
