// One line of a sort, and what every algorithm does to it.
#pragma once

#include <cstring>

#include "cpu/kernels/element_types.h"
#include "cpu/memory.h"
#include "shared/sort_keys.h"

namespace accarray::cpu {
namespace {

template <class Key>
KeyCodec<Key> codec_for(DType dtype, bool descending) {
  using Sortable = Types<Bool, i8, i16, i32, i64, u8, u16, u32, u64, BFloat16, Float16, float, double>;
  return for_dtype(Sortable{}, dtype, [=]<class T> { return codec_of<T, Key>(descending); });
}

// Calls `body.operator()<Key>()` with the unsigned type of a dtype's size.
template <class Body>
void with_key_type(DType dtype, Body body) {
  switch (size_of(dtype)) {
    case 1:
      return body.template operator()<u8>();
    case 2:
      return body.template operator()<u16>();
    case 4:
      return body.template operator()<u32>();
    default:
      return body.template operator()<u64>();
  }
}

// Elements at any stride and alignment.
template <class T>
struct Line {
  char* data;
  Size stride = sizeof(T);

  T operator[](Size i) const {
    T value;
    std::memcpy(&value, data + i * stride, sizeof value);
    return value;
  }
  void set(Size i, T value) const { std::memcpy(data + i * stride, &value, sizeof value); }
  bool is_dense() const { return stride == sizeof(T); }
  // Outputs and buffers are aligned.
  T* dense() const { return reinterpret_cast<T*>(data); }
};

template <class T>
Line<T> line_of(T* data) {
  return {reinterpret_cast<char*>(data)};
}

// to[i] = function(from[first + i], first + i), with vectors where the line is dense.
template <class T, class U, class Function>
void transform(Line<T> from, Size first, Size count, U* to, Function function) {
  auto run = [&](Line<T> line) {
    for (Size i = 0; i < count; ++i) to[i] = function(line[first + i], first + i);
  };
  if (from.is_dense())
    run({from.data, sizeof(T)});
  else
    run(from);
}

// Sorting by key orders the two zeros, and NaNs, by their bits. A stable sort has them in input order.
template <class Key>
void restore_tie_order(KeyCodec<Key> codec, Line<Key> input, Size length, Line<Key> sorted) {
  if (!codec.is_floating()) return;
  auto first_at_least = [&](Key key) {
    Size low = 0;
    for (Size size = length; size > 1; size -= size / 2)
      low += codec.encode(sorted[low + size / 2 - 1]) < key ? size / 2 : 0;
    return low + (codec.encode(sorted[low]) < key);
  };
  auto restore = [&](Key first_key, Key last_key) {
    Size next = first_at_least(first_key), end = last_key == codec.ones ? length : next;
    if (end == next && next < length && codec.encode(sorted[next]) == first_key)
      end = first_at_least(last_key + 1);
    if (next >= end || sorted[next] == sorted[end - 1]) return;
    auto is_tied = [=](Key value, Size) {
      return Key(Key(codec.encode(value) - first_key) <= Key(last_key - first_key));
    };
    // Ties are usually rare, so whole blocks are ruled out with vectors.
    constexpr Size block = 256;
    for (Size first = 0; first < length && next < end; first += block) {
      const Size count = lesser(block, length - first);
      Key tied[block], any = 0;
      transform(input, first, count, tied, is_tied);
      for (Size i = 0; i < count; ++i) any |= tied[i];
      for (Size i = 0; any && i < count && next < end; next += tied[i++]) sorted.set(next, input[first + i]);
    }
  };
  restore(codec.first_zero, codec.first_zero + 1);
  if (codec.encode(sorted[length - 1]) >= codec.first_nan) restore(codec.first_nan, codec.ones);
}

}  // namespace
}  // namespace accarray::cpu
