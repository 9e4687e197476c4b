// Elementwise operations on arrays of any strides.
#include "cpu/dispatch.h"
#include "cpu/operations.h"
#include "cpu/tasks.h"

namespace accarray::cpu {

void cast(const View& input, const View& output) {
  Plan plan({&input, 1}, output, 0, Plan::Order::fixed);
  Loops& loops = plan.across;
  Loop columns = loops.take(loops.innermost()), rows = loops.take(loops.innermost());
  const Stage stage(input.dtype, output.dtype);
  const Size column_tile = std::min(columns.extent, max_staged_elements),
             row_tile = max_staged_elements / column_tile;
  Loops inner;
  const Tiling across(loops, rows, row_tile), along(inner, columns, column_tile);
  Tasks().run(
      across.count() * along.count(), task_elements / max_staged_elements, [&](Size i, Scratch& scratch) {
        const Tiling::Tile a = across[i / along.count()], b = along[i % along.count()];
        const Strided from = {input.data + a.offset[0] + b.offset[0], rows.stride[0], columns.stride[0]};
        const Strided to = {output.data + a.offset[3] + b.offset[3], rows.stride[3], columns.stride[3]};
        char* dense =
            Stage(input.dtype, input.dtype).read_dense(from, a.extent, b.extent, scratch.buffers[0]);
        stage.commit({dense, 0}, to, a.extent, b.extent, scratch.buffers[3]);
      });
}

}  // namespace accarray::cpu
