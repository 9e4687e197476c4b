// Matrix products in float32, for halves and for tall matrices. BLAS would need halves widened first, by
// threads that then compete with its own. Task bounds depend on the shapes alone.
#include <vector>

#include "cpu/dispatch.h"
#include "cpu/memory.h"
#include "cpu/operations.h"
#include "cpu/tasks.h"

namespace accarray::cpu {
namespace {

struct Matrix {
  Matrix(const View& view)
      : Matrix(view.data, view.dtype, view.shape[0], view.shape[1], view.strides[0], view.strides[1]) {}
  Matrix(char* data, DType dtype, Size rows, Size columns, Size row_stride, Size column_stride)
      : data(data), dtype(dtype), shape{rows, columns}, strides{row_stride, column_stride} {}

  // An odd number of cache lines from row to row spreads a column over the cache's sets.
  static Size pitch(DType dtype, Size columns) { return round_up(columns * size_of(dtype), 64) | 64; }
  static Matrix in(char* room, DType dtype, Size rows, Size columns) {
    return {room, dtype, rows, columns, pitch(dtype, columns), size_of(dtype)};
  }

  bool operator==(const Matrix&) const = default;
  operator View() const { return {data, dtype, 2, shape, strides}; }
  Rows rows() const { return {data, strides[0]}; }
  bool has_dense_rows() const { return strides[1] == size_of(dtype); }
  Matrix transposed() const { return {data, dtype, shape[1], shape[0], strides[1], strides[0]}; }
  // Stops at the edges.
  Matrix part(Size top, Size left, Size rows, Size columns) const {
    return {data + top * strides[0] + left * strides[1], dtype,      std::min(rows, shape[0] - top),
            std::min(columns, shape[1] - left),          strides[0], strides[1]};
  }
  Matrix copied_to(char* room, DType as) const {
    const Matrix copy = in(room, as, shape[0], shape[1]);
    cast(*this, copy);
    return copy;
  }

  char* data;
  DType dtype;
  Size shape[2], strides[2];
};

// The part of the inner axis that a kernel takes at once, so that a strip stays in the first-level cache.
constexpr Size step = 128, unit_step = 256;

// Enough for a matrix of floats in either order.
Size room_for(Size rows, Size columns) { return round_up(rows + 32, 32) * round_up(columns + 32, 32) * 4; }

// Stays with the thread, and so in its core's cache. Memory that threads passed around would not.
char* own_room(Size bytes) {
  thread_local Buffer<char> room;
  if (!room || Size(capacity_of(room.get())) < bytes) room = uninitialised<char>(bytes);
  return room.get();
}

// Writes left times right to `totals`, or with `adds` adds it to them.
void multiply_as_floats(const Matrix& left, const Matrix& right, const Matrix& totals, bool is_triangle,
                        bool adds) {
  using enum DType;
  const Size rows = left.shape[0], depth = right.shape[0], columns = right.shape[1];
  const bool uses_pairs = left.dtype == bfloat16 && right.dtype == bfloat16 && gains_by_bfloat16_dot();
  const Size deepest = std::min(step, depth), bytes = room_for(deepest, std::max(rows, columns));
  char* room = own_room(3 * bytes);
  // The kernel reads whole vectors, and what was left there could be slow subnormals.
  std::fill_n(room, deepest * Matrix::pitch(float32, columns), 0);
  if (uses_pairs && !is_triangle) std::fill_n(&room[bytes], deepest * Matrix::pitch(float32, rows), 0);
  for (Size first = 0; first == 0 || first < depth; first += step) {
    const Matrix b = right.part(first, 0, step, columns).copied_to(room, float32);
    Matrix a = left.part(0, first, rows, step);
    if (is_triangle)
      a = b.transposed();
    else if (a.dtype != float32)
      a = a.has_dense_rows() && !uses_pairs ? a.copied_to(&room[bytes], float32)
                                            : a.transposed().copied_to(&room[bytes], float32).transposed();
    kernels().add_products({{a.data, a.strides[0], a.strides[1]},
                            b.rows(),
                            totals.rows(),
                            rows,
                            columns,
                            b.shape[0],
                            is_triangle,
                            adds || first > 0,
                            uses_pairs ? &room[2 * bytes] : nullptr});
  }
}

void multiply_on_unit(const Matrix& left, const Matrix& right, const Matrix& totals) {
  const Size rows = left.shape[0], depth = right.shape[0], columns = right.shape[1];
  const Size deepest = even_tile(depth, unit_step), bytes = room_for(deepest, std::max(rows, columns));
  auto dense = [](const Matrix& part, char* spare) {
    return (part.has_dense_rows() ? part : part.copied_to(spare, part.dtype)).rows();
  };
  for (Size first = 0; first == 0 || first < depth; first += deepest) {
    char* room = own_room(4 * bytes);
    const Matrix a = left.part(0, first, rows, deepest), b = right.part(first, 0, deepest, columns);
    if (!kernels().try_matrix_unit({a.dtype, dense(a, room), dense(b, &room[bytes]), totals.rows(), rows,
                                    columns, b.shape[0], first > 0, &room[2 * bytes]}))
      multiply_as_floats(a, b, totals, false, first > 0);
  }
}

class Multiplier {
 public:
  Multiplier(const Matrix& left, const Matrix& right, const Matrix& output)
      : left_(left), right_(right), output_(output) {
    for (Size top = 0; top < output.shape[0]; top += height_) {
      for (Size left = is_symmetric_ ? top + width_ : 0; left < output.shape[1]; left += width_)
        tiles_.push_back({top, left});
    }
    // These take half the time, so they come last.
    for (Size top = 0; is_symmetric_ && top < output.shape[0]; top += height_) tiles_.push_back({top, top});
  }

  void run() {
    // Where tiles are few, the inner axis is cut into pieces too.
    const Size depth = right_.shape[0], tiles = tiles_.size(),
               bytes = height_ * Matrix::pitch(DType::float32, width_);
    const Size least_pieces = tiles < 8 && tiles % 2 && depth >= step ? 2 : 1;
    const Size pieces =
        std::max(least_pieces, std::min(16 / tiles, depth / (tiles > 1 ? 1024 : step)) / 2 * 2);
    const auto partials = uninitialised<char>(pieces > 1 ? tiles * pieces * bytes : 0);
    Tasks tasks(output_.shape[0] * output_.shape[1] * std::min<Size>(depth, 1 << 20));
    tasks.run(tiles * pieces, 1, [&](Size task, Scratch&) {
      const Size piece = task / tiles;
      const Tile tile = tiles_[task % tiles];
      const bool is_direct = pieces == 1 && output_.dtype == DType::float32 && output_.has_dense_rows();
      const auto own = pieces > 1 || is_direct ? nullptr : uninitialised<char>(bytes);
      const Matrix totals =
          is_direct ? target(tile) : totals_in(own ? own.get() : &partials[task * bytes], tile);
      multiply(tile, depth * piece / pieces, depth * (piece + 1) / pieces, totals);
      if (pieces == 1) emit(tile, totals);
    });
    tasks.run(pieces > 1 ? tiles : 0, 1, [&](Size tile, Scratch&) {
      const Matrix totals = totals_in(&partials[tile * bytes], tiles_[tile]);
      for (Size row = 0; row < totals.shape[0]; ++row) {
        float* sums = floats(totals, row);
        for (Size piece = 1; piece < pieces; ++piece) {
          const float* more = sums + piece * tiles * bytes / sizeof(float);
          for (Size i = is_triangle(tiles_[tile]) ? row : 0; i < totals.shape[1]; ++i) sums[i] += more[i];
        }
      }
      emit(tiles_[tile], totals);
    });
  }

 private:
  struct Tile {
    Size top, left;
  };

  // Large tiles widen each element fewer times, and small ones share out better.
  Size choose_side(Size extent) const {
    const bool is_large = std::max(output_.shape[0], output_.shape[1]) > 512;
    return round_up(divide_up(extent, divide_up(extent, is_large ? 288 : 144)), 16);
  }

  bool suits_unit() const {
    return size_of(output_.dtype) == 2 && left_.dtype == output_.dtype && right_.dtype == output_.dtype &&
           right_.shape[0] >= 16 && output_.shape[0] * output_.shape[1] >= 256 && has_matrix_unit();
  }

  bool is_triangle(Tile tile) const { return is_symmetric_ && tile.top == tile.left && !uses_unit_; }
  Matrix target(Tile tile) const { return output_.part(tile.top, tile.left, height_, width_); }
  Matrix totals_in(char* room, Tile tile) const {
    return Matrix::in(room, DType::float32, target(tile).shape[0], target(tile).shape[1]);
  }
  static float* floats(const Matrix& totals, Size row) {
    return reinterpret_cast<float*>(totals.data + row * totals.strides[0]);
  }

  void multiply(Tile tile, Size begin, Size end, const Matrix& totals) const {
    const Matrix a = left_.part(tile.top, begin, height_, end - begin),
                 b = right_.part(begin, tile.left, end - begin, width_);
    if (uses_unit_) return multiply_on_unit(a, b, totals);
    multiply_as_floats(a, b, totals, is_triangle(tile), false);
  }

  void emit(Tile tile, const Matrix& totals) const {
    for (Size row = 0; is_triangle(tile) && row < totals.shape[0]; ++row) {
      for (Size column = 0; column < row; ++column) floats(totals, row)[column] = floats(totals, column)[row];
    }
    if (totals != target(tile)) cast(totals, target(tile));
    if (is_symmetric_ && tile.top != tile.left)
      cast(target(tile).transposed(), target({tile.left, tile.top}));
  }

  const Matrix left_, right_, output_;
  const bool is_symmetric_ = left_.transposed() == right_, uses_unit_ = suits_unit();
  const Size height_ = choose_side(output_.shape[0]), width_ = choose_side(output_.shape[1]);
  std::vector<Tile> tiles_;
};

}  // namespace

void matmul(const View& a, const View& b, const View& output) { Multiplier(a, b, output).run(); }

}  // namespace accarray::cpu
