// The logarithm of a sum of exponentials, for elements of any size.
#pragma once

#include "elementary.h"
#include "summation.h"

namespace accarray {
namespace {

// The state is the greatest element, and the sum of e^(x - greatest) over the others.
template <class T>
struct ShiftedLogSumExp : Operator {
  using Element = T;
  using Lane = double;
  using Accumulation = ShiftedLogSumExp;
  static constexpr int peak = 0, rest = 1, fields = 2;

  template <class V>
  static Fields<V, 2> identity() {
    return {splat<V>(-infinity), V{}};
  }

  template <class V>
  static Fields<V, 2> lift(Fields<V, 1> x) {
    return {x[0], V{}};
  }

  template <class V>
  static Fields<V, 2> absorb(Fields<V, 2> state, Fields<V, 1> x) {
    return combine(state, lift(x));
  }

  template <class V>
  static Fields<V, 2> combine(Fields<V, 2> a, Fields<V, 2> b) {
    const auto a_leads = a[peak] > b[peak];
    const Fields<V, 2> high = select(a_leads, a, b), low = select(a_leads, b, a);
    // Equal infinities must not be subtracted. A NaN passes through the gap into the rest, and stays.
    const V gap = a[peak] == b[peak] ? V{} : low[peak] - high[peak];
    return {high[peak], multiply_add(1 + low[rest], exponential<sizeof(T)>(gap), high[rest])};
  }

  template <class V>
  static Fields<V, 1> finish(Fields<V, 2> state) {
    constexpr int degree = sizeof(T) == 2 ? 4 : sizeof(T) == 4 ? 8 : 10;
    return {state[peak] + log1p_of_positive<degree>(state[rest])};
  }
};

template <class T>
struct Exponentials : Values {
  template <class>
  using Lane = double;

  template <class V>
  static Fields<V, 1> of(Fields<V, 1> x, double) {
    return {x[0] == -infinity ? V{} : is_half<T> ? wide_exp_of_half(x[0]) : exponential<sizeof(T)>(x[0])};
  }
};

// For float32 and narrower, float64 nearly always has the range and the precision to sum e^x as it is. That
// takes one exponential for each element, where a shifted scan takes one at every level.
template <class T>
struct DirectLogSumExp : Summation<T, Exponentials<T>> {
  static constexpr bool checks_range = true;

  // For a half, the parts of the sum may have been narrowed to float32.
  template <class V>
  static V log_of(Fields<V, 2> split_sum) {
    using Lane = LaneOf<V>;
    V log = logarithm<is_half<T> ? 3 : 6>(split_sum);
    auto is_doubtful = magnitude(log) > 600 && log != Lane(-infinity);
    if constexpr (same<T, Float16>) {
      // Narrowing to a subnormal would raise the underflow flag, unless it is exact.
      log = magnitude(log) < Lane(0x1p-14) ? (log + Lane(0.75)) - Lane(0.75) : log;
    } else {
      // Near 0 the sum's absolute error shows, though not above float16's least step.
      is_doubtful = is_doubtful || magnitude(log) < Lane(is_half<T> ? 0x1p-18 : 0x1p-20);
    }
    return log + raise_overflow(is_doubtful, magnitude(log));
  }

  template <class V>
  static Fields<V, 1> finish(Fields<V, 1> state) {
    return {log_of(split_for_logarithm(state[0]))};
  }
};

template <class T>
using Logsumexp = If<same<T, double>, ShiftedLogSumExp<T>, DirectLogSumExp<T>>;

}  // namespace
}  // namespace accarray
