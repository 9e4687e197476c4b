// NumPy arrays as the Views that the kernels take.
#pragma once

#include <algorithm>
#include <string>

#include "layout/plan.h"
#include "python/allocator.h"

namespace accarray {
namespace {

constexpr Size zero_strides[max_rank] = {};

std::string shape_text(const View& view) {
  std::string text = "(";
  for (int axis = 0; axis < view.rank; ++axis) text += (axis ? ", " : "") + std::to_string(view.shape[axis]);
  return text + (view.rank == 1 ? ",)" : ")");
}

// Holds its own shape and strides, because another thread can reshape the array once the GIL is released.
struct Operand : View {
  Operand() {}
  explicit Operand(nb::handle object) { read(object); }

  void read(nb::handle object) {
    PyArrayObject* array = as_array(object);
    static_cast<View&>(*this) = {PyArray_BYTES(array), dtype_of(descr_of(object)), PyArray_NDIM(array),
                                 own_shape, own_strides};
    for (int axis = 0; axis < rank; ++axis) {
      own_shape[axis] = PyArray_DIM(array, axis);
      own_strides[axis] = PyArray_STRIDE(array, axis);
    }
  }
  Operand(const Operand&) = delete;

  Size size() const { return count_elements(*this); }

  void check_axis(int axis) const {
    if (axis < 0 || axis >= rank) throw nb::index_error("axis is out of range");
  }

  bool has_shape_of(const View& other) const {
    return std::equal(shape, shape + rank, other.shape, other.shape + other.rank);
  }

  // Takes on another shape. Throws if this one does not broadcast to it.
  void broadcast_into(const View& other) {
    if (rank > other.rank || !std::equal(shape, shape + rank, other.shape + other.rank - rank,
                                         [](Size own, Size theirs) { return own == 1 || own == theirs; }))
      throw nb::value_error(
          ("cannot broadcast shape " + shape_text(*this) + " into " + shape_text(other)).c_str());
    broadcast_with(other);
  }

  // Turns a vector into an array whose other axes have one element.
  void stand_on_axis(int axis, int new_rank) {
    add_leading_axes(new_rank - 1);
    std::swap(own_shape[axis], own_shape[rank - 1]);
    std::swap(own_strides[axis], own_strides[rank - 1]);
  }

  // Widens this shape to take in another. False if they do not broadcast.
  bool broadcast_with(const View& other) {
    if (other.rank > rank) add_leading_axes(other.rank - rank);
    for (int axis = 0; axis < other.rank; ++axis) {
      const int own = axis + rank - other.rank;
      if (other.shape[axis] == 1 || other.shape[axis] == shape[own]) continue;
      if (shape[own] != 1) return false;
      own_shape[own] = other.shape[axis];
      own_strides[own] = 0;
    }
    return true;
  }

  // Whether writing this array could change an element of `input` before it is read. The shapes are equal.
  bool may_overwrite(const View& input) const {
    bool in_step = data == input.data && size_of(dtype) == size_of(input.dtype);
    Size low = data - input.data - size_of(input.dtype), high = data - input.data + size_of(dtype);
    for (int axis = 0; axis < rank; ++axis) {
      in_step &= shape[axis] == 1 || strides[axis] == input.strides[axis];
      for (Size reach : {strides[axis] * (shape[axis] - 1), -input.strides[axis] * (shape[axis] - 1)})
        (reach < 0 ? low : high) += reach;
    }
    return !in_step && low < 0 && high > 0;
  }

  Size own_shape[max_rank], own_strides[max_rank];

 private:
  void add_leading_axes(int count) {
    std::copy_backward(own_shape, own_shape + rank, own_shape + rank + count);
    std::copy_backward(own_strides, own_strides + rank, own_strides + rank + count);
    std::fill_n(own_shape, count, 1);
    std::fill_n(own_strides, count, 0);
    rank += count;
  }
};

void check_writeable(nb::handle array) {
  if (PyArray_FailUnlessWriteable(as_array(array), "the array") < 0) throw nb::python_error();
}

// A new array, with its axes in the memory order of another's.
struct Result : View {
  // Axes in `dropped` have extent 1 in `extents`. The array lacks them, and this view gives them stride 0.
  Result(const View& like, const Size* extents, nb::handle descr, Axes dropped = 0) {
    dtype = dtype_of(descr);
    strides_like(like, extents, size_of(dtype), own_strides);
    npy_intp kept_shape[max_rank], kept_strides[max_rank];
    int kept = 0;
    std::uint64_t bytes = size_of(dtype);
    for (int axis = 0; axis < like.rank; ++axis) {
      bytes *= extents[axis];
      if (!(dropped >> axis & 1)) {
        kept_shape[kept] = extents[axis];
        kept_strides[kept++] = own_strides[axis];
      }
      if (extents[axis] == 1) own_strides[axis] = 0;
    }
    array = with_our_allocator(bytes, [&] {
      return owned(PyArray_NewFromDescr(&PyArray_Type, as_descr(descr.inc_ref()), kept, kept_shape,
                                        kept_strides, nullptr, 0, nullptr));
    });
    is_empty = bytes == 0;
    static_cast<View&>(*this) = {PyArray_BYTES(as_array(array)), dtype, like.rank, extents, own_strides};
  }
  Result(const Result&) = delete;

  template <class Compute>
  nb::object fill(Size work, Compute compute) {
    if (!is_empty) run_released(work, compute);
    return std::move(array);
  }

  nb::object array;
  bool is_empty;
  Size own_strides[max_rank];
};

}  // namespace
}  // namespace accarray
