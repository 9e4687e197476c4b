// The loops of every scan, written once over operator, dtype and vector width.
//
// At every level an element gets `earlier + local`, where `earlier` is what the element before that level's
// start really got. This is what keeps a sum of non-negative elements monotone, and flat across zeros.
#pragma once

#include "cpu/kernels/access.h"
#include "cpu/kernels/element_types.h"

namespace accarray::cpu {
namespace {

// With two `streams`, a real operator takes complex elements, whose parts stay in alternate lanes.
template <class Op, int streams>
struct ScanLoops {
  using T = typename Op::Element;
  using Lane = typename Op::Lane;
  using V = Native<Lane>;
  using State = Fields<V, Op::fields>;
  static constexpr int width = lanes_of<V>;
  static constexpr Size item = sizeof(T);
  static constexpr Op op = {};

  // The same bits as combine. A sum takes this off the ports that its network keeps busy.
  static State follow(State earlier, State local) {
    if constexpr (requires { Op::add_apart(earlier, local); }) return Op::add_apart(earlier, local);
    return Op::combine(earlier, local);
  }

  struct Progress {
    State carry, base, run;

    State prefix(State in_block) const {
      if constexpr (Op::blocked) in_block = follow(base, in_block);
      return follow(carry, in_block);
    }

    void end_block() {
      if constexpr (Op::blocked) Op::end_block(base, run);
    }
  };

  static void emit(char* to, State prefix, Size count) {
    if constexpr (is_half<T>)  // Halves may accumulate in float32, so a wider prefix may end there.
      store_first<T, true>(to, Fields<Like<float, V>, 1>{narrow_lanes<float>(op.finish(prefix)[0])}, count);
    else
      store_first<T, true>(to, op.finish(prefix), count);
  }

  // Consecutive elements in a lane.
  static constexpr int depth = same<T, BFloat16> || (is_half<T> && same<Lane, double>) ? 2 : 1;
  static constexpr Size step = depth * width;
  // If the result need not be monotone, only the odd elements go through the network.
  static constexpr bool evens_follow = depth == 2 && !Op::blocked;
  // Shuffles within these many lanes are the cheap ones.
  static constexpr int segment = vector_bytes == 64 ? width : 16 / sizeof(Lane);

  static void load_step(State (&x)[depth], const char* from, Size count) {
    if constexpr (depth == 1) {
      x[0] = op.lift(load_first<T, V>(from, count));
    } else {
      const auto pairs = load_pairs<T, V>(from, count);
      for (int i = 0; i < depth; ++i) x[i] = op.lift(Fields<V, 1>{pairs[i]});
    }
    for (int i = 0; i < depth && count < step; ++i) {
      x[i] = select(lane_numbers<V>() * depth < Lane(count - i), x[i], Op::template identity<V>());
    }
  }

  static void emit_step(char* to, const State (&x)[depth], Size count) {
    if constexpr (depth == 1) {
      emit(to, x[0], count);
    } else {
      store_pairs<T>(to, op.finish(x[0])[0], op.finish(x[1])[0], count);
    }
  }

  template <int element>
  static constexpr int of_element(int lane) {
    return element * streams + lane % streams;
  }

  template <int group>
  static constexpr int last_in_group(int lane) {
    return (lane | (group - 1)) - (streams - 1) + lane % streams;
  }

  // Sklansky's network: the upper half of each group takes from the lower, and the lower takes the identity.
  template <int half, auto source>
  static constexpr int upper_takes(int lane) {
    return lane & half ? source(lane) : width + lane;
  }

  template <int half>
  static constexpr int last_of_lower(int lane) {
    return last_in_group<half>(lane - half);
  }

  // Scans `steps` steps side by side, so that their long chains of latency overlap.
  template <bool emits, int steps>
  static void scan_steps(Progress& progress, const char* from, char* to, Size count = step) {
    const State identity = Op::template identity<V>();
    State x[steps][depth], totals[steps];
    auto add = [&](int i, State earlier) {
      for (int j = evens_follow; j < depth; ++j) x[i][j] = Op::combine(earlier, x[i][j]);
    };
    unrolled<steps>([&](int i) {
      load_step(x[i], from + i * step * item, count);
      if constexpr (depth == 2) x[i][1] = Op::combine(x[i][0], x[i][1]);
    });
    doubling<streams, segment>([&]<int half> {
      unrolled<steps>([&](int i) {
        add(i, shuffle_fields<upper_takes<half, last_of_lower<half>>>(x[i][depth - 1], identity));
      });
    });
    unrolled<steps>(
        [&](int i) { totals[i] = shuffle_fields<last_in_group<segment>>(x[i][depth - 1], identity); });
    doubling<segment, width>([&]<int half> {
      unrolled<steps>([&](int i) {
        const State other = shuffle_fields<partner<half>>(totals[i], totals[i]);
        add(i, shuffle_fields<upper_takes<half, lanes_from<0>>>(other, identity));
        totals[i] = Op::combine(totals[i], other);
      });
    });
    unrolled<steps>([&](int i) {
      if constexpr (evens_follow) {
        const State earlier = progress.prefix(progress.run);
        x[i][1] = Op::combine(earlier, x[i][1]);
        x[i][0] = Op::combine(shuffle_fields<lanes_from<width - 1>>(earlier, x[i][1]), x[i][0]);
      } else {
        unrolled<depth>([&](int j) { x[i][j] = follow(progress.run, x[i][j]); });
      }
      // The same bits as the last lane has now, but with no shuffle in the chain from step to step.
      progress.run = Op::combine(progress.run, totals[i]);
    });
    if constexpr (emits && !evens_follow)
      unrolled<steps * depth>(
          [&](int i) { x[i / depth][i % depth] = progress.prefix(x[i / depth][i % depth]); });
    if constexpr (emits) unrolled<steps>([&](int i) { emit_step(to + i * step * item, x[i], count); });
  }

  // The same `run` as scan_steps leaves, because the network finds a total neighbour with neighbour too.
  static constexpr int batch = width / streams;
  static void total_steps(Progress& progress, const char* from) {
    State totals[batch];
    unrolled<batch>([&](int i) {
      State x[depth];
      load_step(x, from + i * step * item, step);
      totals[i] = depth == 2 ? Op::combine(x[0], x[depth - 1]) : x[0];
    });
    const State packed = combine_lanes<Op, streams, batch>(totals);
    unrolled<batch>([&](auto i) {
      progress.run =
          Op::combine(progress.run, shuffle_fields<of_element<decltype(i)::value>>(packed, packed));
    });
  }

  template <bool emits>
  [[gnu::flatten]] static void rows(const ScanPanel& shared_panel, const ScanStates& shared_states) {
    constexpr int steps = Op::fields == 1 ? (vector_bytes == 64 ? 8 : 4) : 2;
    const ScanPanel panel = in_lanes<streams>(shared_panel);
    const ScanStates states = shared_states;
    for (Size row = 0; row < panel.rows; ++row) {
      auto restore = [&](States from) {
        return make_fields<Op::fields>([&](int i) {
          const auto saved =
              read<Vector<Lane, streams>>(from.data + i * from.pitch + row * streams * sizeof(Lane));
          return shuffle<width, of_element<0>>(saved, saved);
        });
      };
      const char* from = panel.input.data + row * panel.input.stride;
      char* to = panel.output.data + row * panel.output.stride;
      // While totals are found, another thread may be writing the carry.
      Progress progress = {emits ? restore(states.carry) : State{}, restore(states.base),
                           restore(states.run)};
      for (Size column = 0; column < panel.columns; progress.end_block()) {
        const Size end = lesser<Size>(column + block_depth * step, panel.columns);
        if constexpr (!emits && Op::fields == 1) {
          for (; column + batch * step <= end; column += batch * step) {
            prefetch_ahead<batch * step * item>(from + column * item);
            total_steps(progress, from + column * item);
          }
        }
        for (; column + steps * step <= end; column += steps * step) {
          prefetch_ahead<steps * step * item>(from + column * item);
          if (emits) prefetch_ahead<steps * step * item>(to + column * item);
          scan_steps<emits, steps>(progress, from + column * item, to + column * item);
        }
        for (; column < end; column += step) {
          scan_steps<emits, 1>(progress, from + column * item, to + column * item,
                               lesser(step, end - column));
        }
      }
      for (int stream = 0; stream < streams; ++stream) {
        store_state(states.base, row * streams + stream, lane_of(progress.base, stream));
        store_state(states.run, row * streams + stream, lane_of(progress.run, stream));
      }
    }
  }

  // Covers the columns with groups of vectors: `visit(vectors, column, gap, count, state_index)`. The last
  // vector ends where the row does, and has states of its own, so the lanes that it repeats get the same
  // results.
  template <class Visit>
  static void cover(Size columns, Visit visit) {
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

  // Takes a group's part of one row. `advance(i, element)` returns the prefixes of vector i. Each column has
  // the same lane in every row, so a whole group may come in pairs.
  template <bool emits, int vectors, class Advance>
  static void scan_across(const ScanPanel& panel, Size row, Size column, Size gap, Size count,
                          Advance advance) {
    const char* from = panel.input.data + row * panel.input.stride + column * item;
    char* to = panel.output.data + row * panel.output.stride + column * item;
    if constexpr (depth == 2 && vectors == 4) {
      unrolled<vectors / depth>([&](int i) {
        State x[depth];
        load_step(x, from + i * step * item, step);
        unrolled<depth>([&](int j) { x[j] = advance(i * depth + j, x[j]); });
        if constexpr (emits) emit_step(to + i * step * item, x, step);
      });
    } else {
      unrolled<vectors>([&](int i) {
        const State prefix = advance(i, op.lift(load_first<T, V>(from + i * gap * item, count)));
        if constexpr (emits) emit(to + i * gap * item, prefix, count);
      });
    }
  }

  template <bool emits>
  [[gnu::flatten]] static void columns(const ScanPanel& shared_panel, const ScanStates& shared_states) {
    const ScanPanel panel = in_lanes<streams>(shared_panel);
    const ScanStates states = shared_states;
    const Size height = sweep_height(panel.input.stride);
    // A narrow row may spill into those after it, which are written later. Whole vectors are much quicker.
    const bool is_dense =
        panel.input.stride == panel.columns * item && panel.output.stride == panel.input.stride;
    const Size spilling_rows = is_dense ? panel.rows - width : 0;
    for (Size top = 0; top < panel.rows; top += height) {
      const Size bottom = lesser(top + height, panel.rows);
      cover(panel.columns, [&](auto vectors, Size column, Size gap, Size count, Size index) {
        Progress progress[vectors];
        unrolled<vectors>([&](int i) {
          auto restore = [&](States from) { return load_state<V, Op::fields>(from, index + i * width); };
          progress[i] = {emits ? restore(states.carry) : State{}, restore(states.base), restore(states.run)};
        });
        NextSweep<vectors * width * item> input(panel.input, panel.columns * item, top, bottom,
                                                column * item),
            output(panel.output, panel.columns * item, top, bottom, column * item);
        for (Size row = top; row < bottom; ++row) {
          input.prefetch_row();
          if (emits) output.prefetch_row();
          scan_across<emits, vectors>(
              panel, row, column, gap, row < spilling_rows ? width : count, [&](int i, State x) {
                return progress[i].prefix(progress[i].run = Op::combine(progress[i].run, x));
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

  [[gnu::flatten]] static void short_columns(const ScanPanel& shared_panel) {
    const ScanPanel panel = in_lanes<streams>(shared_panel);
    cover(panel.columns, [&](auto vectors, Size column, Size gap, Size count, Size) {
      State run[vectors];
      unrolled<vectors>([&](int i) { run[i] = Op::template identity<V>(); });
      for (Size row = 0; row < panel.rows; ++row) {
        scan_across<true, vectors>(panel, row, column, gap, count,
                                   [&](int i, State x) { return run[i] = Op::combine(run[i], x); });
      }
    });
  }

  // One element at a time. The rows' chains overlap, and elements this wide gain less from a transposition.
  [[gnu::flatten]] static void short_rows(const ScanPanel& shared_panel) {
    using One = If<streams == 1, Lane, Vector<Lane, streams>>;
    const ScanPanel panel = shared_panel;
    for (Size row = 0; row < panel.rows; ++row) {
      const char* from = panel.input.data + row * panel.input.stride;
      char* to = panel.output.data + row * panel.output.stride;
      prefetch_ahead<64>(from);
      prefetch_ahead<64>(to);
      auto run = Op::template identity<One>();
#pragma GCC unroll 2
      for (Size byte = 0; byte < panel.columns * streams * item; byte += streams * item) {
        run = Op::combine(run, Fields<One, 1>{load_one<T, One>(from + byte)});
        write(to + byte, convert<T>(run[0]));
      }
    }
  }

  static constexpr auto short_rows_if_wide() {
    if constexpr (Op::fields == 1 && streams * item >= 8)
      return short_rows;
    else
      return nullptr;
  }

  [[gnu::flatten]] static void end_chunk(const ScanStates& states, States next_carry, Size count) {
    for (Size i = 0; i < count * streams; i += width) {
      auto restore = [&](States from) { return load_state<V, Op::fields>(from, i); };
      const Progress progress = {restore(states.carry), restore(states.base), restore(states.run)};
      store_state(next_carry, i, progress.prefix(progress.run));
    }
  }
};

template <class Op, int streams, class Loops = ScanLoops<Op, streams>>
constexpr ScanKernel scan_kernel = {
    .dtype = dtype_of<Interleaved<typename Op::Element, streams>>,
    .state = {Op::fields, streams * Size(sizeof(typename Op::Lane))},
    .checks_range = Op::checks_range,
    .reset = reset_states<Op, typename Op::Lane, streams>,
    .rows = Loops::template rows<true>,
    .columns = Loops::template columns<true>,
    .row_totals = Loops::template rows<false>,
    .column_totals = Loops::template columns<false>,
    .short_columns = Loops::short_columns,
    .short_rows = Loops::short_rows_if_wide(),
    .end_chunk = Loops::end_chunk,
};

}  // namespace
}  // namespace accarray::cpu
