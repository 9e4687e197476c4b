// A strided array in memory, on any device.
#pragma once

#include <cstdint>

namespace accarray {

using Size = std::int64_t;

enum class DType {
  bool_,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  bfloat16,
  float16,
  float32,
  float64,
  complex64,
  complex128
};
constexpr int dtype_count = int(DType::complex128) + 1;

static constexpr Size size_of(DType dtype) {
  constexpr Size sizes[dtype_count] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16};
  return sizes[int(dtype)];
}

static constexpr Size divide_up(Size n, Size divisor) { return (n + divisor - 1) / divisor; }
static constexpr Size round_up(Size n, Size multiple) { return divide_up(n, multiple) * multiple; }

constexpr int max_rank = 64;

// Bit i is set if axis i is among them.
using Axes = std::uint64_t;

struct View {
  char* data;
  DType dtype;
  int rank;
  const Size* shape;
  const Size* strides;  // In bytes.
};

static constexpr Size count_elements(const View& view) {
  Size count = 1;
  for (int axis = 0; axis < view.rank; ++axis) count *= view.shape[axis];
  return count;
}

}  // namespace accarray
