// The CPU's operations on strided arrays. The caller allocates the output, which overlaps no input.
#pragma once

#include <span>

#include "layout/view.h"

namespace accarray::cpu {

// Reads the inputs as `operand` values. The output has their rank, and stride 0 on the reduced axes.
void reduce(const char* name, std::span<const View> inputs, DType operand, Axes axes, double parameter,
            const View& output);

// Reads the input as values of the output's dtype.
void scan(const char* name, const View& input, int axis, const View& output);

void cast(const View& input, const View& output);

// Unstable sorts of unsigned integers, which NumPy has vectorised better than anyone.
struct WordSorts {
  void (*sort32)(std::uint32_t*, Size);
  void (*sort64)(std::uint64_t*, Size);
};

struct SortOrder {
  int axis;
  bool descending;
};

void sort(const View& input, SortOrder, const WordSorts&, const View& output);
void argsort(const View& input, SortOrder, const WordSorts&, const View& output);

}  // namespace accarray::cpu
