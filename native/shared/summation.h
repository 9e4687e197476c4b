// Operators that add up terms.
#pragma once

#include "math.h"
#include "operator.h"

namespace accarray {
namespace {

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
  using Lane = typename Terms::template Lane<T>;
  using Accumulation = Summation;  // Operators that differ only in finish share their loops.
  static constexpr int operands = Terms::operands;
  static constexpr bool checks_range = may_leave_range<T, Lane>;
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
    return make_fields<fields>([&](int i) { return i < totals ? plus(state[i], terms[i]) : state[i]; });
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
  template <class T>
  using Lane = BlockSum<T>;
  template <int parts>
  static constexpr int count = parts;

  template <class V, int n>
  static Fields<V, n> of(Fields<V, n> x, double) {
    return x;
  }
};

// An element with a NaN in either part counts as 0. With `counted`, a last term counts the others.
template <bool counted>
struct Numbers : Values {
  template <int parts>
  static constexpr int count = parts + counted;

  template <class V, int n>
  static auto of(Fields<V, n> x, double) {
    const auto is_number = x[0] == x[0] && x[n - 1] == x[n - 1];
    return make_fields<count<n>>([&](int i) { return is_number ? i < n ? x[i] : splat<V>(1) : V{}; });
  }
};

// The conjugate of the first operand, times the second.
struct Products : Values {
  static constexpr int operands = 2;

  template <class V, int n>
  static Fields<V, n / 2> of(Fields<V, n> x, double) {
    if constexpr (n == 2)
      return {x[0] * x[1]};
    else
      return times(Fields<V, 2>{x[0], -x[1]}, Fields<V, 2>{x[2], x[3]});
  }
};

// Each element's modulus to the power of `order`, or for 0 of the operator's parameter.
template <int order>
struct Powers : Values {
  template <int parts>
  static constexpr int count = 1;

  template <class V, int n>
  static Fields<V, 1> of(Fields<V, n> x, double parameter) {
    if constexpr (order == 2) return {n == 1 ? x[0] * x[0] : x[0] * x[0] + x[n - 1] * x[n - 1]};
    const V modulus = n == 1 ? magnitude(x[0]) : hypotenuse(x[0], x[n - 1]);
    return {order == 1 ? modulus : power(modulus, splat<V>(parameter))};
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

template <class T>
using Nansum = Summation<T, Numbers<false>>;

template <class T>
struct Nanmean : Summation<T, Numbers<true>> {
  template <class V, int n>
  auto finish(Fields<V, n> state) const {
    auto sum = Nanmean::Accumulation::finish(state);
    return make_fields<parts<T>>([&](int i) { return sum[i] / sum[parts<T>]; });
  }
};

template <class T>
using Vecdot = Summation<T, Products>;
template <class T>
using TaxicabNorm = Summation<T, Powers<1>>;
template <class T>
using EuclideanNorm = RootOf<Summation<T, Powers<2>>>;

template <class T>
struct PNorm : Summation<T, Powers<0>> {
  static constexpr bool checks_range = !same<PartOf<T>, double>;
  template <class V, int n>
  Fields<V, 1> finish(Fields<V, n> state) const {
    return {power(PNorm::Accumulation::finish(state)[0], splat<V>(1 / this->parameter))};
  }
};

// A prefix is `base + run`, and `run` takes the elements of one block.
template <class T>
struct RunningSum : Summation<T, Values, false> {
  static constexpr bool blocked = is_floating<T>;

  template <class V>
  static Fields<V, 1> add_apart(Fields<V, 1> a, Fields<V, 1> b) {
    return {plus(a[0], b[0])};
  }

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
