// The type of Array: its fields, and what must cost no Python call. accarray/_array.py adds the methods.
#pragma once

#include <algorithm>

#include "python/numpy.h"

namespace accarray {
namespace {

struct Array {
  PyObject ob_base;
  PyObject *data, *dtype, *device, *weak_references;

  static PyObject* make(PyObject* data, PyObject* dtype, PyObject* device) {
    Array* self = PyObject_New(Array, type);
    if (!self) return nullptr;
    self->data = Py_NewRef(data);
    self->dtype = Py_NewRef(dtype);
    self->device = Py_NewRef(device);
    self->weak_references = nullptr;
    return &self->ob_base;
  }

  // Null unless the object is an Array.
  static const Array* of(PyObject* object) {
    return Py_TYPE(object) == type ? reinterpret_cast<Array*>(object) : nullptr;
  }

  static nb::object make_type() {
    static PyMemberDef members[] = {
        {"_data", T_OBJECT_EX, offsetof(Array, data), READONLY},
        {"_dtype", T_OBJECT_EX, offsetof(Array, dtype), READONLY},
        {"_device", T_OBJECT_EX, offsetof(Array, device), READONLY},
        {"dtype", T_OBJECT_EX, offsetof(Array, dtype), READONLY, "The type of the elements."},
        {"device", T_OBJECT_EX, offsetof(Array, device), READONLY, "Where the elements are."},
        {"__weaklistoffset__", T_PYSSIZET, offsetof(Array, weak_references), READONLY},
        {}};
    static PyGetSetDef of_data[] = {forwarded("shape", "The length of each axis."),
                                    forwarded("ndim", "The number of axes."),
                                    forwarded("size", "The number of elements."),
                                    {}};
    static PyMethodDef methods[] = {{"_with", (PyCFunction)with, METH_O}, {}};
    PyType_Slot slots[] = {{Py_tp_dealloc, (void*)destroy},
                           {Py_tp_members, members},
                           {Py_tp_getset, of_data},
                           {Py_tp_methods, methods},
                           {Py_mp_subscript, (void*)subscript},
                           {Py_sq_item, (void*)item},
                           {}};
    PyType_Spec spec = {"accarray.Array", sizeof(Array), 0,
                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    nb::object made = owned(PyType_FromSpec(&spec));
    type = reinterpret_cast<PyTypeObject*>(made.inc_ref().ptr());
    type->tp_vectorcall = construct;
    return made;
  }

 private:
  static PyObject* construct(PyObject*, PyObject* const* given, size_t count, PyObject* names) {
    if (PyVectorcall_NARGS(count) == 3 && !names) return make(given[0], given[1], given[2]);
    return PyErr_Format(PyExc_TypeError, "make an array with asarray or another creation function");
  }

  static void destroy(Array* self) {
    if (self->weak_references) PyObject_ClearWeakRefs(&self->ob_base);
    for (PyObject* field : {self->data, self->dtype, self->device}) Py_DECREF(field);
    PyObject_Free(self);
    Py_DECREF(type);
  }

  static PyGetSetDef forwarded(const char* name, const char* doc) {
    auto get = [](PyObject* self, void* interned) {
      return PyObject_GetAttr(reinterpret_cast<Array*>(self)->data, static_cast<PyObject*>(interned));
    };
    return {name, get, nullptr, doc, owned(PyUnicode_InternFromString(name)).release().ptr()};
  }

  // The library may have made a scalar of one element.
  static PyObject* with(Array* self, PyObject* data) {
    if (PyArray_Check(data) || !PyArray_IsScalar(data, Generic)) return make(data, self->dtype, self->device);
    const nb::object element = nb::steal(PyArray_FromScalar(data, nullptr));
    return element ? make(element.ptr(), self->dtype, self->device) : nullptr;
  }

  static bool is_basic(PyObject* key) {
    if (!PyTuple_CheckExact(key))
      return PyLong_CheckExact(key) || PySlice_Check(key) || key == Py_None || key == Py_Ellipsis;
    return std::all_of(PySequence_Fast_ITEMS(key), PySequence_Fast_ITEMS(key) + PyTuple_GET_SIZE(key),
                       [](PyObject* part) { return !PyTuple_CheckExact(part) && is_basic(part); });
  }

  // One element comes as a copy, as in NumPy, so that `x[i], x[j] = x[j], x[i]` swaps.
  static PyObject* subscript(Array* self, PyObject* key) {
    static PyObject* const get_item = PyUnicode_InternFromString("_get_item");
    const nb::object found = nb::steal(PyArray_Check(self->data) && is_basic(key)
                                           ? PyObject_GetItem(self->data, key)
                                           : PyObject_CallMethodOneArg(&self->ob_base, get_item, key));
    return found ? with(self, found.ptr()) : nullptr;
  }

  // Makes an Array a sequence, for `reversed`. Python has added the length to an index that was negative.
  static PyObject* item(Array* self, Py_ssize_t index) {
    const nb::object key = nb::steal(PyLong_FromSsize_t(index < 0 ? PY_SSIZE_T_MAX : index));
    return key ? subscript(self, key.ptr()) : nullptr;
  }

  static inline PyTypeObject* type;
};

}  // namespace
}  // namespace accarray
