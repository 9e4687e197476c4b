// Arithmetic that an instruction set does in one step. shared/math.h has the portable form of each.
#pragma once

#include "cpu/kernels/simd.h"

namespace accarray {
namespace {

#if defined(ACCARRAY_AVX512) || defined(ACCARRAY_AVX2)

// Hides a value from the optimiser.
template <class V>
V opaque(V v) {
  asm("" : "+v"(v));
  return v;
}

#if defined(ACCARRAY_AVX512)
#define ACCARRAY_INSTRUCTIONS(Lane, ps)                                                             \
  template <>                                                                                       \
  struct Instructions<cpu::Native<Lane>> {                                                          \
    using V = cpu::Native<Lane>;                                                                    \
    static V multiply_add(V a, V b, V c) { return _mm512_fmadd_##ps(a, b, c); }                     \
    static V plus(V a, V b) { return multiply_add(b, opaque(splat<V>(1)), a); }                     \
    static V lesser(V a, V b) { return _mm512_min_##ps(a, b); }                                     \
    static V greater(V a, V b) { return _mm512_max_##ps(a, b); }                                    \
    static V square_root(V x) { return _mm512_sqrt_##ps(x); }                                       \
    static V round_to_nearest(V x) { return _mm512_roundscale_##ps(x, _MM_FROUND_TO_NEAREST_INT); } \
    static V round_down(V x) { return _mm512_roundscale_##ps(x, _MM_FROUND_TO_NEG_INF); }           \
    static V scale(V x, V k) { return _mm512_scalef_##ps(x, k); }                                   \
    static V exponent(V x) {                                                                        \
      constexpr int nan_zero_or_infinite = 0x9F;                                                    \
      return _mm512_maskz_getexp_##ps(~_mm512_fpclass_##ps##_mask(x, nan_zero_or_infinite), x);     \
    }                                                                                               \
    static bool has_nan(V a, V b) { return _mm512_cmp_##ps##_mask(a, b, _CMP_UNORD_Q); }            \
  };
#else
#define ACCARRAY_INSTRUCTIONS(Lane, ps)                                                                 \
  template <>                                                                                           \
  struct Instructions<cpu::Native<Lane>> {                                                              \
    using V = cpu::Native<Lane>;                                                                        \
    static V multiply_add(V a, V b, V c) { return _mm256_fmadd_##ps(a, b, c); }                         \
    static V plus(V a, V b) { return multiply_add(b, opaque(splat<V>(1)), a); }                         \
    static V lesser(V a, V b) { return _mm256_min_##ps(a, b); }                                         \
    static V greater(V a, V b) { return _mm256_max_##ps(a, b); }                                        \
    static V square_root(V x) { return _mm256_sqrt_##ps(x); }                                           \
    static V round_to_nearest(V x) { return _mm256_round_##ps(x, _MM_FROUND_TO_NEAREST_INT); }          \
    static V round_down(V x) { return _mm256_round_##ps(x, _MM_FROUND_TO_NEG_INF); }                    \
    static bool has_nan(V a, V b) { return _mm256_movemask_##ps(_mm256_cmp_##ps(a, b, _CMP_UNORD_Q)); } \
  };
#endif
ACCARRAY_INSTRUCTIONS(float, ps)
ACCARRAY_INSTRUCTIONS(double, pd)
#undef ACCARRAY_INSTRUCTIONS

#endif

}  // namespace
}  // namespace accarray
