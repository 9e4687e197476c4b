// Elementwise functions of elements of type T. `of` takes lanes, or pairs of them for a complex dtype.
#pragma once

#include "log_sum_exp.h"

namespace accarray {
namespace {

template <int count, class LaneType>
struct Function {
  static constexpr int operands = count;
  using Lane = LaneType;
  // A comparison gives bool, and rounds a scalar operand to the array's dtype. Other functions keep it wide.
  static constexpr bool compares = false;
  // If so, complex operands give a real result.
  static constexpr bool gives_real = false;
  // If so, the first operand is bool.
  static constexpr bool conditional = false;
  // As for an Operator.
  static constexpr bool checks_range = false;
  // If so, it is a long chain of steps, and more elements should be in flight.
  static constexpr bool is_long = false;
};

template <int count, class Lane>
struct LongFunction : Function<count, Lane> {
  static constexpr bool is_long = true;
};

template <int count, class Lane>
struct Test : Function<count, Lane> {
  static constexpr bool compares = true;
};

#define ACCARRAY_BINARY(Name, Base, expression) \
  template <class T>                            \
  struct Name : Base<2, Exact<T>> {             \
    template <class V>                          \
    static auto of(V a, V b) {                  \
      return expression;                        \
    }                                           \
  };
ACCARRAY_BINARY(Add, Function, a + b)
ACCARRAY_BINARY(Subtract, Function, a - b)
ACCARRAY_BINARY(RealMultiply, Function, (a)*b)
ACCARRAY_BINARY(RealDivide, Function, a / b)
ACCARRAY_BINARY(Maximum, Function, maximum(a, b))
ACCARRAY_BINARY(Minimum, Function, minimum(a, b))
ACCARRAY_BINARY(Copysign, Function, copy_sign(a, b))
ACCARRAY_BINARY(Atan2, LongFunction, atan2_for_half(a, b))
ACCARRAY_BINARY(Equal, Test, a == b)
ACCARRAY_BINARY(NotEqual, Test, a != b)
ACCARRAY_BINARY(Less, Test, a < b)
ACCARRAY_BINARY(LessEqual, Test, a <= b)
ACCARRAY_BINARY(Greater, Test, a > b)
ACCARRAY_BINARY(GreaterEqual, Test, a >= b)
// A complex `a` with a real `b`, which arrives as a complex number.
ACCARRAY_BINARY(MultiplyParts, Function, (V{a[0] * b[0], a[1] * b[0]}))
ACCARRAY_BINARY(DivideParts, Function, (V{a[0] / b[0], a[1] / b[0]}))
#undef ACCARRAY_BINARY

#define ACCARRAY_UNARY(Name, Base, expression) \
  template <class T>                           \
  struct Name : Base<1, Exact<T>> {            \
    template <class V>                         \
    static auto of(V x) {                      \
      return expression;                       \
    }                                          \
  };
ACCARRAY_UNARY(RealNegative, Function, -x)
ACCARRAY_UNARY(RealAbs, Function, magnitude(x))
ACCARRAY_UNARY(Sqrt, Function, square_root(x))
ACCARRAY_UNARY(Round, Function, round_to_nearest(x))
ACCARRAY_UNARY(Floor, Function, round_down(x))
ACCARRAY_UNARY(Ceil, Function, -round_down(-x))
ACCARRAY_UNARY(Trunc, Function, copy_sign(round_down(magnitude(x)), x))
ACCARRAY_UNARY(Exp, LongFunction, exp_for_half<T>(x))
ACCARRAY_UNARY(Tanh, LongFunction, tanh_for_half(x))
ACCARRAY_UNARY(Isnan, Test, x != x)
ACCARRAY_UNARY(Isinf, Test, magnitude(x) == LaneOf<V>(infinity))
ACCARRAY_UNARY(Isfinite, Test, magnitude(x) < LaneOf<V>(infinity))
ACCARRAY_UNARY(Signbit, Test, reinterpret<i32>(x) < 0)
#undef ACCARRAY_UNARY

// Only the sign changes, so a half stays as its bits.
template <u16 kept, u16 flipped>
struct OnBits : Function<1, u16> {
  template <class V>
  static V of(V bits) {
    return V((bits & kept) ^ flipped);
  }
};

template <class T>
using Negative = If<is_half<T>, OnBits<0xFFFF, 0x8000>, RealNegative<T>>;

// These two are for complex64, whose products all fit float64.
struct ComplexMultiply : Function<2, double> {
  template <class V>
  static V of(V a, V b) {
    return times(a, b);
  }
};

struct ComplexDivide : Function<2, double> {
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

template <class T>
using Multiply = If<parts<T> == 2, ComplexMultiply, RealMultiply<T>>;
template <class T>
using Divide = If<parts<T> == 2, ComplexDivide, RealDivide<T>>;

// For a complex dtype. Scaling first keeps a modulus that is out of range from spoiling the direction.
template <class T>
struct Sign : LongFunction<1, double> {
  template <class V>
  static Fields<V, 2> of(Fields<V, 2> z) {
    const V larger = maximum(magnitude(z[0]), magnitude(z[1])), k = exponent(larger);
    const auto scaled = make_fields<2>([&](int i) {
      // An infinite part beside a finite one is the whole direction.
      const auto leads = magnitude(z[i]) == infinity && magnitude(z[1 - i]) < infinity;
      return leads ? copy_sign(splat<V>(1), z[i]) : larger == infinity ? z[i] * 0 : scale(z[i], -k);
    });
    const V modulus = square_root(scaled[0] * scaled[0] + scaled[1] * scaled[1]);
    return select(modulus == 0, Fields<V, 2>{}, Fields<V, 2>{scaled[0] / modulus, scaled[1] / modulus});
  }
};

template <class T>
struct Pow : LongFunction<2, Exact<T>> {
  template <class V>
  static V of(V a, V b) {
    if constexpr (is_half<T>)
      return pow_for_half(a, b);
    else if (!all_lanes_are(b == T(0.5)))
      return power(a, b);
    else
      return a == T(-infinity) ? -a : square_root(a) + T(0);
  }
};

template <class T>
struct Hypot : LongFunction<2, double> {
  template <class V>
  static V of(V a, V b) {
    if constexpr (same<T, double>) return hypotenuse(a, b);
    // The squares of narrower numbers all fit float64.
    return magnitude(a) == infinity || magnitude(b) == infinity ? splat<V>(infinity)
                                                                : root_for_single(a * a + b * b);
  }
};

template <class T>
struct Modulus : LongFunction<1, double> {
  static constexpr bool gives_real = true;
  template <class V>
  static Fields<V, 1> of(Fields<V, 2> z) {
    return {Hypot<PartOf<T>>::of(z[0], z[1])};
  }
};

template <class T>
using Abs = If<parts<T> == 2, Modulus<T>, If<is_half<T>, OnBits<0x7FFF, 0>, RealAbs<T>>>;

// For float32 and narrower.
template <class T>
struct Logaddexp : LongFunction<2, BlockSum<T>> {
  template <class V>
  static V of(V a, V b) {
    using Sum = ShiftedLogSumExp<T>;
    return Sum::finish(Sum::absorb(Sum::lift(Fields<V, 1>{a}), Fields<V, 1>{b}))[0];
  }
};

// For float32 and narrower. It steps between 5/8 and 5/4 of the way, and rounding to T does the rest.
template <class T>
struct Nextafter : Function<2, BlockSum<T>> {
  template <class V>
  static V of(V a, V b) {
    using Lane = LaneOf<V>;
    constexpr Lane epsilon = same<T, float> ? 0x1p-23 : same<T, Float16> ? 0x1p-10 : 0x1p-7;
    constexpr Lane least = epsilon * Lane(same<T, Float16> ? 0x1p-14 : 0x1p-126);
    constexpr Lane largest = (2 - epsilon) * Lane(same<T, Float16> ? 0x1p15 : 0x1p127);
    const V step = greater(magnitude(a) * (epsilon * Lane(0.625)), splat<V>(least));
    const V moved = magnitude(a) > largest ? splat<V>(largest) : a < b ? a + step : a - step;
    return a < b || a > b ? (a == 0 ? moved : copy_sign(moved, a)) : a != a ? a : b;
  }
};

// Whether `multiply_add` rounds a less a whole multiple of b only once, for multiples up to the quotient.
template <class T, class V>
bool divides_exactly(V quotient, V b) {
  return (!same<T, double> || fuses<V>) &&
         all_lanes_are(magnitude(quotient) < 0x1p28 && magnitude(b) < infinity);
}

// The floor of the exact quotient. That of two float64 can round up to a whole number.
template <class T, class V>
V whole_quotient(V a, V b) {
  const V whole = round_down(a / b);
  if constexpr (!same<T, double>) return whole;
  return multiply_add(-whole, b, a) * copy_sign(splat<V>(1), b) < 0 ? whole - 1 : whole;
}

// Has the sign of b, as in Python.
template <class T>
struct Remainder : Function<2, double> {
  template <class V>
  static V of(V a, V b) {
    if (divides_exactly<T>(a / b, b)) return copy_sign(multiply_add(-whole_quotient<T>(a, b), b, a), b);
    const V left = truncated_remainder(a, b);
    return left == 0 ? copy_sign(V{}, b) : (left < 0) != (b < 0) ? left + b : left;
  }
};

template <class T>
struct FloorDivide : Function<2, double> {
  template <class V>
  static V of(V a, V b) {
    const V quotient = a / b;
    if (divides_exactly<T>(quotient, b)) return whole_quotient<T>(a, b);
    // Taking off what is left over keeps a quotient just below a whole number from rounding up to it.
    const V left = truncated_remainder(a, b), whole = round_to_nearest((a - left) / b);
    const V floored = left != 0 && (left < 0) != (b < 0) ? whole - 1 : whole;
    const auto is_ordinary = magnitude(quotient) < infinity && magnitude(b) < infinity;
    return is_ordinary ? copy_sign(floored, quotient) : quotient;
  }
};

template <class T>
struct Clip : Function<3, Exact<T>> {
  template <class V>
  static V of(V x, V low, V high) {
    return minimum(maximum(x, low), high);
  }
};

// Moves bits, so unsigned lanes serve every dtype of their size.
template <class T>
struct Where : Function<3, Exact<T>> {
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

template <class T, class Op>
struct AddScaled : Function<4, BlockSum<T>> {
  static constexpr bool checks_range = may_leave_range<T, BlockSum<T>>;

  template <class V>
  static V of(V x, V a, V b, V value) {
    return x + value * Op::of(a, b);
  }
};

template <class T>
using Addcmul = AddScaled<T, Multiply<T>>;
template <class T>
using Addcdiv = AddScaled<T, Divide<T>>;

}  // namespace
}  // namespace accarray
