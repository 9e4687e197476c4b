// The logarithm of a sum of exponentials, for elements of any size.
#pragma once

#include "math.h"
#include "operator.h"

namespace accarray {
namespace {

// The state is the greatest element, and the sum of e^(x - greatest) over the others.
template <class T>
struct LogSumExp : Operator {
  using Element = T;
  using Lane = double;
  using Accumulation = LogSumExp;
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
    return {high[peak], high[rest] + (1 + low[rest]) * exp_of_negative<sizeof(T)>(gap)};
  }

  template <class V>
  static Fields<V, 1> finish(Fields<V, 2> state) {
    return {state[peak] + log1p_of_positive<sizeof(T)>(state[rest])};
  }
};

}  // namespace
}  // namespace accarray
