// Shares a scan out as chunks whose bounds depend on the layout alone, never on the thread count.
#include <memory>
#include <numeric>
#include <optional>

#include "cpu/dispatch.h"
#include "cpu/operations.h"
#include "cpu/tasks.h"
#include "shared/dtypes.h"

namespace accarray::cpu {
namespace {

class Scanner {
 public:
  Scanner(const ScanKernel& kernel, const View& input, int axis, const View& output)
      : kernel_(kernel),
        input_(input),
        output_(output),
        plan_({&input, 1}, output, Axes(1) << axis, Plan::Order::fixed),
        reader_(input.dtype, output.dtype, kernel.dtype, kernel.lift),
        writer_(kernel.dtype, kernel.dtype, output.dtype, kernel.finish),
        shape_(choose_shape()),
        groups_(plan_.across, shape_.across, shape_.across_tile),
        steps_(plan_.along, shape_.along, shape_.along_tile),
        layout_(shape_.across_tile, kernel.state),
        group_elements_(shape_.along.extent * shape_.across_tile),
        chunks_(count_chunks()) {}

  // False if an intermediate left its range, so that the output may be wrong.
  bool run() {
    if (chunks_ > 1 && groups_.count() % tasks_.threads() != 0) {
      run_chunks_in_parallel();
    } else {
      tasks_.run(groups_.count(), task_elements / group_elements_, [&](Size group, Scratch& scratch) {
        scan_chunks(group, 0, chunks_, layout_.at(scratch.states, 2), scratch);
      });
    }
    return tasks_.stayed_in_range();
  }

 private:
  static constexpr Size enough_groups = 32;

  bool is_direct(const Loop& loop) const {
    return reader_.is_direct(loop.stride[0]) && writer_.is_direct(loop.stride[output_slot]);
  }

  bool is_short() const {
    return (!shape_.lines_are_rows || kernel_.short_rows) && steps_.count() == 1 &&
           shape_.along.extent <= short_scan;
  }

  PanelShape choose_shape() {
    const bool has_short_rows = kernel_.short_rows && plan_.along.size() == 1 && is_direct(plan_.along[0]);
    // Halves are cheap to transpose, for as long as a tile holds whole rows.
    const Size shortest_row = has_short_rows               ? 2
                              : reader_.widest_item() == 2 ? transposed_rows + 1
                                                           : short_scan + 1;
    const Size least_columns = reader_.widest_item() == 2 ? 5 : 3;
    PanelShape shape(plan_, shortest_row, least_columns, reader_.widest_item(),
                     [&](const Loop& loop) { return is_direct(loop); });
    // Side by side, threads share wide rows with no second pass. Narrow strips would waste the prefetcher.
    constexpr Size least_strip_bytes = 1024;
    const Size strips =
        std::min<Size>(8, shape.across.extent * size_of(kernel_.dtype) / least_strip_bytes) / 2 * 2;
    if (!shape.lines_are_rows && strips > 0 && plan_.across.iterations() < 8)
      shape.across_tile = std::min(shape.across_tile, round_up(divide_up(shape.across.extent, strips), 32));
    // Long rows are shared out whole if there are enough, and one at a time if not.
    if (shape.lines_are_rows && shape.along.extent >= 32 * max_scan_chunks &&
        std::abs(shape.along.stride[0]) < std::abs(shape.across.stride[0]))
      shape.across_tile = std::clamp<Size>(shape.across.extent / enough_groups, 1, shape.across_tile);
    // Fine steps make even chunks.
    const Size fine_step = round_up(divide_up(shape.along.extent, 4 * max_scan_chunks), 32);
    if (shape.along.extent >= 32 * max_scan_chunks &&
        plan_.across.iterations() * shape.across.extent < enough_groups * shape.across_tile) {
      shape.along_tile =
          std::min(shape.along_tile, std::max(fine_step, round_up(2048 / shape.across_tile + 1, 32)));
    }
    return shape;
  }

  Size count_chunks() const {
    constexpr Size chunk_elements = 4000;
    if (groups_.count() >= enough_groups || group_elements_ * groups_.count() < 2 * task_elements) return 1;
    const Size affordable = (1 << 19) / (3 * layout_.bytes * groups_.count());
    return std::max<Size>(
        1, std::min({Size(max_scan_chunks), steps_.count(), group_elements_ / chunk_elements, affordable}));
  }

  void run_chunk(Size group, Size chunk, const ScanStates& states, bool emits, Scratch& scratch) const {
    const Tiling::Tile lines = groups_[group];
    if (!is_short()) {
      // Unused lanes too: what an earlier call left there could raise the flags that the range check reads.
      kernel_.reset(states.base, shape_.across_tile);
      kernel_.reset(states.run, shape_.across_tile);
    }
    for (Size index = steps_.count() * chunk / chunks_; index < steps_.count() * (chunk + 1) / chunks_;
         ++index) {
      const Tiling::Tile step = steps_[index];
      const Size rows = shape_.rows(step.extent, lines.extent),
                 columns = shape_.columns(step.extent, lines.extent);
      const Strided from = shape_.tile(input_.data + lines.offset[0] + step.offset[0], 0);
      const Strided to =
          shape_.tile(output_.data + lines.offset[output_slot] + step.offset[output_slot], output_slot);
      Scratch::Buffers& buffers = scratch.buffers[output_slot];
      const ScanPanel panel = {reader_.read(from, rows, columns, scratch.buffers[0]),
                               writer_.prepare(to, columns, buffers), rows, columns};
      if (is_short())
        (shape_.lines_are_rows ? kernel_.short_rows : kernel_.short_columns)(panel);
      else if (shape_.lines_are_rows)
        (emits ? kernel_.rows : kernel_.row_totals)(panel, states);
      else
        (emits ? kernel_.columns : kernel_.column_totals)(panel, states);
      if (!emits) continue;
      std::optional<FloatMode> unchecked;  // A result may be out of its own dtype's range.
      if (kernel_.fallback && writer_.converts()) unchecked.emplace();
      writer_.commit(panel.output, to, rows, columns, buffers);
    }
  }

  // Scans a group's chunks in turn. `carry` is that of the first, and becomes that of the one at `end`.
  void scan_chunks(Size group, Size first, Size end, States carry, Scratch& scratch) const {
    const ScanStates states = {carry, layout_.at(scratch.states, 0), layout_.at(scratch.states, 1)};
    if (first == 0 && !is_short()) kernel_.reset(carry, shape_.across_tile);
    for (Size chunk = first; chunk < end; ++chunk) {
      run_chunk(group, chunk, states, true, scratch);
      if (chunk + 1 < chunks_) kernel_.end_chunk(states, carry, shape_.across_tile);
    }
  }

  // Each thread scans a span of chunks, from a carry that needs the totals of the spans before it. While the
  // others find those totals, one thread has time to scan a head, whose totals nobody then needs. Totals
  // take about half the time of a scan, or a third along rows.
  void run_chunks_in_parallel() {
    const Size groups = groups_.count(),
               spans = std::min(chunks_ - 1,
                                divide_up(tasks_.threads(), std::gcd<Size>(groups, tasks_.threads())));
    const Size head =
        std::max<Size>(1, chunks_ / ((shape_.lines_are_rows && !kernel_.lift ? 3 : 2) * spans + 1));
    auto span_start = [&](Size span) { return head + (chunks_ - head) * span / spans; };
    const Size totalled = span_start(spans - 1) - head;
    const std::unique_ptr<char[]> memory(new char[groups * chunks_ * 3 * layout_.bytes]);
    auto states_of = [&](Size group, Size chunk) {
      auto at = [&](Size i) { return layout_.at(memory.get(), (group * chunks_ + chunk) * 3 + i); };
      return ScanStates{at(0), at(1), at(2)};
    };
    tasks_.run(groups * (1 + totalled), 1, [&](Size task, Scratch& scratch) {
      const Size group = task % groups, chunk = head + task / groups - 1;
      if (task < groups)
        scan_chunks(group, 0, head, states_of(group, head).carry, scratch);
      else
        run_chunk(group, chunk, states_of(group, chunk), false, scratch);
    });
    tasks_.run(groups, groups, [&](Size group, Scratch&) {
      for (Size chunk = head; chunk < head + totalled; ++chunk)
        kernel_.end_chunk(states_of(group, chunk), states_of(group, chunk + 1).carry, shape_.across_tile);
    });
    tasks_.run(groups * spans, 1, [&](Size task, Scratch& scratch) {
      const Size group = task % groups, first = span_start(task / groups);
      scan_chunks(group, first, span_start(task / groups + 1), states_of(group, first).carry, scratch);
    });
  }

  const ScanKernel& kernel_;
  const View &input_, &output_;
  Plan plan_;
  const Stage reader_, writer_;
  const PanelShape shape_;
  const Tiling groups_, steps_;  // A group is a tile of lines. A step is a tile along them.
  const StateLayout layout_;
  const Size group_elements_, chunks_;
  Tasks tasks_{group_elements_ * groups_.count() * 3 * size_of(kernel_.dtype), kernel_.checks_range};
};

}  // namespace

void scan(const char* name, const View& input, int axis, const View& output) {
  run_in_range(find_kernel(kernels().scans, name, output.dtype), kernels().scans, name, output.dtype,
               [&](const ScanKernel& kernel) { return Scanner(kernel, input, axis, output).run(); });
}

}  // namespace accarray::cpu
