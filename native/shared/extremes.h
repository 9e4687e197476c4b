// Operators that find the greatest or the least element. A NaN beats every number.
#pragma once

#include "math.h"
#include "operator.h"
#include "sort_keys.h"

namespace accarray {
namespace {

template <class Lane, bool greatest>
constexpr Lane extreme_value() {
  if constexpr (is_floating<Lane>)
    return Lane(greatest ? infinity : -infinity);
  else
    return greatest ? highest_integer<Lane> : Lane(~highest_integer<Lane>);
}

template <class T, bool greatest>
struct Extreme : Operator {
  using Element = T;
  using Lane = Exact<T>;
  using Accumulation = Extreme;
  static constexpr int fields = 1;
  static constexpr bool rounds = false;

  template <class V>
  static Fields<V, 1> identity() {
    return {splat<V>(extreme_value<LaneOf<V>, !greatest>())};
  }

  template <class State>
  static State lift(State x) {
    return x;
  }

  template <class State>
  static State absorb(State state, State x) {
    return combine(state, x);
  }

  template <class State>
  static State combine(State a, State b) {
    return {greatest ? maximum(a[0], b[0]) : minimum(a[0], b[0])};
  }

  template <class State>
  static State finish(State state) {
    return state;
  }
};

// The same from the bits of halves, which fills twice the lanes: the last key in a sort has the answer.
template <class T, bool greatest>
struct ExtremeOfBits : Extreme<u16, true> {
  using Accumulation = ExtremeOfBits;
  static constexpr KeyCodec<u16> codec = codec_of<T>(!greatest);

  template <class V>
  static Fields<V, 1> lift(Fields<V, 1> x) {
    return {codec.encode(x[0])};
  }

  template <class State>
  static State absorb(State state, State x) {
    return combine(state, lift(x));
  }

  template <class V>
  static Fields<V, 1> finish(Fields<V, 1> state) {
    return {codec.decode(state[0])};
  }
};

// Where the first extreme element is. The state is its value and its position.
template <class T, bool greatest>
struct PlaceOfExtreme : Operator {
  using Element = T;
  using Lane = Exact<T>;
  using Accumulation = PlaceOfExtreme;
  static constexpr int fields = 2;
  static constexpr bool positional = true;

  template <class V>
  static auto beats(V a, V b) {
    return !(greatest ? a <= b : a >= b) && b == b;
  }

  template <class V>
  static Fields<V, 2> identity() {
    return {splat<V>(extreme_value<LaneOf<V>, !greatest>()), splat<V>(extreme_value<LaneOf<V>, true>())};
  }

  template <class State>
  static State lift(State x) {
    return x;
  }

  template <class State>
  static State absorb(State state, State x) {
    return select(beats(x[0], state[0]), x, state);
  }

  template <class State>
  static State combine(State a, State b) {
    return select(beats(b[0], a[0]) || (!beats(a[0], b[0]) && b[1] < a[1]), b, a);
  }

  template <class V>
  static Fields<V, 1> finish(Fields<V, 2> state) {
    return {state[1]};
  }
};

template <class T>
using Max = Extreme<T, true>;
template <class T>
using Min = Extreme<T, false>;
template <class T>
using Argmax = PlaceOfExtreme<T, true>;
template <class T>
using Argmin = PlaceOfExtreme<T, false>;

}  // namespace
}  // namespace accarray
