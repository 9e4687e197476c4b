// Products of matrices of halves, in float32. BLAS would need them widened first, by threads that then
// compete with its own. Task bounds depend on the shapes alone.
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
  Matrix(float* data, Size rows, Size columns, Size pitch)
      : Matrix(reinterpret_cast<char*>(data), DType::float32, rows, columns, pitch * sizeof(float),
               sizeof(float)) {}
  Matrix(char* data, DType dtype, Size rows, Size columns, Size row_stride, Size column_stride)
      : data(data), dtype(dtype), shape{rows, columns}, strides{row_stride, column_stride} {}

  bool operator==(const Matrix&) const = default;
  operator View() const { return {data, dtype, 2, shape, strides}; }
  Matrix transposed() const { return {data, dtype, shape[1], shape[0], strides[1], strides[0]}; }
  // Stops at the edges.
  Matrix part(Size top, Size left, Size rows, Size columns) const {
    return {data + top * strides[0] + left * strides[1], dtype,      std::min(rows, shape[0] - top),
            std::min(columns, shape[1] - left),          strides[0], strides[1]};
  }

  char* data;
  DType dtype;
  Size shape[2], strides[2];
};

class Multiplier {
 public:
  Multiplier(const Matrix& a, const Matrix& b, const Matrix& output)
      : left_(a.transposed()),
        right_(b),
        output_(output),
        is_symmetric_(left_ == right_),
        side_(choose_side(std::max(output.shape[0], output.shape[1]))),
        pitch_(side_ / 32 * 32 + 16) {
    for (Size top = 0; top < output.shape[0]; top += side_) {
      for (Size left = is_symmetric_ ? top + side_ : 0; left < output.shape[1]; left += side_)
        tiles_.push_back({top, left});
    }
    // These take half the time, so they come last.
    for (Size top = 0; is_symmetric_ && top < output.shape[0]; top += side_) tiles_.push_back({top, top});
  }

  void run() {
    // Where tiles are few, the inner axis is cut into pieces too.
    const Size depth = right_.shape[0], tiles = tiles_.size(), area = side_ * pitch_;
    const Size least_pieces = tiles < 8 && tiles % 2 && depth >= step ? 2 : 1;
    const Size pieces =
        std::max(least_pieces, std::min(16 / tiles, depth / (tiles > 1 ? 1024 : step)) / 2 * 2);
    const auto partials = uninitialised<float>(pieces > 1 ? tiles * pieces * area : 0);
    Tasks tasks(output_.shape[0] * output_.shape[1] * std::min<Size>(depth, 1 << 20));
    tasks.run(tiles * pieces, 1, [&](Size task, Scratch&) {
      const Size tile = task % tiles, piece = task / tiles;
      const auto own = pieces > 1 ? nullptr : uninitialised<float>(area);
      float* totals = pieces > 1 ? &partials[task * area] : own.get();
      const Size begin = depth * piece / pieces, end = depth * (piece + 1) / pieces;
      std::fill_n(totals, area, 0);
      if (uses_unit_)
        accumulate_on_unit(tiles_[tile], begin, end, totals);
      else
        accumulate(tiles_[tile], begin, end, totals);
      if (pieces == 1) emit(tiles_[tile], totals);
    });
    tasks.run(pieces > 1 ? tiles : 0, 1, [&](Size tile, Scratch&) {
      float* totals = &partials[tile * area];
      for (Size piece = 1; piece < pieces; ++piece) {
        for (Size i = 0; i < area; ++i) totals[i] += totals[piece * tiles * area + i];
      }
      emit(tiles_[tile], totals);
    });
  }

 private:
  struct Tile {
    Size top, left;
  };
  // Along the inner axis, so that a strip stays in the first-level cache.
  static constexpr Size step = 128, unit_step = 256;

  // Large tiles widen each element fewer times, and small ones share out better.
  static Size choose_side(Size extent) {
    return round_up(divide_up(extent, divide_up(extent, extent > 512 ? 288 : 144)), 16);
  }

  bool is_triangle(Tile tile) const { return is_symmetric_ && tile.top == tile.left && !uses_unit_; }

  bool suits_unit() const {
    return left_.dtype == right_.dtype && left_.dtype == output_.dtype && right_.shape[0] >= 16 &&
           output_.shape[0] * output_.shape[1] >= 256 && has_matrix_unit();
  }

  // The matrix as dense rows, in `room` if it has none.
  static Rows dense_rows(const Matrix& matrix, char* room) {
    if (matrix.strides[1] == 2) return {matrix.data, matrix.strides[0]};
    const Size stride = 2 * round_up(matrix.shape[1], 32) | 64;
    cast(matrix, Matrix(room, matrix.dtype, matrix.shape[0], matrix.shape[1], stride, 2));
    return {room, stride};
  }

  void accumulate_on_unit(Tile tile, Size begin, Size end, float* totals) const {
    const Size deepest = even_tile(end - begin, unit_step);
    const Size bytes = 2 * round_up(side_ + 32, 32) * round_up(deepest + 32, 32);
    const auto room = uninitialised<char>(6 * bytes);
    for (Size first = begin; first < end; first += deepest) {
      const Size depth = std::min(deepest, end - first);
      const Matrix rows = left_.part(first, tile.top, depth, side_).transposed(),
                   columns = right_.part(first, tile.left, depth, side_);
      if (!kernels().try_matrix_unit({rows.dtype, dense_rows(rows, &room[0]),
                                      dense_rows(columns, &room[bytes]), totals, pitch_, rows.shape[0],
                                      columns.shape[1], depth, &room[2 * bytes]}))
        accumulate(tile, first, first + depth, totals);
    }
  }

  void accumulate(Tile tile, Size begin, Size end, float* totals) const {
    const auto panels = uninitialised<float>(3 * step * pitch_);
    float *right = panels.get(), *left = is_triangle(tile) ? right : right + step * pitch_;
    const bool uses_pairs =
        left_.dtype == DType::bfloat16 && right_.dtype == DType::bfloat16 && gains_by_bfloat16_dot();
    // The kernel rounds its extents up, and what was left there could be slow subnormals.
    std::fill(right, left + std::min(step, end - begin) * pitch_, 0);
    for (Size first = begin; first < end; first += step) {
      const Size depth = std::min(step, end - first);
      const Matrix rows = left_.part(first, tile.top, depth, side_),
                   columns = right_.part(first, tile.left, depth, side_);
      cast(columns, Matrix(right, depth, columns.shape[1], pitch_));
      if (left != right) cast(rows, Matrix(left, depth, rows.shape[1], pitch_));
      kernels().add_products({left, right, totals, pitch_, rows.shape[1], columns.shape[1], depth,
                              is_triangle(tile), uses_pairs ? &panels[2 * step * pitch_] : nullptr});
    }
  }

  void emit(Tile tile, float* totals) const {
    const Matrix target = output_.part(tile.top, tile.left, side_, side_);
    const Matrix found(totals, target.shape[0], target.shape[1], pitch_);
    for (Size row = 0; is_triangle(tile) && row < target.shape[0]; ++row) {
      for (Size column = 0; column < row; ++column)
        totals[row * pitch_ + column] = totals[column * pitch_ + row];
    }
    cast(found, target);
    if (is_symmetric_ && tile.top != tile.left)
      cast(target.transposed(), output_.part(tile.left, tile.top, side_, side_));
  }

  const Matrix left_, right_, output_;  // The inner axis is the first of both operands.
  const bool is_symmetric_, uses_unit_ = suits_unit();
  const Size side_,
      pitch_;  // A pitch of an odd number of cache lines spreads a column over the cache's sets.
  std::vector<Tile> tiles_;
};

}  // namespace

void matmul(const View& a, const View& b, const View& output) { Multiplier(a, b, output).run(); }

}  // namespace accarray::cpu
