// Calls a kernel on Arrays with no Python in between. On a hundred elements, one Python call costs more than
// the kernel.
#pragma once

#include "python/array_type.h"
#include "python/elementwise.h"

namespace accarray {
namespace {

// Runs the body of a type's slot, which must not throw.
template <class Body>
PyObject* raising_in_python(Body body) noexcept {
  try {
    return body();
  } catch (...) {
    // nanobind translates an exception only as it leaves one of its own functions.
    return PyObject_CallNoArgs(nb::cpp_function([] { throw; }).ptr());
  }
}

// A callable that does what `general` does, and binds as a method. Where the operands need no promotion, it
// goes straight to what `route(dtype)` named on first need. _accarray.pyi has the details.
struct Shortcut {
  PyObject ob_base;
  vectorcallfunc entry;
  PyObject *general, *route, *device;
  int operands, reflected, in_place;
  struct Route {
    PyObject *operand, *function, *dtype, *storage;
  } routes[dtype_count];

  const Route& route_for(const Array& x) {
    Route& found = routes[int(dtype_of(descr_of(x.data)))];
    if (found.operand == x.dtype) return found;
    const nb::object chosen = nb::handle(route)(nb::handle(x.dtype));
    if (chosen.is_none()) return found = {x.dtype};
    nb::object function = chosen[0], dtype = chosen[1], storage = dtype.attr("_storage");
    return found = {x.dtype, function.release().ptr(), dtype.release().ptr(), storage.release().ptr()};
  }

  // Whether a scalar leaves the dtype as it is, and is in its range.
  static bool is_plain_scalar(PyObject* object, const Array& x) {
    const DType dtype = dtype_of(descr_of(x.data));
    const bool is_integer = PyLong_CheckExact(object);
    if (!is_integer && !PyFloat_CheckExact(object)) return false;
    int overflows = 0;
    const double value =
        is_integer ? PyLong_AsLongAndOverflow(object, &overflows) : PyFloat_AS_DOUBLE(object);
    if (overflows || dtype == DType::bool_ || dtype >= DType::complex64) return false;
    return dtype >= DType::bfloat16 ? std::abs(value) <= 65504 : is_integer && 0 <= value && value <= 127;
  }

  // The first array, if the operands can take a route.
  const Array* gather(PyObject* const* arguments, PyObject** data) const {
    const Array* x = Array::of(arguments[0]);
    if (!x && operands == 2 && !in_place) x = Array::of(arguments[1]);
    if (!x || x->device != device) return nullptr;
    for (int i = 0; i < operands; ++i) {
      const Array* array = Array::of(arguments[i]);
      if (array ? array->dtype != x->dtype || array->device != device : !is_plain_scalar(arguments[i], *x))
        return nullptr;
      data[reflected ? 1 - i : i] = array ? array->data : arguments[i];
    }
    return x;
  }

  static PyObject* call(PyObject* callable, PyObject* const* arguments, size_t count, PyObject* names) {
    return raising_in_python([&] {
      Shortcut& self = *reinterpret_cast<Shortcut*>(callable);
      PyObject* data[MapCall::max_operands];
      const bool fits = !names && PyVectorcall_NARGS(count) == self.operands;
      const Array* x = fits ? self.gather(arguments, data) : nullptr;
      const Route* route = x ? &self.route_for(*x) : nullptr;
      if (!route || !route->function) return PyObject_Vectorcall(self.general, arguments, count, names);
      const nb::object result = !PyArray_CheckExact(route->function)
                                    ? MapCall(route->function, {data, std::size_t(self.operands)},
                                              descr_of(x->data), self.in_place ? x->data : Py_None)
                                          .run(route->storage)
                                    : look_up(route->function, x->data);
      return self.in_place ? Py_NewRef(arguments[0]) : Array::make(result.ptr(), route->dtype, self.device);
    });
  }

  // Shortcuts are made at import and last until exit, so they never let go of what they hold.
  static PyObject* construct(PyTypeObject* type, PyObject* arguments, PyObject* options) {
    static const char* names[] = {"general", "route", "device", "operands", "reflected", "in_place", nullptr};
    auto* self = reinterpret_cast<Shortcut*>(type->tp_alloc(type, 0));
    if (!self) return nullptr;
    nb::object made = nb::steal(&self->ob_base);
    if (!PyArg_ParseTupleAndKeywords(arguments, options, "OOOi|$pp", const_cast<char**>(names),
                                     &self->general, &self->route, &self->device, &self->operands,
                                     &self->reflected, &self->in_place))
      return nullptr;
    if (self->operands < 1 || self->operands > int(MapCall::max_operands) ||
        (self->reflected && self->operands != 2))
      return PyErr_Format(PyExc_ValueError, "a shortcut has one to four operands, and two if reflected");
    for (PyObject* held : {self->general, self->route, self->device}) Py_INCREF(held);
    self->entry = call;
    return made.release().ptr();
  }

  static PyObject* bind(PyObject* self, PyObject* instance, PyObject*) {
    return instance ? PyMethod_New(self, instance) : Py_NewRef(self);
  }

  static nb::object make_type() {
    static PyMemberDef members[] = {{"__wrapped__", T_OBJECT_EX, offsetof(Shortcut, general), READONLY},
                                    {"__vectorcalloffset__", T_PYSSIZET, offsetof(Shortcut, entry), READONLY},
                                    {}};
    // Its name is that of `general`, so that a bound operator pickles and prints.
    static auto forward = [](PyObject* self, void* name) {
      return PyObject_GetAttrString(reinterpret_cast<Shortcut*>(self)->general, static_cast<char*>(name));
    };
    static PyGetSetDef forwarded[] = {{"__name__", forward, nullptr, nullptr, (void*)"__name__"}, {}};
    PyType_Slot slots[] = {{Py_tp_new, (void*)construct},  {Py_tp_call, (void*)PyVectorcall_Call},
                           {Py_tp_descr_get, (void*)bind}, {Py_tp_members, members},
                           {Py_tp_getset, forwarded},      {}};
    PyType_Spec spec = {"_accarray.Shortcut", sizeof(Shortcut), 0,
                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_HAVE_VECTORCALL |
                            Py_TPFLAGS_METHOD_DESCRIPTOR,
                        slots};
    return owned(PyType_FromSpec(&spec));
  }
};

}  // namespace
}  // namespace accarray
