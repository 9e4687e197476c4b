// Copies a rectangle between any strides. A transposition is what lets short rows use whole vectors.
#include "cpu/kernels/access.h"
#include "cpu/kernels/instruction_set.h"

namespace accarray::cpu::ACCARRAY_ISA {
namespace {

// Transposes a square of side x side items in each 16-byte segment of `side` vectors.
template <class Item>
struct Transposer {
  using V = Native<Item>;
  static constexpr int side = 16 / sizeof(Item), width = lanes<Item>;
  static constexpr Size item = sizeof(Item);

  template <int half>
  static constexpr int zip(int lane) {
    return lane / side * side + half * side / 2 + lane % side / 2 + lane % 2 * width;
  }

  template <int rounds_left = side>
  static void transpose(V (&v)[side]) {
    if constexpr (rounds_left > 1) {
      V zipped[side];
      unrolled<side>([&](auto i) {
        zipped[i] = shuffle<width, zip<decltype(i)::value % 2>>(v[i / 2], v[i / 2 + side / 2]);
      });
      unrolled<side>([&](int i) { v[i] = zipped[i]; });
      transpose<rounds_left / 2>(v);
    }
  }

  // Between `many` runs of `few` items and `few` runs of `many` items. The last square in each direction
  // overlaps the one before it. A run that is shorter than a square's side spills into the next.
  template <bool to_long>
  [[gnu::flatten]] static void run(Rows short_runs, Rows long_runs, Size many, Size few) {
    for (Size next_run = 0; next_run < many; next_run += width) {
      const Size run = lesser(next_run, many - width);
      // Staging alternates with arithmetic, so the hardware's prefetcher falls behind. Fetch the next tile,
      // to the second-level cache only: the buffers fill the first.
      for (Size byte = 0; byte < width * few * item && short_runs.stride == few * item; byte += 64) {
        __builtin_prefetch(short_runs.data + (many + run) * short_runs.stride + byte, 0, 2);
      }
      for (Size next_place = 0; next_place < few; next_place += side) {
        const Size place = lesser(next_place, greater<Size>(few - side, 0));
        char* in_short = short_runs.data + run * short_runs.stride + place * item;
        char* in_long = long_runs.data + place * long_runs.stride + run * item;
        auto long_run = [&](int i) { return in_long + lesser<Size>(i, few - 1) * long_runs.stride; };
        V v[side];
        unrolled<side>([&](int i) {
          v[i] = to_long ? read_segments<V>(in_short + i * short_runs.stride, side * short_runs.stride)
                         : read<V>(long_run(i));
        });
        transpose(v);
        // In both orders, what spills is written before what belongs there.
        if constexpr (to_long) {
          unrolled<side>([&](int i) { write(long_run(side - 1 - i), v[side - 1 - i]); });
        } else {
          unrolled<width>([&](auto i) {
            write(in_short + i * short_runs.stride, segment_of<decltype(i)::value / side>(v[i % side]));
          });
        }
      }
    }
  }

  // `from` has `runs` contiguous runs of `length`. False if that is too small for a vector.
  static bool try_run(Rows from, Rows to, Size runs, Size length) {
    const bool to_long = runs >= length;
    const Size few = lesser(runs, length), many = greater(runs, length);
    const Rows short_runs = to_long ? from : to, long_runs = to_long ? to : from;
    const Size last_runs = few < side ? 2 : 0;  // They take what spills, and are copied item by item.
    if (many < width + last_runs || (last_runs && (3 * few < side || short_runs.stride != few * item)))
      return false;
    (to_long ? run<true> : run<false>)(short_runs, long_runs, many - last_runs, few);
    for (Size run = many - last_runs; run < many; ++run) {
      for (Size place = 0; place < few; ++place) {
        char* in_short = short_runs.data + run * short_runs.stride + place * item;
        char* in_long = long_runs.data + place * long_runs.stride + run * item;
        write(to_long ? in_long : in_short, read<Item>(to_long ? in_short : in_long));
      }
    }
    return true;
  }
};

// Copying alternates with arithmetic, so the hardware's prefetcher falls behind.
constexpr Size ahead = 8192;

template <int count>
constexpr int every_other(int lane) {
  return 2 * lane + (2 * lane >= count);
}

// Returns how many it has copied. The second load of each pair starts early, so as to end on an element.
template <class Item>
Size copy_every_other(const char* from, char* to, Size count) {
  constexpr int width = lanes<Item>;
  Size done = 0;
  for (; done + width <= count; done += width, from += 2 * vector_bytes, to += vector_bytes) {
    for (int byte = 0; byte < 2 * vector_bytes; byte += 64) __builtin_prefetch(from + ahead + byte, 0, 2);
    write(to, shuffle<width, every_other<width>>(read<Native<Item>>(from),
                                                 read<Native<Item>>(from + vector_bytes - sizeof(Item))));
  }
  return done;
}

template <class Item>
[[gnu::flatten]] void copy_run(const char* __restrict from, Size from_stride, char* __restrict to,
                               Size to_stride, Size count) {
  constexpr Size item = sizeof(Item);
  auto copy = [&](Size from_step, Size to_step) {
#pragma GCC unroll 4
    for (Size i = 0; i < count; ++i) write(to + i * to_step, read<Item>(from + i * from_step));
  };
  // Constant strides let the compiler use vectors.
  if (to_stride != item)
    copy(from_stride, to_stride);
  else if (from_stride == item)
    copy_bytes(from, to, count * item);
  else if (from_stride == 0)
    copy(0, item);
  else if (from_stride == -item)
    copy(-item, item);
  else {
    Size i = 0;
    if constexpr (item < 16) i = from_stride == 2 * item ? copy_every_other<Item>(from, to, count) : 0;
    constexpr int group = item < 4 ? 8 : item < 8 ? 4 : 2;
    for (; i + group <= count; i += group) {
      if (from_stride < 64)
        __builtin_prefetch(from + i * from_stride + (from_stride < 0 ? -ahead : ahead), 0, 2);
      unrolled<group>([&](int j) { write(to + (i + j) * item, read<Item>(from + (i + j) * from_stride)); });
    }
    for (; i < count; ++i) write(to + i * item, read<Item>(from + i * from_stride));
  }
}

template <class Item>
void copy_rectangle(Strided from, Strided to, Size rows, Size columns) {
  constexpr Size item = sizeof(Item);
  if constexpr (item < 16) {
    if (from.row_stride == item && to.column_stride == item && from.column_stride != item &&
        Transposer<Item>::try_run({from.data, from.column_stride}, {to.data, to.row_stride}, columns, rows))
      return;
    if (from.column_stride == item && to.row_stride == item && to.column_stride != item &&
        Transposer<Item>::try_run({from.data, from.row_stride}, {to.data, to.column_stride}, rows, columns))
      return;
  }
  const bool columns_are_dense = from.row_stride == item && to.row_stride == item && rows > 1;
  if (from.column_stride == item && to.column_stride == item && columns > 2) {
    for (Size i = 0; i < rows; ++i)
      copy_bytes(from.data + i * from.row_stride, to.data + i * to.row_stride, columns * item);
  } else if (columns_are_dense || (columns < 16 && rows > columns)) {
    for (Size i = 0; i < columns; ++i)
      copy_run<Item>(from.data + i * from.column_stride, from.row_stride, to.data + i * to.column_stride,
                     to.row_stride, rows);
  } else {
    for (Size i = 0; i < rows; ++i)
      copy_run<Item>(from.data + i * from.row_stride, from.column_stride, to.data + i * to.row_stride,
                     to.column_stride, columns);
  }
}

}  // namespace

Copy find_copy(Size item_size) {
  switch (item_size) {
    case 1:
      return copy_rectangle<u8>;
    case 2:
      return copy_rectangle<u16>;
    case 4:
      return copy_rectangle<u32>;
    case 8:
      return copy_rectangle<u64>;
    default:
      return copy_rectangle<Vector<u64, 2>>;
  }
}

}  // namespace accarray::cpu::ACCARRAY_ISA
