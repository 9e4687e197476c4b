// Reductions, scans, sorts and products of NumPy arrays. Callers have checked dtypes and axes.
#pragma once

#include "cpu/dispatch.h"
#include "cpu/operations.h"
#include "python/views.h"

namespace accarray {
namespace {

// `other` is None, or a second operand of the same shape.
nb::object reduce(const char* name, nb::handle array, Axes axes, bool keepdims, nb::handle operand,
                  nb::handle dtype, double parameter, nb::handle other) {
  const Operand input(array), second(other.is_none() ? array : other);
  if (!input.has_shape_of(second)) throw nb::value_error("the operands differ in shape");
  Size shape[max_rank];
  for (int axis = 0; axis < input.rank; ++axis) shape[axis] = axes >> axis & 1 ? 1 : input.shape[axis];
  Result result(input, shape, dtype, keepdims ? 0 : axes);
  const DType read_as = dtype_of(operand);
  const View inputs[] = {input, second};
  return result.fill(input.size(), [&] {
    cpu::reduce(name, {inputs, other.is_none() ? 1u : 2u}, read_as, axes, parameter, result);
  });
}

// An `initial` 0-d array goes before each line's prefixes.
nb::object scan(const char* name, nb::handle array, int axis, nb::handle dtype, nb::handle initial) {
  const Operand input(array);
  input.check_axis(axis);
  Size shape[max_rank];
  std::copy_n(input.shape, input.rank, shape);
  shape[axis] += !initial.is_none();
  Result result(input, shape, dtype);
  std::optional<Operand> first;
  if (!initial.is_none()) first.emplace(initial);
  return result.fill(input.size(), [&] {
    if (first) {
      shape[axis] = 1;
      cpu::cast({first->data, first->dtype, input.rank, shape, zero_strides}, result);
      result.data += result.strides[axis];
    }
    if (input.shape[axis] > 0) cpu::scan(name, input, axis, result);
  });
}

template <class Word>
PyArray_SortFunc* numpy_sort = nullptr;

PyArray_SortFunc* sort_function(int type) {
  return PyDataType_GetArrFuncs(as_descr(descr_numbered(type)))->sort[NPY_QUICKSORT];
}

template <class Word>
void sort_with_numpy(Word* words, Size count) {
  numpy_sort<Word>(words, count, nullptr);
}

template <auto sort_lines>
nb::object sort(nb::handle array, int axis, bool descending, nb::handle dtype) {
  const Operand input(array);
  input.check_axis(axis);
  Result result(input, input.shape, dtype);
  if (input.dtype >= DType::complex64 ||
      result.dtype != (sort_lines == cpu::sort ? input.dtype : DType::int64))
    throw nb::type_error("no kernel sorts this dtype");
  return result.fill(input.size(), [&] {
    sort_lines(input, {axis, descending}, {sort_with_numpy, sort_with_numpy, !cpu::compresses_slowly()},
               result);
  });
}

nb::object search_sorted(nb::handle haystack, nb::handle needles, bool after_equals) {
  const Operand sorted(haystack), values(needles);
  if (sorted.rank != 1 || values.rank != 1 || sorted.dtype != values.dtype ||
      sorted.dtype >= DType::complex64)
    throw nb::type_error("expected two vectors of one real dtype");
  Result result(values, values.shape, descr_numbered(NPY_INT64));
  return result.fill(values.size(), [&] {
    cpu::search_sorted(sorted, values, after_equals, reinterpret_cast<std::int64_t*>(result.data));
  });
}

nb::object matmul(nb::handle first, nb::handle second, nb::handle dtype) {
  const Operand a(first), b(second);
  if (a.rank != 2 || b.rank != 2 || a.shape[1] != b.shape[0])
    throw nb::value_error("expected two matrices that fit");
  const Size shape[] = {a.shape[0], b.shape[1]};
  Result result({nullptr, a.dtype, 2, shape, zero_strides}, shape, dtype);
  return result.fill(a.size() + b.size(), [&] { cpu::matmul(a, b, result); });
}

nb::object matvec(nb::handle array, nb::handle factors, bool sums_rows) {
  const Operand matrix(array), vector(factors);
  if (matrix.rank != 2 || vector.rank != 1 || vector.shape[0] != matrix.shape[!sums_rows] ||
      matrix.dtype != DType::float32 || vector.dtype != DType::float32)
    throw nb::value_error("expected a matrix and a vector of float32 that fit");
  Result result(vector, &matrix.shape[sums_rows], descr_of(array));
  return result.fill(matrix.size(), [&] { cpu::matvec(matrix, vector, sums_rows, result); });
}

}  // namespace
}  // namespace accarray
