// Shares a reduction out as tasks whose bounds depend on the layout alone, never on the thread count.
#include <bit>
#include <cstring>
#include <memory>

#include "cpu/dispatch.h"
#include "cpu/distinct.h"
#include "cpu/operations.h"
#include "cpu/tasks.h"

namespace accarray::cpu {
namespace {

void finish_states(const ReduceKernel& kernel, States states, Size count, Arguments arguments, char* to) {
  if (kernel.checks_result) return kernel.finish(states, count, arguments, to);
  const FloatMode unchecked;
  kernel.finish(states, count, arguments, to);
}

class Reducer {
 public:
  Reducer(const ReduceKernel& kernel, std::span<const View> inputs, DType operand, Axes axes,
          double parameter, const View& output)
      : kernel_(kernel),
        inputs_(inputs),
        output_(output),
        plan_(inputs, output, axes, kernel.positional ? Plan::Order::positional : Plan::Order::any),
        length_(plan_.along.iterations()),
        arguments_{double(length_), parameter},
        readers_{{inputs.front().dtype, operand, kernel.input}, {inputs.back().dtype, operand, kernel.input}},
        writer_(kernel.output, output.dtype),
        shape_(plan_, shortest_row(), least_columns, widest_item(),
               [&](const Loop& loop) { return is_direct(loop); }),
        fold_(fold_narrow_rows()),
        groups_(plan_.across, shape_.across, shape_.across_tile),
        steps_(plan_.along, shape_.along, shape_.along_tile),
        layout_(shape_.across_tile * fold_, kernel.state) {}

  // False if an intermediate left its range, so that the output may be wrong.
  bool run() {
    const Size pieces = count_pieces();
    if (pieces == 1) {
      tasks_.run(groups_.count(), task_elements / std::max<Size>(1, length_ * shape_.across_tile),
                 [&](Size group, Scratch& scratch) {
                   const Tiling::Tile results = groups_[group];
                   accumulate(results, 0, steps_.count(), layout_.at(scratch.states), scratch);
                   finish(results, layout_.at(scratch.states), scratch);
                 });
      return tasks_.stayed_in_range();
    }
    const StateLayout partial(shape_.across_tile, kernel_.state);
    const std::unique_ptr<char[]> partials(new char[groups_.count() * pieces * partial.bytes]);
    // Piece by piece, so that groups that share cache lines follow each other.
    tasks_.run(groups_.count() * pieces, 1, [&](Size task, Scratch& scratch) {
      const Size piece = task / groups_.count();
      const States states = layout_.at(scratch.states), kept = partial.at(partials.get(), task);
      accumulate(groups_[task % groups_.count()], steps_.count() * piece / pieces,
                 steps_.count() * (piece + 1) / pieces, states, scratch);
      for (int i = 0; i < kernel_.state.fields; ++i)
        std::memcpy(kept.data + i * kept.pitch, states.data + i * states.pitch, kept.pitch);
    });
    tasks_.run(
        groups_.count(), task_elements / (pieces * shape_.across_tile), [&](Size group, Scratch& scratch) {
          const Tiling::Tile results = groups_[group];
          const States total = partial.at(partials.get(), group);
          for (Size piece = 1; piece < pieces; ++piece)
            kernel_.merge(total, partial.at(partials.get(), piece * groups_.count() + group), results.extent);
          finish(results, total, scratch);
        });
    return tasks_.stayed_in_range();
  }

 private:
  static constexpr Size least_columns = 5;

  Size widest_item() const { return std::max(readers_[0].widest_item(), readers_[1].widest_item()); }

  // A row pays for combining its lanes, which costs more the larger a state is.
  Size shortest_row() const { return std::min<Size>(49, 48 * kernel_.state.fields / size_of(kernel_.input)); }

  bool is_direct(const Loop& loop) const {
    return readers_[0].is_direct(loop.stride[0]) && readers_[1].is_direct(loop.stride[inputs_.size() - 1]);
  }

  bool is_long_run() const {
    constexpr Size long_row_bytes = 1 << 17;
    const Size row_bytes = shape_.along.extent * shape_.along.stride[0];
    return length_ * groups_.count() * shape_.across_tile * widest_item() > cached_bytes &&
           is_direct(shape_.along) && (row_bytes > long_row_bytes || shape_.across.stride[0] == row_bytes);
  }

  // A tall, narrow, dense array is read as fewer and longer rows. Returns how many rows become one.
  Size fold_narrow_rows() {
    constexpr Size folded_width = 512;
    const Loop &along = shape_.along, &across = shape_.across;
    if (kernel_.positional || across.extent < 2 || across.extent > folded_width / 2 ||
        along.extent * across.extent < 4 * folded_width)
      return 1;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      if (across.stride[i] != size_of(inputs_[i].dtype) ||
          along.stride[i] != across.stride[i] * across.extent)
        return 1;
    }
    const Size fold = std::bit_floor(std::uint64_t(folded_width / across.extent));
    shape_.lines_are_rows = false;
    shape_.across_tile = across.extent;
    shape_.along_tile = fold * (is_direct(across) ? 96 : max_staged_elements / (fold * across.extent));
    return fold;
  }

  // Lines are cut into pieces where there are too few groups to share out. Partial states stay small beside
  // the input, and few enough that merging them is quick.
  Size count_pieces() const {
    constexpr Size enough_tasks = 128, least_rows = 256;
    const Size elements = length_ * shape_.across_tile;
    const Size worthwhile = std::min(
        elements > task_elements ? round_up(divide_up(elements, task_elements), 2) : 1,
        shape_.lines_are_rows ? length_ / least_rows : length_ / fold_ / (fold_ > 1 ? 64 : least_rows));
    const Size affordable =
        ((1 << 19) / groups_.count() + elements / 256) / StateLayout(shape_.across_tile, kernel_.state).bytes;
    return std::max<Size>(1,
                          std::min({enough_tasks / groups_.count(), steps_.count(), worthwhile, affordable}));
  }

  // Passes `rows` x `columns` elements to the kernel, starting `skip` rows into the tile at `offset`.
  void feed(const Offsets& offset, Size skip, Size rows, Size columns, States states,
            Scratch& scratch) const {
    if (rows == 0 || columns == 0) return;
    ReducePanel panel = {{},        rows, columns, offset[position_slot], shape_.along.stride[position_slot],
                         lookahead_};
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      Strided tile = shape_.tile(inputs_[i].data + offset[i], i);
      tile.row_stride *= fold_;
      tile.data += skip * tile.row_stride;
      panel.input[i] = readers_[i].read(tile, rows, columns, scratch.buffers[i]);
    }
    (shape_.lines_are_rows ? kernel_.rows : kernel_.columns)(panel, states, arguments_);
  }

  void accumulate(const Tiling::Tile& results, Size first_step, Size end_step, States states,
                  Scratch& scratch) const {
    const Size width = results.extent;
    kernel_.reset(states, width * fold_);
    for (Size index = first_step; index < end_step; ++index) {
      Tiling::Tile step = steps_[index];
      for (std::size_t i = 0; i < step.offset.size(); ++i)
        step.offset[i] += plan_.start[i] + results.offset[i];
      if (fold_ == 1) {
        feed(step.offset, 0, shape_.rows(step.extent, width), shape_.columns(step.extent, width), states,
             scratch);
      } else {
        feed(step.offset, 0, step.extent / fold_, width * fold_, states, scratch);
        feed(step.offset, step.extent / fold_, 1, step.extent % fold_ * width, states, scratch);
      }
    }
    for (Size half = fold_ / 2; half > 0; half /= 2)
      kernel_.merge(states, {states.data + half * width * kernel_.state.field_bytes, states.pitch},
                    half * width);
  }

  void finish(const Tiling::Tile& results, States states, Scratch& scratch) const {
    Scratch::Buffers& buffers = scratch.buffers[output_slot];
    finish_states(kernel_, states, results.extent, arguments_, buffers.first);
    const FloatMode unchecked;  // A result may be out of its own dtype's range.
    const Size stride = results.extent == 1 ? size_of(output_.dtype) : shape_.across.stride[output_slot];
    writer_.commit({buffers.first, 0}, {output_.data + results.offset[output_slot], 0, stride}, 1,
                   results.extent, buffers);
  }

  const ReduceKernel& kernel_;
  const std::span<const View> inputs_;
  const View& output_;
  Plan plan_;
  const Size length_;
  const Arguments arguments_;
  const Stage readers_[2], writer_;
  PanelShape shape_;
  const Size fold_;
  const Tiling groups_, steps_;  // A group is a tile of results. A step is a tile of what goes into them.
  const StateLayout layout_;
  const Lookahead lookahead_ = is_long_run() ? best_lookahead() : Lookahead::none;
  Tasks tasks_{length_ * groups_.count() * shape_.across_tile * widest_item() * kernel_.state.fields,
               kernel_.checks_range};
};

// Planning would take longer than a small, dense array takes to reduce whole.
bool is_one_row(const ReduceKernel& kernel, const View& input, DType operand, const View& output) {
  return kernel.operands == 1 && input.dtype == operand && operand == kernel.input &&
         count_elements(output) == 1 && count_if_small_and_dense(input);
}

// False if an intermediate left its range, so that the output may be wrong.
bool run_reduction(const ReduceKernel& kernel, std::span<const View> inputs, DType operand, Axes axes,
                   double parameter, const View& output) {
  if (!is_one_row(kernel, inputs[0], operand, output))
    return Reducer(kernel, inputs, operand, axes, parameter, output).run();
  const Size count = count_elements(inputs[0]);
  Scratch& scratch = Scratch::of_this_thread();
  const States states = StateLayout(1, kernel.state).at(scratch.states);
  const Arguments arguments = {double(count), parameter};
  char* result = scratch.buffers[output_slot].first;
  const FloatMode mode;
  kernel.reset(states, 1);
  kernel.rows({{{inputs[0].data}}, 1, count, 0, 1}, states, arguments);
  finish_states(kernel, states, 1, arguments, result);
  const bool stayed_in_range = !(kernel.checks_range && mode.left_range());
  kernels().cast(kernel.output, output.dtype)(result, output.data, 1);
  return stayed_in_range;
}

}  // namespace

void reduce(const char* name, std::span<const View> inputs, DType operand, Axes axes, double parameter,
            const View& output) {
  const ReduceKernel& usual = find_kernel(kernels().reductions, name, operand);
  const ReduceKernel& kernel =
      usual.mostly_converts ? find_kernel(converting_kernels().reductions, name, operand) : usual;
  if (std::ssize(inputs) != kernel.operands)
    throw std::invalid_argument("these are not this reduction's operands");
  for_distinct_lines(inputs, axes, output, [&](auto lines, const View& results) {
    run_in_range(kernel, kernels().reductions, name, operand, [&](const ReduceKernel& tried) {
      return run_reduction(tried, lines, operand, axes, parameter, results);
    });
  });
}

}  // namespace accarray::cpu
