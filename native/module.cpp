// The Python bindings: NumPy arrays in, NumPy arrays out. Callers have checked dtypes and axes.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "cpu/dispatch.h"
#include "cpu/operations.h"
#include "cpu/pool.h"
#include "numpy_views.h"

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
  const DType read_as = dtype_of(as_descr(operand));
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

void assign(nb::handle out, nb::handle array) {
  Operand output(out), input(array);
  if (!output.takes(input))
    throw nb::value_error(
        ("cannot broadcast shape " + input.shape_text() + " into " + output.shape_text()).c_str());
  input.broadcast_with(output);
  check_writeable(out);
  if (input.size() > 0) run_released(input.size(), [&] { cpu::cast(input, output); });
}

// Each operand is an array or a Python number. `out` is None, or the array to write.
nb::object map(const char* name, nb::tuple operands, nb::handle operand, nb::handle dtype, nb::handle out) {
  constexpr std::size_t max_operands = 4;
  const std::size_t count = operands.size();
  if (count > max_operands) throw nb::type_error("too many operands");
  Operand arrays[max_operands], whole;
  View views[max_operands] = {};
  cpu::Scalar scalars[max_operands];
  // The result takes its memory order from the largest operand.
  int largest = -1;
  for (std::size_t i = 0; i < count; ++i) {
    PyObject* object = PyTuple_GET_ITEM(operands.ptr(), i);
    if (PyArray_Check(object)) {
      arrays[i].read(object);
      views[i] = arrays[i];
      if (largest < 0 || arrays[i].size() > arrays[largest].size()) largest = i;
    } else {
      const Py_complex value = PyComplex_AsCComplex(object);
      if (PyErr_Occurred()) throw nb::python_error();
      scalars[i] = {value.real, value.imag};
    }
  }
  if (largest < 0) throw nb::type_error("expected an array among the operands");
  whole.read(out.is_none() ? operands[largest] : out);
  for (std::size_t i = 0; i < count; ++i) {
    if (!views[i].data) continue;
    const bool fits = out.is_none() ? whole.broadcast_with(arrays[i]) : whole.takes(arrays[i]);
    if (!fits) {
      throw nb::value_error(("cannot broadcast shape " + arrays[i].shape_text() +
                             (out.is_none() ? " with " : " into ") + whole.shape_text())
                                .c_str());
    }
  }
  nb::object copies[max_operands];
  for (std::size_t i = 0; i < count; ++i) {
    if (!views[i].data) continue;
    arrays[i].broadcast_with(whole);
    if (!out.is_none() && whole.may_overwrite(arrays[i])) {
      copies[i] = cast(operands[i], nb::getattr(operands[i], "dtype"));
      arrays[i].read(copies[i]);
      arrays[i].broadcast_with(whole);
    }
    views[i] = arrays[i];
  }
  const DType read_as = dtype_of(as_descr(operand));
  auto compute = [&](const View& output) {
    cpu::map(name, {views, count}, {scalars, count}, read_as, output);
  };
  if (out.is_none()) {
    Result result(whole, whole.shape, dtype);
    return result.fill(whole.size(), [&] { compute(result); });
  }
  check_writeable(out);
  if (whole.size() > 0) run_released(whole.size(), [&] { compute(whole); });
  return nb::borrow(out);
}

nb::object look_up(nb::handle entries, nb::handle array) {
  const Operand table(entries), input(array);
  const Size entry = size_of(table.dtype);
  if (size_of(input.dtype) != 2 || entry > 2 || table.rank != 1 || table.shape[0] != 1 << 16 ||
      table.strides[0] != entry)
    throw nb::value_error("expected 16-bit keys, and a dense table with an entry for each");
  Result result(input, input.shape, nb::getattr(entries, "dtype"));
  return result.fill(input.size(), [&] { cpu::look_up(table.data, input, result); });
}

// NumPy's DLPack lacks bfloat16, which therefore passes through it as uint16. False if the capsule holds
// anything but 16-bit elements of type code `from`.
bool relabel_capsule(nb::capsule capsule, int from, int to) {
  constexpr Size versioned_header_bytes = 8 + 2 * sizeof(void*) + 8;
  const bool is_versioned = PyCapsule_IsValid(capsule.ptr(), "dltensor_versioned");
  if (!is_versioned && !PyCapsule_IsValid(capsule.ptr(), "dltensor")) return false;
  char* managed = static_cast<char*>(capsule.data());
  if (is_versioned && *reinterpret_cast<std::uint32_t*>(managed) != 1) return false;
  auto& dtype =
      reinterpret_cast<nb::dlpack::dltensor*>(managed + is_versioned * versioned_header_bytes)->dtype;
  if (dtype.code != from || dtype.bits != 16) return false;
  dtype.code = to;
  return true;
}

// The loops along and across `axes`, each an extent and four strides, and where each array starts.
nb::tuple plan(const std::vector<Size>& shape, const std::array<std::vector<Size>, 4>& strides, Axes axes,
               std::string order) {
  View views[4];
  for (int slot = 0; slot < 4; ++slot) {
    if (shape.size() > max_rank || strides[slot].size() != shape.size())
      throw nb::value_error("expected a stride for each axis");
    views[slot] = {nullptr, DType::bool_, int(shape.size()), shape.data(), strides[slot].data()};
  }
  using enum Plan::Order;
  const Plan made({views, output_slot}, views[output_slot], axes,
                  order == "any"          ? any
                  : order == "positional" ? positional
                  : order == "output"     ? output
                                          : fixed);
  auto listed = [](const Loops& loops) {
    nb::list list;
    for (int i = 0; i < std::max(loops.size(), 1); ++i) {
      const Loop& loop = i < loops.size() ? loops[i] : single_pass;
      list.append(
          nb::make_tuple(loop.extent, loop.stride[0], loop.stride[1], loop.stride[2], loop.stride[3]));
    }
    return list;
  };
  return nb::make_tuple(listed(made.along), listed(made.across), made.start);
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

  const nb::arg any;
  module.def("reduce", reduce, any, any, any, any, any, any, any, nb::arg().none());
  module.def("map", map, any, any, any, any, nb::arg().none());
  module.def("assign", assign);
  module.def("plan", plan);
  module.def("look_up", look_up);
  module.def("relabel_capsule", relabel_capsule);
  module.def("scan", scan, any, any, any, any, nb::arg().none());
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
