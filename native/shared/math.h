// Basic arithmetic for scalars and vectors alike.
#pragma once

#include "lanes.h"

namespace accarray {
namespace {

constexpr double infinity = __builtin_bit_cast(double, 0x7FFULL << 52);
constexpr double not_a_number = __builtin_bit_cast(double, 0xFFFULL << 51);

template <class V>
constexpr bool is_single = sizeof(LaneOf<V>) == 4;
template <class V>
constexpr int fraction_bits = is_single<V> ? 23 : 52;
template <class V>
constexpr int exponent_bias = is_single<V> ? 127 : 1023;
template <class V>
using BitsOf = If<is_single<V>, u32, u64>;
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
ACCARRAY_FROM_LIBM(square_root_of_lanes, sqrt)
ACCARRAY_FROM_LIBM(power, pow)
ACCARRAY_FROM_LIBM(hypotenuse, hypot)
ACCARRAY_FROM_LIBM(truncated_remainder, fmod)
#undef ACCARRAY_FROM_LIBM
#undef ACCARRAY_LIBM

template <class V>
constexpr bool fuses = requires(V x) { Instructions<V>::multiply_add(x, x, x); };

// Fused where the instruction set can.
template <class V>
V multiply_add(V a, V b, V c) {
  ACCARRAY_PREFER(multiply_add(a, b, c));
  return a * b + c;
}

// Exactly a + b, but on the multipliers: some processors convert and shuffle on the ports that add.
template <class V>
V plus(V a, V b) {
  ACCARRAY_PREFER(plus(a, b));
  return a + b;
}

template <class V>
V square_root(V x) {
  ACCARRAY_PREFER(square_root(x));
  return square_root_of_lanes(x);
}

// The square root in float64, or enough of it to round to float32.
template <class V>
V root_for_single(V x) {
  if constexpr (requires { Instructions<V>::rough_inverse_root(x); }) {
    // Each step adds 13 bits to the 14 of the estimate, which stays finite at 0.
    const V inverse = Instructions<V>::rough_inverse_root(x + 0x1p-1000), half = inverse * 0.5;
    V root = x * inverse;
    for (int i = 0; i < 2; ++i) root = multiply_add(multiply_add(-root, root, x), half, root);
    return root;
  }
  return square_root(x);
}

template <class V>
bool has_nan(V a, V b) {
  ACCARRAY_PREFER(has_nan(a, b));
  return !all_lanes_are(a == a && b == b);
}

// Keeps a NaN.
template <class V>
V clamp(V x, LaneOf<V> low, LaneOf<V> high) {
  return lesser(splat<V>(high), greater(splat<V>(low), x));
}

// From here up floats are whole numbers, so that adding it rounds.
template <class V>
constexpr LaneOf<V> all_whole = BitsOf<V>(1) << fraction_bits<V>;
// The same for small numbers of either sign.
template <class V>
constexpr LaneOf<V> rounder = all_whole<V> * 1.5;

// Ties go to the even number.
template <class V>
V round_to_nearest(V x) {
  ACCARRAY_PREFER(round_to_nearest(x));
  return magnitude(x) < all_whole<V> ? copy_sign(magnitude(x) + all_whole<V> - all_whole<V>, x) : x;
}

template <class V>
V round_down(V x) {
  ACCARRAY_PREFER(round_down(x));
  const V nearest = round_to_nearest(x);
  return nearest > x ? nearest - 1 : nearest;
}

// x * 2^k, for a whole k for which 2^k is normal.
template <class V>
V scale_normal(V x, V k) {
  ACCARRAY_PREFER(scale(x, k));
  return x * reinterpret<LaneOf<V>>(reinterpret<BitsOf<V>>(k + (all_whole<V> + exponent_bias<V>))
                                    << fraction_bits<V>);
}

// x * 2^k, for a whole k for which 2^(k/2) is normal.
template <class V>
V scale_in_two_steps(V x, V k) {
  ACCARRAY_PREFER(scale(x, k));
  const auto both = reinterpret<BitsOf<V>>(k + (all_whole<V> + 2 * exponent_bias<V>));
  const auto first = both >> 1 << fraction_bits<V>, second = (both << fraction_bits<V>)-first;
  return x * reinterpret<LaneOf<V>>(first) * reinterpret<LaneOf<V>>(second);
}

// x * 2^k for any whole k.
template <class V>
V scale(V x, V k) {
  ACCARRAY_PREFER(scale(x, k));
  constexpr LaneOf<V> limit = 2 * (exponent_bias<V> - 3);
  return scale_in_two_steps(x, clamp(k, -limit, limit));
}

// floor(log2(x)) for a positive, normal x.
template <class V>
V normal_exponent(V x) {
  ACCARRAY_PREFER(exponent(x));
  const auto biased = reinterpret<BitsOf<V>>(x) >> fraction_bits<V> | reinterpret<BitsOf<V>>(all_whole<V>);
  return reinterpret<LaneOf<V>>(biased) - (all_whole<V> + exponent_bias<V>);
}

// floor(log2(x)) for a positive, finite x, and 0 for 0, infinity or NaN.
template <class V>
V exponent(V x) {
  ACCARRAY_PREFER(exponent(x));
  const auto is_tiny = x < LaneOf<V>(is_single<V> ? 0x1p-100 : 0x1p-1000);
  const V found =
      normal_exponent(x * (is_tiny ? splat<V>(0x1p64) : splat<V>(1))) - (is_tiny ? splat<V>(64) : V{});
  return x > 0 && x < LaneOf<V>(infinity) ? found : V{};
}

// A complex product in which an imaginary part of 0 never meets an inf or a NaN, as if that factor were real.
template <class V>
Fields<V, 2> times(Fields<V, 2> a, Fields<V, 2> b) {
  const Fields<V, 2> plain = {a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]};
  if (!has_nan(plain[0], plain[1])) [[likely]]
    return plain;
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
