// The CPU's operations on strided arrays. The caller allocates the output, which overlaps no input.
#pragma once

#include <span>

#include "cpu/kernels.h"

namespace accarray::cpu {

// Reads the inputs as `operand` values. The output has their rank, and stride 0 on the reduced axes.
void reduce(const char* name, std::span<const View> inputs, DType operand, Axes axes, double parameter,
            const View& output);

// Reads the input as values of the output's dtype.
void scan(const char* name, const View& input, int axis, const View& output);

struct Scalar {
  double real, imag;
};

// Reads the inputs, which have the output's shape, as `operand` values. One with no data stands for the
// scalar in its place. The output may be an input, element for element.
void map(const char* name, std::span<const View> inputs, std::span<const Scalar> scalars, DType operand,
         const View& output);

// The same with a kernel from elsewhere, whose inputs are all arrays.
void map(const MapKernel&, std::span<const View> inputs, const View& output);

// Takes each 16-bit element's bits as an index into a table of 16-bit entries.
void look_up(const char* table, const View& input, const View& output);

void cast(const View& input, const View& output);

// The parts have the output's shape but for `axis`.
void concat(std::span<const View> parts, int axis, const View& output);

// Element i of a vector becomes start + i * step. Integers wrap, and `wide` says whether they are signed.
void fill_ramp(double start, double step, const View& output);
void fill_ramp(std::uint64_t start, std::uint64_t step, DType wide, const View& output);

// Of two matrices, read as float32. The output is not empty.
void matmul(const View& a, const View& b, const View& output);

// In float32: the matrix times the vector, or with `sums_rows` the vector times the matrix.
void matvec(const View& matrix, const View& vector, bool sums_rows, const View& output);

// Each element of `starts` begins a line of `length` elements, `stride` apart, of which its index picks one.
// The output is dense. Throws std::out_of_range for an index beyond either end.
void gather(const View& starts, Size length, Size stride, const View& indices, const View& output);

// Unstable sorts of unsigned integers, which NumPy has vectorised.
struct WordSorts {
  void (*sort32)(std::uint32_t*, Size);
  void (*sort64)(std::uint64_t*, Size);
  bool are_fast;  // If not, they serve only for short runs.
};

struct SortOrder {
  int axis;
  bool descending;
};

void sort(const View& input, SortOrder, const WordSorts&, const View& output);
void argsort(const View& input, SortOrder, const WordSorts&, const View& output);

// Where each of a vector of values would go in a sorted vector of the same dtype.
void search_sorted(const View& sorted, const View& values, bool after_equals, std::int64_t* places);

}  // namespace accarray::cpu
