// The loop of every elementwise function, written once over function, dtype and vector width.
#pragma once

#include "cpu/kernels/access.h"
#include "cpu/kernels/element_types.h"
#include "cpu/streaming.h"

namespace accarray::cpu {
namespace {

template <class Op, class T>
struct MapLoop {
  using Lane = typename Op::Lane;
  using V = Native<Lane>;
  using Value = Fields<V, parts<T>>;
  using Result = If<Op::compares, u8, If<Op::gives_real, PartOf<T>, T>>;
  template <int operand>
  using Operand = If<Op::conditional && operand == 0, u8, T>;
  static constexpr int width = lanes_of<V>, step = 2 * width;
  static constexpr int several = 2;  // Steps in flight.
  // Lanes may hold the elements in any order, provided that every operand and the result agree on it.
  static constexpr bool paired = same<T, BFloat16> && same<Lane, float> && !Op::compares;

  template <class E>
  static Value load_value(const char* from, Size count) {
    const auto loaded = load_first<E, V>(from, count);
    return make_fields<parts<T>>([&](int part) { return loaded[part % parts<E>]; });
  }

  // An operand that is the same all along a row.
  template <class E>
  static Value constant(const MapInput& input, const char* element) {
    return make_fields<parts<T>>([&](int part) {
      if (element) return splat<V>(load_value<E>(element, 1)[part][0]);
      if constexpr (Op::compares) return splat<V>(cast<Lane>(cast<PartOf<T>>(input.scalar[part])));
      return splat<V>(Lane(input.scalar[part]));
    });
  }

  template <class E>
  static void load_step(Value (&x)[2], const char* from, Size count) {
    if constexpr (paired) {
      const auto pairs = load_pairs<T, V>(from, count);
      x[0] = {pairs[0]};
      x[1] = {pairs[1]};
    } else {
      x[0] = load_value<E>(from, lesser<Size>(count, width));
      x[1] = load_value<E>(from + width * sizeof(E), greater<Size>(count - width, 0));
    }
  }

  static auto evaluate(const Value (&x)[Op::operands][2], int half) {
    return [&]<int... i>(std::integer_sequence<int, i...>) {
      if constexpr (parts<T> == 2)
        return Op::of(x[i][half]...);
      else
        return make_fields<1>([&](int) { return Op::of(x[i][half][0]...); });
    }(std::make_integer_sequence<int, Op::operands>{});
  }

  static void store_step(char* to, auto first, auto second, Size count) {
    if constexpr (paired) {
      store_pairs<T>(to, first[0], second[0], count);
    } else if constexpr (Op::compares) {
      write_first(to, booleans(first[0], second[0]), count);
    } else {
      store_first<Result, true>(to, first, lesser<Size>(count, width));
      store_first<Result, true>(to + width * sizeof(Result), second, greater<Size>(count - width, 0));
    }
  }

  // Where a row's operands are. Bit i of a `mask` says that operand i is among the constants.
  struct Row {
    const char* from[Op::operands];
    Value constants[Op::operands];
    char* to;
    bool prefetches, streams;
  };

  template <int steps>
  static auto compute(const Row& row, unsigned mask, Size column, Size count) {
    Value x[steps][Op::operands][2];
    unrolled<Op::operands>([&](auto i) {
      constexpr Size item = sizeof(Operand<i>);
      if (mask >> i & 1) {
        unrolled<steps>([&](int s) { x[s][i][0] = x[s][i][1] = row.constants[i]; });
      } else {
        const char* from = row.from[i] + column * item;
        const bool repeats = i > 0 && row.from[i] == row.from[i - (i > 0)];
        if (row.prefetches && !repeats) prefetch_ahead<steps * step * item>(from);
        unrolled<steps>([&](int s) { load_step<Operand<i>>(x[s][i], from + s * step * item, count); });
      }
    });
    return make_fields<2 * steps>([&](int i) { return evaluate(x[i / 2], i % 2); });
  }

  static void run_whole_steps(const Row& row, unsigned mask, Size columns) {
    for (Size column = 0; column < columns; column += several * step) {
      const auto results = compute<several>(row, mask, column, step);
      auto store_at = [&](char* to) {
        unrolled<several>([&](int s) {
          store_step(to + s * step * sizeof(Result), results[2 * s], results[2 * s + 1], step);
        });
      };
      char encoded[several * step * sizeof(Result)], *to = row.to + column * sizeof(Result);
      if (row.streams) {
        store_at(encoded);
        stream_units(encoded, to, sizeof encoded);
      } else {
        if (row.prefetches) prefetch_ahead<sizeof encoded>(to);
        store_at(to);
      }
    }
  }

  // The last step ends where the row does. It is read before the others, because the output may be an input.
  static void run_row(const Row& row, unsigned mask, Size columns) {
    const Size whole = columns / (several * step) * (several * step), count = lesser<Size>(step, columns);
    const int end_steps = lesser<int>(several, (columns - whole + step - 1) / step);
    decltype(compute<1>(row, 0, 0, 0)) ends[several];
    auto start_of_end = [&](int i) { return lesser(whole + i * step, columns - count); };
#pragma GCC unroll 1
    for (int i = 0; i < end_steps; ++i) ends[i] = compute<1>(row, mask, start_of_end(i), count);
    // Beside brief arithmetic, tests of the mask are slow. So the usual masks have loops of their own.
    constexpr unsigned last = 1 << (Op::operands - 1);
    constexpr bool is_brief = !Op::is_long && sizeof(Lane) <= 4 && parts<T> == 1;
    if (is_brief && Op::operands < 4 && mask == 0)
      run_whole_steps(row, 0, whole);
    else if (is_brief && Op::operands > 1 && mask == last)
      run_whole_steps(row, last, whole);
    else
      run_whole_steps(row, mask, whole);
#pragma GCC unroll 1
    for (int i = 0; i < end_steps; ++i)
      store_step(row.to + start_of_end(i) * sizeof(Result), ends[i][0], ends[i][1], count);
  }

  [[gnu::flatten]] static void run(const MapPanel& shared_panel) {
    const MapPanel panel = shared_panel;
    unsigned mask = 0;
    for (int i = 0; i < Op::operands; ++i) mask |= panel.input[i].is_constant << i;
    Row row = {.prefetches = panel.prefetches};
    for (Size index = 0; index < panel.rows; ++index) {
      unrolled<Op::operands>([&](auto i) {
        const MapInput& input = panel.input[i];
        row.from[i] = input.rows.data + index * input.rows.stride;
        if (input.is_constant && (index == 0 || input.rows.stride != 0))
          row.constants[i] = constant<Operand<i>>(input, row.from[i]);
      });
      row.to = panel.output.data + index * panel.output.stride;
      row.streams = !Op::compares && panel.streams && reinterpret_cast<Size>(row.to) % stream_unit == 0;
      run_row(row, mask, panel.columns);
    }
  }
};

// With `Bits`, the loop moves elements of type T as unsigned integers.
template <class Op, class T, class Bits = T>
constexpr MapKernel map_kernel = {
    .input = dtype_of<T>,
    .output = Op::compares ? DType::bool_ : dtype_of<If<Op::gives_real, PartOf<T>, T>>,
    .operands = Op::operands,
    .conditional = Op::conditional,
    .checks_range = Op::checks_range,
    .is_long = Op::is_long,
    .run = MapLoop<Op, Bits>::run,
};

}  // namespace
}  // namespace accarray::cpu
