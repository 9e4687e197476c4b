// Elementary functions for scalars and vectors alike.
#pragma once

#include "lanes.h"

namespace accarray {
namespace {

constexpr double infinity = __builtin_bit_cast(double, 0x7FFULL << 52);
constexpr double not_a_number = __builtin_bit_cast(double, 0xFFFULL << 51);

template <class V>
using BitsOf = If<sizeof(LaneOf<V>) == 4, u32, u64>;
template <class V>
constexpr BitsOf<V> sign_bit = BitsOf<V>(1) << (8 * sizeof(LaneOf<V>) - 1);

template <class V>
V magnitude(V x) {
  return reinterpret<LaneOf<V>>(reinterpret<BitsOf<V>>(x) & ~sign_bit<V>);
}

template <class V>
V copy_sign(V x, V sign) {
  return reinterpret<LaneOf<V>>(reinterpret<BitsOf<V>>(magnitude(x)) |
                                (reinterpret<BitsOf<V>>(sign) & sign_bit<V>));
}

// The greater and the lesser, or a NaN if either is one.
template <class V>
V maximum(V a, V b) {
  return a != a ? a : greater(a, b);
}

template <class V>
V minimum(V a, V b) {
  return a != a ? a : lesser(a, b);
}

#ifdef __CUDACC_RTC__
#define ACCARRAY_LIBM(name) ::name
#else
#define ACCARRAY_LIBM(name) __builtin_##name
#endif

// The C library's function, lane by lane.
#define ACCARRAY_FROM_LIBM(name, c_name)              \
  template <class V, class... More>                   \
  V name(V x, More... more) {                         \
    return each_lane(                                 \
        [](auto... lane) {                            \
          if constexpr (same<LaneOf<V>, float>)       \
            return ACCARRAY_LIBM(c_name##f)(lane...); \
          else                                        \
            return ACCARRAY_LIBM(c_name)(lane...);    \
        },                                            \
        x, more...);                                  \
  }
ACCARRAY_FROM_LIBM(square_root, sqrt)

ACCARRAY_FROM_LIBM(power, pow)
ACCARRAY_FROM_LIBM(hypotenuse, hypot)
ACCARRAY_FROM_LIBM(arctangent, atan2)
ACCARRAY_FROM_LIBM(truncated_remainder, fmod)
#undef ACCARRAY_FROM_LIBM
#undef ACCARRAY_LIBM

// Ties go to the even number. From 2^23 up, or 2^52 for float64, the spacing of floats does the rounding.
template <class V>
V round_to_nearest(V x) {
  constexpr LaneOf<V> all_whole = sizeof(LaneOf<V>) == 4 ? 0x1p23 : 0x1p52;
  return magnitude(x) < all_whole ? copy_sign(magnitude(x) + all_whole - all_whole, x) : x;
}

template <class V>
V round_down(V x) {
  const V nearest = round_to_nearest(x);
  return nearest > x ? nearest - 1 : nearest;
}

// The rest take lanes of float64, in which they also hold whole numbers.

template <class V>
V nearest_whole(V x) {
  return (x + 0x1.8p52) - 0x1.8p52;
}

// For k from -1022 to 1023.
template <class V>
V power_of_two(V k) {
  return reinterpret<double>(reinterpret<u64>(k + (0x1p52 + 1023)) << 52);
}

// x * 2^k for any whole k.
template <class V>
V scale(V x, V k) {
  k = lesser(greater(k, splat<V>(-2040)), splat<V>(2040));
  const V half = nearest_whole(k * 0.5);
  return x * power_of_two(half) * power_of_two(k - half);
}

// floor(log2(x)) for a positive, normal x.
template <class V>
V normal_exponent(V x) {
  return reinterpret<double>(reinterpret<u64>(x) >> 52 | reinterpret<u64>(0x1p52)) - (0x1p52 + 1023);
}

// floor(log2(x)) for a positive, finite x, and otherwise 0.
template <class V>
V exponent(V x) {
  const auto is_tiny = x < 0x1p-1000;
  const V found = normal_exponent(is_tiny ? x * 0x1p64 : x) - (is_tiny ? splat<V>(64) : V{});
  return x > 0 && x < infinity ? found : V{};
}

// The sum of coefficient(i) * x^i for i from `first` to `last`, less the factor x^first.
template <int first, int last, auto coefficient, class V>
V polynomial(V x) {
  constexpr double lowest = coefficient(first);
  if constexpr (first == last)
    return splat<V>(lowest);
  else
    return lowest + x * polynomial<first + 1, last, coefficient>(x);
}

constexpr double inverse_factorial(int n) { return n < 2 ? 1 : inverse_factorial(n - 1) / n; }
constexpr double inverse_odd(int n) { return 1.0 / (2 * n + 1); }

// The first has 32 significant bits, so that its product with an exponent is exact.
constexpr double ln2_high = 0x1.62e42feep-1, ln2_low = 0x1.a39ef35793c76p-33;

// e^x for x <= 0, with 20 bits to spare for a result of `bytes` bytes, or else as float64 allows.
template <int bytes, class V>
V exp_of_negative(V x) {
  constexpr int degree = bytes == 2 ? 8 : bytes == 4 ? 11 : 13;
  // Narrow results cannot tell e^-700 from 0, and need not pay for subnormals.
  x = greater(splat<V>(bytes == 8 ? -800 : -700), x);
  const V k = nearest_whole(x * (1 / (ln2_high + ln2_low)));
  const V fraction = polynomial<0, degree, inverse_factorial>(x - k * ln2_high - k * ln2_low);
  return bytes == 8 ? scale(fraction, k) : fraction * power_of_two(k);
}

// log(1 + x) for finite x >= 0, as precise as exp_of_negative.
template <int bytes, class V>
V log1p_of_positive(V x) {
  constexpr int degree = bytes == 2 ? 5 : bytes == 4 ? 8 : 10;
  const V k = normal_exponent((1 + x) * 1.4142135623730951);
  const V f = k == 0 ? x : (1 + x) * power_of_two(-k) - 1;
  // log(1 + f) = 2 atanh(s), and 2s = f - fs.
  const V s = f / (2 + f), square = s * s;
  return k * ln2_high + (f - s * (f - 2 * square * polynomial<1, degree, inverse_odd>(square)) + k * ln2_low);
}

// A complex product in which an imaginary part of 0 never meets an inf or a NaN, as if that factor were real.
template <class V>
Fields<V, 2> times(Fields<V, 2> a, Fields<V, 2> b) {
  auto term = [](V product, auto is_absent) { return is_absent && product != product ? V{} : product; };
  const auto a_is_real = a[1] == 0, b_is_real = b[1] == 0;
  return {a[0] * b[0] - term(a[1] * b[1], a_is_real || b_is_real),
          term(a[0] * b[1], b_is_real) + term(a[1] * b[0], a_is_real)};
}

template <class V>
Fields<V, 1> times(Fields<V, 1> a, Fields<V, 1> b) {
  return {a[0] * b[0]};
}

}  // namespace
}  // namespace accarray
