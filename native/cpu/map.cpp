// Elementwise operations on arrays of any strides.
#include <cmath>
#include <optional>

#include "cpu/dispatch.h"
#include "cpu/operations.h"
#include "cpu/tasks.h"

namespace accarray::cpu {
namespace {

constexpr std::size_t max_arrays = output_slot;

// Cuts arrays of one shape into rectangles, in the memory order of the output. Scalars have no data.
class Mesh {
 public:
  struct Tile {
    Strided at[max_arrays + 1];
    Size rows, columns;
  };

  Mesh(std::span<const View> inputs, const View& output) : plan_(inputs, output, 0, Plan::Order::output) {
    for (std::size_t i = 0; i < inputs.size(); ++i) data_[i] = inputs[i].data;
    data_[output_slot] = output.data;
    columns = others_.take(others_.innermost());
    // Rows follow an input that lies the other way in memory, so that a tile uses whole cache lines of it.
    int row_loop = others_.innermost();
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const Size item = size_of(inputs[i].dtype);
      for (int loop = 0; loop < others_.size() && std::abs(columns.stride[i]) > item; ++loop) {
        if (others_[loop].stride[i] == item) row_loop = loop, transposes_ = true;
      }
    }
    rows = others_.take(row_loop);
  }

  // Calls `body(tile, scratch)` for tiles of at most `capacity` elements.
  template <class Body>
  void run(Tasks& tasks, Size capacity, Body body) {
    const Size least_rows = transposes_ ? std::min<Size>(rows.extent, 64) : 1;
    const Size column_tile = even_tile(columns.extent, capacity / least_rows);
    const Size row_tile = even_tile(rows.extent, capacity / column_tile);
    const Tiling bands(others_, rows, row_tile);
    const Size per_band = divide_up(columns.extent, column_tile);
    tasks.run(bands.count() * per_band, task_elements / (row_tile * column_tile),
              [&](Size index, Scratch& scratch) {
                const Tiling::Tile band = bands[index / per_band];
                const Size first = index % per_band * column_tile;
                Tile tile;
                tile.rows = band.extent;
                tile.columns = std::min(column_tile, columns.extent - first);
                for (std::size_t i = 0; i <= max_arrays; ++i)
                  tile.at[i] = {data_[i] + band.offset[i] + first * columns.stride[i], rows.stride[i],
                                columns.stride[i]};
                body(tile, scratch);
              });
  }

  Size elements() const { return elements_; }

  Loop rows, columns;

 private:
  Plan plan_;
  Loops& others_ = plan_.across;
  const Size elements_ = others_.iterations();
  char* data_[max_arrays + 1] = {};
  bool transposes_ = false;
};

// A scalar beside operands narrower than float64 is kept in float32.
double kept(double scalar, DType operand) {
  if (std::isnan(scalar)) return std::copysign(NAN, scalar);  // Rounding could carry out of another payload.
  return operand == DType::float64 || operand == DType::complex128 ? scalar : float(scalar);
}

MapInput scalar_input(const MapKernel& kernel, Scalar scalar, DType operand) {
  const bool rounds = kernel.output == DType::bool_;  // The kernel does that itself, once.
  return {{}, true, {rounds ? scalar.real : kept(scalar.real, operand), kept(scalar.imag, operand)}};
}

// One panel for the whole call, if that is small and needs no staging. Planning would take longer than it.
std::optional<MapPanel> as_one_panel(const MapKernel& kernel, std::span<const View> inputs,
                                     std::span<const Scalar> scalars, DType operand, const View& output) {
  const Size count = count_if_small_and_dense(output);
  if (count == 0 || output.dtype != kernel.output || operand != kernel.input) return {};
  std::optional<MapPanel> panel = MapPanel{{}, {output.data}, 1, count, kernel.context};
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].data)
      panel->input[i] = scalar_input(kernel, scalars[i], operand);
    else if (inputs[i].dtype == (kernel.conditional && i == 0 ? DType::bool_ : operand) &&
             count_if_small_and_dense(inputs[i]))
      panel->input[i].rows.data = inputs[i].data;
    else
      return {};
  }
  return panel;
}

// False if an intermediate left its range, so that the output may be wrong.
bool run_map(const MapKernel& kernel, std::span<const View> inputs, std::span<const Scalar> scalars,
             DType operand, const View& output) {
  if (const auto panel = as_one_panel(kernel, inputs, scalars, operand, output)) {
    const FloatMode mode;
    kernel.run(*panel);
    return !(kernel.checks_range && mode.left_range());
  }
  const std::size_t arrays = std::min(inputs.size(), max_arrays);
  Mesh mesh(inputs.first(arrays), output);
  // Short rows would waste most of each vector, so their tiles are made dense and run as one row.
  const bool flattens = mesh.columns.extent < 32 && mesh.rows.extent > 1;
  const Stage writer(kernel.output, output.dtype);
  bool is_direct = !flattens && writer.is_direct(mesh.columns.stride[output_slot]);
  Stage readers[max_arrays];
  MapPanel common = {.context = kernel.context};
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    MapInput& input = common.input[i];
    if (!inputs[i].data) {
      input = scalar_input(kernel, scalars[i], operand);
      continue;
    }
    readers[i] = kernel.conditional && i == 0 ? Stage(inputs[i].dtype, DType::bool_)
                                              : Stage(inputs[i].dtype, operand, kernel.input);
    input.is_constant = mesh.columns.stride[i] == 0 && !(flattens && mesh.rows.stride[i] != 0);
    is_direct &= readers[i].is_direct(input.is_constant ? size_of(inputs[i].dtype) : mesh.columns.stride[i]);
  }
  Tasks tasks(mesh.elements() * size_of(kernel.input) * (kernel.is_long ? 12 : 3), kernel.checks_range);
  mesh.run(tasks, is_direct ? task_elements : max_staged_elements / 2,
           [&](const Mesh::Tile& tile, Scratch& scratch) {
             MapPanel panel = common;
             panel.rows = flattens ? 1 : tile.rows;
             panel.columns = flattens ? tile.rows * tile.columns : tile.columns;
             for (std::size_t i = 0; i < arrays; ++i) {
               if (!inputs[i].data) continue;
               Strided from = tile.at[i];
               Rows& rows = panel.input[i].rows;
               if (panel.input[i].is_constant)
                 rows = readers[i].read({from.data, from.row_stride, size_of(inputs[i].dtype)}, panel.rows, 1,
                                        scratch.buffers[i]);
               else if (flattens)
                 rows = {readers[i].read_dense(from, tile.rows, tile.columns, scratch.buffers[i]), 0};
               else
                 rows = readers[i].read(from, tile.rows, tile.columns, scratch.buffers[i]);
             }
             const Strided to = tile.at[output_slot];
             Scratch::Buffers& buffers = scratch.buffers[output_slot];
             panel.output = flattens ? Rows{writer.prepare_dense(to, tile.rows, tile.columns, buffers), 0}
                                     : writer.prepare(to, tile.columns, buffers);
             kernel.run(panel);
             writer.commit(panel.output, to, tile.rows, tile.columns, buffers);
           });
  return tasks.stayed_in_range();
}

}  // namespace

void map(const char* name, std::span<const View> inputs, std::span<const Scalar> scalars, DType operand,
         const View& output) {
  const MapKernel& kernel = find_kernel(kernels().functions, name, operand);
  if (std::ssize(inputs) != kernel.operands || (inputs.size() > max_arrays && inputs.back().data))
    throw std::invalid_argument("these are not this function's operands");
  if (!run_map(kernel, inputs, scalars, operand, output))
    run_map(find_kernel(kernels().functions, name, widest(operand)), inputs, scalars, operand, output);
}

void map(const MapKernel& kernel, std::span<const View> inputs, const View& output) {
  if (std::ssize(inputs) != kernel.operands)
    throw std::invalid_argument("these are not this function's operands");
  run_map(kernel, inputs, {}, kernel.input, output);
}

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

}  // namespace accarray::cpu
