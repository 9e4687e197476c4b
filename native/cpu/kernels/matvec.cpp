// The inner loops of a product of a tall float32 matrix and a vector.
#include "cpu/kernels/access.h"
#include "cpu/kernels/instruction_set.h"
#include "shared/summation.h"

namespace accarray::cpu::ACCARRAY_ISA {
namespace {

using V = Native<float>;
constexpr int width = lanes<float>;
constexpr Size item = sizeof(float);

// A row as `whole` columns in vectors, and a last vector that ends where the row does.
struct Cut {
  explicit Cut(Size columns)
      : whole((columns - 1) / width * width),
        last(greater<Size>(columns - width, 0)),
        count(columns - last) {}

  V load_last(const char* row) const { return read_first<V>(row + last * item, count * item); }

  const Size whole, last, count;
};

// Calls `body(column, load)` for each whole vector of some rows, while it fetches the rows that follow.
template <int height>
void for_whole_vectors(const Cut& cut, const char* const (&rows)[height], auto body) {
  const char* ahead = rows[0] + 4 * prefetch_distance;
  for (Size column = 0; column < cut.whole; column += width, ahead += height * vector_bytes) {
    prefetch_ahead<height * vector_bytes>(ahead);
    body(column, [&](int i) { return read<V>(rows[i] + column * item); });
  }
  prefetch_ahead<height * vector_bytes>(ahead);
}

}  // namespace

[[gnu::flatten]] void dot_rows(const VectorPanel& shared_panel) {
  const VectorPanel panel = shared_panel;
  const Cut cut(panel.columns);
  const auto is_new = lane_numbers<V>() >= float(cut.whole - cut.last);
  const V last_factors = cut.load_last(panel.vector);
  for (Size top = 0; top < panel.rows; top += width) {
    const char* rows[width];
    Fields<V, 1> sums[width];
    unrolled<width>([&](int i) {
      rows[i] = panel.matrix.data + lesser(top + i, panel.rows - 1) * panel.matrix.stride;
      sums[i] = {is_new ? multiply_add(cut.load_last(rows[i]), last_factors, V{}) : V{}};
    });
    for_whole_vectors(cut, rows, [&](Size column, auto load) {
      const V factors = read<V>(panel.vector + column * item);
      unrolled<width>([&](int i) { sums[i][0] = multiply_add(load(i), factors, sums[i][0]); });
    });
    store_first<float>(panel.output + top * item, combine_lanes<Sum<float>, 1, width>(sums),
                       lesser<Size>(width, panel.rows - top));
  }
}

[[gnu::flatten]] void dot_columns(const VectorPanel& shared_panel) {
  const VectorPanel panel = shared_panel;
  const Cut cut(panel.columns);
  V sums[max_vector_columns / width] = {}, last_sums = {};
  auto add_rows = [&](auto height, Size top) {
    const char* rows[height];
    V factors[height];
    unrolled<height>([&](int i) {
      rows[i] = panel.matrix.data + (top + i) * panel.matrix.stride;
      factors[i] = splat<V>(read<float>(panel.vector + (top + i) * item));
    });
    auto weighted = [&](auto load) {
      V sum = {};
      unrolled<height>([&](int i) { sum = multiply_add(load(i), factors[i], sum); });
      return sum;
    };
    for_whole_vectors(cut, rows, [&](Size column, auto load) { sums[column / width] += weighted(load); });
    last_sums += weighted([&](int i) { return cut.load_last(rows[i]); });
  };
  Size top = 0;
  for (; top + 4 <= panel.rows; top += 4) add_rows(std::integral_constant<int, 4>{}, top);
  for (; top < panel.rows; ++top) add_rows(std::integral_constant<int, 1>{}, top);
  __builtin_memcpy(panel.output, sums, cut.whole * item);
  write_first(panel.output + cut.last * item, last_sums, cut.count * item);
}

}  // namespace accarray::cpu::ACCARRAY_ISA
