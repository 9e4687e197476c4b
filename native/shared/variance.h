// Variance in one pass, with none of the cancellation of a sum of squares.
#pragma once

#include "math.h"
#include "operator.h"

namespace accarray {
namespace {

// Sums deviations from a pivot, and their squares. A block's pivot is its first element, and combining moves
// the pivot to the mean. Constant data therefore deviates by exactly 0.
template <class T>
struct Var : Operator {
  using Element = T;
  using Lane = double;
  using Accumulation = Var;
  static constexpr int size = 0, squares = 1, pivot = 2, deviation = pivot + parts<T>;
  static constexpr int fields = deviation + parts<T>;
  template <class V>
  using State = Fields<V, fields>;

  template <class V>
  static State<V> identity() {
    return {};
  }

  template <class V>
  static State<V> lift(Fields<V, parts<T>> x) {
    State<V> state = {splat<V>(1)};
    for (int i = 0; i < parts<T>; ++i) {
      state[pivot + i] = x[i];
      state[deviation + i] = x[i] - x[i];  // NaN for an infinity.
    }
    return state;
  }

  template <class V>
  static State<V> absorb(State<V> state, Fields<V, parts<T>> x) {
    state[size] += 1;
    for (int i = 0; i < parts<T>; ++i) {
      const V difference = x[i] - state[pivot + i];
      state[deviation + i] = plus(state[deviation + i], difference);
      state[squares] = multiply_add(difference, difference, state[squares]);
    }
    return state;
  }

  template <class V>
  static State<V> combine(State<V> a, State<V> b) {
    State<V> both = {a[size] + b[size], a[squares] + b[squares]};
    const V share = 1 / greater(both[size], splat<V>(1));
    for (int i = 0; i < parts<T>; ++i) {
      const V a_pivot = a[size] > 0 ? a[pivot + i] : b[pivot + i];
      const V b_pivot = b[size] > 0 ? b[pivot + i] : a_pivot;
      const V a_sum = a[deviation + i], b_sum = b[deviation + i];
      const V mean = a_pivot + (a_sum + b_sum + b[size] * (b_pivot - a_pivot)) * share;
      const V a_shift = a_pivot - mean, b_shift = b_pivot - mean;
      const V a_moved = a_sum + a[size] * a_shift, b_moved = b_sum + b[size] * b_shift;
      both[pivot + i] = mean;
      both[deviation + i] = a_moved + b_moved;
      const V gained = a_shift * (a_sum + a_moved) + b_shift * (b_sum + b_moved);
      both[squares] += both[squares] < infinity ? gained : V{};
    }
    return both;
  }

  template <class V>
  Fields<V, 1> finish(State<V> state) const {
    V total = state[squares];
    for (int i = 0; i < parts<T>; ++i) {
      const V excess = state[deviation + i] * (state[deviation + i] / count);
      total -= total == infinity && excess == infinity ? V{} : excess;
    }
    return {maximum(total, V{}) / (count > parameter ? count - parameter : not_a_number)};
  }
};

template <class T>
using Std = RootOf<Var<T>>;

}  // namespace
}  // namespace accarray
