// How a thread loads and stores elements, and computes on them.
#pragma once

#include "cuda/job.h"

namespace accarray {
namespace {

template <>
struct Instructions<float> {
  static float multiply_add(float a, float b, float c) { return ::fmaf(a, b, c); }
};

template <>
struct Instructions<double> {
  static double multiply_add(double a, double b, double c) { return ::fma(a, b, c); }
};

// Adjacent elements that move in one aligned load or store, of up to 16 bytes. They stay in whole words
// until they are used, so that nothing waits for a load before the next one starts.
template <class T, int size>
struct alignas(size * sizeof(T)) Pack {
  static constexpr int bytes = size * sizeof(T);
  using Word = If<bytes == 1, u8, If<bytes == 2, u16, u32>>;
  Word words[bytes / sizeof(Word)];

  static Pack load(const char* from) { return *reinterpret_cast<const Pack*>(from); }
  void store(char* to) const { *reinterpret_cast<Pack*>(to) = *this; }

  static Pack of(Fields<T, size> elements) { return __builtin_bit_cast(Pack, elements); }
  Fields<T, size> elements() const { return __builtin_bit_cast(Fields<T, size>, *this); }
};

// Adjacent elements, as the aligned packs among them and the few that are left at the two ends.
template <class T, int pack>
struct Span {
  Span(const char* first, i64 count)
      : head(int(lesser<i64>(count, -reinterpret_cast<u64>(first) / sizeof(T) % pack))),
        packs(u64(count - head) / pack),
        ends(int(count - packs * pack)) {}

  i64 place_of_end(int i) const { return i < head ? i : i + packs * pack; }

  const int head;
  const i64 packs;
  const int ends;
};

// A block visits adjacent elements in no particular order, with `batch` loads of each thread in flight.
// `visit(place, pack)` gets a Pack of 16 bytes, or at either end one of a single element.
template <class T, int batch, class Visit>
void for_each_pack(const char* first, int count, Visit visit) {
  constexpr int size = 16 / sizeof(T);
  const Span<T, size> span(first, count);
  for (int done = threadIdx.x; done < int(span.packs); done += batch * block_threads) {
    const int place = span.head + done * size, left = int(span.packs) - done;
    const char* from = first + place * sizeof(T);
    Pack<T, size> packs[batch];
    ACCARRAY_UNROLL
    for (int i = 0; i < batch; ++i) {
      if (i * block_threads < left) packs[i] = Pack<T, size>::load(from + i * block_threads * 16);
    }
    ACCARRAY_UNROLL
    for (int i = 0; i < batch; ++i) {
      if (i * block_threads < left) visit(place + i * block_threads * size, packs[i]);
    }
  }
  if (int(threadIdx.x) < span.ends) {
    const int place = int(span.place_of_end(threadIdx.x));
    visit(place, Pack<T, 1>::load(first + place * sizeof(T)));
  }
}

// The parts of an element as lanes, and back with one rounding.
template <class Lane, class T>
Fields<Lane, parts<T>> to_lanes(T element) {
  if constexpr (parts<T> == 2)
    return {Lane(element.real), Lane(element.imag)};
  else
    return {cast<Lane>(element)};
}

template <class T, class Lane, int n>
T from_lanes(Fields<Lane, n> lanes) {
  if constexpr (n == 2)
    return cast<T>(Complex<Lane>{lanes[0], lanes[1]});
  else
    return cast<T>(lanes[0]);
}

// A GPU has no flags that tell of an overflow, so what the CPU would redo in this dtype starts in it.
template <class T>
using Widest = If<parts<T> == 2, Complex<double>, Wide<T>>;

}  // namespace
}  // namespace accarray
