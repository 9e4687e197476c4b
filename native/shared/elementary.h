// Exponentials, logarithms and the like, for scalars and vectors alike. Lanes of float32 serve only halves.
#pragma once

#include "dtypes.h"
#include "math.h"

namespace accarray {
namespace {

// The sum of coefficient(i) * x^i for i from `first` to `last`, less the factor x^first.
template <int first, int last, auto coefficient, class V>
V polynomial(V x) {
  constexpr LaneOf<V> lowest = coefficient(first);
  if constexpr (first == last)
    return splat<V>(lowest);
  else
    return multiply_add(x, polynomial<first + 1, last, coefficient>(x), splat<V>(lowest));
}

constexpr double inverse_factorial(int n) { return n < 2 ? 1 : inverse_factorial(n - 1) / n; }
constexpr double inverse_odd(int n) { return 1.0 / (2 * n + 1); }

// The first is so short that its product with an exponent is exact.
template <class V>
constexpr LaneOf<V> ln2_high = is_single<V> ? 0x1.62e4p-1 : 0x1.62e42feep-1;
template <class V>
constexpr LaneOf<V> ln2_low = is_single<V> ? 0x1.7f7d1cp-20 : 0x1.a39ef35793c76p-33;

// x as k * log(2) + rest, where k is whole and the rest is least.
template <class V>
struct Octaves {
  explicit Octaves(V x)
      : k(multiply_add(x, splat<V>(1.4426950408889634), splat<V>(rounder<V>)) - rounder<V>),
        rest(multiply_add(k, splat<V>(-ln2_low<V>), multiply_add(k, splat<V>(-ln2_high<V>), x))) {}
  V k, rest;
};

// Minimax for 2^r, to 2^-34.
constexpr double exp2_term(int i) {
  constexpr double terms[] = {1,
                              0.693147180704533,
                              0.2402265106656376,
                              0.055504103659886936,
                              0.00961803813163411,
                              0.001333393505663709,
                              0.00015466756463598883,
                              1.5196156581942313e-05};
  return terms[i];
}

// e^x in float64, for an x that was a half.
template <class V>
V wide_exp_of_half(V x) {
  const V limited = clamp(x, -700, 700), log2_e = splat<V>(1.4426950408889634);
  const V k = multiply_add(limited, log2_e, splat<V>(rounder<V>));
  const V fraction = polynomial<0, 7, exp2_term>(multiply_add(limited, log2_e, rounder<V> - k));
  return reinterpret<double>(reinterpret<u64>(fraction) + (reinterpret<u64>(k) << fraction_bits<V>));
}

// e^x. In float64 it has 24 bits to spare for a result of `bytes` bytes, or else as many as there are.
template <int bytes, class V>
V exponential(V x) {
  constexpr int degree = is_single<V> ? 6 : bytes < 8 ? 12 : 13;
  // Narrow results cannot tell e^-700 from 0, and need not pay for subnormals.
  constexpr bool stays_normal = bytes < 8 && !is_single<V>;
  constexpr LaneOf<V> limit = is_single<V> ? 110 : stays_normal ? 700 : 800;
  const Octaves<V> split(clamp(x, -limit, limit));
  const V fraction = polynomial<0, degree, inverse_factorial>(split.rest);
  return stays_normal ? scale_normal(fraction, split.k) : scale_in_two_steps(fraction, split.k);
}

// k * log(2) + log(1 + f), for 1 + f between sqrt(1/2) and sqrt(2), with an error of about 2^(-5 * degree -
// 7).
template <int degree, class V>
V logarithm_from(V k, V f) {
  // log(1 + f) = 2 atanh(s), and 2s = f - fs.
  const V s = f / (2 + f), square = s * s;
  const V excess = multiply_add(square, polynomial<1, degree, inverse_odd>(square) * -2, f);
  return multiply_add(k, splat<V>(ln2_high<V>),
                      multiply_add(k, splat<V>(ln2_low<V>), multiply_add(-s, excess, f)));
}

// The k and f of a finite x >= 0.
template <class V>
Fields<V, 2> split_for_logarithm(V x) {
  const V k = exponent(x * LaneOf<V>(1.4142135623730951 / 2)) + 1;
  return {k, scale_in_two_steps(x, -k) - 1};
}

template <int degree, class V>
V logarithm(Fields<V, 2> split) {
  return split[1] == -1 ? splat<V>(-infinity) : logarithm_from<degree>(split[0], split[1]);
}

// log(1 + x) for finite x >= 0.
template <int degree, class V>
V log1p_of_positive(V x) {
  const V k = normal_exponent((1 + x) * LaneOf<V>(1.4142135623730951));
  return logarithm_from<degree>(k, k == 0 ? x : scale_normal(1 + x, -k) - 1);
}

// These two polynomials were searched for: with each, every result rounds correctly to either half, whether
// multiply_add is fused or not. A test tries them all.
constexpr float exp_term(int i) {
  constexpr float terms[] = {0x1.fffffep-1, 1, 0x1.000578p-1, 0x1.5586dep-3, 0x1.527d1ep-5, 0x1.d5a16ep-8};
  return terms[i];
}
constexpr float expm1_term(int i) {
  constexpr float terms[] = {0, 0x1.000002p+0, 0x1.ffff3ep-2, 0x1.555698p-3, 0x1.56c328p-5, 0x1.073e28p-7};
  return terms[i];
}

template <class Half, class V>
V exp_for_half(V x) {
  constexpr bool stays_normal = same<Half, Float16>;
  const Octaves<V> split(clamp(x, stays_normal ? -18 : -104, stays_normal ? 12 : 89));
  const V fraction = polynomial<0, 5, exp_term>(split.rest);
  return stays_normal ? scale_normal(fraction, split.k) : scale_in_two_steps(fraction, split.k);
}

template <class V>
V tanh_for_half(V x) {
  const Octaves<V> split(2 * lesser(splat<V>(10), magnitude(x)));
  const V power = scale_normal(splat<V>(1), split.k);
  const V expm1 = multiply_add(power * split.rest, polynomial<1, 5, expm1_term>(split.rest), power - 1);
  return copy_sign(expm1 / (expm1 + 2), x);
}

// Minimax for atan(t) / t in t^2, to 2^-20.
constexpr float arctangent_term(int i) {
  constexpr float terms[] = {1,           -0.33328492,  0.19897873,  -0.13544572,
                             0.084840952, -0.037796633, 0.0081063353};
  return terms[i];
}

template <class V>
V atan2_for_half(V y, V x) {
  constexpr float pi = 3.14159265;
  const V rise = magnitude(y), run = magnitude(x);
  const auto is_steep = rise > run;
  const V ratio = (is_steep ? run : rise) / (is_steep ? rise : run);
  const V slope = rise != run ? ratio : rise == 0 ? V{} : splat<V>(1);  // Not 0/0, nor inf/inf.
  const V flat = slope * polynomial<0, 6, arctangent_term>(slope * slope);
  const V acute = is_steep ? pi / 2 - flat : flat;
  return copy_sign(reinterpret<i32>(x) < 0 ? pi - acute : acute, y);
}

template <class V>
V pow_for_half(V x, V y) {
  constexpr float infinite = infinity;
  const V base = magnitude(x);
  const V log = base < infinite ? logarithm<4>(split_for_logarithm(base)) : base;
  const V power = y == 0 || x == 1 || (base == 1 && y == y) ? splat<V>(1) : exponential<2>(y * log);
  const auto is_whole = round_to_nearest(y) == y;
  const V with_sign = is_whole && round_to_nearest(y * 0.5f) * 2 != y ? copy_sign(power, x) : power;
  return x < 0 && base < infinite && !is_whole ? splat<V>(not_a_number) : with_sign;
}

}  // namespace
}  // namespace accarray
