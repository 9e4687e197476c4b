// The loops of every reduction, written once over operator, dtype and vector width.
#pragma once

#include "cpu/kernels/access.h"
#include "cpu/kernels/element_types.h"
#include "shared/operator.h"

namespace accarray::cpu {
namespace {

// With two `streams`, a real operator takes complex elements, whose parts stay in alternate lanes.
template <class Op, int streams>
struct ReduceLoops {
  using T = typename Op::Element;
  using V = Native<typename Op::Lane>;
  using W = Native<TotalLane<Op>>;
  using Block = Fields<V, Op::fields>;
  using Total = Fields<W, Op::fields>;
  static constexpr int width = lanes_of<V>, wide_width = lanes_of<W>;
  static constexpr Size item = sizeof(T);
  // Enough independent chains to hide the latency of an addition, and no more than fit the registers.
  static constexpr int chains = Op::fields == 1 ? 8 : Op::fields == 2 ? 4 : Op::fields <= 4 ? 2 : 1;
  static constexpr Size step = chains * width;
  static constexpr bool takes_pairs = same<T, BFloat16> && same<V, Native<float>> && !Op::positional;

  // `count` elements of each operand. A position counts from the start of the panel.
  static auto fetch(const ReducePanel& panel, Size row, Size column, V position, Size count = width) {
    constexpr int values = Op::operands * parts<T>;
    Fields<V, values + Op::positional> x;
    unrolled<Op::operands>([&](int operand) {
      const Rows& input = panel.input[operand];
      auto loaded = load_first<T, V>(input.data + row * input.stride + column * item, count);
      for (int part = 0; part < parts<T>; ++part) x[operand * parts<T> + part] = loaded[part];
    });
    if constexpr (Op::positional) x[values] = position;
    return x;
  }

  // Calls `use(total, first_lane)` for each wide vector that a block makes.
  template <class Use>
  static void widen(const ReducePanel& panel, Block block, Use use) {
    unrolled<width / wide_width>([&](auto half) {
      Total total = make_fields<Op::fields>([&](int i) {
        if constexpr (width == wide_width)
          return block[i];
        else
          return widen_lanes<TotalLane<Op>>(half_of<decltype(half)::value>(block[i]));
      });
      if constexpr (Op::positional) {
        W& position = total[Op::fields - 1];
        const W of_identity = Op::template identity<W>()[Op::fields - 1];
        position = position == of_identity
                       ? position
                       : position * TotalLane<Op>(panel.position_step) + TotalLane<Op>(panel.first_position);
      }
      use(total, half * wide_width);
    });
  }

  // As combine_lanes, where only the first `present` totals count. It overwrites them.
  template <int count>
  static Total combine_few_lanes(Total* totals, Size present) {
    for (int level = 1; level < count; level *= 2, present = (present + 1) / 2) {
      for (Size i = 0; i < present; i += 2) {
        const Total pair[] = {totals[i], i + 1 < present ? totals[i + 1] : Op::template identity<W>()};
        totals[i / 2] = combine_lanes<Op, streams, 2>(pair);
      }
    }
    return totals[0];
  }

  template <int count>
  static Block combine_blocks(const Block* blocks) {
    if constexpr (count == 1)
      return blocks[0];
    else
      return Op::combine(combine_blocks<count / 2>(blocks), combine_blocks<count / 2>(blocks + count / 2));
  }

  static Total total_of(const ReducePanel& panel, Block block) {
    Total total;
    widen(panel, block,
          [&](Total part, int first_lane) { total = first_lane ? Op::combine(total, part) : part; });
    return total;
  }

  static V positions(Size column) { return lane_numbers<V>() + LaneOf<V>(column); }

  // The elements that go to chain i in a step. Where the order of lanes is free, bfloat16 come in pairs.
  static auto fetch_chain(const ReducePanel& panel, Size row, Size column, V position, int i) {
    if constexpr (takes_pairs) {
      return make_fields<Op::operands>([&](int operand) {
        const Rows& input = panel.input[operand];
        return load_pairs<T, V>(input.data + row * input.stride + (column + i / 2 * 2 * width) * item,
                                2 * width)[i % 2];
      });
    } else {
      return fetch(panel, row, column + i * width, position + LaneOf<V>(i * width));
    }
  }

  // What is left of a row from `column` on, which is less than a step.
  static Block reduce_tail(const Op& op, const ReducePanel& panel, Size row, Size column) {
    // The last vector ends where the row does. Its lanes that other vectors cover are masked.
    const Size length = panel.columns;
    const Size tail = (length - column - 1) % width + 1, start = greater<Size>(length - width, 0);
    Block rest = op.lift(fetch(panel, row, start, positions(start), length - start));
    auto is_new = lane_numbers<V>() >= LaneOf<V>(length - start - tail) &&
                  lane_numbers<V>() < LaneOf<V>(length - start);
    rest = select(is_new, rest, Op::template identity<V>());
    if (column + tail == length) return rest;
    Block whole = op.lift(fetch(panel, row, column, positions(column)));
    while ((column += width) + tail < length) {
      whole = op.absorb(whole, fetch(panel, row, column, positions(column)));
    }
    return Op::combine(whole, rest);
  }

  static Total reduce_row(const Op& op, const ReducePanel& panel, Size row) {
    const Size length = panel.columns;
    Total total = Op::template identity<W>();
    Size column = 0;
    while (column + step <= length) {
      const Size last = lesser(length - step, column + (block_depth - 1) * step);
      Block blocks[chains];
      V position = positions(column);
      auto prefetch = [&] {
        for (int i = 0; i < Op::operands && panel.lookahead != Lookahead::none; ++i) {
          const char* from = panel.input[i].data + row * panel.input[i].stride + column * item;
          if (panel.lookahead == Lookahead::abreast)
            prefetch_abreast<step * item>(from);
          else
            prefetch_ahead<step * item>(from + prefetch_distance);
        }
      };
      prefetch();
      unrolled<chains>([&](int i) { blocks[i] = op.lift(fetch_chain(panel, row, column, position, i)); });
      for (column += step; column <= last; column += step) {
        position += LaneOf<V>(step);
        prefetch();
        unrolled<chains>(
            [&](int i) { blocks[i] = op.absorb(blocks[i], fetch_chain(panel, row, column, position, i)); });
      }
      total = Op::combine(total, total_of(panel, combine_blocks<chains>(blocks)));
    }
    return column == length ? total
                            : Op::combine(total, total_of(panel, reduce_tail(op, panel, row, column)));
  }

  // One element at a time. The rows' chains overlap, and no lanes need combining.
  static void short_rows(const Op& op, const ReducePanel& panel, States states) {
    using One = If<streams == 1, LaneOf<V>, Vector<LaneOf<V>, streams>>;
    for (Size row = 0; row < panel.rows; ++row) {
      const char* from = panel.input[0].data + row * panel.input[0].stride;
      prefetch_ahead<64>(from);
      auto block = op.lift(Fields<One, 1>{load_one<T, One>(from)});
#pragma GCC unroll 2
      for (Size column = streams; column < panel.columns; column += streams)
        block = op.absorb(block, Fields<One, 1>{load_one<T, One>(from + column * item)});
      store_state(states, row * streams,
                  Op::combine(load_state<One, Op::fields>(states, row * streams), block));
    }
  }

  [[gnu::flatten]] static void rows(const ReducePanel& shared_panel, States states, Arguments arguments) {
    const ReducePanel panel = in_lanes<streams>(shared_panel);
    const Op op = with_arguments<Op>(arguments.count, arguments.parameter);
    if constexpr (streams * item >= 8 && parts<T> == 1 && Op::operands == 1 && Op::fields <= 2 &&
                  !Op::positional) {
      if (panel.columns <= 16) return short_rows(op, panel, states);
    }
    constexpr int batch = wide_width / streams;
    auto run = [&](auto reduce) {
      for (Size row = 0; row < panel.rows; row += batch) {
        const Size count = lesser<Size>(batch, panel.rows - row);
        Total totals[batch];
#pragma GCC unroll 1
        for (int i = 0; i < batch; ++i) totals[i] = i < count ? reduce(row + i) : Op::template identity<W>();
        const Total packed = batch <= 8 || count > batch / 2 ? combine_lanes<Op, streams, batch>(totals)
                                                             : combine_few_lanes<batch>(totals, count);
        store_state(states, row * streams,
                    Op::combine(load_state<W, Op::fields>(states, row * streams), packed));
      }
    };
    if (panel.columns < step)
      run([&](Size row) { return total_of(panel, reduce_tail(op, panel, row, 0)); });
    else
      run([&](Size row) { return reduce_row(op, panel, row); });
  }

  // Takes rows [top, bottom) of some adjacent vectors. Lanes before `first_new` keep their states.
  template <int vectors>
  static void sweep(const Op& op, const ReducePanel& panel, States states, Size top, Size bottom, Size column,
                    Size count = width, Size first_new = 0) {
    Block blocks[vectors];
    V position = splat<V>(top);
    using Ahead = NextSweep<vectors * width * item>;
    auto ahead_of = [&](int i) {
      return Ahead(panel.input[i], panel.columns * item, top, bottom, column * item);
    };
    Ahead ahead[] = {ahead_of(0), ahead_of(Op::operands - 1)};
    auto prefetch = [&] { unrolled<Op::operands>([&](int i) { ahead[i].prefetch_row(); }); };
    prefetch();
    constexpr bool paired = takes_pairs && vectors > 1;
    auto next = [&](Size row, int i) {
      return paired ? fetch_chain(panel, row, column, position, i)
                    : fetch(panel, row, column + i * width, position, count);
    };
    unrolled<vectors>([&](int i) { blocks[i] = op.lift(next(top, i)); });
    for (Size row = top + 1; row < bottom; ++row) {
      position += 1;
      prefetch();
      unrolled<vectors>([&](int i) { blocks[i] = op.absorb(blocks[i], next(row, i)); });
    }
    unrolled<paired ? vectors / 2 : 0>([&](int i) {
      const Block even = blocks[2 * i], odd = blocks[2 * i + 1];
      blocks[2 * i] = shuffle_fields<interleaved<width, 0>>(even, odd);
      blocks[2 * i + 1] = shuffle_fields<interleaved<width, 1>>(even, odd);
    });
    unrolled<vectors>([&](int i) {
      widen(panel, blocks[i], [&](Total part, int first_lane) {
        const Size index = column + i * width + first_lane;
        Total before = load_state<W, Op::fields>(states, index), after = Op::combine(before, part);
        if constexpr (vectors == 1) {
          W lane = lane_numbers<W>() + TotalLane<Op>(first_lane);
          after = select(lane >= TotalLane<Op>(first_new) && lane < TotalLane<Op>(count), after, before);
        }
        store_state(states, index, after);
      });
    });
  }

  [[gnu::flatten]] static void columns(const ReducePanel& shared_panel, States states, Arguments arguments) {
    constexpr int vectors = Op::fields <= 2 ? 4 : 2;
    const ReducePanel panel = in_lanes<streams>(shared_panel);
    const Op op = with_arguments<Op>(arguments.count, arguments.parameter);
    const Size height = sweep_height(panel.input[0].stride), count = lesser<Size>(width, panel.columns);
    for (Size top = 0; top < panel.rows; top += height) {
      const Size bottom = lesser(top + height, panel.rows);
      Size column = 0;
      for (; column + vectors * width <= panel.columns; column += vectors * width)
        sweep<vectors>(op, panel, states, top, bottom, column);
      for (; column < panel.columns; column += width) {
        const Size start = lesser(column, panel.columns - count);
        sweep<1>(op, panel, states, top, bottom, start, count, column - start);
      }
    }
  }

  [[gnu::flatten]] static void merge(States into, States from, Size count) {
    for (Size i = 0; i < count * streams; i += wide_width) {
      store_state(into, i,
                  Op::combine(load_state<W, Op::fields>(into, i), load_state<W, Op::fields>(from, i)));
    }
  }
};

template <class Op, int streams>
struct Finish {
  using Lane = TotalLane<Op>;
  using Total = Fields<Native<Lane>, Op::fields>;
  using Result = If<sizeof(Op{}.finish(Total{})) == vector_bytes, Lane, Complex<Lane>>;

  [[gnu::flatten]] static void run(States states, Size count, Arguments arguments, char* output) {
    const Op op = with_arguments<Op>(arguments.count, arguments.parameter);
    for (Size i = 0; i < count * streams; i += lanes<Lane>) {
      store<Result>(output + i * sizeof(Result), op.finish(load_state<Native<Lane>, Op::fields>(states, i)));
    }
  }
};

// An operator whose elements are not of type T takes and gives the bits of that type.
template <class Op, class T, int streams = 1, class Loops = ReduceLoops<typename Op::Accumulation, streams>>
constexpr ReduceKernel reduce_kernel = {
    .input = dtype_of<Interleaved<T, streams>>,
    .output = dtype_of<
        If<same<T, typename Op::Element>, Interleaved<typename Finish<Op, streams>::Result, streams>, T>>,
    .state = {Op::fields, streams * Size(sizeof(TotalLane<Op>))},
    .operands = Op::operands,
    .positional = Op::positional,
    .checks_range = Op::checks_range,
    .checks_result = Op::checks_result,
    .mostly_converts = Op::fields == 1 && !Op::checks_range && (same<T, Float16> || same<T, float>) &&
                       sizeof(T) < sizeof(typename Op::Lane),
    .reset = reset_states<typename Op::Accumulation, TotalLane<Op>, streams>,
    .rows = Loops::rows,
    .columns = Loops::columns,
    .merge = Loops::merge,
    .finish = Finish<Op, streams>::run,
};

}  // namespace
}  // namespace accarray::cpu
