// Fills contiguous runs: by a cast between any pair of dtypes, or with a ramp.
#include "cpu/kernels/access.h"
#include "cpu/kernels/element_types.h"
#include "cpu/kernels/instruction_set.h"

namespace accarray::cpu::ACCARRAY_ISA {
namespace {

template <class From, class To, class Convert>
void convert_each(const char* __restrict from, char* __restrict to, Size count, Convert convert) {
  for (Size i = 0; i < count; ++i)
    write<To>(to + i * sizeof(To), convert(read<From>(from + i * sizeof(From))));
}

template <class From>
[[gnu::flatten]] void prepare_for_half(const char* from, char* to, Size count) {
  convert_each<From, float>(from, to, count, [](From value) {
    if constexpr (same<From, Bool>)
      return cast<float>(value);
    else
      return float_for_half(cast<PartOf<From>>(value));
  });
}

// Halves have vector conversions to and from float only, so their other casts take two steps.
[[gnu::noinline]] void through_float(Cast first, Cast second, const char* from, Size from_size, char* to,
                                     Size to_size, Size count) {
  constexpr Size block = 512;
  alignas(64) char floats[block * sizeof(float)];
  for (Size i = 0; i < count; i += block) {
    first(from + i * from_size, floats, lesser(block, count - i));
    second(floats, to + i * to_size, lesser(block, count - i));
  }
}

template <class From, class To>
[[gnu::flatten]] void cast_run(const char* from, char* to, Size count) {
  using V = Native<float>;
  if constexpr (same<From, To>) {
    copy_bytes(from, to, count * sizeof(To));
  } else if constexpr ((is_half<From> && same<To, float>) || (same<From, float> && is_half<To>)) {
    Size i = 0;
    constexpr int width = lanes<float>, step = 32;
    for (; i + step <= count; i += step) {
      // Past the end, another thread may be writing.
      if ((count - i) * Size(sizeof(To)) > prefetch_distance)
        prefetch_ahead<step * sizeof(To)>(to + i * sizeof(To));
      prefetch_ahead<step * sizeof(From)>(from + i * sizeof(From));
      unrolled<step / width>([&](int j) {
        store<To>(to + (i + j * width) * sizeof(To), load<From, V>(from + (i + j * width) * sizeof(From)));
      });
    }
    for (; i < count; i += width) {
      const Size left = lesser<Size>(width, count - i);
      store_first<To>(to + i * sizeof(To), load_first<From, V>(from + i * sizeof(From), left), left);
    }
  } else if constexpr (same<From, c64> && same<To, Bool>) {
    convert_each<u64, u8>(from, to, count, [](u64 bits) { return (bits & 0x7FFFFFFF7FFFFFFF) != 0; });
  } else if constexpr (parts<From> == 2 && parts<To> == 2) {
    cast_run<PartOf<From>, PartOf<To>>(from, to, 2 * count);
  } else if constexpr (is_half<From> && !same<To, Bool>) {
    through_float(cast_run<From, float>, cast_run<float, To>, from, sizeof(From), to, sizeof(To), count);
  } else if constexpr (is_half<To>) {
    through_float(prepare_for_half<From>, cast_run<float, To>, from, sizeof(From), to, sizeof(To), count);
  } else {
    convert_each<From, To>(from, to, count, [](From value) { return cast<To>(value); });
  }
}

template <class From, class... To>
constexpr Cast casts_from[] = {cast_run<From, To>...};

template <class... T>
Cast find_among(Types<T...>, DType from, DType to) {
  static constexpr const Cast* table[] = {casts_from<T, T...>...};
  return table[int(from)][int(to)];
}

}  // namespace

Cast find_cast(DType from, DType to) { return find_among(AllTypes{}, from, to); }

template <class T>
void write_ramp(T start, T step, Size first, int count, char* to) {
  for (int i = 0; i < count; ++i) write<T>(to + i * sizeof(T), (T(first) + T(i)) * step + start);
}
template void write_ramp(double, double, Size, int, char*);
template void write_ramp(std::uint64_t, std::uint64_t, Size, int, char*);

}  // namespace accarray::cpu::ACCARRAY_ISA
