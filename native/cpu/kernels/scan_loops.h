// The loops of every scan, written once over operator, dtype and vector width.
//
// At every level an element gets `earlier + local`, where `earlier` is what the element before that level's
// start really got. This is what keeps a sum of non-negative elements monotone, and flat across zeros.
#pragma once

#include "cpu/kernels/access.h"
#include "cpu/kernels/element_types.h"

namespace accarray::cpu {
namespace {

template <class Op>
struct ScanLoops {
  using T = typename Op::Element;
  using Lane = typename Op::Lane;
  using V = Native<Lane>;
  using State = Fields<V, Op::fields>;
  static constexpr int width = lanes_of<V>;
  static constexpr Size item = sizeof(T);
  static constexpr Op op = {};

  struct Progress {
    State carry, base, run;

    ACCARRAY_INLINE State prefix(State in_block) const {
      if constexpr (Op::blocked) in_block = Op::combine(base, in_block);
      return Op::combine(carry, in_block);
    }

    ACCARRAY_INLINE void end_block() {
      if constexpr (Op::blocked) Op::end_block(base, run);
    }
  };

  static ACCARRAY_INLINE void emit(char* to, State prefix, Size count) {
    store_first<T, true>(to, op.finish(prefix), count);
  }

  // Sklansky's network: the upper half of each group takes the last lane of its lower half.
  template <int half>
  static constexpr int sklansky(int lane) {
    return lane & half ? (lane & -half) - 1 : width + lane;
  }

  template <int half = 1>
  static ACCARRAY_INLINE State scan_lanes(State x) {
    if constexpr (half == width) {
      return x;
    } else {
      const State identity = Op::template identity<V>();
      auto earlier =
          make_fields<Op::fields>([&](int i) { return shuffle<width, sklansky<half>>(x[i], identity[i]); });
      return scan_lanes<2 * half>(Op::combine(earlier, x));
    }
  }

  static ACCARRAY_INLINE State last_lane(State x) {
    return make_fields<Op::fields>(
        [&](int i) { return shuffle<width, lanes_from<width - 1, 0>>(x[i], x[i]); });
  }

  template <bool emits>
  static ACCARRAY_INLINE void scan_vector(Progress& progress, const char* from, char* to, Size count) {
    State x = op.lift(load_first<T, V>(from, count));
    if (count < width) x = select(lane_numbers<V>() < Lane(count), x, Op::template identity<V>());
    x = scan_lanes(x);
    if constexpr (emits) emit(to, progress.prefix(Op::combine(progress.run, x)), count);
    // The same bits as the last lane above, but with no shuffle in the chain from vector to vector.
    progress.run = Op::combine(progress.run, last_lane(x));
  }

  template <bool emits>
  __attribute__((flatten)) static void rows(const ScanPanel& shared_panel, const ScanStates& shared_states) {
    const ScanPanel panel = shared_panel;  // Copies, which stores cannot alias.
    const ScanStates states = shared_states;
    const Size whole = panel.columns - panel.columns % width;
    for (Size row = 0; row < panel.rows; ++row) {
      auto restore = [&](States from) {
        auto state = load_state<Lane, Op::fields>(from, row);
        return make_fields<Op::fields>([&](int i) { return splat<V>(state[i]); });
      };
      auto save = [&](States to, State state) {
        store_state(to, row, make_fields<Op::fields>([&](int i) { return Lane(state[i][0]); }));
      };
      const char* from = panel.input.data + row * panel.input.stride;
      char* to = emits ? panel.output.data + row * panel.output.stride : panel.input.data;
      Progress progress = {restore(states.carry), restore(states.base), restore(states.run)};
      for (Size column = 0; column < panel.columns; progress.end_block()) {
        const Size end = lesser<Size>(column + block_depth * width, panel.columns);
        for (; column < lesser(end, whole); column += width)
          scan_vector<emits>(progress, from + column * item, to + column * item, width);
        if (column < end)
          scan_vector<emits>(progress, from + column * item, to + column * item, end - column);
        column = end;
      }
      save(states.base, progress.base);
      save(states.run, progress.run);
    }
  }

  // Covers the columns with groups of vectors: `visit(vectors, column, step, count, state_index)`. The last
  // vector ends where the row does, and has states of its own, so the lanes that it repeats get the same
  // results.
  template <class Visit>
  static ACCARRAY_INLINE void cover(Size columns, Visit visit) {
    constexpr int many = Op::fields == 1 ? 4 : 2;
    Size column = 0;
    for (; column + many * width <= columns; column += many * width)
      visit(std::integral_constant<int, many>{}, column, width, width, column);
    // Two at a time where possible, because one chain of additions leaves the processor idle.
    for (; column + width < columns; column += 2 * width)
      visit(std::integral_constant<int, 2>{}, column, lesser<Size>(width, columns - width - column), width,
            column);
    const Size count = lesser<Size>(width, columns);
    if (column < columns) visit(std::integral_constant<int, 1>{}, columns - count, width, count, column);
  }

  template <bool emits>
  __attribute__((flatten)) static void columns(const ScanPanel& shared_panel,
                                               const ScanStates& shared_states) {
    const ScanPanel panel = shared_panel;
    const ScanStates states = shared_states;
    const Size height = sweep_height(panel.input.stride);
    for (Size top = 0; top < panel.rows; top += height) {
      const Size bottom = lesser(top + height, panel.rows);
      cover(panel.columns, [&](auto vectors, Size column, Size step, Size count, Size index) {
        Progress progress[vectors];
        unrolled<vectors>([&](int i) {
          auto restore = [&](States from) { return load_state<V, Op::fields>(from, index + i * width); };
          progress[i] = {restore(states.carry), restore(states.base), restore(states.run)};
        });
        for (Size row = top; row < bottom; ++row) {
          unrolled<vectors>([&](int i) {
            const Size offset = (column + i * step) * item;
            auto x = load_first<T, V>(panel.input.data + row * panel.input.stride + offset, count);
            progress[i].run = Op::combine(progress[i].run, op.lift(x));
            if constexpr (emits)
              emit(panel.output.data + row * panel.output.stride + offset,
                   progress[i].prefix(progress[i].run), count);
          });
        }
        unrolled<vectors>([&](int i) {
          progress[i].end_block();
          store_state(states.base, index + i * width, progress[i].base);
          store_state(states.run, index + i * width, progress[i].run);
        });
      });
    }
  }

  __attribute__((flatten)) static void short_columns(const ScanPanel& shared_panel) {
    const ScanPanel panel = shared_panel;
    cover(panel.columns, [&](auto vectors, Size column, Size step, Size count, Size) {
      State run[vectors];
      unrolled<vectors>([&](int i) { run[i] = Op::template identity<V>(); });
      for (Size row = 0; row < panel.rows; ++row) {
        unrolled<vectors>([&](int i) {
          const Size offset = (column + i * step) * item;
          run[i] = Op::combine(
              run[i], op.lift(load_first<T, V>(panel.input.data + row * panel.input.stride + offset, count)));
          emit(panel.output.data + row * panel.output.stride + offset, run[i], count);
        });
      }
    });
  }

  __attribute__((flatten)) static void end_chunk(const ScanStates& states, States next_carry, Size count) {
    for (Size i = 0; i < count; i += width) {
      auto restore = [&](States from) { return load_state<V, Op::fields>(from, i); };
      const Progress progress = {restore(states.carry), restore(states.base), restore(states.run)};
      store_state(next_carry, i, progress.prefix(progress.run));
    }
  }
};

template <class Op, class Loops = ScanLoops<Op>>
constexpr ScanKernel scan_kernel = {
    .dtype = dtype_of<typename Op::Element>,
    .fields = Op::fields,
    .may_overflow_early = may_overflow_early<typename Op::Element, typename Op::Lane>,
    .reset = reset_states<Op, typename Op::Lane>,
    .rows = Loops::template rows<true>,
    .columns = Loops::template columns<true>,
    .row_totals = Loops::template rows<false>,
    .column_totals = Loops::template columns<false>,
    .short_columns = Loops::short_columns,
    .end_chunk = Loops::end_chunk,
};

}  // namespace
}  // namespace accarray::cpu
