// Computes the result for each distinct line of a broadcast once, and copies it to the lines that repeat.
#pragma once

#include <algorithm>

#include "cpu/memory.h"
#include "cpu/operations.h"
#include "layout/plan.h"

namespace accarray::cpu {

// Calls `compute(inputs, output)` on one or two inputs of one shape, whose lines run over `axes`.
template <class Compute>
void for_distinct_lines(std::span<const View> inputs, Axes axes, const View& output, Compute compute) {
  Axes repeating = 0;
  for (int axis = 0; axis < output.rank; ++axis) {
    if (output.shape[axis] > 1 && inputs.front().strides[axis] == 0 && inputs.back().strides[axis] == 0)
      repeating |= Axes(1) << axis & ~axes;
  }
  if (!repeating) return compute(inputs, output);
  Size input_shape[max_rank], shape[max_rank], strides[max_rank];
  for (int axis = 0; axis < output.rank; ++axis) {
    input_shape[axis] = repeating >> axis & 1 ? 1 : inputs[0].shape[axis];
    shape[axis] = repeating >> axis & 1 ? 1 : output.shape[axis];
  }
  strides_like(output, shape, size_of(output.dtype), strides);
  for (int axis = 0; axis < output.rank; ++axis) strides[axis] *= shape[axis] > 1;
  View distinct[] = {inputs.front(), inputs.back()},
       results = {nullptr, output.dtype, output.rank, shape, strides};
  distinct[0].shape = distinct[1].shape = input_shape;
  const auto memory = uninitialised<char>(count_elements(results) * size_of(output.dtype));
  results.data = memory.get();
  compute(std::span<const View>(distinct, inputs.size()), results);
  results.shape = output.shape;
  cast(results, output);
}

}  // namespace accarray::cpu
