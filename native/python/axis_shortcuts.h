// Stands in front of `reduce` and `scan` of accarray/_apply.py, whose Python takes as long as a small kernel.
#pragma once

#include "python/operations.h"
#include "python/shortcut.h"

namespace accarray {
namespace {

// The arguments of a call on the CPU whose axis is None, or an int that is in range.
struct PlainCall {
  // Takes a name, an Array, an axis and two more.
  static std::optional<PlainCall> of(PyObject* const* arguments) {
    const Array* x = Array::of(arguments[1]);
    if (!x || !PyArray_Check(x->data)) return {};
    const int rank = PyArray_NDIM(as_array(x->data));
    PlainCall call = {PyUnicode_AsUTF8(arguments[0]), x, rank};
    if (!call.name) throw nb::python_error();
    if (arguments[2] == Py_None) return call;
    if (!PyLong_CheckExact(arguments[2])) return {};
    int overflows;
    const long axis = PyLong_AsLongAndOverflow(arguments[2], &overflows);
    if (overflows || axis < -rank || axis >= rank) return {};
    call.axis = axis < 0 ? axis + rank : axis;
    return call;
  }

  template <class Compute>
  PyObject* give(PyObject* dtype, Compute compute) const {
    static PyObject* const storage = PyUnicode_InternFromString("_storage");
    const nb::object data = compute(owned(PyObject_GetAttr(dtype, storage)));
    return owned(Array::make(data.ptr(), dtype, x->device)).release().ptr();
  }

  const char* name;
  const Array* x;
  int rank;
  std::optional<int> axis;
};

// These two return null for a call that they leave to Python.
PyObject* try_reduce(const PlainCall& call, PyObject* keepdims, PyObject* dtype) {
  if (!PyBool_Check(keepdims) || call.rank == max_rank) return nullptr;
  const Axes axes = call.axis ? Axes(1) << *call.axis : (Axes(1) << call.rank) - 1;
  return call.give(dtype, [&](nb::handle storage) {
    return reduce(call.name, call.x->data, axes, keepdims == Py_True, storage, storage, 0, Py_None);
  });
}

PyObject* try_scan(const PlainCall& call, PyObject* dtype, PyObject* initial) {
  if (initial != Py_None || (!call.axis && call.rank != 1)) return nullptr;
  return call.give(dtype, [&](nb::handle storage) {
    return scan(call.name, call.x->data, call.axis.value_or(0), storage, Py_None);
  });
}

// A function that does what `general` does.
template <auto attempt>
nb::object shorten(nb::handle general) {
  static auto run = [](PyObject* general, PyObject* const* arguments, Py_ssize_t count, PyObject* names) {
    return raising_in_python([&] {
      const auto call = count == 5 && !names ? PlainCall::of(arguments) : std::nullopt;
      PyObject* result = call ? attempt(*call, arguments[3], arguments[4]) : nullptr;
      return result ? result : PyObject_Vectorcall(general, arguments, count, names);
    });
  };
  static PyMethodDef method = {"shortcut", (PyCFunction)(void*)+run, METH_FASTCALL | METH_KEYWORDS};
  return owned(PyCFunction_New(&method, general.ptr()));
}

}  // namespace
}  // namespace accarray
