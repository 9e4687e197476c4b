// An operator says what a reduction or scan computes, and nothing of how memory is walked:
//   identity<V>()      the state of no elements
//   lift(x)            the state of one element; x holds the parts of each operand
//   absorb(state, x)   a state that began with lift, and one more element; at most block_depth times
//   combine(a, b)      the state of both
//   finish(state)      the parts of the result
// V is a scalar or a vector, of type Lane within a block and of type TotalLane between blocks.
#pragma once

#include "dtypes.h"
#include "math.h"

namespace accarray {
namespace {

struct Operator {
  double count;      // Elements per result.
  double parameter;  // The correction of a variance, or the order of a norm.

  static constexpr int operands = 1;
  // If so, x and the state end with a field that holds the element's position.
  static constexpr bool positional = false;
  // If so, an intermediate may overflow or underflow early. The call is then redone by a wider operator.
  static constexpr bool checks_range = false;
  // If not, a reduction's `finish` leaves the range only where the result does, which is no reason to redo.
  static constexpr bool checks_result = true;
  // If so, a scan calls end_block after each block.
  static constexpr bool blocked = false;
  // If not, its arithmetic is exact, so that blocks need not be combined in a wider type.
  static constexpr bool rounds = true;
};

template <class Op>
using TotalLane = If<Op::rounds, Wide<typename Op::Element>, typename Op::Lane>;

// How an operator that checks its range asks for the call to be redone. It gives 0 where `is_wanted` is not.
template <class Mask, class V>
V raise_overflow(Mask is_wanted, V positive) {
  V factor = is_wanted ? positive + 2 : V{};
#ifndef __CUDACC_RTC__
  asm("" : "+m"(factor));  // Or the compiler multiplies first, and chooses afterwards.
#endif
  return factor * LaneOf<V>(is_single<V> ? 0x1p127 : 0x1p1023);
}

template <class Op>
Op with_arguments(double count, double parameter) {
  Op op = {};
  op.count = count;
  op.parameter = parameter;
  return op;
}

template <class Op>
struct RootOf : Op {
  template <class V, int n>
  Fields<V, 1> finish(Fields<V, n> state) const {
    return {square_root(Op::finish(state)[0])};
  }
};

}  // namespace
}  // namespace accarray
