// Products of a tall float32 matrix and a vector. Memory limits BLAS as it does these, and its threads would
// then spin on, in the way of ours. Task bounds depend on the shapes alone.
#include "cpu/dispatch.h"
#include "cpu/memory.h"
#include "cpu/operations.h"
#include "cpu/tasks.h"

namespace accarray::cpu {

void matvec(const View& matrix, const View& vector, bool sums_rows, const View& output) {
  constexpr Size item = sizeof(float);
  const Size rows = matrix.shape[0], columns = matrix.shape[1];
  if (columns < 1 || columns > max_vector_columns || matrix.strides[1] != item || vector.strides[0] != item)
    throw std::invalid_argument("expected a narrow matrix with dense rows, and a dense vector");
  const Size height = round_up(divide_up(task_elements, columns), 16), bands = divide_up(rows, height);
  const auto partials = uninitialised<char>(sums_rows ? bands * columns * item : 0);
  Tasks(rows * columns * item).run(bands, 1, [&](Size band, Scratch&) {
    const Size top = band * height, count = std::min(height, rows - top);
    const Rows part = {matrix.data + top * matrix.strides[0], matrix.strides[0]};
    if (sums_rows)
      kernels().dot_columns(
          {part, vector.data + top * item, &partials[band * columns * item], count, columns});
    else
      kernels().dot_rows({part, vector.data, output.data + top * item, count, columns});
  });
  if (!sums_rows) return;
  const Size shape[] = {bands, columns}, strides[] = {columns * item, item};
  const Size output_shape[] = {1, columns}, output_strides[] = {0, item};
  const View terms = {partials.get(), DType::float32, 2, shape, strides};
  reduce("sum", {&terms, 1}, DType::float32, 1, 0,
         {output.data, DType::float32, 2, output_shape, output_strides});
}

}  // namespace accarray::cpu
