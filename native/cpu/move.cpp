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
void gather_tile(const Mesh::Tile& tile, Rows indices, Bounds bounds) {
  const Strided line = tile.at[0], to = tile.at[output_slot];
  for (Size row = 0; row < tile.rows; ++row) {
    for (Size column = 0, columns = tile.columns; column < columns; ++column) {
      std::memcpy(to.data + row * to.row_stride + column * to.column_stride,
                  line.data + row * line.row_stride + column * line.column_stride +
                      bounds.offset_of(indices.data + row * indices.stride + column * sizeof(Size)),
                  item);
    }
  }
}

// The same where a row has one index.
void gather_rows(const Mesh::Tile& tile, Rows indices, Bounds bounds, Copy copy) {
  const Strided line = tile.at[0], to = tile.at[output_slot];
  for (Size row = 0; row < tile.rows; ++row) {
    char* from = line.data + row * line.row_stride + bounds.offset_of(indices.data + row * indices.stride);
    copy({from, 0, line.column_stride}, {to.data + row * to.row_stride, 0, to.column_stride}, 1,
         tile.columns);
  }
}

template <class T>
void write_ramp(const char* rule, Size first, int count, char* memory) {
  T start_and_step[2];
  std::memcpy(start_and_step, rule, sizeof start_and_step);
  const auto [start, step] = start_and_step;
  T* values = reinterpret_cast<T*>(memory);
  for (int i = 0; i < count; ++i) values[i] = (T(first) + T(i)) * step + start;
}

}  // namespace

void cast(const View& input, const View& output) {
  const Size in_size = size_of(input.dtype), out_size = size_of(output.dtype);
  if (const Size count = count_if_small_and_dense(input); count && count_if_small_and_dense(output)) {
    const FloatMode mode;
    return kernels().cast(input.dtype, output.dtype)(input.data, output.data, count);
  }
  const bool converts = input.dtype != output.dtype;
  if (converts && std::all_of(input.strides, input.strides + input.rank, std::logical_not())) {
    alignas(16) char element[16];
    cast({input.data, input.dtype}, {element, output.dtype});
    return cast({element, output.dtype, input.rank, input.shape, input.strides}, output);
  }
  Mesh mesh({&input, 1}, output);
  const Stage reader(input.dtype, input.dtype), writer(input.dtype, output.dtype);
  const bool is_direct =
      mesh.columns.extent >= 32 && !mesh.transposes() &&
      (!converts || (mesh.columns.stride[0] == in_size && mesh.columns.stride[output_slot] == out_size));
  Tasks tasks(mesh.elements() * (in_size + out_size));
  mesh.run(tasks, is_direct ? task_elements : max_staged_elements,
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

void fill_ramp(const View& rule, const View& output) {
  constexpr Size tile = 2048;
  const Stage writer(rule.dtype, output.dtype);
  const Size length = output.shape[0], stride = output.strides[0];
  Tasks(length * 16).run(divide_up(length, tile), task_elements / tile, [&](Size index, Scratch& scratch) {
    const Size first = index * tile, count = std::min(tile, length - first);
    const Strided to = {output.data + first * stride, 0, stride};
    const Rows values = writer.prepare(to, count, scratch.buffers[0]);
    (rule.dtype == DType::float64 ? write_ramp<double> : write_ramp<std::uint64_t>)(rule.data, first, count,
                                                                                    values.data);
    writer.commit(values, to, 1, count, scratch.buffers[0]);
  });
}

void look_up(const char* table, const View& input, const View& output) {
  Mesh mesh({&input, 1}, output);
  const Stage reader(input.dtype, input.dtype), writer(output.dtype, output.dtype);
  const LookUp kernel = kernels().look_up;
  Tasks tasks(mesh.elements() * 24);
  mesh.run(tasks, max_staged_elements, [&](const Mesh::Tile& tile, Scratch& scratch) {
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
  if (mesh.columns.stride[1] == 0 && mesh.columns.extent >= task_elements / max_staged_elements) {
    const Copy copy = kernels().copy(item);
    Tasks tasks(mesh.elements() * 4 * item);
    return mesh.run(tasks, task_elements, [&](const Mesh::Tile& tile, Scratch& scratch) {
      const Strided first = {tile.at[1].data, tile.at[1].row_stride, size_of(indices.dtype)};
      gather_rows(tile, reader.read(first, tile.rows, 1, scratch.buffers[1]), bounds, copy);
    });
  }
  Tasks tasks(mesh.elements() * 64);
  mesh.run(tasks, max_staged_elements, [&](const Mesh::Tile& tile, Scratch& scratch) {
    for_size[std::countr_zero(std::uint64_t(item))](
        tile, reader.read(tile.at[1], tile.rows, tile.columns, scratch.buffers[1]), bounds);
  });
}

}  // namespace accarray::cpu
