#include "cpu/staging.h"

#include <cstdlib>
#include <memory>

#include "cpu/dispatch.h"

namespace accarray::cpu {

Scratch& Scratch::of_this_thread() {
  thread_local std::unique_ptr<Scratch> scratch;
  if (!scratch) scratch.reset(new Scratch);
  return *scratch;
}

Stage::Stage(DType from, DType via, DType to, Cast last)
    : from_size_(size_of(from)), via_size_(size_of(from == via ? to : via)), to_size_(size_of(to)), casts_{} {
  Cast* next = casts_;
  if (from != via) *next++ = kernels().cast(from, via);
  if (via != to) *next = last ? last : kernels().cast(via, to);
}

Rows Stage::read(Strided from, Size rows, Size columns, Scratch::Buffers& buffers) const {
  if (is_direct(from.column_stride)) return {from.data, from.row_stride};
  if (from.row_stride == 0) return {read_dense(from, 1, columns, buffers), 0};
  return {read_dense(from, rows, columns, buffers), columns * to_size_};
}

char* Stage::read_dense(Strided from, Size rows, Size columns, Scratch::Buffers& buffers) const {
  if (from.row_stride == 0 && rows > 1) return repeat_row(from, rows, columns, buffers);
  Rows read = {from.data, from.row_stride};
  if (from.column_stride != from_size_ || !can_cast(read, from_size_, rows, columns)) {
    read = {buffers.first, columns * from_size_};
    kernels().copy(from_size_)(from, {read.data, read.stride, from_size_}, rows, columns);
  }
  if (!converts()) return read.data;
  cast_rows(read, {buffers.second, columns * via_size_}, rows, columns);
  if (!casts_[1]) return buffers.second;
  casts_[1](buffers.second, buffers.first, rows * columns);
  return buffers.first;
}

char* Stage::repeat_row(Strided from, Size rows, Size columns, Scratch::Buffers& buffers) const {
  const Size row_bytes = columns * to_size_, bytes = rows * row_bytes;
  const Cast copy_bytes = kernels().cast(DType::uint8, DType::uint8);
  std::memmove(buffers.first, read_dense(from, 1, columns, buffers), row_bytes);
  for (Size done = row_bytes; done < bytes; done *= 2)
    copy_bytes(buffers.first, buffers.first + done, std::min(done, bytes - done));
  return buffers.first;
}

// Rows must follow each other, unless they are long enough for a cast each.
bool Stage::can_cast(Rows tile, Size item, Size rows, Size columns) const {
  return rows == 1 || tile.stride == columns * item || (converts() && columns >= 32);
}

void Stage::cast_rows(Rows from, Rows to, Size rows, Size columns) const {
  if (from.stride == columns * from_size_ && to.stride == columns * via_size_)
    return casts_[0](from.data, to.data, rows * columns);
  // Pieces of distant rows are too short for the hardware's prefetcher, so fetch those of the next tile.
  auto prefetch = [&](Rows side, Size row, Size bytes) {
    for (Size byte = 0; side.stride > 2 * bytes && bytes <= 1024 && byte < bytes + 63; byte += 64)
      __builtin_prefetch(side.data + (rows + row) * side.stride + byte, 0, 2);
  };
  for (Size i = 0; i < rows; ++i) {
    prefetch(from, i, columns * from_size_);
    prefetch(to, i, columns * via_size_);
    casts_[0](from.data + i * from.stride, to.data + i * to.stride, columns);
  }
}

Rows Stage::prepare(Strided to, Size columns, Scratch::Buffers& buffers) const {
  if (is_direct(to.column_stride)) return {to.data, to.row_stride};
  return {buffers.first, columns * from_size_};
}

Rows Stage::prepare_dense(Strided to, Size rows, Size columns, Scratch::Buffers& buffers) const {
  const bool fits = is_direct(to.column_stride) && (rows == 1 || to.row_stride == columns * to_size_);
  return {fits ? to.data : buffers.first, columns * from_size_};
}

void Stage::commit(Rows written, Strided to, Size rows, Size columns, Scratch::Buffers& buffers) const {
  if (written.data == to.data) return;
  if (converts()) {
    const Rows target = {to.data, to.row_stride};
    if (to.column_stride == to_size_ && can_cast(target, to_size_, rows, columns))
      return cast_rows(written, target, rows, columns);
    const Rows dense = {buffers.second, columns * to_size_};
    cast_rows(written, dense, rows, columns);
    written = dense;
  }
  kernels().copy(to_size_)({written.data, written.stride, to_size_}, to, rows, columns);
}

void PanelShape::choose_loops(Plan& plan, Size long_along, Size least_across) {
  // A kernel's vectors follow the innermost loop that is long enough. Along a line that has to be longer,
  // because each row then pays for combining its lanes.
  constexpr Size long_across = 8;
  int along_index = plan.along.innermost_long(long_along),
      across_index = plan.across.innermost_long(long_across);
  const Loop& line = along_index < 0 ? single_pass : plan.along[along_index];
  const Loop& side = across_index < 0 ? single_pass : plan.across[across_index];
  if (line.extent >= long_along && side.extent >= least_across)
    lines_are_rows = plan.along.distance(line) <= plan.across.distance(side);
  else
    lines_are_rows = side.extent < long_across && line.extent >= side.extent;

  // Panels are compact in memory if their other loop is the innermost.
  auto prefer_innermost = [](const Loops& loops, int index, Size distance) {
    return index > 0 && loops.distance(loops[0]) < distance ? 0 : index;
  };
  if (lines_are_rows)
    across_index = prefer_innermost(plan.across, across_index, plan.along.distance(line));
  else
    along_index = prefer_innermost(plan.along, along_index, plan.across.distance(side));
  along = plan.along.take(along_index);
  across = plan.across.take(across_index);
}

Size even_tile(Size extent, Size limit) {
  if (extent <= limit) return std::max<Size>(extent, 1);
  const Size unit = limit < 32 ? 1 : 32;
  const Size tiles = round_up(divide_up(extent, std::max(limit / unit * unit, unit)), 2);
  return round_up(divide_up(extent, tiles), unit);
}

void PanelShape::choose_tiles(bool direct, Size widest_item) {
  constexpr Size staged_bytes = 8192;
  const Size capacity =
      direct ? std::clamp(lines_are_rows ? along.extent / 128 : 0, task_elements, 8 * task_elements)
             : std::clamp<Size>(staged_bytes / widest_item, 2048, max_staged_elements);
  const bool transposes = rows().stride[0] != 0 && std::abs(rows().stride[0]) < std::abs(columns().stride[0]);
  const Size least_rows = std::clamp<Size>(rows().extent, 1,
                                           direct           ? 1
                                           : transposes     ? transposed_rows
                                           : lines_are_rows ? 1
                                                            : 8);
  // Two strips can be shared out where the columns are too short to cut.
  const bool halves = along.extent < 512 && along.extent * across.extent > 2 * task_elements &&
                      across.extent * widest_item >= 1024;
  const Size most_columns = lines_are_rows ? capacity : std::min(max_state_lanes, across.extent - halves);
  const Size column_tile =
      even_tile(columns().extent, std::clamp<Size>(most_columns, 1, capacity / least_rows));
  const Size row_limit = direct && !lines_are_rows ? std::max<Size>(capacity / column_tile, 64)
                                                   : std::min(capacity / column_tile, max_state_lanes);
  const Size row_tile = even_tile(rows().extent, row_limit);
  along_tile = lines_are_rows ? column_tile : row_tile;
  across_tile = lines_are_rows ? row_tile : column_tile;
}

}  // namespace accarray::cpu
