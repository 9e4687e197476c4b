// The base class of Array, whose fields native code can read and fill with no Python in between.
#pragma once

#include "python/numpy.h"

namespace accarray {
namespace {

struct ArrayFields {
  PyObject ob_base;
  PyObject *data, *dtype, *device;

  static PyObject* make(PyTypeObject* type, PyObject* data, PyObject* dtype, PyObject* device) {
    auto* self = reinterpret_cast<ArrayFields*>(type->tp_alloc(type, 0));
    if (!self) return nullptr;
    self->data = Py_NewRef(data);
    self->dtype = Py_NewRef(dtype);
    self->device = Py_NewRef(device);
    return &self->ob_base;
  }

  static PyObject* construct(PyTypeObject* type, PyObject* arguments, PyObject*) {
    PyObject** given = PySequence_Fast_ITEMS(arguments);
    if (PyTuple_GET_SIZE(arguments) == 3) return make(type, given[0], given[1], given[2]);
    return PyErr_Format(PyExc_TypeError, "make an array with asarray or another creation function");
  }

  static void destroy(ArrayFields* self) {
    PyTypeObject* type = Py_TYPE(self);
    for (PyObject* field : {self->data, self->dtype, self->device}) Py_DECREF(field);
    type->tp_free(self);
    Py_DECREF(type);
  }

  // Null unless the object is an Array.
  static const ArrayFields* of(PyObject* object) {
    return Py_TYPE(object)->tp_base == base_type ? reinterpret_cast<ArrayFields*>(object) : nullptr;
  }

  static nb::object make_type() {
    static PyMemberDef members[] = {{"_data", T_OBJECT_EX, offsetof(ArrayFields, data), READONLY},
                                    {"_dtype", T_OBJECT_EX, offsetof(ArrayFields, dtype), READONLY},
                                    {"_device", T_OBJECT_EX, offsetof(ArrayFields, device), READONLY},
                                    {}};
    PyType_Slot slots[] = {
        {Py_tp_new, (void*)construct}, {Py_tp_dealloc, (void*)destroy}, {Py_tp_members, members}, {}};
    PyType_Spec spec = {"_accarray.ArrayFields", sizeof(ArrayFields), 0,
                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
    nb::object type = owned(PyType_FromSpec(&spec));
    base_type = reinterpret_cast<PyTypeObject*>(type.inc_ref().ptr());
    return type;
  }

  static inline PyTypeObject* base_type;
};

}  // namespace
}  // namespace accarray
