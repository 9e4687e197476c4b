// The extension module. _accarray.pyi has its types.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "cpu/dispatch.h"
#include "cpu/pool.h"
#include "python/axis_shortcuts.h"
#include "python/operations.h"
#include "python/shortcut.h"

namespace accarray {
namespace {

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

}  // namespace
}  // namespace accarray

NB_MODULE(_accarray, module) {
  using namespace accarray;
  if (PyArray_ImportNumPyAPI() < 0 || PyUFunc_ImportUFuncAPI() < 0) throw nb::python_error();
  numpy_sort<std::uint32_t> = sort_function(NPY_UINT32);
  numpy_sort<std::uint64_t> = sort_function(NPY_UINT64);

  module.attr("Array") = Array::make_type();
  module.attr("Shortcut") = Shortcut::make_type();

  const nb::arg any;
  module.def("reduce", reduce, any, any, any, any, any, any, any, nb::arg().none());
  module.def("shorten_reduce", shorten<try_reduce>);
  module.def("shorten_scan", shorten<try_scan>);
  module.def("map", map, any, any, any, any, nb::arg().none());
  module.def("assign", assign);
  module.def("plan", plan);
  module.def("look_up", look_up);
  module.def("relabel_capsule", relabel_capsule);
  module.def("scan", scan, any, any, any, any, nb::arg().none());
  module.def("sort", sort<cpu::sort>);
  module.def("argsort", sort<cpu::argsort>);
  module.def("cast", cast);
  module.def("matmul", matmul);
  module.def("matvec", matvec);
  module.def("empty", empty, nb::arg().none(), any);
  module.def("empty_like", empty_like);
  module.def("broadcast_to", broadcast_to, any, nb::arg().none());
  module.def("concat", concat);
  module.def("fill_ramp", fill_ramp);
  module.def("take", take);
  module.def("take_along_axis", take_along_axis);
  module.def("search_sorted", search_sorted);
  module.attr("allocating_context") = make_allocating_context();
  module.def("usable_cores", cpu::usable_cores);
  module.def("thread_count", cpu::thread_count);
  module.def("set_thread_count", cpu::set_thread_count);
  module.def("instruction_sets", cpu::instruction_sets);
  module.def("instruction_set", cpu::instruction_set);
  module.def("use_instruction_set", cpu::use_instruction_set);
}
