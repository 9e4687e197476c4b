// A sorting network in which each lane sorts a line of its own, so that no step needs a shuffle.
#include <limits>

#include "cpu/kernels/element_types.h"
#include "cpu/kernels/instruction_set.h"
#include "cpu/kernels/simd.h"

namespace accarray::cpu::ACCARRAY_ISA {
namespace {

// Bitonic sort in the form whose comparators all point one way. Rows past the end then act as the greatest
// key and never move, so any length works. Up to three layers run in registers between loads and stores.
template <class Key>
struct Network {
  using V = Native<Key>;
  static constexpr Key greatest = std::numeric_limits<Key>::max();

  static void order(V& low, V& high) {
    V least = lesser(low, high);
    high = greater(low, high);
    low = least;
  }

  // Layers at distances count / 2, ..., 1. `mirrored` makes the first compare the two ends inwards.
  template <int count, bool mirrored>
  static void merge(V* v) {
    if constexpr (count > 1) {
      unrolled<count / 2>([&](int i) { order(v[i], v[mirrored ? count - 1 - i : i + count / 2]); });
      merge<count / 2, false>(v);
      merge<count / 2, false>(v + count / 2);
    }
  }

  template <int count>
  static void sort_registers(V* v) {
    if constexpr (count > 1) {
      sort_registers<count / 2>(v);
      sort_registers<count / 2>(v + count / 2);
      merge<count, true>(v);
    }
  }

  // Runs `layers` on each set of `count` rows that are `gap` apart.
  template <int count, bool mirrored, class Layers>
  static void pass(char* rows, Size length, Size gap, Layers layers) {
    for (Size group = 0; group + gap < length; group += count * gap) {
      auto run_group = [&](auto is_whole) {
        for (Size offset = 0; offset < gap; ++offset) {
          auto row = [&](int i) {
            return group + i * gap + (mirrored && i >= count / 2 ? gap - 1 - offset : offset);
          };
          for (Size byte = 0; byte < network_row_bytes; byte += vector_bytes) {
            V v[count];
            unrolled<count>([&](int i) {
              v[i] = is_whole || row(i) < length ? read<V>(rows + row(i) * network_row_bytes + byte)
                                                 : splat<V>(greatest);
            });
            layers(v);
            unrolled<count>([&](int i) {
              if (is_whole || row(i) < length) write(rows + row(i) * network_row_bytes + byte, v[i]);
            });
          }
        }
      };
      if (group + count * gap <= length)
        run_group(std::true_type{});
      else
        run_group(std::false_type{});
    }
  }

  template <int count, bool mirrored>
  [[gnu::flatten, gnu::noinline]] static void merge_pass(char* rows, Size length, Size span) {
    pass<count, mirrored>(rows, length, span / count, [](V* v) { merge<count, mirrored>(v); });
  }

  [[gnu::flatten]] static void sort(char* rows, Size length) {
    pass<8, false>(rows, length, 1, [](V* v) { sort_registers<8>(v); });
    for (Size size = 16; size / 2 < length; size *= 2) {
      merge_pass<8, true>(rows, length, size);
      Size span = size / 8;
      for (; span >= 8; span /= 8) merge_pass<8, false>(rows, length, span);
      if (span == 4) merge_pass<4, false>(rows, length, span);
      if (span == 2) merge_pass<2, false>(rows, length, span);
    }
  }
};

}  // namespace

SortNetwork find_network(DType dtype) {
  return for_dtype(Types<u8, u16, u32, u64, double>{}, dtype, []<class Key> { return &Network<Key>::sort; });
}

}  // namespace accarray::cpu::ACCARRAY_ISA
