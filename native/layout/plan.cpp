#include "layout/plan.h"

#include <algorithm>
#include <cstdlib>
#include <limits>

namespace accarray {

Size Loops::iterations() const {
  Size count = 1;
  for (int i = 0; i < size_; ++i) count *= loops_[i].extent;
  return count;
}

Size Loops::distance(const Loop& loop) const {
  return loop.stride[leader_] ? std::abs(loop.stride[leader_]) : std::numeric_limits<Size>::max();
}

int Loops::insert(const Loop& loop) {
  int place = size_++;
  for (; place > 0 && distance(loops_[place - 1]) > distance(loop); --place)
    loops_[place] = loops_[place - 1];
  loops_[place] = loop;
  return place;
}

void Loops::merge_adjacent() {
  for (int i = size_ - 1; i > 0; --i) {
    Loop& inner = loops_[i - 1];
    auto continues = [&](Size outer, Size stride) { return outer == stride * inner.extent; };
    if (std::ranges::equal(loops_[i].stride, inner.stride, continues)) inner.extent *= take(i).extent;
  }
}

Loop Loops::take(int i) {
  if (i < 0) return single_pass;
  Loop taken = loops_[i];
  for (--size_; i < size_; ++i) loops_[i] = loops_[i + 1];
  return taken;
}

int Loops::innermost_long(Size extent) const {
  int longest = innermost();
  for (int i = 0; i < size_; ++i) {
    if (loops_[i].extent >= extent) return i;
    if (loops_[i].extent > loops_[longest].extent) longest = i;
  }
  return longest;
}

Plan::Plan(std::span<const View> inputs, const View& output, Axes axes, Order order)
    : across(order == Order::output ? output_slot : 0) {
  Size position_stride = 1;
  for (int axis = output.rank - 1; axis >= 0; --axis) {
    Loop loop = {(order == Order::output ? output : inputs[0]).shape[axis], {}};
    if (loop.extent == 1) continue;
    for (std::size_t i = 0; i < inputs.size(); ++i)
      loop.stride[i] = inputs[i].strides ? inputs[i].strides[axis] : 0;
    loop.stride[output_slot] = output.strides[axis];
    bool is_along = axes >> axis & 1;
    if (is_along && order == Order::positional) {
      loop.stride[position_slot] = position_stride;
      position_stride *= loop.extent;
    }
    if (is_along && order == Order::any && loop.stride[0] < 0) {
      for (std::size_t i = 0; i < start.size(); ++i) {
        start[i] += (loop.extent - 1) * loop.stride[i];
        loop.stride[i] = -loop.stride[i];
      }
    }
    (is_along ? along : across).insert(loop);
  }
  along.merge_adjacent();
  across.merge_adjacent();
}

Tiling::Tiling(Loops& others, const Loop& tiled, Size tile_extent)
    : loops_(others), extent_(tiled.extent), tile_extent_(tile_extent) {
  if (extent_ > tile_extent) {
    Loop tiles = {divide_up(extent_, tile_extent), tiled.stride};
    for (Size& stride : tiles.stride) stride *= tile_extent;
    tiled_ = others.insert(tiles);
  }
  count_ = others.iterations();
}

Tiling::Tile Tiling::operator[](Size index) const {
  Tile tile = {{}, extent_};
  for (int i = 0; i < loops_.size(); ++i) {
    const Loop& loop = loops_[i];
    Size step = index;
    if (i + 1 < loops_.size()) {
      step = index % loop.extent;
      index /= loop.extent;
    }
    for (std::size_t slot = 0; slot < tile.offset.size(); ++slot)
      tile.offset[slot] += step * loop.stride[slot];
    if (i == tiled_) tile.extent = std::min(tile_extent_, extent_ - step * tile_extent_);
  }
  return tile;
}

void strides_like(const View& like, const Size* shape, Size item_size, Size* strides) {
  // Axes that have no place in memory (broadcast, or of one element) keep their row-major place.
  int order[max_rank], placed[max_rank], placed_count = 0;
  auto has_place = [&](int axis) { return like.strides[axis] != 0 && like.shape[axis] > 1; };
  for (int axis = 0; axis < like.rank; ++axis) {
    if (has_place(axis)) placed[placed_count++] = axis;
  }
  std::sort(placed, placed + placed_count, [&](int a, int b) {
    return std::pair(-std::abs(like.strides[a]), a) < std::pair(-std::abs(like.strides[b]), b);
  });
  for (int axis = 0, next = 0; axis < like.rank; ++axis)
    order[axis] = has_place(axis) ? placed[next++] : axis;
  std::uint64_t stride = item_size;  // Wraps if the size overflows, which allocation then reports.
  for (int i = like.rank - 1; i >= 0; --i) {
    strides[order[i]] = Size(stride);
    stride *= std::max<Size>(shape[order[i]], 1);
  }
}

}  // namespace accarray
