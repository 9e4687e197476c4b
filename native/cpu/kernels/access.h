// Moves elements and operator states between memory and vectors. No address needs to be aligned.
#pragma once

#include "cpu/kernels.h"
#include "cpu/kernels/simd.h"

namespace accarray::cpu {
namespace {

template <int count, int half>
constexpr int interleaved(int i) {
  return half * count / 2 + i / 2 + i % 2 * count;
}

// A vector's worth of elements of type T, part by part.
template <class T, class V>
Fields<V, parts<T>> load(const char* from) {
  using Lane = LaneOf<V>;
  constexpr int n = lanes_of<V>;
  if constexpr (is_half<T>) {
    return {read_halves<T>(from)};
  } else if constexpr (parts<T> == 2) {
    V low = load<PartOf<T>, V>(from)[0], high = load<PartOf<T>, V>(from + n * sizeof(PartOf<T>))[0];
    return {shuffle<n, lanes_from<0, 2>>(low, high), shuffle<n, lanes_from<1, 2>>(low, high)};
  } else {
    return {widen_lanes<Lane>(read<Like<T, V>>(from))};
  }
}

template <class T, bool arithmetic = false, class V>
void store(char* to, Fields<V, parts<T>> x) {
  constexpr int n = lanes_of<V>;
  if constexpr (is_half<T>) {
    write(to, narrow_to_halves<T, arithmetic>(x[0]));
  } else if constexpr (parts<T> == 2) {
    store<PartOf<T>>(to, Fields<V, 1>{shuffle<n, interleaved<n, 0>>(x[0], x[1])});
    store<PartOf<T>>(to + n * sizeof(PartOf<T>), Fields<V, 1>{shuffle<n, interleaved<n, 1>>(x[0], x[1])});
  } else {
    write(to, convert<T>(x[0]));
  }
}

// Copies fewer than `limit` bytes, a power of two, without calling memcpy.
template <int limit>
void copy_few(const char* from, char* to, Size bytes) {
  constexpr int piece = limit / 2;
  if (bytes >= piece) {
    __builtin_memcpy(to, from, piece);
    __builtin_memcpy(to + bytes - piece, from + bytes - piece, piece);
  } else if constexpr (piece > 1) {
    copy_few<piece>(from, to, bytes);
  }
}

// Reads up to a whole V. The rest is 0.
template <class V>
V read_first(const char* from, Size bytes) {
  if (bytes == sizeof(V)) return read<V>(from);
  char padded[sizeof(V)] = {};
  copy_few<sizeof(V)>(from, padded, bytes);
  return read<V>(padded);
}

template <class V>
void write_first(char* to, V value, Size bytes) {
  if (bytes == sizeof(V)) return write(to, value);
  char padded[sizeof(V)];
  write(padded, value);
  copy_few<sizeof(V)>(padded, to, bytes);
}

// Loads up to a vector's worth of elements. Lanes past `count` are 0.
template <class T, class V>
Fields<V, parts<T>> load_first(const char* from, Size count) {
  if (count == lanes_of<V>) return load<T, V>(from);
  char padded[lanes_of<V> * sizeof(T)] = {};
  copy_few<sizeof padded>(from, padded, count * sizeof(T));
  return load<T, V>(padded);
}

template <class T, bool arithmetic = false, class V>
void store_first(char* to, Fields<V, parts<T>> x, Size count) {
  if (count == lanes_of<V>) return store<T, arithmetic>(to, x);
  char padded[lanes_of<V> * sizeof(T)];
  store<T, arithmetic>(padded, x);
  copy_few<sizeof padded>(padded, to, count * sizeof(T));
}

// V is a vector or a scalar, and `index` counts its lanes.
template <class V, int fields>
Fields<V, fields> load_state(States states, Size index) {
  return make_fields<fields>(
      [&](int i) { return read<V>(states.data + i * states.pitch + index * sizeof(LaneOf<V>)); });
}

template <class V, int fields>
void store_state(States states, Size index, Fields<V, fields> state) {
  unrolled<fields>(
      [&](int i) { write(states.data + i * states.pitch + index * sizeof(LaneOf<V>), state[i]); });
}

template <class V, int fields>
Fields<LaneOf<V>, fields> lane_of(Fields<V, fields> state, int lane) {
  return make_fields<fields>([&](int i) { return LaneOf<V>(state[i][lane]); });
}

template <auto source, class V, int fields>
Fields<V, fields> shuffle_fields(Fields<V, fields> a, Fields<V, fields> b) {
  return make_fields<fields>([&](int i) { return shuffle<lanes_of<V>, source>(a[i], b[i]); });
}

template <class Op, class Lane, int streams>
void reset_states(States states, Size count) {
  for (Size i = 0; i < (count + state_padding) * streams; i += lanes<Lane>) {
    store_state(states, i, Op::template identity<Native<Lane>>());
  }
}

template <class T, int streams>
using Interleaved = If<streams == 2, Complex<T>, T>;

// A panel whose columns count lanes. As a copy, it is also safe from aliasing by stores.
template <int streams, class Panel>
Panel in_lanes(Panel panel) {
  panel.columns *= streams;
  return panel;
}

// Far enough ahead to cover the latency of main memory.
constexpr Size prefetch_distance = 2048;

template <Size bytes>
void prefetch(const char* from) {
  for (Size i = 0; i < bytes; i += 64) __builtin_prefetch(from + i);
}

// How many rows a column kernel takes in one sweep. Distant rows are separate streams, of which the
// prefetcher and the cache's ways can serve only a few.
constexpr Size sweep_height(Size row_stride) {
  return -1024 <= row_stride && row_stride <= 1024 ? block_depth : 8;
}

}  // namespace
}  // namespace accarray::cpu
