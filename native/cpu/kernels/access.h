// Moves elements and operator states between memory and vectors. No address needs to be aligned.
#pragma once

#include "cpu/kernels.h"
#include "cpu/kernels/instructions.h"

namespace accarray::cpu {
namespace {

// A call to memcpy would take longer than a short run does. It is also 15 times slower on Zen 3 if the
// target starts just after the source within their pages.
inline void copy_bytes(const char* from, char* to, Size bytes) {
  if (bytes < vector_bytes) return bytes ? copy_few<vector_bytes>(from, to, bytes) : void();
  const Size lead = (reinterpret_cast<Size>(to) - reinterpret_cast<Size>(from)) & 4095;
  if (bytes > 8 * vector_bytes && (lead == 0 || lead >= 32)) return void(__builtin_memcpy(to, from, bytes));
  for (Size next = 0; next < bytes; next += vector_bytes) {
    const Size at = lesser(next, bytes - vector_bytes);
    write(to + at, read<Native<u64>>(from + at));
  }
}

template <int count, int half>
constexpr int interleaved(int i) {
  return half * count / 2 + i / 2 + i % 2 * count;
}

template <int count>
constexpr int evens_then_odds(int i) {
  return 2 * i % count + 2 * i / count;
}

template <class V>
Fields<V, 2> split_parts(V low, V high) {
  constexpr int n = lanes_of<V>;
  return {shuffle<n, lanes_from<0, 2>>(low, high), shuffle<n, lanes_from<1, 2>>(low, high)};
}

template <int half, class V>
V join_parts(Fields<V, 2> x) {
  return shuffle<lanes_of<V>, interleaved<lanes_of<V>, half>>(x[0], x[1]);
}

// Real elements as memory has them, one for each lane of V.
template <class T, class V>
using Stored = Like<If<is_half<T>, u16, T>, V>;

template <class T, class V>
V decode(Stored<T, V> stored) {
  if constexpr (!is_half<T>)
    return widen_lanes<LaneOf<V>>(stored);
  else if constexpr (same<LaneOf<V>, float>)
    return widen_halves<T>(stored);
  else
    return widen_lanes<double>(widen_few_halves<T>(stored));
}

template <class T, bool arithmetic, class V>
Stored<T, V> encode(V v) {
  if constexpr (!is_half<T>)
    return narrow_lanes<T>(v);
  else if constexpr (same<V, Native<float>>)
    return narrow_to_halves<T, arithmetic>(v);
  else if constexpr (same<V, HalfOfFloats>)
    return narrow_to_few_halves<T, arithmetic>(v);
  else
    return encode<T, arithmetic>(narrow_lanes<float>(rounded_for_half(v)));
}

// Loads up to a vector's worth of elements of type T, part by part. Lanes past `count` are 0. Parts are
// shuffled while they are narrow, which is cheaper.
template <class T, class V>
Fields<V, parts<T>> load_first(const char* from, Size count) {
  using Part = PartOf<T>;
  using Raw = Stored<Part, V>;
  if constexpr (parts<T> == 2) {
    const Size bytes = count * sizeof(T), in_low = lesser<Size>(bytes, sizeof(Raw));
    const auto raw =
        split_parts(read_first<Raw>(from, in_low), read_first<Raw>(from + sizeof(Raw), bytes - in_low));
    return {decode<Part, V>(raw[0]), decode<Part, V>(raw[1])};
  } else {
    return {decode<T, V>(read_first<Raw>(from, count * sizeof(T)))};
  }
}

template <class T, bool arithmetic = false, class V>
void store_first(char* to, Fields<V, parts<T>> x, Size count) {
  using Raw = Stored<PartOf<T>, V>;
  const auto raw = make_fields<parts<T>>([&](int i) { return Raw(encode<PartOf<T>, arithmetic>(x[i])); });
  const Size bytes = count * sizeof(T), in_low = lesser<Size>(bytes, sizeof(Raw));
  if constexpr (parts<T> == 2) {
    write_first(to, join_parts<0>(raw), in_low);
    write_first(to + sizeof(Raw), join_parts<1>(raw), bytes - in_low);
  } else {
    write_first(to, raw[0], bytes);
  }
}

template <class T, class V>
Fields<V, parts<T>> load(const char* from) {
  return load_first<T, V>(from, lanes_of<V>);
}

template <class T, bool arithmetic = false, class V>
void store(char* to, Fields<V, parts<T>> x) {
  store_first<T, arithmetic>(to, x, lanes_of<V>);
}

// One real element as a scalar, or the parts of a complex one as two lanes.
template <class T, class One>
One load_one(const char* from) {
  return widen_lanes<LaneOf<One>>(read<Like<T, One>>(from));
}

// Twice as many halves as V has lanes, as the even elements and the odd ones. Two bfloat16 share a 32-bit
// lane, and part with no shuffle.
template <class T, class V>
Fields<V, 2> load_pairs(const char* from, Size count) {
  if constexpr (same<T, BFloat16>) {
    const auto pairs = read_first<Like<u32, V>>(from, count * sizeof(T));
    return {widen_lanes<LaneOf<V>>(reinterpret<float>(pairs << 16)),
            widen_lanes<LaneOf<V>>(reinterpret<float>(pairs & 0xFFFF0000))};
  } else {
    const auto floats = load_first<T, Native<float>>(from, count)[0];
    const auto parted = shuffle<lanes<float>, evens_then_odds<lanes<float>>>(floats, floats);
    return {widen_lanes<double>(half_of<0>(parted)), widen_lanes<double>(half_of<1>(parted))};
  }
}

template <class T, class V>
void store_pairs(char* to, V even, V odd, Size count) {
  const auto first = narrow_lanes<float>(even), second = narrow_lanes<float>(odd);
  if constexpr (same<T, BFloat16>) {
    write_first(to, round_pairs(first, second), count * sizeof(T));
  } else {
    const auto floats = shuffle<lanes<float>, interleaved<lanes<double>, 0>>(first, second);
    write_first(to, narrow_to_halves<T, true>(floats), count * sizeof(T));
  }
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

template <int streams, int parity>
constexpr int alternate_elements(int lane) {
  return (lane / streams * 2 + parity) * streams + lane % streams;
}

// Combines the lanes of each of `count` states, neighbour with neighbour, and packs the results in order.
template <class Op, int streams, int count, class State>
State combine_lanes(const State* states) {
  if constexpr (count == 1) {
    return states[0];
  } else {
    const State a = combine_lanes<Op, streams, count / 2>(states),
                b = combine_lanes<Op, streams, count / 2>(states + count / 2);
    return Op::combine(shuffle_fields<alternate_elements<streams, 0>>(a, b),
                       shuffle_fields<alternate_elements<streams, 1>>(a, b));
  }
}

template <class Op, class Lane, int streams>
void reset_states(States states, Size count) {
  for (Size i = 0; i < (count + state_padding(sizeof(Lane))) * streams; i += lanes<Lane>) {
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

// Far enough to cover the latency of main memory. A loop that does little more than load is faster without.
constexpr Size prefetch_distance = 2048;

template <Size bytes>
void prefetch_ahead(const char* from) {
  for (Size i = 0; i < bytes; i += 64) __builtin_prefetch(from + prefetch_distance + i);
}

// For a loop that takes `bytes` at a time. Fetches the next four pages side by side.
template <Size bytes>
void prefetch_abreast(const char* from) {
  constexpr std::uintptr_t page = 4096, pages = 4, piece = bytes < 64 ? 64 : bytes;
  const auto at = reinterpret_cast<std::uintptr_t>(from), index = at / piece % (pages * page / piece);
  const auto next = (at | (pages * page - 1)) + 1 + index % pages * page + index / pages * piece;
  for (Size i = 0; i < bytes; i += 64) __builtin_prefetch(reinterpret_cast<char*>(next + i));
  asm volatile("");  // g++ drops a call that does nothing but prefetch.
}

// A sweep down the rows reads more streams than the hardware's prefetcher follows, so each strip of `bytes`
// fetches its share of the next sweep. Short rows with no gaps are fetched in the order of memory.
template <Size bytes>
class NextSweep {
 public:
  // The strip starts `left` bytes into rows of `width` bytes.
  NextSweep(Rows rows, Size width, Size top, Size bottom, Size left) {
    const bool is_dense = rows.stride == width;
    next_ = rows.data + bottom * rows.stride + (is_dense ? left * (bottom - top) : left);
    step_ = is_dense ? bytes : rows.stride;
  }

  void prefetch_row() {
    for (Size i = 0; i < bytes; i += 64) __builtin_prefetch(next_ + i, 0, 2);
    next_ += step_;
  }

 private:
  const char* next_;
  Size step_;
};

// How many rows a column kernel takes in one sweep. Distant rows are separate streams, of which the
// prefetcher and the cache's ways can serve only a few. Rows that are whole pages apart all share one set,
// and narrower vectors come back to each line.
constexpr Size sweep_height(Size row_stride) {
  if (-1024 <= row_stride && row_stride <= 1024) return block_depth;
  return row_stride % 4096 == 0 && vector_bytes < 64 ? 4 : 8;
}

}  // namespace
}  // namespace accarray::cpu
