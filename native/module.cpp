// The Python bindings: NumPy arrays in, NumPy arrays out. Callers have checked dtypes and axes.
#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>

#include <algorithm>
#include <bit>
#include <optional>

#include "cpu/dispatch.h"
#include "cpu/operations.h"
#include "cpu/pool.h"
#include "layout/plan.h"

namespace nb = nanobind;

namespace accarray {
namespace {

// nb::ndarray cannot take bfloat16, which has neither DLPack nor a buffer format, so this uses NumPy's C API.
PyArray_Descr* as_descr(nb::handle dtype) {
  if (!PyArray_DescrCheck(dtype.ptr())) throw nb::type_error("expected a NumPy dtype");
  return reinterpret_cast<PyArray_Descr*>(dtype.ptr());
}

DType dtype_of(const PyArray_Descr* descr) {
  const Size size = PyDataType_ELSIZE(descr);
  const int log_size = std::countr_zero(std::uint64_t(size)), number = descr->type_num;
  if (PyArray_ISNBO(descr->byteorder)) {
    if (number == NPY_BOOL) return DType::bool_;
    if (PyTypeNum_ISSIGNED(number)) return DType(int(DType::int8) + log_size);
    if (PyTypeNum_ISUNSIGNED(number)) return DType(int(DType::uint8) + log_size);
    if (number == NPY_HALF || number == NPY_FLOAT || number == NPY_DOUBLE)
      return DType(int(DType::bfloat16) + log_size);
    if (number == NPY_CFLOAT) return DType::complex64;
    if (number == NPY_CDOUBLE) return DType::complex128;
    if (size == 2 && std::string_view(descr->typeobj->tp_name).ends_with("bfloat16")) return DType::bfloat16;
  }
  throw nb::type_error("no kernel reads this dtype");
}

// Holds its own shape and strides, because another thread can reshape the array once the GIL is released.
struct Operand : View {
  explicit Operand(nb::handle object) {
    if (!PyArray_Check(object.ptr())) throw nb::type_error("expected a NumPy array");
    auto* array = reinterpret_cast<PyArrayObject*>(object.ptr());
    static_cast<View&>(*this) = {PyArray_BYTES(array), dtype_of(PyArray_DESCR(array)), PyArray_NDIM(array),
                                 own_shape, own_strides};
    std::copy_n(PyArray_DIMS(array), rank, own_shape);
    std::copy_n(PyArray_STRIDES(array), rank, own_strides);
  }
  Operand(const Operand&) = delete;

  Size size() const {
    Size size = 1;
    for (int axis = 0; axis < rank; ++axis) size *= shape[axis];
    return size;
  }

  void check_axis(int axis) const {
    if (axis < 0 || axis >= rank) throw nb::index_error("axis is out of range");
  }

  Size own_shape[max_rank], own_strides[max_rank];
};

// A new array, with its axes in the memory order of another's.
struct Result : View {
  // Axes in `dropped` have extent 1 in `extents`. The array lacks them, and this view gives them stride 0.
  Result(const View& like, const Size* extents, nb::handle descr, Axes dropped = 0) {
    dtype = dtype_of(as_descr(descr));
    strides_like(like, extents, size_of(dtype), own_strides);
    npy_intp kept_shape[max_rank], kept_strides[max_rank];
    int kept = 0;
    for (int axis = 0; axis < like.rank; ++axis) {
      if (!(dropped >> axis & 1)) {
        kept_shape[kept] = extents[axis];
        kept_strides[kept++] = own_strides[axis];
      }
      if (extents[axis] == 1) own_strides[axis] = 0;
    }
    array = nb::steal(PyArray_NewFromDescr(&PyArray_Type, as_descr(descr.inc_ref()), kept, kept_shape,
                                           kept_strides, nullptr, 0, nullptr));
    if (!array) throw nb::python_error();
    auto* made = reinterpret_cast<PyArrayObject*>(array.ptr());
    is_empty = PyArray_NBYTES(made) == 0;
    static_cast<View&>(*this) = {PyArray_BYTES(made), dtype, like.rank, extents, own_strides};
  }
  Result(const Result&) = delete;

  // Runs `compute`, without the GIL unless the work is so small that releasing it would cost more.
  template <class Compute>
  nb::object fill(Size work, Compute compute) {
    if (!is_empty) {
      std::optional<nb::gil_scoped_release> released;
      if (work > 2048) released.emplace();
      compute();
    }
    return std::move(array);
  }

  nb::object array;
  bool is_empty;
  Size own_strides[max_rank];
};

nb::object reduce(const char* name, nb::handle array, Axes axes, bool keepdims, nb::handle operand,
                  nb::handle dtype, double parameter) {
  const Operand input(array);
  Size shape[max_rank];
  for (int axis = 0; axis < input.rank; ++axis) shape[axis] = axes >> axis & 1 ? 1 : input.shape[axis];
  Result result(input, shape, dtype, keepdims ? 0 : axes);
  const DType read_as = dtype_of(as_descr(operand));
  const View inputs[] = {input};
  return result.fill(input.size(), [&] { cpu::reduce(name, inputs, read_as, axes, parameter, result); });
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
      static constexpr Size broadcast[max_rank] = {};
      shape[axis] = 1;
      cpu::cast({first->data, first->dtype, input.rank, shape, broadcast}, result);
      result.data += result.strides[axis];
    }
    if (input.shape[axis] > 0) cpu::scan(name, input, axis, result);
  });
}

template <class Word>
PyArray_SortFunc* numpy_sort = nullptr;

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
    sort_lines(input, {axis, descending}, {sort_with_numpy, sort_with_numpy}, result);
  });
}

nb::object cast(nb::handle array, nb::handle dtype) {
  const Operand input(array);
  Result result(input, input.shape, dtype);
  return result.fill(input.size(), [&] { cpu::cast(input, result); });
}

PyArray_SortFunc* sort_function(int type) {
  nb::object descr = nb::steal(reinterpret_cast<PyObject*>(PyArray_DescrFromType(type)));
  return PyDataType_GetArrFuncs(as_descr(descr))->sort[NPY_QUICKSORT];
}

}  // namespace
}  // namespace accarray

NB_MODULE(_accarray, module) {
  using namespace accarray;
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
  numpy_sort<std::uint32_t> = sort_function(NPY_UINT32);
  numpy_sort<std::uint64_t> = sort_function(NPY_UINT64);

  module.def("reduce", reduce);
  module.def("scan", scan, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def("sort", sort<cpu::sort>);
  module.def("argsort", sort<cpu::argsort>);
  module.def("cast", cast);
  module.def("usable_cores", cpu::usable_cores);
  module.def("thread_count", cpu::thread_count);
  module.def("set_thread_count", cpu::set_thread_count);
  module.def("instruction_sets", cpu::instruction_sets);
  module.def("instruction_set", cpu::instruction_set);
  module.def("use_instruction_set", cpu::use_instruction_set);
}
