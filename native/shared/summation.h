// Operators that add up terms.
//
// An operator says what a reduction or scan computes, and nothing of how memory is walked:
//   identity<V>()      the state of no elements
//   lift(x)            the state of one element; x holds the parts of each operand
//   absorb(state, x)   a state that began with lift, and one more element; at most block_depth times
//   combine(a, b)      the state of both
//   finish(state)      the parts of the result
// V is a scalar or a vector, of type Lane within a block and of type Wide<T> between blocks.
#pragma once

#include "dtypes.h"

namespace accarray {
namespace {

struct Operator {
  double count;      // Elements per result.
  double parameter;  // The correction of a variance, or the order of a norm.

  static constexpr int operands = 1;
  // If so, x and the state end with a field that holds the element's position.
  static constexpr bool positional = false;
};

// The rounded sum and exactly what the rounding lost (Knuth's two-sum). Nothing is lost from inf or NaN.
template <class V>
Fields<V, 2> two_sum(V a, V b) {
  V sum = a + b;
  V b_taken = sum - a;
  V lost = (a - (sum - b_taken)) + (b - b_taken);
  return {sum, lost == lost ? lost : V{}};
}

// `Terms` makes the numbers to add from each element. float64 has no wider type, so its reductions also
// keep what is lost between blocks.
template <class T, class Terms, bool compensated = same<PartOf<T>, double>>
struct Summation : Operator {
  using Element = T;
  using Lane = If<Terms::fits_float, BlockSum<T>, Wide<T>>;
  using Accumulation = Summation;  // Operators that differ only in finish share their loops.
  static constexpr int operands = Terms::operands;
  static constexpr int totals = Terms::template count<parts<T>>;
  static constexpr int fields = compensated ? 2 * totals : totals;
  template <class V>
  using State = Fields<V, fields>;

  template <class V>
  static State<V> identity() {
    return {};
  }

  template <class V, int n>
  State<V> lift(Fields<V, n> x) const {
    auto terms = Terms::of(x, parameter);
    return make_fields<fields>([&](int i) { return i < totals ? terms[i] : V{}; });
  }

  template <class V, int n>
  State<V> absorb(State<V> state, Fields<V, n> x) const {
    auto terms = Terms::of(x, parameter);
    return make_fields<fields>([&](int i) { return i < totals ? state[i] + terms[i] : state[i]; });
  }

  template <class V>
  static State<V> combine(State<V> a, State<V> b) {
    return make_fields<fields>([&](int i) {
      if constexpr (compensated) {
        if (i >= totals) return a[i] + b[i] + two_sum(a[i - totals], b[i - totals])[1];
      }
      return a[i] + b[i];
    });
  }

  template <class V>
  Fields<V, totals> finish(State<V> state) const {
    return make_fields<totals>(
        [&](int i) { return compensated ? state[i] + state[fields - totals + i] : state[i]; });
  }
};

struct Values {
  static constexpr int operands = 1;
  static constexpr bool fits_float = true;
  template <int parts>
  static constexpr int count = parts;

  template <class V, int n>
  static Fields<V, n> of(Fields<V, n> x, double) {
    return x;
  }
};

template <class T>
using Sum = Summation<T, Values>;

template <class T>
struct Mean : Sum<T> {
  template <class V, int n>
  auto finish(Fields<V, n> state) const {
    auto sum = Sum<T>::finish(state);
    return make_fields<parts<T>>([&](int i) { return sum[i] / this->count; });
  }
};

// A prefix is `base + run`, and `run` takes the elements of one block.
template <class T>
struct RunningSum : Summation<T, Values, false> {
  static constexpr bool blocked = is_floating<T>;

  // Ends a block. `base` becomes the very prefix that the last element got, which keeps the scan monotone,
  // and `run` restarts from what that rounding lost, which makes the pair twice as wide as a lane.
  template <class V, int n>
  static void end_block(Fields<V, n>& base, Fields<V, n>& run) {
    for (int i = 0; i < n; ++i) {
      auto sum = two_sum(base[i], run[i]);
      base[i] = sum[0];
      run[i] = sum[1];
    }
  }
};

}  // namespace
}  // namespace accarray
