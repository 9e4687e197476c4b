// Operations that move elements and do no arithmetic: casts, joins, ramps, tables and gathers.
#include <bit>
#include <vector>

#include "cpu/dispatch.h"
#include "cpu/mesh.h"
#include "cpu/operations.h"

namespace accarray::cpu {
namespace {

// The indices that a line takes. They count from either end.
struct Bounds {
  Size least, length, stride;

  Size offset_of(const char* stored) const {
    Size index;
    std::memcpy(&index, stored, sizeof index);
    if (index < least || index >= length) [[unlikely]]
      throw std::out_of_range("index " + std::to_string(index) + " is out of bounds for an axis of length " +
                              std::to_string(length));
    return (index < 0 ? index + length : index) * stride;
  }
};

template <Size item>
void gather_tile(const Mesh::Tile& tile, Rows indices, Bounds bounds, Size* offsets) {
  const Size columns = tile.columns;
  for (Size row = 0; row < tile.rows; ++row) {
    for (Size column = 0; column < columns && (row == 0 || indices.stride != 0); ++column) {
      offsets[column] = column * tile.at[0].column_stride +
                        bounds.offset_of(indices.data + row * indices.stride + column * sizeof(Size));
    }
    const char* from = tile.at[0].data + row * tile.at[0].row_stride;
    char* to = tile.at[output_slot].data + row * tile.at[output_slot].row_stride;
#pragma GCC unroll 4
    for (Size column = 0; column < columns; ++column)
      std::memcpy(to + column * item, from + offsets[column], item);
  }
}

// The same where a row has one index. Unless `piece` is 0, a row is dense and has one to two pieces.
template <Size piece>
void gather_rows(const Mesh::Tile& tile, Rows indices, Bounds bounds, Size item) {
  const Strided line = tile.at[0], output = tile.at[output_slot];
  const Size rows = tile.rows, bytes = tile.columns * item;
  const Copy copy = kernels().copy(item);
  const Cast copy_bytes = kernels().cast(DType::uint8, DType::uint8);
  for (Size row = 0; row < rows; ++row) {
    char* from = line.data + row * line.row_stride + bounds.offset_of(indices.data + row * indices.stride);
    char* to = output.data + row * output.row_stride;
    if constexpr (piece > 0) {
      std::memcpy(to, from, piece);
      std::memcpy(to + bytes - piece, from + bytes - piece, piece);
    } else if (line.column_stride == item) {
      copy_bytes(from, to, bytes);
    } else {
      copy({from, 0, line.column_stride}, {to, 0, item}, 1, tile.columns);
    }
  }
}

template <class T>
void fill_ramp(WriteRamp<T> write, T start, T step, DType wide, const View& output) {
  constexpr Size tile = 2048;
  const Stage writer(wide, output.dtype);
  const Size length = output.shape[0], stride = output.strides[0];
  Tasks(length * 16).run(divide_up(length, tile), task_elements / tile, [&](Size index, Scratch& scratch) {
    const Size first = index * tile, count = std::min(tile, length - first);
    const Strided to = {output.data + first * stride, 0, stride};
    const Rows values = writer.prepare(to, count, scratch.buffers[0]);
    write(start, step, first, count, values.data);
    writer.commit(values, to, 1, count, scratch.buffers[0]);
  });
}

void stream(const char* from, char* to, Size bytes) {
  const Size head = std::min(bytes, -reinterpret_cast<Size>(to) & (stream_unit - 1)),
             tail = bytes - (bytes - head) % stream_unit;
  std::memcpy(to, from, head);
  stream_units(from + head, to + head, tail - head);
  std::memcpy(to + tail, from + tail, bytes - tail);
}

void stream_cast(Mesh& mesh, DType from, DType to) {
  const Stage reader(from, to);
  // Short bursts of stores drain while the next tile is converted.
  const Size capacity = reader.is_direct(mesh.columns.stride[0]) ? task_elements : max_staged_elements / 4;
  mesh.run(size_of(from) + size_of(to), capacity, [&](const Mesh::Tile& tile, Scratch& scratch) {
    const Rows values = reader.read(tile.at[0], tile.rows, tile.columns, scratch.buffers[0]);
    const Strided target = tile.at[output_slot];
    for (Size row = 0; row < tile.rows; ++row)
      stream(values.data + row * values.stride, target.data + row * target.row_stride,
             tile.columns * size_of(to));
  });
}

}  // namespace

void cast(const View& input, const View& output) {
  const Size in_size = size_of(input.dtype), out_size = size_of(output.dtype);
  if (const Size count = count_if_small_and_dense(input); count && count_if_small_and_dense(output)) {
    const FloatMode mode;
    return kernels().cast(input.dtype, output.dtype)(input.data, output.data, count);
  }
  // An empty array may have strides of 0 too, and no element to read.
  if (count_elements(output) == 0) return;
  const bool converts = input.dtype != output.dtype;
  if (converts && std::all_of(input.strides, input.strides + input.rank, std::logical_not())) {
    alignas(16) char element[16];
    cast({input.data, input.dtype}, {element, output.dtype});
    return cast({element, output.dtype, input.rank, input.shape, input.strides}, output);
  }
  Mesh mesh({&input, 1}, output);
  if (mesh.streams()) return stream_cast(mesh, input.dtype, output.dtype);
  const Stage reader(input.dtype, input.dtype), writer(input.dtype, output.dtype);
  const bool is_direct =
      mesh.columns.extent >= 32 && !mesh.transposes() &&
      (!converts || (mesh.columns.stride[0] == in_size && mesh.columns.stride[output_slot] == out_size));
  mesh.run((in_size + out_size) * (is_direct ? 1 : 2), is_direct ? task_elements : max_staged_elements,
           [&](const Mesh::Tile& tile, Scratch& scratch) {
             if (!converts)
               return kernels().copy(in_size)(tile.at[0], tile.at[output_slot], tile.rows, tile.columns);
             const Rows from =
                 is_direct ? Rows{tile.at[0].data, tile.at[0].row_stride}
                           : Rows{reader.read_dense(tile.at[0], tile.rows, tile.columns, scratch.buffers[0]),
                                  tile.columns * in_size};
             writer.commit(from, tile.at[output_slot], tile.rows, tile.columns, scratch.buffers[output_slot]);
           });
}

void concat(std::span<const View> parts, int axis, const View& output) {
  std::vector<Size> starts(parts.size() + 1);
  for (std::size_t i = 0; i < parts.size(); ++i) starts[i + 1] = starts[i] + parts[i].shape[axis];
  // Each thread takes a span of the joined axis, from whichever parts have it.
  auto copy_span = [&](Size begin, Size end) {
    Size shape[max_rank];
    std::copy_n(output.shape, output.rank, shape);
    for (auto next = std::ranges::upper_bound(starts, begin); begin < end; begin = *next++) {
      const View& part = parts[next - starts.begin() - 1];
      shape[axis] = std::min(*next, end) - begin;
      if (shape[axis] == 0) continue;
      cast({part.data + (begin - next[-1]) * part.strides[axis], part.dtype, part.rank, shape, part.strides},
           {output.data + begin * output.strides[axis], output.dtype, output.rank, shape, output.strides});
    }
  };
  const Size length = starts.back(), bytes = size_of(output.dtype) * count_elements(output),
             slice = bytes / length;
  // Unless spans are whole blocks of memory and many, it is better that the threads share each part.
  const Size grain = 2 * task_elements / slice;
  if (output.strides[axis] == slice && grain > 0)
    parallel_for(threads_for(2 * bytes), length, grain, copy_span);
  else
    copy_span(0, length);
}

void fill_ramp(double start, double step, const View& output) {
  fill_ramp(kernels().real_ramp, start, step, DType::float64, output);
}

void fill_ramp(std::uint64_t start, std::uint64_t step, DType wide, const View& output) {
  fill_ramp(kernels().whole_ramp, start, step, wide, output);
}

void look_up(const char* table, const View& input, const View& output) {
  Mesh mesh({&input, 1}, output);
  const Stage reader(input.dtype, input.dtype), writer(output.dtype, output.dtype);
  const LookUp kernel = kernels().look_up;
  mesh.run(24, max_staged_elements, [&](const Mesh::Tile& tile, Scratch& scratch) {
    Scratch::Buffers& buffers = scratch.buffers[output_slot];
    const Rows to = writer.prepare_dense(tile.at[output_slot], tile.rows, tile.columns, buffers);
    kernel(table, reader.read_dense(tile.at[0], tile.rows, tile.columns, scratch.buffers[0]), to.data,
           tile.rows * tile.columns);
    writer.commit(to, tile.at[output_slot], tile.rows, tile.columns, buffers);
  });
}

void gather(const View& starts, Size length, Size stride, const View& indices, const View& output) {
  constexpr decltype(&gather_tile<1>) for_size[] = {gather_tile<1>, gather_tile<2>, gather_tile<4>,
                                                    gather_tile<8>, gather_tile<16>};
  const View inputs[] = {starts, indices};
  Mesh mesh(inputs, output);
  const Stage reader(indices.dtype, DType::int64);
  // As int64, the largest uint64 look negative.
  const Bounds bounds = {indices.dtype == DType::uint64 ? 0 : -length, length, stride};
  const Size item = size_of(output.dtype);
  const Size columns = mesh.columns.extent;
  const bool is_dense = mesh.columns.stride[0] == item;
  if (mesh.columns.stride[1] == 0 && columns >= (is_dense ? 2 : 8)) {
    constexpr decltype(&gather_rows<0>) for_piece[] = {gather_rows<2>, gather_rows<4>, gather_rows<8>,
                                                       gather_rows<16>, gather_rows<32>};
    const auto gather = is_dense && columns * item < 64
                            ? for_piece[std::bit_width(std::uint64_t(columns * item)) - 2]
                            : gather_rows<0>;
    mesh.run(4 * item, std::min<Size>(columns, 8) * max_staged_elements,
             [&](const Mesh::Tile& tile, Scratch& scratch) {
               const Strided first = {tile.at[1].data, tile.at[1].row_stride, size_of(indices.dtype)};
               gather(tile, reader.read(first, tile.rows, 1, scratch.buffers[1]), bounds, item);
             });
    return;
  }
  mesh.run(32, max_staged_elements, [&](const Mesh::Tile& tile, Scratch& scratch) {
    for_size[std::countr_zero(std::uint64_t(item))](
        tile, reader.read(tile.at[1], tile.rows, tile.columns, scratch.buffers[1]), bounds,
        reinterpret_cast<Size*>(scratch.buffers[0].first));
  });
}

}  // namespace accarray::cpu
