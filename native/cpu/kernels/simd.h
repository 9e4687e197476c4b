// Vectors of the hardware's width. Every intrinsic that moves data is here, each in a place where
// g++ 12 makes poor code of the portable form beside it.
#pragma once

#include <utility>

#if defined(__AVX2__)
// g++ 12 warns about values that its own header leaves undefined on purpose.
#pragma GCC diagnostic push
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "layout/view.h"
#include "shared/dtypes.h"

namespace accarray::cpu {
namespace {

#if defined(ACCARRAY_VECTOR_BYTES)  // Runs the portable forms at a width that the machine lacks.
constexpr int vector_bytes = ACCARRAY_VECTOR_BYTES;
#elif defined(__AVX512F__)
#define ACCARRAY_AVX512
constexpr int vector_bytes = 64;
#elif defined(__AVX2__)
#define ACCARRAY_AVX2
constexpr int vector_bytes = 32;
#else
#if defined(__aarch64__)
#define ACCARRAY_NEON
#endif
constexpr int vector_bytes = 16;
#endif

template <class T>
constexpr int lanes = vector_bytes / sizeof(T);
template <class T>
using Native = Vector<T, lanes<T>>;
template <class V>
constexpr int lanes_of = Lanes<V>::count;

using HalfBits = Vector<u16, lanes<float>>;
using HalfOfFloats = Vector<float, lanes<double>>;

template <class T>
T read(const char* from) {
  T value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void write(char* to, T value) {
  __builtin_memcpy(to, &value, sizeof value);
}

// Copies fewer than `limit` bytes, a power of two, without calling memcpy.
template <int limit>
void copy_few(const char* from, char* to, Size bytes) {
  constexpr int piece = limit / 2;
  if (bytes >= piece) {
    const Size last = bytes & (piece - 1);
    __builtin_memcpy(to, from, piece);
    __builtin_memcpy(to + last, from + last, piece);
  } else if constexpr (piece > 1) {
    copy_few<piece>(from, to, bytes);
  }
}

// Calls `body(i)` for each i below `count`, with i a constant.
template <int count, class F>
void unrolled(F body) {
  [&]<int... i>(std::integer_sequence<int, i...>) {
    (body(std::integral_constant<int, i>{}), ...);
  }(std::make_integer_sequence<int, count>{});
}

// Calls `body.operator()<i>()` for i = first, 2 * first, ... below `limit`.
template <int first, int limit, class F>
void doubling(F body) {
  if constexpr (first < limit) {
    body.template operator()<first>();
    doubling<2 * first, limit>(body);
  }
}

template <auto source, class V, int... i>
auto shuffle(V a, V b, std::integer_sequence<int, i...>) {
  return __builtin_shufflevector(a, b, source(i)...);
}

// A vector of `count` lanes, of which lane i is lane `source(i)` of a followed by b.
template <int count, auto source, class V>
auto shuffle(V a, V b) {
  return shuffle<source>(a, b, std::make_integer_sequence<int, count>{});
}

template <int first, int step = 1>
constexpr int lanes_from(int i) {
  return first + i * step;
}

template <int distance>
constexpr int partner(int lane) {
  return lane ^ distance;
}

template <int half, class V>
auto half_of(V v) {
#if defined(ACCARRAY_AVX512) || defined(ACCARRAY_AVX2)
  using Half = Vector<LaneOf<V>, lanes_of<V> / 2>;
  if constexpr (half == 1 && sizeof(V) == 32) return Half(_mm256_extracti128_si256(__m256i(v), 1));
#endif
  return shuffle<lanes_of<V> / 2, lanes_from<half * lanes_of<V> / 2>>(v, v);
}

template <class V>
auto concatenate(V low, V high) {
  return shuffle<2 * lanes_of<V>, lanes_from<0>>(low, high);
}

// Reads fewer bytes than a V has, into registers alone: a load of several recent stores would wait for them.
template <class V>
V read_few(const char* from, Size bytes) {
  constexpr Size half = sizeof(V) / 2;
  if constexpr (sizeof(V) > 8) {
    using Half = If<half == 8, u64, Vector<u64, (half + 7) / 8>>;
    const bool is_past_half = bytes >= half;
    const Half rest = read_few<Half>(from + (bytes & half), bytes & (half - 1));
    const Half low = is_past_half ? read<Half>(from) : rest, high = is_past_half ? rest : Half{};
    if constexpr (half == 8)
      return V(Vector<u64, 2>{low, high});
    else
      return V(concatenate(low, high));
  } else {
    auto overlapping = [&]<class Piece> {
      const Size last = bytes - sizeof(Piece);
      return read<Piece>(from) | u64(read<Piece>(from + last)) << 8 * last;
    };
    const u64 word = bytes >= 4   ? overlapping.template operator()<u32>()
                     : bytes >= 2 ? overlapping.template operator()<u16>()
                     : bytes > 0  ? read<u8>(from)
                                  : 0;
    return read<V>(reinterpret_cast<const char*>(&word));
  }
}

// Reads up to a whole V. The rest is 0.
template <class V>
V read_first(const char* from, Size bytes) {
  if (std::size_t(bytes) >= sizeof(V)) return read<V>(from);
#if defined(ACCARRAY_AVX512)
  if constexpr (sizeof(V) == 64) return V(_mm512_maskz_loadu_epi8(_bzhi_u64(-1, bytes), from));
  if constexpr (sizeof(V) == 32) return V(_mm256_maskz_loadu_epi8(_bzhi_u64(-1, bytes), from));
  if constexpr (sizeof(V) == 16) return V(_mm_maskz_loadu_epi8(_bzhi_u64(-1, bytes), from));
#endif
  return read_few<V>(from, bytes);
}

template <class V>
void write_first(char* to, V value, Size bytes) {
  if (std::size_t(bytes) >= sizeof(V)) return write(to, value);
#if defined(ACCARRAY_AVX512)
  if constexpr (sizeof(V) == 64) return _mm512_mask_storeu_epi8(to, _bzhi_u64(-1, bytes), __m512i(value));
  if constexpr (sizeof(V) == 32) return _mm256_mask_storeu_epi8(to, _bzhi_u64(-1, bytes), __m256i(value));
  if constexpr (sizeof(V) == 16) return _mm_mask_storeu_epi8(to, _bzhi_u64(-1, bytes), __m128i(value));
#endif
  char padded[sizeof(V)];
  write(padded, value);
  copy_few<sizeof(V)>(padded, to, bytes);
}

template <class V>
V lane_numbers() {
  V numbers = {};
  for (int i = 0; i < lanes_of<V>; ++i) numbers[i] = i;
  return numbers;
}

// Converts to a lane type at least as wide.
template <class T, class V>
Like<T, V> widen_lanes(V v) {
  if constexpr (same<V, HalfOfFloats> && same<T, double>) {
#if defined(ACCARRAY_AVX512)
    return _mm512_cvtps_pd(v);
#elif defined(ACCARRAY_AVX2)
    return _mm256_cvtps_pd(v);
#endif
  }
#if defined(ACCARRAY_AVX512) || defined(ACCARRAY_AVX2)
  if constexpr (same<V, Vector<float, 2>> && same<T, double>)
    return _mm_cvtps_pd(_mm_castpd_ps(_mm_set_sd(__builtin_bit_cast(double, v))));
#endif
#if defined(ACCARRAY_AVX512)
  if constexpr (same<V, Vector<u8, 16>> && sizeof(T) == 4)
    return Like<T, V>(_mm512_cvtepu8_epi32(__m128i(v)));
  if constexpr (same<V, Vector<u8, 8>> && sizeof(T) == 8)
    return Like<T, V>(_mm512_cvtepu8_epi64(_mm_cvtsi64_si128(i64(v))));
#elif defined(ACCARRAY_AVX2)
  if constexpr (same<V, Vector<u8, 8>> && sizeof(T) == 4)
    return Like<T, V>(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(i64(v))));
  if constexpr (same<V, Vector<u8, 4>> && sizeof(T) == 8)
    return Like<T, V>(_mm256_cvtepu8_epi64(_mm_cvtsi32_si128(i32(v))));
#endif
  return convert<T>(v);
}

// Converts to a lane type at most as wide. Where it can, it raises no flags: a result that is out of its own
// dtype's range is no reason to redo a call.
template <class T, class V>
Like<T, V> narrow_lanes(V v) {
#if defined(ACCARRAY_AVX512)
  if constexpr (same<V, Native<double>> && same<T, float>)
    return _mm512_cvt_roundpd_ps(v, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
#endif
  return convert<T>(v);
}

// Reads a vector from memory 16 bytes at a time, `stride` apart.
template <class V>
V read_segments(const char* from, Size stride) {
  if constexpr (sizeof(V) == 16) {
    return read<V>(from);
  } else {
    using Half = Vector<LaneOf<V>, lanes_of<V> / 2>;
    Half low = read_segments<Half>(from, stride);
    Half high = read_segments<Half>(from + stride * Size(sizeof(Half) / 16), stride);
#if defined(ACCARRAY_AVX512)
    if constexpr (sizeof(V) == 64)
      return V(_mm512_inserti64x4(_mm512_castsi256_si512(__m256i(low)), __m256i(high), 1));
#endif
#if defined(ACCARRAY_AVX512) || defined(ACCARRAY_AVX2)
    if constexpr (sizeof(V) == 32) return V(_mm256_set_m128i(__m128i(high), __m128i(low)));
#endif
    return concatenate(low, high);
  }
}

template <int index, class V>
auto segment_of(V v) {
  constexpr int per_half = sizeof(V) / 32;
  if constexpr (per_half == 0)
    return v;
  else
    return segment_of<index % per_half>(half_of<index / per_half>(v));
}

template <class Half>
Native<float> widen_halves(HalfBits bits) {
#if defined(ACCARRAY_AVX512)
  if constexpr (same<Half, Float16>) return _mm512_cvtph_ps(__m256i(bits));
  const __m512i upper_places = __m512i(lane_numbers<Native<u32>>() << 16);
  return Native<float>(
      _mm512_maskz_permutexvar_epi16(0xAAAAAAAA, upper_places, _mm512_castsi256_si512(__m256i(bits))));
#elif defined(ACCARRAY_AVX2)
  if constexpr (same<Half, Float16>) return _mm256_cvtph_ps(__m128i(bits));
  const __m256i spread = _mm256_setr_epi16(-1, 0x0100, -1, 0x0302, -1, 0x0504, -1, 0x0706, -1, 0x0908, -1,
                                           0x0B0A, -1, 0x0D0C, -1, 0x0F0E);
  return Native<float>(_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(__m128i(bits)), spread));
#elif defined(ACCARRAY_NEON)
  if constexpr (same<Half, Float16>) return vcvt_f32_f16(float16x4_t(bits));
  return Native<float>(vshll_n_u16(bits, 16));
#else
  return Half::widen(bits);
#endif
}

using FewHalfBits = Vector<u16, lanes<double>>;

// As many as there are lanes of float64.
template <class Half>
HalfOfFloats widen_few_halves(FewHalfBits bits) {
#if defined(ACCARRAY_AVX512)
  if constexpr (same<Half, Float16>) return _mm256_cvtph_ps(__m128i(bits));
  return HalfOfFloats(_mm256_slli_epi32(_mm256_cvtepu16_epi32(__m128i(bits)), 16));
#elif defined(ACCARRAY_AVX2)
  const __m128i low = _mm_cvtsi64_si128(i64(bits));
  if constexpr (same<Half, Float16>) return _mm_cvtph_ps(low);
  return HalfOfFloats(_mm_unpacklo_epi16(__m128i{}, low));
#else
  return half_of<0>(widen_halves<Half>(concatenate(bits, bits)));
#endif
}

template <int count, int half>
constexpr int halves_of_pairs(int i) {
  return i / 2 * 2 + half + i % 2 * count;
}

// Rounds to bfloat16 from the halves of each float: up where the lower is over a tie, or at an odd one.
template <class V>
V round_halves(V upper, V lower) {
  return (lower | (upper & 1)) > 0x8000 ? upper + 1 : upper;
}

// The lanes of `even` and `odd` as bfloat16, alternating. Any NaN was computed from halves.
template <class V>
Like<u32, V> round_pairs(V even, V odd) {
#if defined(ACCARRAY_AVX512)
  constexpr int n = 2 * lanes_of<V>;
  using Halves = Vector<u16, n>;
  const Halves upper = shuffle<n, halves_of_pairs<n, 1>>(Halves(even), Halves(odd)),
               lower = shuffle<n, halves_of_pairs<n, 0>>(Halves(even), Halves(odd));
  return Like<u32, V>(round_halves(upper, lower));
#else
  const auto first = BFloat16::round_arithmetic(even) >> 16, second = BFloat16::round_arithmetic(odd);
#if defined(ACCARRAY_AVX2)
  if constexpr (sizeof(V) == 32)
    return Like<u32, V>(_mm256_blend_epi16(__m256i(first), __m256i(second), 0xAA));
#endif
  return first | (second & 0xFFFF0000);
#endif
}

// A byte of 0 or 1 for each lane of two comparisons.
template <class Mask>
Vector<u8, 2 * lanes_of<Mask>> booleans(Mask first, Mask second) {
  using Bytes = Vector<u8, 2 * lanes_of<Mask>>;
  [[maybe_unused]] constexpr int n = lanes_of<Mask>;
#if defined(ACCARRAY_AVX512)
  if constexpr (n == 16)
    return Bytes(_mm256_maskz_set1_epi8(
        _mm512_kunpackw(_mm512_movepi32_mask(__m512i(second)), _mm512_movepi32_mask(__m512i(first))), 1));
  else
    return Bytes(_mm_maskz_set1_epi8(
        _mm512_kunpackb(_mm512_movepi64_mask(__m512i(second)), _mm512_movepi64_mask(__m512i(first))), 1));
#elif defined(ACCARRAY_AVX2)
  const __m256i words = _mm256_permute4x64_epi64(_mm256_packs_epi32(__m256i(first), __m256i(second)), 0xD8);
  const __m128i bytes = _mm_packs_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
  if constexpr (n == 8)
    return Bytes(bytes) & 1;
  else
    return Bytes(_mm_cvtsi128_si64(_mm_packs_epi16(bytes, bytes))) & 1;
#else
  return Bytes(concatenate(convert<u8>(first), convert<u8>(second))) & 1;
#endif
}

// `arithmetic` promises that any NaN was computed from halves.
template <class Half, bool arithmetic>
HalfBits narrow_to_halves(Native<float> v) {
  if constexpr (same<Half, BFloat16>) {
#if defined(ACCARRAY_AVX512)
    const Native<u16> halves = Native<u16>(v);
    if constexpr (arithmetic)
      return round_halves(half_of<0>(shuffle<32, lanes_from<1, 2>>(halves, halves)),
                          half_of<0>(shuffle<32, lanes_from<0, 2>>(halves, halves)));
#endif
    auto rounded = arithmetic ? BFloat16::round_arithmetic(v) : BFloat16::round(v);
#if defined(ACCARRAY_AVX2)
    const __m256i gather = _mm256_set1_epi64x(0x0F0E0B0A07060302);
    __m256i packed = _mm256_shuffle_epi8(__m256i(rounded), gather);
    return HalfBits(
        _mm_blend_epi32(_mm256_castsi256_si128(packed), _mm256_extracti128_si256(packed, 1), 0xC));
#else
    return convert<u16>(rounded >> 16);
#endif
  } else {
#if defined(ACCARRAY_AVX512)
    HalfBits narrowed;  // Raises no flags, as in narrow_lanes. g++ 12 has no intrinsic for that.
    asm("vcvtps2ph $0, %{sae%}, %1, %0" : "=v"(narrowed) : "v"(v));
    return narrowed;
#elif defined(ACCARRAY_AVX2)
    return HalfBits(_mm256_cvtps_ph(v, _MM_FROUND_TO_NEAREST_INT));
#elif defined(ACCARRAY_NEON)
    return HalfBits(vcvt_f16_f32(v));
#else
    return Float16::narrow(v);
#endif
  }
}

template <class Half, bool arithmetic>
FewHalfBits narrow_to_few_halves(HalfOfFloats v) {
#if defined(ACCARRAY_AVX512)
  if constexpr (same<Half, Float16>)
    return half_of<0>(narrow_to_halves<Half, arithmetic>(_mm512_zextps256_ps512(v)));
  return convert<u16>((arithmetic ? BFloat16::round_arithmetic(v) : BFloat16::round(v)) >> 16);
#else
  return half_of<0>(narrow_to_halves<Half, arithmetic>(concatenate(v, v)));
#endif
}

}  // namespace
}  // namespace accarray::cpu
