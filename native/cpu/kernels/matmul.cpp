// The inner loop of a matrix product, with a block of results in registers.
#include "cpu/kernels/access.h"
#include "cpu/kernels/instruction_set.h"
#include "shared/math.h"

namespace accarray::cpu::ACCARRAY_ISA {
namespace {

using V = Native<float>;

template <class MultiplyAdd>
[[gnu::flatten]] void accumulate(const ProductPanel panel, MultiplyAdd add_product) {
  constexpr int height = vector_bytes == 64 ? 8 : 4, width = lanes<float>;
  constexpr Size item = sizeof(float);
  auto run = [&](auto vectors, Size row, Size column) {
    // Past the last row, that row is done again.
    const auto lefts = make_fields<height>(
        [&](int i) { return panel.left.data + lesser(row + i, panel.rows - 1) * panel.left.row_stride; });
    const char* from = panel.right.data + column * item;
    V sums[height][vectors] = {};
    for (Size k = 0, offset = 0; k < panel.depth;
         ++k, offset += panel.left.column_stride, from += panel.right.stride) {
      const auto right = make_fields<vectors>([&](int j) { return read<V>(from + j * vector_bytes); });
      unrolled<height>([&](int i) {
        const V left = V(splat<Native<u32>>(read<u32>(lefts[i] + offset)));
        unrolled<vectors>([&](int j) { sums[i][j] = add_product(left, right[j], sums[i][j]); });
      });
    }
    const Size last_bytes = greater(item, (panel.columns - column - (vectors - 1) * width) * item);
    unrolled<height * vectors>([&](int n) {
      const int i = n / vectors, j = n % vectors;
      if (row + i >= panel.rows) return;
      char* total = panel.totals.data + (row + i) * panel.totals.stride + (column + j * width) * item;
      const Size bytes = j + 1 < vectors ? vector_bytes : last_bytes;
      write_first(total, panel.adds ? read_first<V>(total, bytes) + sums[i][j] : sums[i][j], bytes);
    });
  };
  auto run_strip = [&](auto vectors, Size column) {
    const Size rows = panel.is_triangle ? lesser(panel.rows, column + vectors * width) : panel.rows;
    for (Size row = 0; row < rows; row += height) run(vectors, row, column);
  };
  // A strip of one vector has a load for each product, so four are better as two and two.
  Size column = 0;
  for (; column + 2 * width < panel.columns && divide_up(panel.columns - column, width) != 4;
       column += 3 * width)
    run_strip(std::integral_constant<int, 3>{}, column);
  for (; column + width < panel.columns; column += 2 * width)
    run_strip(std::integral_constant<int, 2>{}, column);
  if (column < panel.columns) run_strip(std::integral_constant<int, 1>{}, column);
}

#if defined(ACCARRAY_AVX512)

// Packs each two rows of widened bfloat16 into one. The dot-product instruction flushes subnormals, so this
// gives false unless every product of such elements is a multiple of the least normal number.
[[gnu::flatten]] bool pair_rows(const char* from, char* to, Size pitch, Size depth, Size columns) {
  using Bits = Native<u32>;
  Bits least = ~Bits{};
  auto load = [&](Size row, Size column) {
    const Bits bits = row < depth ? read<Bits>(from + row * pitch + column * sizeof(u32)) : Bits{};
    least = lesser(least, 2 * bits - 1);  // Drops the sign, and makes 0 the greatest.
    return bits;
  };
  for (Size row = 0; row < depth; row += 2) {
    for (Size column = 0; column < columns; column += lanes<u32>)
      write(to + row / 2 * pitch + column * sizeof(u32), load(row, column) | load(row + 1, column) >> 16);
  }
  return all_lanes_are(least >= 2 * __builtin_bit_cast(u32, 0x1p-56f) - 1);
}

bool try_dot_products(const ProductPanel& panel) {
  ProductPanel paired = panel;
  paired.depth = divide_up(panel.depth, 2);
  char *right = paired.right.data = panel.room_for_pairs,
       *left = paired.left.data = panel.is_triangle ? right : right + paired.depth * panel.right.stride;
  if (!pair_rows(panel.right.data, right, panel.right.stride, panel.depth, panel.columns) ||
      (!panel.is_triangle &&
       !pair_rows(panel.left.data, left, panel.left.column_stride, panel.depth, panel.rows)))
    return false;
  accumulate(paired, [](V a, V b, V sum) {
    asm("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
  });
  return true;
}

#endif

}  // namespace

void add_products(const ProductPanel& panel) {
#if defined(ACCARRAY_AVX512)
  if (panel.room_for_pairs && try_dot_products(panel)) return;
#endif
  accumulate(panel, [](V a, V b, V sum) { return multiply_add(a, b, sum); });
}

}  // namespace accarray::cpu::ACCARRAY_ISA
