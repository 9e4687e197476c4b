// How each dtype is stored, accumulated and rounded. No other file decides this.
#pragma once

#include "lanes.h"

namespace accarray {
namespace {

struct Bool {
  u8 byte;
};

struct BFloat16 {
  u16 bits;
  static constexpr int mantissa_bits = 7;

  template <class V>
  static Like<float, V> widen(V bits) {
    return reinterpret<float>(convert<u32>(bits) << 16);
  }

  // Rounds to nearest even, into the upper half of each lane. A NaN must have a clear lower half, as
  // every NaN has that arithmetic makes from widened values.
  template <class V>
  static Like<u32, V> round_arithmetic(V value) {
    auto bits = reinterpret<u32>(value);
    return bits + 0x7FFF + ((bits >> 16) & 1);
  }

  template <class V>
  static Like<u32, V> round(V value) {
    return value == value ? round_arithmetic(value) : reinterpret<u32>(value) | 0x00400000;
  }

  template <class V>
  static Like<u16, V> narrow(V value) {
#if __CUDA_ARCH__ >= 800
    u32 pair;
    asm("cvt.rn.bf16x2.f32 %0, %1, %1;" : "=r"(pair) : "f"(value));
    return u16(pair);
#else
    return convert<u16>(round(value) >> 16);
#endif
  }
};

struct Float16 {
  u16 bits;
  static constexpr int mantissa_bits = 10;

  template <class V>
  static Like<float, V> widen(V bits) {
#ifdef __CUDA_ARCH__
    float converted;
    asm("cvt.f32.f16 %0, %1;" : "=f"(converted) : "h"(bits));
    return converted;
#else
    auto wide = convert<i32>(bits);
    auto magnitude = wide & 0x7FFF;
    auto normal = (magnitude << 13) + (112 << 23);
    auto subnormal = reinterpret<i32>(convert<float>(magnitude) * 0x1p-24f);
    auto result = magnitude < 0x0400 ? subnormal : magnitude < 0x7C00 ? normal : normal | 0x7F800000;
    return reinterpret<float>(result | ((wide ^ magnitude) << 16));
#endif
  }

  template <class V>
  static Like<u16, V> narrow(V value) {
#if __CUDA_ARCH__ >= 800
    u32 pair;  // The conversion of a pair has four times the rate of the single one.
    asm("cvt.rn.f16x2.f32 %0, %1, %1;" : "=r"(pair) : "f"(value));
    return u16(pair);
#elif defined(__CUDA_ARCH__)
    u16 converted;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(converted) : "f"(value));
    return converted;
#else
    using Int = Like<i32, V>;
    Int bits = reinterpret<i32>(value);
    Int magnitude = bits & 0x7FFFFFFF;
    Int normal = (magnitude - (112 << 23) + 0x0FFF + ((magnitude >> 13) & 1)) >> 13;
    // Floats from 0.5 up are spaced as float16's subnormals are, so the addition does the rounding.
    Int subnormal = reinterpret<i32>(reinterpret<float>(magnitude) + 0.5f) - 0x3F000000;
    Int number = magnitude < (113 << 23) ? subnormal : lesser(normal, splat<Int>(0x7C00));
    Int nan = ((magnitude >> 13) & 0x03FF) | 0x7E00;
    return convert<u16>((magnitude > 0x7F800000 ? nan : number) | ((bits >> 16) & 0x8000));
#endif
  }
};

template <class T>
struct Complex {
  T real, imag;
};

template <class T>
struct Parts {
  using Type = T;
  static constexpr int count = 1;
};
template <class T>
struct Parts<Complex<T>> {
  using Type = T;
  static constexpr int count = 2;
};
template <class T>
using PartOf = typename Parts<T>::Type;
template <class T>
constexpr int parts = Parts<T>::count;

template <class T>
constexpr bool is_half = same<T, BFloat16> || same<T, Float16>;
template <class T>
constexpr bool is_floating = is_half<T> || same<PartOf<T>, float> || same<PartOf<T>, double>;

// The narrowest arithmetic type that holds a part of T exactly.
template <class T>
using Exact = If<is_half<T>, float, PartOf<T>>;

// What sums accumulate in between blocks, and within a block.
template <class T>
using Wide = If<is_floating<T>, double, If<same<T, u64>, u64, i64>>;
template <class T>
using BlockSum = If<is_half<T>, float, Wide<T>>;

// A float32 sum may be 64 roundings deep before its error can pass 2^-18 of the sum of magnitudes. A block
// takes 32 of them. The rest are for combining lanes, and for the chunks of a scan.
constexpr int block_depth = 32;
constexpr int max_scan_chunks = 25;

// bfloat16 has float32's range, so a float32 intermediate can overflow or underflow where float64 would not.
template <class T, class Lane>
constexpr bool may_leave_range = same<T, BFloat16> && same<Lane, float>;

// Clears the `count` lowest bits, and sets the one above them if any was set. Rounding the result to at
// least two bits fewer is then the same as rounding the original.
template <class V>
V round_to_odd(V bits, int count) {
  u64 low = (u64(1) << count) - 1;
  return (bits | ((bits & low) + low)) & ~low;
}

// Lanes of float64 that round to either half dtype as before, even if they go through float32.
template <class V>
V rounded_for_half(V value) {
  // 14 significant bits are enough for float16, and still exact among bfloat16's subnormals.
  return reinterpret<double>(round_to_odd(reinterpret<u64>(value), 39));
}

// A float that rounds to either half dtype as `value` itself would.
template <class T>
float float_for_half(T value) {
  if constexpr (same<T, double>) {
    return float(rounded_for_half(value));
  } else if constexpr (sizeof(T) == 8) {
    bool exact = value < T(1LL << 53) && (same<T, u64> || i64(value) > -(1LL << 53));
    return float_for_half(double(exact ? value : T(round_to_odd(u64(value), 11))));
  } else if constexpr (sizeof(T) == 4 && !same<T, float>) {
    return float_for_half(double(value));
  } else {
    return float(value);
  }
}

template <class T>
constexpr T highest_integer = T(~u64(0) >> (64 - 8 * sizeof(T) + (T(-1) < T(0))));

// Truncates, saturates and takes NaN to 0, where C++ would leave the result undefined.
template <class To, class From>
To to_integer(From value) {
  constexpr bool is_signed = To(-1) < To(0);
  constexpr To highest = highest_integer<To>;
  constexpr From lowest = is_signed ? From(-highest - 1) : From(0);
  constexpr From limit = From(highest / 2 + 1) * 2;
  From inside = value < limit ? greater(value, lowest) : From(0);
  return value >= limit ? highest : To(inside);
}

// The value of `value` as another dtype, rounded once. A real dtype takes the real part.
template <class To, class From>
To cast(From value) {
  if constexpr (same<To, From>) {
    return value;
  } else if constexpr (same<From, Bool>) {
    return cast<To>(u8(value.byte != 0));
  } else if constexpr (is_half<From> && same<To, Bool>) {
    return {u8((value.bits & 0x7FFF) != 0)};
  } else if constexpr (is_half<From>) {
    return cast<To>(From::widen(value.bits));
  } else if constexpr (parts<From> == 2) {
    if constexpr (parts<To> == 2)
      return {PartOf<To>(value.real), PartOf<To>(value.imag)};
    else if constexpr (same<To, Bool>)
      return {u8((value.real != 0) | (value.imag != 0))};
    else
      return cast<To>(value.real);
  } else if constexpr (parts<To> == 2) {
    return {PartOf<To>(value), 0};
  } else if constexpr (same<To, Bool>) {
    return {u8(value != 0)};
  } else if constexpr (is_half<To>) {
    return {To::narrow(float_for_half(value))};
  } else if constexpr (is_floating<From> && !is_floating<To>) {
    return to_integer<To>(value);
  } else {
    return To(value);
  }
}

}  // namespace
}  // namespace accarray
