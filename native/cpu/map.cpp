// Elementwise operations on arrays of any strides.
#include <cmath>

#include "cpu/dispatch.h"
#include "cpu/mesh.h"
#include "cpu/operations.h"

namespace accarray::cpu {
namespace {

// A scalar beside operands narrower than float64 is kept in float32.
double kept(double scalar, DType operand) {
  if (std::isnan(scalar)) return std::copysign(NAN, scalar);  // Rounding could carry out of another payload.
  return operand == DType::float64 || operand == DType::complex128 ? scalar : float(scalar);
}

MapInput scalar_input(const MapKernel& kernel, Scalar scalar, DType operand) {
  const bool rounds = kernel.output == DType::bool_;  // The kernel does that itself, once.
  return {{}, true, {rounds ? scalar.real : kept(scalar.real, operand), kept(scalar.imag, operand)}};
}

Size cost_of(const MapKernel& kernel) { return size_of(kernel.input) * (kernel.is_long ? 12 : 3); }

// Of views that have one shape.
bool are_same(const View& a, const View& b) {
  return a.data == b.data && a.dtype == b.dtype && std::equal(a.strides, a.strides + a.rank, b.strides);
}

// Makes one panel of the whole call, if that is small and needs no staging. Planning would take longer than
// it. The panel is filled in place, because clearing or copying one takes as long as the kernel.
bool fill_one_panel(MapPanel& panel, const MapKernel& kernel, std::span<const View> inputs,
                    std::span<const Scalar> scalars, DType operand, const View& output) {
  const Size count = count_if_small_and_dense(output);
  if (count == 0 || count > elements_in_task(cost_of(kernel)) || output.dtype != kernel.output ||
      operand != kernel.input)
    return false;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].data)
      panel.input[i] = scalar_input(kernel, scalars[i], operand);
    else if (inputs[i].dtype == (kernel.conditional && i == 0 ? DType::bool_ : operand) &&
             count_if_small_and_dense(inputs[i]))
      panel.input[i] = {{inputs[i].data}};
    else
      return false;
  }
  panel.output = {output.data};
  panel.rows = 1;
  panel.columns = count;
  panel.context = kernel.context;
  panel.prefetches = panel.streams = false;
  return true;
}

// False if an intermediate left its range, so that the output may be wrong.
bool run_map(const MapKernel& kernel, std::span<const View> inputs, std::span<const Scalar> scalars,
             DType operand, const View& output) {
  if (MapPanel panel; fill_one_panel(panel, kernel, inputs, scalars, operand, output)) {
    const FloatMode mode;
    kernel.run(panel);
    return !(kernel.checks_range && mode.left_range());
  }
  const std::size_t arrays = std::min(inputs.size(), max_arrays);
  Mesh mesh(inputs.first(arrays), output);
  // Short rows would waste most of each vector, so their tiles are made dense and run as one row.
  const bool flattens =
      mesh.columns.extent < std::min<Size>(64, 128 / size_of(kernel.input)) && mesh.rows.extent > 1;
  const Stage writer(kernel.output, output.dtype);
  bool is_direct = !flattens && writer.is_direct(mesh.columns.stride[output_slot]);
  Stage readers[max_arrays];
  bool repeats[max_arrays] = {};  // As in x * x, which is staged once.
  MapPanel common = {.context = kernel.context,
                     .prefetches = count_elements(output) * size_of(kernel.input) > cached_bytes,
                     .streams = mesh.streams() && !writer.converts()};
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    MapInput& input = common.input[i];
    if (!inputs[i].data) {
      input = scalar_input(kernel, scalars[i], operand);
      continue;
    }
    readers[i] = kernel.conditional && i == 0 ? Stage(inputs[i].dtype, DType::bool_)
                                              : Stage(inputs[i].dtype, operand, kernel.input);
    repeats[i] = i > kernel.conditional && are_same(inputs[i], inputs[i - 1]);
    input.is_constant = mesh.columns.stride[i] == 0 && !(flattens && mesh.rows.stride[i] != 0);
    if (kernel.takes_any_step && !flattens && !mesh.transposes() && !readers[i].converts())
      input.step = mesh.columns.stride[i];
    is_direct &= readers[i].is_direct(input.is_constant || input.step ? size_of(inputs[i].dtype)
                                                                      : mesh.columns.stride[i]);
  }
  // A tile that turns round is as large as it can be. Others stay small enough for the first-level cache.
  const Size staged = max_staged_elements / (mesh.transposes() ? 1 : size_of(kernel.input) < 8 ? 2 : 4);
  return mesh.run(
      cost_of(kernel) * (is_direct ? 1 : 2), is_direct ? task_elements : staged,
      [&](const Mesh::Tile& tile, Scratch& scratch) {
        MapPanel panel = common;
        panel.rows = flattens ? 1 : tile.rows;
        panel.columns = flattens ? tile.rows * tile.columns : tile.columns;
        for (std::size_t i = 0; i < arrays; ++i) {
          if (!inputs[i].data) continue;
          Strided from = tile.at[i];
          Rows& rows = panel.input[i].rows;
          if (panel.input[i].step)
            rows = {from.data, from.row_stride};
          else if (repeats[i])
            rows = panel.input[i - 1].rows;
          else if (panel.input[i].is_constant)
            rows = readers[i].read({from.data, from.row_stride, size_of(inputs[i].dtype)}, panel.rows, 1,
                                   scratch.buffers[i]);
          else if (flattens)
            rows = {readers[i].read_dense(from, tile.rows, tile.columns, scratch.buffers[i]), 0};
          else
            rows = readers[i].read(from, tile.rows, tile.columns, scratch.buffers[i]);
        }
        const Strided to = tile.at[output_slot];
        Scratch::Buffers& buffers = scratch.buffers[output_slot];
        panel.output = flattens ? writer.prepare_dense(to, tile.rows, tile.columns, buffers)
                                : writer.prepare(to, tile.columns, buffers);
        kernel.run(panel);
        writer.commit(panel.output, to, tile.rows, tile.columns, buffers);
      },
      kernel.checks_range);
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

}  // namespace accarray::cpu
