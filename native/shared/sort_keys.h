// Unsigned keys whose order is the sort order: NaNs last in both directions.
#pragma once

#include "dtypes.h"

namespace accarray {
namespace {

// One codec serves every dtype of a width. Keys are one to one with bit patterns, so that values can be
// sorted as keys; `tie` then gives both zeros one key, and all NaNs another.
template <class Key>
struct KeyCodec {
  static constexpr int bits = 8 * sizeof(Key);
  static constexpr Key ones = Key(~Key(0)), sign = Key(Key(1) << (bits - 1));

  Key flip, magnitude, bias;
  Key first_zero, first_nan;  // Both `ones` for integers.

  static constexpr KeyCodec integer(bool is_signed, bool descending) {
    return {descending ? ones : Key(0), 0, is_signed ? sign : Key(0), ones, ones};
  }

  static constexpr KeyCodec floating(int mantissa_bits, bool descending) {
    // The bias wraps the NaNs that would come first around to the end.
    Key nans_per_sign = Key((Key(1) << mantissa_bits) - 1);
    Key bias = Key(sign - nans_per_sign);
    return {descending ? sign : Key(0), Key(~sign), bias, Key(bias - 1), Key(0 - 2 * nans_per_sign)};
  }

  bool is_floating() const { return magnitude != 0; }
  // V is a Key, or a vector of them.
  template <class V>
  V encode(V value) const {
    return V(reflect(V(value ^ flip)) + bias);
  }
  template <class V>
  V decode(V key) const {
    return reflect(V(key - bias)) ^ flip;
  }
  Key tie(Key key) const { return lesser(Key(key + (Key(key == first_zero) & magnitude)), first_nan); }
  Key rank(Key value) const { return tie(encode(value)); }

 private:
  template <class V>
  V reflect(V value) const {
    using Signed = If<bits <= 16, If<bits == 8, i8, i16>, If<bits == 32, i32, i64>>;
    return value ^ (V(reinterpret<Signed>(value) >> (bits - 1)) & magnitude);
  }
};

template <class T>
using KeyOf = If<sizeof(T) <= 2, If<sizeof(T) == 1, u8, u16>, If<sizeof(T) == 4, u32, u64>>;

template <class T, class Key = KeyOf<T>>
constexpr KeyCodec<Key> codec_of(bool descending) {
  if constexpr (is_half<T> && sizeof(Key) == 2)
    return KeyCodec<Key>::floating(T::mantissa_bits, descending);
  else if constexpr (is_floating<T> && sizeof(T) == sizeof(Key))
    return KeyCodec<Key>::floating(same<T, float> ? 23 : 52, descending);
  else
    return KeyCodec<Key>::integer(same<T, i8> || same<T, i16> || same<T, i32> || same<T, i64>, descending);
}

}  // namespace
}  // namespace accarray
