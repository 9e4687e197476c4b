// Unsigned keys whose order is the sort order: NaNs last in both directions.
#pragma once

#include "lanes.h"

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

  static KeyCodec integer(bool is_signed, bool descending) {
    return {descending ? ones : Key(0), 0, is_signed ? sign : Key(0), ones, ones};
  }

  static KeyCodec floating(int mantissa_bits, bool descending) {
    // The bias wraps the NaNs that would come first around to the end.
    Key nans_per_sign = Key((Key(1) << mantissa_bits) - 1);
    Key bias = Key(sign - nans_per_sign);
    return {descending ? sign : Key(0), Key(~sign), bias, Key(bias - 1), Key(0 - 2 * nans_per_sign)};
  }

  bool is_floating() const { return magnitude != 0; }
  Key encode(Key value) const { return Key(reflect(value ^ flip) + bias); }
  Key decode(Key key) const { return reflect(Key(key - bias)) ^ flip; }
  Key tie(Key key) const { return lesser(Key(key + (Key(key == first_zero) & magnitude)), first_nan); }
  Key rank(Key value) const { return tie(encode(value)); }

 private:
  Key reflect(Key value) const { return value ^ (Key(0 - (value >> (bits - 1))) & magnitude); }
};

}  // namespace
}  // namespace accarray
