// Operations that move elements and do no arithmetic: casts, tables and gathers.
#include <bit>

#include "cpu/dispatch.h"
#include "cpu/mesh.h"
#include "cpu/operations.h"

namespace accarray::cpu {
namespace {

template <Size item>
void gather_tile(const Mesh::Tile& tile, Rows indices, Size least, Size length, Size stride) {
  const Strided line = tile.at[0], to = tile.at[output_slot];
  for (Size row = 0; row < tile.rows; ++row) {
    for (Size column = 0, columns = tile.columns; column < columns; ++column) {
      Size index;
      std::memcpy(&index, indices.data + row * indices.stride + column * sizeof index, sizeof index);
      if (index < least || index >= length) [[unlikely]]
        throw std::out_of_range("index " + std::to_string(index) +
                                " is out of bounds for an axis of length " + std::to_string(length));
      std::memcpy(to.data + row * to.row_stride + column * to.column_stride,
                  line.data + row * line.row_stride + column * line.column_stride +
                      (index < 0 ? index + length : index) * stride,
                  item);
    }
  }
}

}  // namespace

void cast(const View& input, const View& output) {
  Mesh mesh({&input, 1}, output);
  const Stage reader(input.dtype, input.dtype), writer(input.dtype, output.dtype);
  Tasks tasks(mesh.elements() * (size_of(input.dtype) + size_of(output.dtype)));
  mesh.run(tasks, max_staged_elements, [&](const Mesh::Tile& tile, Scratch& scratch) {
    if (!writer.converts())
      return kernels().copy(size_of(input.dtype))(tile.at[0], tile.at[output_slot], tile.rows, tile.columns);
    char* dense = reader.read_dense(tile.at[0], tile.rows, tile.columns, scratch.buffers[0]);
    writer.commit({dense, 0}, tile.at[output_slot], tile.rows, tile.columns, scratch.buffers[output_slot]);
  });
}

void look_up(const char* table, const View& input, const View& output) {
  Mesh mesh({&input, 1}, output);
  const Stage reader(input.dtype, input.dtype), writer(output.dtype, output.dtype);
  const LookUp kernel = kernels().look_up;
  Tasks tasks(mesh.elements() * 24);
  mesh.run(tasks, max_staged_elements, [&](const Mesh::Tile& tile, Scratch& scratch) {
    Scratch::Buffers& buffers = scratch.buffers[output_slot];
    char* to = writer.prepare_dense(tile.at[output_slot], tile.rows, tile.columns, buffers);
    kernel(table, reader.read_dense(tile.at[0], tile.rows, tile.columns, scratch.buffers[0]), to,
           tile.rows * tile.columns);
    writer.commit({to, 0}, tile.at[output_slot], tile.rows, tile.columns, buffers);
  });
}

void gather(const View& starts, Size length, Size stride, const View& indices, const View& output) {
  constexpr decltype(&gather_tile<1>) for_size[] = {gather_tile<1>, gather_tile<2>, gather_tile<4>,
                                                    gather_tile<8>, gather_tile<16>};
  const View inputs[] = {starts, indices};
  Mesh mesh(inputs, output);
  const Stage reader(indices.dtype, DType::int64);
  const Size least = indices.dtype == DType::uint64 ? 0 : -length;  // As int64, the largest look negative.
  Tasks tasks(mesh.elements() * 64);
  mesh.run(tasks, max_staged_elements, [&](const Mesh::Tile& tile, Scratch& scratch) {
    for_size[std::countr_zero(std::uint64_t(size_of(output.dtype)))](
        tile, reader.read(tile.at[1], tile.rows, tile.columns, scratch.buffers[1]), least, length, stride);
  });
}

}  // namespace accarray::cpu
