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
  auto at = [&](const float* data, Size row, Size column) { return data + row * panel.pitch + column; };
  auto run = [&](auto vectors, Size row, Size column) {
    V sums[height][vectors] = {};
    for (Size k = 0; k < panel.depth; ++k) {
      V right[vectors];
      unrolled<vectors>(
          [&](int j) { __builtin_memcpy(&right[j], at(panel.right, k, column + j * width), sizeof(V)); });
      unrolled<height>([&](int i) {
        const V left =
            V(splat<Native<u32>>(read<u32>(reinterpret_cast<const char*>(at(panel.left, k, row + i)))));
        unrolled<vectors>([&](int j) { sums[i][j] = add_product(left, right[j], sums[i][j]); });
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
  if (column + width < panel.columns)
    run_strip(std::integral_constant<int, 2>{}, column);
  else if (column < panel.columns)
    run_strip(std::integral_constant<int, 1>{}, column);
}

#if defined(ACCARRAY_AVX512)

// Packs each two rows of widened bfloat16 into one. The dot-product instruction flushes subnormals, so this
// gives false unless every product of such elements is a multiple of the least normal number.
[[gnu::flatten]] bool pair_rows(const float* from, float* to, Size pitch, Size depth, Size columns) {
  using Bits = Native<u32>;
  Bits least = ~Bits{};
  auto load = [&](Size row, Size column) {
    const Bits bits =
        row < depth ? read<Bits>(reinterpret_cast<const char*>(from + row * pitch + column)) : Bits{};
    least = lesser(least, 2 * bits - 1);  // Drops the sign, and makes 0 the greatest.
    return bits;
  };
  for (Size row = 0; row < depth; row += 2) {
    for (Size column = 0; column < columns; column += lanes<u32>)
      write(reinterpret_cast<char*>(to + row / 2 * pitch + column),
            load(row, column) | load(row + 1, column) >> 16);
  }
  return all_lanes_are(least >= 2 * __builtin_bit_cast(u32, 0x1p-56f) - 1);
}

bool try_dot_products(const ProductPanel& panel) {
  ProductPanel paired = panel;
  paired.depth = divide_up(panel.depth, 2);
  float *right = panel.room_for_pairs,
        *left = panel.left == panel.right ? right : right + paired.depth * panel.pitch;
  if (!pair_rows(panel.right, right, panel.pitch, panel.depth, panel.columns) ||
      (left != right && !pair_rows(panel.left, left, panel.pitch, panel.depth, panel.rows)))
    return false;
  paired.left = left;
  paired.right = right;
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
