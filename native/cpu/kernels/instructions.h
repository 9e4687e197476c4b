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
#define ACCARRAY_MM(name) _mm512_##name
#define ACCARRAY_BY_WIDTH(ps)                                                                 \
  template <int mode>                                                                         \
  static V round(V x) {                                                                       \
    return _mm512_roundscale_##ps(x, mode);                                                   \
  }                                                                                           \
  static V scale(V x, V k) { return _mm512_scalef_##ps(x, k); }                               \
  static V rough_inverse_root(V x) { return _mm512_rsqrt14_##ps(x); }                         \
  static V exponent(V x) {                                                                    \
    constexpr int nan_zero_or_infinite = 0x9F;                                                \
    return _mm512_maskz_getexp_##ps(~_mm512_fpclass_##ps##_mask(x, nan_zero_or_infinite), x); \
  }                                                                                           \
  static bool has_nan(V a, V b) { return _mm512_cmp_##ps##_mask(a, b, _CMP_UNORD_Q); }
#else
#define ACCARRAY_MM(name) _mm256_##name
#define ACCARRAY_BY_WIDTH(ps)          \
  template <int mode>                  \
  static V round(V x) {                \
    return _mm256_round_##ps(x, mode); \
  }                                    \
  static bool has_nan(V a, V b) { return _mm256_movemask_##ps(_mm256_cmp_##ps(a, b, _CMP_UNORD_Q)); }
#endif

#define ACCARRAY_INSTRUCTIONS(Lane, ps)                                               \
  template <>                                                                         \
  struct Instructions<cpu::Native<Lane>> {                                            \
    using V = cpu::Native<Lane>;                                                      \
    ACCARRAY_BY_WIDTH(ps)                                                             \
    static V multiply_add(V a, V b, V c) { return ACCARRAY_MM(fmadd_##ps)(a, b, c); } \
    static V plus(V a, V b) { return multiply_add(b, opaque(splat<V>(1)), a); }       \
    static V lesser(V a, V b) { return ACCARRAY_MM(min_##ps)(a, b); }                 \
    static V greater(V a, V b) { return ACCARRAY_MM(max_##ps)(a, b); }                \
    static V square_root(V x) { return ACCARRAY_MM(sqrt_##ps)(x); }                   \
    static V round_to_nearest(V x) { return round<_MM_FROUND_TO_NEAREST_INT>(x); }    \
    static V round_down(V x) { return round<_MM_FROUND_TO_NEG_INF>(x); }              \
  };
ACCARRAY_INSTRUCTIONS(float, ps)
ACCARRAY_INSTRUCTIONS(double, pd)
#undef ACCARRAY_INSTRUCTIONS
#undef ACCARRAY_BY_WIDTH
#undef ACCARRAY_MM

// The masks that comparisons of those vectors give.
template <class Mask>
  requires(sizeof(Mask) == cpu::vector_bytes &&
           (same<LaneOf<Mask>, i32> || same<Mask, decltype(cpu::Native<double>{} < 0)>))
struct Instructions<Mask> {
  static bool all(Mask mask) {
#if defined(ACCARRAY_AVX512)
    return !_mm512_testn_epi32_mask(__m512i(mask), __m512i(mask));
#else
    return _mm256_movemask_epi8(__m256i(mask)) == -1;
#endif
  }
};

#endif

}  // namespace
}  // namespace accarray
