// Turns shapes, strides and axes into the few loops that a kernel needs. Knows no device.
#pragma once

#include <array>
#include <span>

#include "layout/view.h"

namespace accarray {

// One number for each array that a loop steps through. Inputs come first.
using Offsets = std::array<Size, 4>;
constexpr int position_slot = 2;  // A reduction has no third input, and counts positions here.
constexpr int output_slot = 3;

struct Loop {
  Size extent;
  Offsets stride;
};
constexpr Loop single_pass = {1, {}};

// Nested loops, innermost first, in the memory order of the array in slot `leader`.
class Loops {
 public:
  explicit Loops(int leader = 0) : leader_(leader) {}
  Loops(const Loops&) = delete;

  int size() const { return size_; }
  const Loop& operator[](int i) const { return loops_[i]; }
  Size iterations() const;

  // How far apart in memory a loop's steps are. A broadcast counts as farthest.
  Size distance(const Loop& loop) const;
  // Returns the place that the loop took.
  int insert(const Loop& loop);
  void merge_adjacent();
  // Removes and returns a loop, or returns single_pass for -1.
  Loop take(int i);
  int innermost() const { return size_ ? 0 : -1; }
  // The innermost loop of at least `extent`, or else the longest; -1 if there is none.
  int innermost_long(Size extent) const;

 private:
  int leader_, size_ = 0;
  Loop loops_[max_rank];
};

// The loops over the axes that an operation runs along, and over the rest.
struct Plan {
  enum class Order {
    any,         // Reversed axes may be read forwards.
    positional,  // position_slot counts elements in row-major order.
    fixed,
    output,  // Fixed, and in the memory order of the output.
  };

  // All views have one rank. Where the output is reduced, its strides are 0. A scalar has no strides.
  Plan(std::span<const View> inputs, const View& output, Axes axes, Order order);

  Loops along, across;
  Offsets start = {};
};

// Visits every iteration of some loops, and of one more loop in tiles.
class Tiling {
 public:
  struct Tile {
    Offsets offset;
    Size extent;
  };

  // Adds the loop over tiles to `others`, which must outlive this.
  Tiling(Loops& others, const Loop& tiled, Size tile_extent);

  Size count() const { return count_; }
  Tile operator[](Size index) const;

 private:
  const Loops& loops_;
  Size extent_, tile_extent_, count_;
  int tiled_ = -1;
};

// Strides for a dense array of `shape` whose axes are ordered in memory as those of `like` are.
void strides_like(const View& like, const Size* shape, Size item_size, Size* strides);

}  // namespace accarray
