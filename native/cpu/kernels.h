// What the drivers ask of the kernels. Drivers are compiled once, and plan, stage and share out the work.
// Kernels are compiled for each instruction set, and see only panels with contiguous rows.
#pragma once

#include "layout/view.h"

namespace accarray::cpu {

struct Rows {
  char* data;
  Size stride;
};

// A rectangle of elements with any strides.
struct Strided {
  char* data;
  Size row_stride, column_stride;
};

using Cast = void (*)(const char* from, char* to, Size count);

// Operator states, one array for each field. Kernels may touch `state_padding` lanes past the last.
struct States {
  char* data;
  Size pitch;
};
static constexpr Size state_padding(Size field_bytes) { return field_bytes < 4 ? 64 / field_bytes : 16; }

struct StateSize {
  int fields;
  Size field_bytes;
};

struct Arguments {
  double count, parameter;
};

// How to prefetch a long run of memory: not at all, in its order, or from several pages at once.
enum class Lookahead : char { none, straight, abreast };

struct ReducePanel {
  Rows input[2];
  Size rows, columns;
  Size first_position, position_step;
  Lookahead lookahead;
};

struct ReduceKernel {
  DType input, output;
  StateSize state;
  int operands;
  bool positional, checks_range, checks_result, mostly_converts;
  void (*reset)(States, Size count);
  // Each row goes into one state; each column goes into one state.
  void (*rows)(const ReducePanel&, States, Arguments);
  void (*columns)(const ReducePanel&, States, Arguments);
  void (*merge)(States into, States from, Size count);
  void (*finish)(States, Size count, Arguments, char* output);
  const ReduceKernel* fallback;  // See run_in_range.
};

// A prefix is carry + (base + run): the chunks before this one, the blocks before this one, and this block.
struct ScanStates {
  States carry, base, run;
};

struct ScanPanel {
  Rows input, output;
  Size rows, columns;
};

struct ScanKernel {
  using Pass = void (*)(const ScanPanel&, const ScanStates&);
  DType dtype;
  StateSize state;
  bool checks_range;
  void (*reset)(States, Size count);
  Pass rows, columns;
  // The same arithmetic with no output, to find a chunk's carry ahead of its turn.
  Pass row_totals, column_totals;
  // Scans columns that have at most `short_scan` rows in all, and so need no states.
  void (*short_columns)(const ScanPanel&);
  // The same for rows. It may be null.
  void (*short_rows)(const ScanPanel&);
  // Adds base and run to the carry.
  void (*end_chunk)(const ScanStates&, States next_carry, Size count);
  // If not null, these take the place of the casts to and from `dtype`.
  Cast lift, finish;
  const ScanKernel* fallback;  // See run_in_range.
};
constexpr Size short_scan = 48;

struct MapInput {
  Rows rows;         // Null for a scalar.
  bool is_constant;  // If so, a row has one element, which stands for all.
  double scalar[2];
  Size step;  // Between a row's elements, or 0 if they are packed.
};

struct MapPanel {
  MapInput input[4];
  Rows output;
  Size rows, columns;
  const void* context;
  bool prefetches;  // The arrays are too large for a core's own cache.
  bool streams;     // The output may be written as in streaming.h.
};

struct MapKernel {
  DType input, output;
  int operands;
  bool conditional, checks_range, is_long, takes_any_step;
  void (*run)(const MapPanel&);
  const void* context;  // Passed on in each panel.
};

// Writes `left` times `right` to `totals`, or with `adds` adds it to them. All hold floats. The rows of
// `right` are read in whole cache lines. For a triangle, totals below the diagonal may be left out.
struct ProductPanel {
  Strided left;
  Rows right, totals;
  Size rows, columns, depth;
  bool is_triangle, adds;
  // If not null, the elements were bfloat16, the processor has a dot product of them, the columns of `left`
  // lie as the rows of `right` do, and here is room for the larger of the two.
  char* room_for_pairs;
};

// The same for dense rows of halves. The totals have room for whole tiles of 16 by 16. `room` is aligned to
// 64 bytes, and has 4 bytes for each element of both operands, with all extents rounded up to 32.
struct HalfPanel {
  DType dtype;
  Rows left, right, totals;
  Size rows, columns, depth;
  bool adds;
  char* room;
};

// For the dot product of a vector with each row, or with each column. All hold floats with no gaps.
struct VectorPanel {
  Rows matrix;
  const char* vector;
  char* output;
  Size rows, columns;
};
constexpr Size max_vector_columns = 128;

// Replaces each 16-bit key with that entry of a table.
using LookUp = void (*)(const char* table, const char* from, char* to, Size count);

// Writes start + i * step for each i from `first` on. Integers wrap.
template <class T>
using WriteRamp = void (*)(T start, T step, Size first, int count, char* to);

// Sorts the columns of `length` dense rows of `network_row_bytes`, as unsigned integers or float64.
using SortNetwork = void (*)(char* rows, Size length);
constexpr Size network_row_bytes = 64;

using Copy = void (*)(Strided from, Strided to, Size rows, Size columns);

// An operation's kernels. `for_dtype` returns null where a dtype has none of its own.
template <class Kernel>
struct Family {
  const char* name;
  const Kernel* (*for_dtype)(DType);
};

// Each instruction set's kernels. A list of families ends with one that has no name.
template <class Word>
struct WordPasses {
  // From values to keys and back, by a KeyCodec. `to` may be `from`.
  void (*encode)(const void* codec, const char* from, Word* to, Size count);
  void (*decode)(const void* codec, const char* from, Word* to, Size count);
  // Moves the words from `least` to `greatest` to the front, and returns how many there are.
  Size (*filter)(Word* words, Size count, Word least, Word greatest);
};

struct Kernels {
  const Family<ReduceKernel>* reductions;
  const Family<ScanKernel>* scans;
  const Family<MapKernel>* functions;
  LookUp look_up;
  void (*add_products)(const ProductPanel&);
  void (*dot_rows)(const VectorPanel&);
  void (*dot_columns)(const VectorPanel&);
  // Needs has_matrix_unit(). False, with nothing added, if some element does not suit the unit.
  bool (*try_matrix_unit)(const HalfPanel&);
  SortNetwork (*network)(DType);
  const WordPasses<unsigned>& passes32;
  const WordPasses<unsigned long long>& passes64;
  Cast (*cast)(DType from, DType to);
  Copy (*copy)(Size item_size);
  WriteRamp<double> real_ramp;
  WriteRamp<std::uint64_t> whole_ramp;
};

}  // namespace accarray::cpu
