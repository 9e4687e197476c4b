// New arrays whose elements come from other arrays, or from a rule, with no arithmetic on them.
#pragma once

#include <vector>

#include "cpu/operations.h"
#include "python/views.h"

namespace accarray {
namespace {

// An integer or a sequence of them, as NumPy reads a shape.
struct Shape : View {
  explicit Shape(nb::handle object) : View{nullptr, DType::bool_, 0, extents, zero_strides} {
    PyArray_Dims found;
    if (object.is_none()) throw nb::type_error("shape must be an integer or a tuple of integers, not None");
    if (!PyArray_IntpConverter(object.ptr(), &found)) throw nb::python_error();
    std::copy_n(found.ptr, rank = found.len, extents);
    PyDimMem_FREE(found.ptr);
    if (std::any_of(extents, extents + rank, [](Size extent) { return extent < 0; }))
      throw nb::value_error(("shape " + shape_text(*this) + " has a negative dimension").c_str());
  }
  Shape(const Shape&) = delete;

  Size extents[max_rank];
};

nb::object empty(nb::handle extents, nb::handle dtype) {
  const Shape shape(extents);
  return Result(shape, shape.shape, dtype).array;
}

nb::object empty_like(nb::handle array) {
  const Operand like(array);
  return Result(like, like.shape, descr_of(array)).array;
}

nb::object broadcast_to(nb::handle array, nb::handle extents) {
  Operand view(array);
  const Shape shape(extents);
  view.broadcast_into(shape);
  nb::object made = owned(PyArray_NewFromDescr(&PyArray_Type, as_descr(descr_of(array).inc_ref()), view.rank,
                                               view.shape, view.strides, view.data, 0, nullptr));
  if (PyArray_SetBaseObject(as_array(made), array.inc_ref().ptr()) < 0) throw nb::python_error();
  return made;
}

nb::object cast(nb::handle array, nb::handle dtype) {
  const Operand input(array);
  Result result(input, input.shape, dtype);
  return result.fill(input.size(), [&] { cpu::cast(input, result); });
}

void assign(nb::handle out, nb::handle array) {
  Operand output(out), input(array);
  input.broadcast_into(output);
  check_writeable(out);
  if (input.size() == 0) return;
  if (output.may_overwrite(input) || (output.data == input.data && output.dtype != input.dtype))
    return assign(out, cast(array, descr_of(out)));
  if (output.data != input.data) run_released(input.size(), [&] { cpu::cast(input, output); });
}

nb::object concat(nb::list arrays, int axis, nb::handle dtype) {
  // The shapes and strides are copied, as an Operand's are, but with no room to spare.
  const nb::tuple held(arrays);
  Operand joined(held[0]);
  joined.check_axis(axis);
  const int rank = joined.rank;
  std::vector<View> parts;
  std::vector<Size> layouts;
  parts.reserve(held.size());
  layouts.reserve(2 * rank * held.size());
  Size length = 0;
  for (nb::handle array : held) {
    const Operand part(array);
    for (int each = 0; each < rank; ++each) {
      if (part.rank != rank || (each != axis && part.shape[each] != joined.shape[each]))
        throw nb::value_error(("concat needs shapes that differ only along axis " + std::to_string(axis) +
                               ", not " + shape_text(joined) + " and " + shape_text(part))
                                  .c_str());
    }
    if (__builtin_add_overflow(length, part.shape[axis], &length))
      throw nb::value_error("the joined array is too big");
    const Size* layout = layouts.data() + layouts.size();
    for (const Size* values : {part.shape, part.strides})
      layouts.insert(layouts.end(), values, values + rank);
    parts.push_back({part.data, part.dtype, rank, layout, layout + rank});
  }
  // The longest part says best how the axes lie in memory.
  const View& longest =
      *std::ranges::max_element(parts, {}, [&](const View& part) { return part.shape[axis]; });
  joined.own_shape[axis] = length;
  Result result(longest, joined.shape, dtype);
  return result.fill(joined.size(), [&] { cpu::concat(parts, axis, result); });
}

// Each element of `starts` is the first of a line of the array along `axis`.
nb::object gather(nb::handle array, Operand& indices, int axis, bool follows_array) {
  Operand starts(array);
  starts.check_axis(axis);
  const Operand like(array);
  const Size length = std::exchange(starts.own_shape[axis], 1),
             stride = std::exchange(starts.own_strides[axis], 0);
  if (starts.rank != indices.rank || !starts.broadcast_with(indices))
    throw nb::value_error(("indices of shape " + shape_text(indices) + " do not fit x's other axes").c_str());
  indices.broadcast_with(starts);
  Result result(follows_array ? like : indices, indices.shape, descr_of(array));
  return result.fill(indices.size(), [&] { cpu::gather(starts, length, stride, indices, result); });
}

nb::object take_along_axis(nb::handle array, nb::handle places, int axis) {
  Operand indices(places);
  return gather(array, indices, axis, false);
}

nb::object take(nb::handle array, nb::handle places, int axis) {
  Operand indices(places);
  const int rank = PyArray_NDIM(as_array(array));
  if (indices.rank != 1 || axis < 0 || axis >= rank) throw nb::value_error("expected a vector and an axis");
  indices.stand_on_axis(axis, rank);
  return gather(array, indices, axis, true);
}

void fill_ramp(nb::handle out, nb::handle start, nb::handle step, nb::handle dtype) {
  const Operand output(out);
  check_writeable(out);
  if (output.rank != 1) throw nb::value_error("expected a vector");
  auto fill = [&](auto read, auto... wide) {
    const auto first = read(start.ptr()), each = PyErr_Occurred() ? first : read(step.ptr());
    if (PyErr_Occurred()) throw nb::python_error();
    run_released(output.size(), [&] { cpu::fill_ramp(first, each, wide..., output); });
  };
  if (dtype_of(dtype) == DType::float64) return fill(PyFloat_AsDouble);
  fill(PyLong_AsUnsignedLongLongMask, dtype_of(dtype) == DType::uint64 ? DType::uint64 : DType::int64);
}

}  // namespace
}  // namespace accarray
