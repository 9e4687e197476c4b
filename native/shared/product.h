// Operators that multiply.
#pragma once

#include "math.h"
#include "operator.h"

namespace accarray {
namespace {

// Multiplies in the wide type. A block's product can leave that type's range where the whole does not, so
// for floats the range is checked.
template <class T>
struct PlainProduct : Operator {
  using Element = T;
  using Lane = Wide<T>;
  using Accumulation = PlainProduct;
  static constexpr int fields = parts<T>;
  static constexpr bool checks_range = is_floating<T>;

  template <class V>
  static Fields<V, fields> identity() {
    return {splat<V>(1)};
  }

  template <class State>
  static State lift(State x) {
    return x;
  }

  template <class State>
  static State absorb(State state, State x) {
    return times(state, x);
  }

  template <class State>
  static State combine(State a, State b) {
    return times(a, b);
  }

  template <class State>
  static State finish(State state) {
    return state;
  }
};

// Keeps the binary exponent in a last field of its own, so that no intermediate overflows or underflows.
// A block's product rarely leaves float64's range. If that is `checked`, elements are taken as they are.
template <class T, bool checked = !same<PartOf<T>, double>>
struct ScaledProduct : Operator {
  using Element = T;
  using Lane = double;
  using Accumulation = ScaledProduct;
  static constexpr int n = parts<T>, fields = n + 1;
  static constexpr bool checks_range = checked, checks_result = false;
  template <class V>
  using State = Fields<V, fields>;

  template <class V>
  static Fields<V, n> mantissa(State<V> state) {
    return make_fields<n>([&](int i) { return state[i]; });
  }

  template <class V>
  static State<V> normalised(Fields<V, n> x, V known_exponent) {
    const V larger = n == 1 ? magnitude(x[0]) : greater(magnitude(x[0]), magnitude(x[n - 1]));
    const bool is_ordinary = all_lanes_are(larger > 0x1p-1000 && larger < 0x1p1000);
    const V found = is_ordinary ? normal_exponent(larger) : exponent(larger);
    return make_fields<fields>([&](int i) {
      return i == n ? known_exponent + found : is_ordinary ? scale_normal(x[i], -found) : scale(x[i], -found);
    });
  }

  // Each factor's modulus is below 3, so a block's mantissa stays in range.
  template <class V>
  static State<V> multiply(State<V> a, State<V> b) {
    const auto product = times(mantissa(a), mantissa(b));
    return make_fields<fields>([&](int i) { return i < n ? product[i] : a[n] + b[n]; });
  }

  template <class V>
  static State<V> identity() {
    return {splat<V>(1)};
  }

  template <class V>
  static State<V> lift(Fields<V, n> x) {
    return checks_range ? make_fields<fields>([&](int i) { return i < n ? x[i % n] : V{}; })
                        : normalised(x, V{});
  }

  template <class V>
  static State<V> absorb(State<V> state, Fields<V, n> x) {
    State<V> product = multiply(state, lift(x));
    if (checks_range) product[n] = state[n];
    return product;
  }

  template <class V>
  static State<V> combine(State<V> a, State<V> b) {
    const State<V> product = multiply(a, b);
    return normalised(mantissa(product), product[n]);
  }

  template <class V>
  static Fields<V, n> finish(State<V> state) {
    return make_fields<n>([&](int i) { return scale(state[i], state[n]); });
  }
};

// A scan combines at every element, so it normalises only where a block ends.
template <class T>
struct RunningScaledProduct : ScaledProduct<T> {
  static constexpr bool blocked = true;

  template <class State>
  static State combine(State a, State b) {
    return ScaledProduct<T>::multiply(a, b);
  }

  template <class V, int fields>
  static void end_block(Fields<V, fields>& base, Fields<V, fields>& run) {
    base = ScaledProduct<T>::combine(base, run);
    run = ScaledProduct<T>::template identity<V>();
  }
};

template <class T>
using Prod = If<is_floating<T>, ScaledProduct<T>, PlainProduct<T>>;
template <class T>
using RunningProduct = If<same<PartOf<T>, double>, RunningScaledProduct<T>, PlainProduct<T>>;

}  // namespace
}  // namespace accarray
