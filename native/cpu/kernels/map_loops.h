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

  [[gnu::flatten]] static void run(const MapPanel& shared_panel) {
    const MapPanel panel = shared_panel;
    Value constants[Op::operands] = {};
    for (Size row = 0; row < panel.rows; ++row) {
      const char* from[Op::operands];
      char* to = panel.output.data + row * panel.output.stride;
      unrolled<Op::operands>([&](auto i) {
        const MapInput& input = panel.input[i];
        from[i] = input.rows.data + row * input.rows.stride;
        if (input.is_constant && (row == 0 || input.rows.stride != 0))
          constants[i] = constant<Operand<i>>(input, from[i]);
      });
      const bool streams = !Op::compares && panel.streams && reinterpret_cast<Size>(to) % stream_unit == 0;
      auto run_steps = [&](auto steps, Size column, Size count, bool streams) {
        Value x[steps][Op::operands][2];
        unrolled<Op::operands>([&](auto i) {
          constexpr Size item = sizeof(Operand<i>);
          if (panel.input[i].is_constant) {
            unrolled<steps>([&](int s) { x[s][i][0] = x[s][i][1] = constants[i]; });
          } else {
            if (panel.prefetches) prefetch_ahead<steps * step * item>(from[i] + column * item);
            unrolled<steps>(
                [&](int s) { load_step<Operand<i>>(x[s][i], from[i] + (column + s * step) * item, count); });
          }
        });
        const auto results = make_fields<2 * steps>([&](int i) { return evaluate(x[i / 2], i % 2); });
        auto store_steps = [&](char* at) {
          unrolled<steps>([&](int s) {
            store_step(at + s * step * sizeof(Result), results[2 * s], results[2 * s + 1], count);
          });
        };
        char encoded[steps * step * sizeof(Result)], *target = to + column * sizeof(Result);
        if (streams) {
          store_steps(encoded);
          stream_units(encoded, target, sizeof encoded);
        } else {
          if (panel.prefetches) prefetch_ahead<sizeof encoded>(target);
          store_steps(target);
        }
      };
      constexpr std::integral_constant<int, 1> one;
      constexpr std::integral_constant<int, Op::is_long ? 2 : 1> several;
      Size column = 0;
      for (; column + several * step <= panel.columns; column += several * step)
        run_steps(several, column, step, streams);
      for (; column < panel.columns; column += step)
        run_steps(one, column, lesser<Size>(step, panel.columns - column), false);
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
