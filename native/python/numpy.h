// NumPy's C API. nb::ndarray cannot take bfloat16, which has neither DLPack nor a buffer format.
// The headers in this folder are parts of module.cpp, and nothing else includes them.
#pragma once

#include <nanobind/nanobind.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>
#include <numpy/ufuncobject.h>
#include <structmember.h>

#include <bit>
#include <optional>
#include <string_view>

#include "layout/view.h"

namespace nb = nanobind;

namespace accarray {
namespace {

// A new reference from the C API, or else the error that it raised.
nb::object owned(PyObject* object) {
  if (!object) throw nb::python_error();
  return nb::steal(object);
}

PyArrayObject* as_array(nb::handle array) {
  if (!PyArray_Check(array.ptr())) throw nb::type_error("expected a NumPy array");
  return reinterpret_cast<PyArrayObject*>(array.ptr());
}

PyArray_Descr* as_descr(nb::handle dtype) {
  if (!PyArray_DescrCheck(dtype.ptr())) throw nb::type_error("expected a NumPy dtype");
  return reinterpret_cast<PyArray_Descr*>(dtype.ptr());
}

nb::handle descr_of(nb::handle array) { return reinterpret_cast<PyObject*>(PyArray_DESCR(as_array(array))); }

nb::object descr_numbered(int type) {
  return owned(reinterpret_cast<PyObject*>(PyArray_DescrFromType(type)));
}

DType dtype_of(nb::handle dtype) {
  const PyArray_Descr* descr = as_descr(dtype);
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

// Runs `compute`, without the GIL unless the work is so small that releasing it would cost more.
template <class Compute>
void run_released(Size work, Compute compute) {
  std::optional<nb::gil_scoped_release> released;
  if (work > 2048) released.emplace();
  compute();
}

}  // namespace
}  // namespace accarray
