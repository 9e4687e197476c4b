// Lets one template serve a scalar and a vector of any width.
//
// Headers in shared/ include nothing standard, so that NVRTC can compile them. Their contents have internal
// linkage: otherwise the linker could put an AVX-512 copy of a function on the baseline path.
#pragma once

#ifdef __CUDA_ARCH__
#define ACCARRAY_UNROLL _Pragma("unroll")
#else
#define ACCARRAY_UNROLL _Pragma("GCC unroll 8")
#endif

namespace accarray {
namespace {

using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;

template <class A, class B>
constexpr bool same = false;
template <class A>
constexpr bool same<A, A> = true;

template <bool condition, class Then, class Else>
struct Choose {
  using Type = Then;
};
template <class Then, class Else>
struct Choose<false, Then, Else> {
  using Type = Else;
};
template <bool condition, class Then, class Else>
using If = typename Choose<condition, Then, Else>::Type;

template <class V>
struct Lanes {
  using Lane = V;
  template <class T>
  using Like = T;
  template <class T>
  static T convert(V v) {
    return static_cast<T>(v);
  }
  template <class F, class... More>
  static V each(F function, V v, More... more) {
    return function(v, more...);
  }
};

#ifndef __CUDACC_RTC__
template <class T, int count>
struct VectorOf {
  typedef T Type __attribute__((vector_size(sizeof(T) * count)));
};
template <class T, int count>
using Vector = typename VectorOf<T, count>::Type;

template <class T>
struct Bare {
  using Type = T;
};
template <class T>
struct Bare<T&> : Bare<T> {};
template <class T>
struct Bare<T&&> : Bare<T> {};

template <class V>
  requires requires(V v) { v[0]; }
struct Lanes<V> {
  using Lane = typename Bare<decltype(V{}[0])>::Type;
  static constexpr int count = sizeof(V) / sizeof(Lane);
  template <class T>
  using Like = Vector<T, sizeof(V) / sizeof(Lane)>;
  template <class T>
  static Like<T> convert(V v) {
    return __builtin_convertvector(v, Like<T>);
  }
  template <class F, class... More>
  static V each(F function, V v, More... more) {
    for (int i = 0; i < count; ++i) v[i] = function(v[i], more[i]...);
    return v;
  }
};
#endif

template <class V>
using LaneOf = typename Lanes<V>::Lane;

// As many lanes as V has, of type T.
template <class T, class V>
using Like = typename Lanes<V>::template Like<T>;

template <class T, class V>
Like<T, V> convert(V v) {
  return Lanes<V>::template convert<T>(v);
}

template <class T, class V>
Like<T, V> reinterpret(V v) {
  return __builtin_bit_cast(Like<T, V>, v);
}

// What an instruction set does to V in one step. The CPU's kernels specialise it.
template <class V>
struct Instructions {};

// Returns the instruction's result where V has one. What follows it in a function is the portable form.
#define ACCARRAY_PREFER(call) \
  if constexpr (requires { Instructions<V>::call; }) return Instructions<V>::call

// Applies a scalar function lane by lane, for what has no vector form.
template <class F, class V, class... More>
V each_lane(F function, V v, More... more) {
  return Lanes<V>::each(function, v, more...);
}

template <class V>
bool all_lanes_are(V mask) {
  ACCARRAY_PREFER(all(mask));
  if constexpr (requires { mask[0]; }) {
    auto all = mask[0];
    for (int i = 1; i < Lanes<V>::count; ++i) all &= mask[i];
    return all;
  } else {
    return mask;
  }
}

// Subtracting zero keeps -0.0, so the compiler drops it. Adding zero would not.
template <class V>
V splat(LaneOf<V> value) {
  return value - V{};
}

template <class V>
V lesser(V a, V b) {
  ACCARRAY_PREFER(lesser(a, b));
  return a < b ? a : b;
}

template <class V>
V greater(V a, V b) {
  ACCARRAY_PREFER(greater(a, b));
  return a > b ? a : b;
}

// The parts of an input, or the state of an operator.
template <class V, int count>
struct Fields {
  V at[count];
  V& operator[](int i) { return at[i]; }
  const V& operator[](int i) const { return at[i]; }
};

template <int count, class F>
auto make_fields(F field) {
  Fields<decltype(field(0)), count> made;
  ACCARRAY_UNROLL
  for (int i = 0; i < count; ++i) made[i] = field(i);
  return made;
}

template <class Mask, class V, int count>
Fields<V, count> select(Mask mask, Fields<V, count> a, Fields<V, count> b) {
  return make_fields<count>([&](int i) { return mask ? a[i] : b[i]; });
}

}  // namespace
}  // namespace accarray
