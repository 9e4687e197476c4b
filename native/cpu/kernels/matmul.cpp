// The inner loop of a matrix product, with a block of results in registers.
#include "cpu/kernels/access.h"
#include "cpu/kernels/instruction_set.h"
#include "shared/math.h"

namespace accarray::cpu::ACCARRAY_ISA {

[[gnu::flatten]] void add_products(const ProductPanel& shared_panel) {
  using V = Native<float>;
  constexpr int height = vector_bytes == 64 ? 8 : 4, width = lanes<float>;
  const ProductPanel panel = shared_panel;
  auto at = [&](const float* data, Size row, Size column) { return data + row * panel.pitch + column; };
  auto run = [&](auto vectors, Size row, Size column) {
    V sums[height][vectors] = {};
    for (Size k = 0; k < panel.depth; ++k) {
      V right[vectors];
      unrolled<vectors>(
          [&](int j) { __builtin_memcpy(&right[j], at(panel.right, k, column + j * width), sizeof(V)); });
      unrolled<height>([&](int i) {
        const V left = splat<V>(*at(panel.left, k, row + i));
        unrolled<vectors>([&](int j) { sums[i][j] = multiply_add(left, right[j], sums[i][j]); });
      });
    }
    unrolled<height * vectors>([&](int i) {
      char* total = reinterpret_cast<char*>(panel.totals + (row + i / vectors) * panel.pitch + column +
                                            i % vectors * width);
      write(total, read<V>(total) + sums[i / vectors][i % vectors]);
    });
  };
  auto run_strip = [&](auto vectors, Size column) {
    const Size rows = panel.is_triangle ? lesser(panel.rows, column + vectors * width) : panel.rows;
    for (Size row = 0; row < rows; row += height) run(vectors, row, column);
  };
  Size column = 0;
  for (; column + 2 * width < panel.columns; column += 3 * width)
    run_strip(std::integral_constant<int, 3>{}, column);
  for (; column < panel.columns; column += width) run_strip(std::integral_constant<int, 1>{}, column);
}

}  // namespace accarray::cpu::ACCARRAY_ISA
