// Elementwise functions. `of` takes lanes for a real dtype, and pairs of them for a complex one.
#pragma once

#include "dtypes.h"
#include "log_sum_exp.h"
#include "math.h"

namespace accarray {
namespace {

struct Function {
  static constexpr int operands = 2;
  // A comparison gives bool, and rounds a scalar operand to the array's dtype. Other functions keep it wide.
  static constexpr bool compares = false;
  // If so, the first operand is bool.
  static constexpr bool conditional = false;
  template <class T>
  using Lane = Exact<T>;
  // As for an Operator.
  template <class T>
  static constexpr bool checks_range = false;
};

struct Comparison : Function {
  static constexpr bool compares = true;
};

struct InFloat64 : Function {
  template <class T>
  using Lane = double;
};

#define ACCARRAY_BINARY(Name, Base, expression) \
  struct Name : Base {                          \
    template <class V>                          \
    static auto of(V a, V b) {                  \
      return expression;                        \
    }                                           \
  };
ACCARRAY_BINARY(Add, Function, a + b)
ACCARRAY_BINARY(Subtract, Function, a - b)
ACCARRAY_BINARY(Multiply, Function, (a)*b)
ACCARRAY_BINARY(Divide, Function, a / b)
ACCARRAY_BINARY(Maximum, Function, maximum(a, b))
ACCARRAY_BINARY(Minimum, Function, minimum(a, b))
ACCARRAY_BINARY(CopySign, Function, copy_sign(a, b))
ACCARRAY_BINARY(Power, Function, power(a, b))
ACCARRAY_BINARY(Arctangent, Function, arctangent(a, b))
ACCARRAY_BINARY(Hypotenuse, Function, hypotenuse(a, b))
ACCARRAY_BINARY(Equal, Comparison, a == b)
ACCARRAY_BINARY(NotEqual, Comparison, a != b)
ACCARRAY_BINARY(Less, Comparison, a < b)
ACCARRAY_BINARY(LessEqual, Comparison, a <= b)
ACCARRAY_BINARY(Greater, Comparison, a > b)
ACCARRAY_BINARY(GreaterEqual, Comparison, a >= b)
ACCARRAY_BINARY(ComplexMultiply, InFloat64, times(a, b))
// A complex `a` with a real `b`, which arrives as a complex number.
ACCARRAY_BINARY(MultiplyParts, Function, (V{a[0] * b[0], a[1] * b[0]}))
ACCARRAY_BINARY(DivideParts, Function, (V{a[0] / b[0], a[1] / b[0]}))
#undef ACCARRAY_BINARY

struct OfOne : Function {
  static constexpr int operands = 1;
};

#define ACCARRAY_UNARY(Name, expression) \
  struct Name : OfOne {                  \
    template <class V>                   \
    static V of(V x) {                   \
      return expression;                 \
    }                                    \
  };
ACCARRAY_UNARY(Negative, -x)
ACCARRAY_UNARY(Sqrt, square_root(x))
ACCARRAY_UNARY(Round, round_to_nearest(x))
ACCARRAY_UNARY(Floor, round_down(x))
ACCARRAY_UNARY(Ceil, -round_down(-x))
ACCARRAY_UNARY(Trunc, copy_sign(round_down(magnitude(x)), x))
#undef ACCARRAY_UNARY

// For float32 and narrower, whose squares all fit float64.
struct NarrowHypotenuse : InFloat64 {
  template <class V>
  static V of(V a, V b) {
    return magnitude(a) == infinity || magnitude(b) == infinity ? splat<V>(infinity)
                                                                : square_root(a * a + b * b);
  }
};

// For complex64, whose products all fit float64.
struct ComplexDivide : InFloat64 {
  template <class V>
  static Fields<V, 2> of(Fields<V, 2> a, Fields<V, 2> b) {
    // An infinite divisor keeps only its direction, so that a finite number over it is 0.
    const auto is_infinite = magnitude(b[0]) == infinity || magnitude(b[1]) == infinity;
    auto direction = [](V x) { return copy_sign(magnitude(x) == infinity ? splat<V>(1) : V{}, x); };
    const V real = is_infinite ? direction(b[0]) : b[0], imag = is_infinite ? direction(b[1]) : b[1];
    const V norm = is_infinite ? splat<V>(infinity) : real * real + imag * imag;
    const auto is_real = b[1] == 0 && !(magnitude(a[0]) + magnitude(a[1]) < infinity && b[0] != 0);
    const V divisor = is_real ? b[0] : norm;
    return {(is_real ? a[0] : a[0] * real + a[1] * imag) / divisor,
            (is_real ? a[1] : a[1] * real - a[0] * imag) / divisor};
  }
};

// For float32 and narrower.
struct LogAddExp : InFloat64 {
  template <class V>
  static V of(V a, V b) {
    using Sum = LogSumExp<float>;
    return Sum::finish(Sum::absorb(Sum::lift(Fields<V, 1>{a}), Fields<V, 1>{b}))[0];
  }
};

// With `narrow` operands, of float32 or less, a quotient below 2^28 has an exact floor and an exact
// remainder.
template <bool narrow, class V>
bool divides_exactly(V quotient, V b) {
  return narrow && all_lanes_are(magnitude(quotient) < 0x1p28 && magnitude(b) < infinity);
}

// Has the sign of b, as in Python.
template <bool narrow>
struct Remainder : InFloat64 {
  template <class V>
  static V of(V a, V b) {
    if (divides_exactly<narrow>(a / b, b)) return copy_sign(a - round_down(a / b) * b, b);
    const V left = truncated_remainder(a, b);
    return left == 0 ? copy_sign(V{}, b) : (left < 0) != (b < 0) ? left + b : left;
  }
};

template <bool narrow>
struct FloorDivide : InFloat64 {
  template <class V>
  static V of(V a, V b) {
    const V quotient = a / b;
    if (divides_exactly<narrow>(quotient, b)) return round_down(quotient);
    // Taking off what is left over keeps a quotient just below a whole number from rounding up to it.
    const V left = truncated_remainder(a, b), whole = round_to_nearest((a - left) / b);
    const V floored = left != 0 && (left < 0) != (b < 0) ? whole - 1 : whole;
    const auto is_ordinary = magnitude(quotient) < infinity && magnitude(b) < infinity;
    return is_ordinary ? copy_sign(floored, quotient) : quotient;
  }
};

struct Clip : Function {
  static constexpr int operands = 3;
  template <class V>
  static V of(V x, V low, V high) {
    return minimum(maximum(x, low), high);
  }
};

// Moves bits, so unsigned lanes serve every dtype of their size.
struct Where : Function {
  static constexpr int operands = 3;
  static constexpr bool conditional = true;
  template <class Condition, class V>
  static V of(Condition condition, V a, V b) {
    return condition != 0 ? a : b;
  }

  template <class V>
  static Fields<V, 2> of(Fields<V, 2> condition, Fields<V, 2> a, Fields<V, 2> b) {
    return select(condition[0] != 0, a, b);
  }
};

template <class Op>
struct AddScaled : Function {
  static constexpr int operands = 4;
  template <class T>
  using Lane = BlockSum<T>;
  template <class T>
  static constexpr bool checks_range = may_leave_range<T, Lane<T>>;

  template <class V>
  static V of(V x, V a, V b, V value) {
    return x + value * Op::of(a, b);
  }
};

}  // namespace
}  // namespace accarray
