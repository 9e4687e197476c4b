// Elementwise functions of NumPy arrays and Python numbers: our kernels, NumPy's inner loops, and tables.
#pragma once

#include <span>

#include "python/moves.h"

namespace accarray {
namespace {

// One of a ufunc's inner loops as a kernel, which gives it our threads and our tile-by-tile casts.
class UfuncLoop {
 public:
  UfuncLoop(nb::handle function, nb::handle operand) {
    const auto* ufunc = reinterpret_cast<PyUFuncObject*>(function.ptr());
    const int number = as_descr(operand)->type_num;
    for (int i = 0; i < ufunc->ntypes && ufunc->nout == 1 && ufunc->nin <= 2 && !loop_; ++i) {
      const char* types = ufunc->types + i * ufunc->nargs;
      if (types[0] != number || types[ufunc->nin - 1] != number) continue;
      loop_ = ufunc->functions[i];
      data_ = ufunc->data ? ufunc->data[i] : nullptr;
      kernel = {.input = dtype_of(operand),
                .output = dtype_of(descr_numbered(types[ufunc->nin])),
                .operands = ufunc->nin,
                .is_long = dtype_of(operand) >= DType::float32,  // We have kernels for the brief ones.
                // The loops of other dtypes are much faster on packed elements.
                .takes_any_step = size_of(dtype_of(operand)) >= 8 && dtype_of(operand) != DType::float64,
                .run = run,
                .context = this};
    }
    if (!loop_) throw nb::type_error("the ufunc has no loop for this dtype");
  }
  UfuncLoop(const UfuncLoop&) = delete;

  cpu::MapKernel kernel;

 private:
  static void run(const cpu::MapPanel& panel) {
    const auto& self = *static_cast<const UfuncLoop*>(panel.context);
    const int inputs = self.kernel.operands;
    const npy_intp count = panel.columns;
    for (Size row = 0; row < panel.rows; ++row) {
      char* data[3];
      npy_intp steps[3];
      for (int i = 0; i < inputs; ++i) {
        data[i] = panel.input[i].rows.data + row * panel.input[i].rows.stride;
        steps[i] = panel.input[i].is_constant ? 0
                   : panel.input[i].step      ? panel.input[i].step
                                              : size_of(self.kernel.input);
      }
      data[inputs] = panel.output.data + row * panel.output.stride;
      steps[inputs] = size_of(self.kernel.output);
      self.loop_(data, &count, steps, self.data_);
    }
  }

  PyUFuncGenericFunction loop_ = nullptr;
  void* data_ = nullptr;
};

cpu::Scalar scalar_of(PyObject* number) {
  if (PyFloat_CheckExact(number)) return {PyFloat_AS_DOUBLE(number), 0};
  const Py_complex value = PyComplex_AsCComplex(number);
  if (PyErr_Occurred()) throw nb::python_error();
  return {value.real, value.imag};
}

// The operands of one call, broadcast to one shape. Each is an array or a Python number.
class MapCall {
 public:
  static constexpr std::size_t max_operands = 4;

  // `function` is a kernel's name or a ufunc. `out` is None, or the array to write.
  MapCall(nb::handle function, std::span<PyObject* const> operands, nb::handle operand, nb::handle out)
      : function_(function), operands_(operands), operand_(operand), out_(out) {
    if (operands.size() > max_operands) throw nb::type_error("too many operands");
    if (Py_IS_TYPE(function.ptr(), &PyUFunc_Type)) loop_.emplace(function, operand);
    read_operands();
    broadcast();
  }

  nb::object run(nb::handle dtype) {
    const char* name = loop_ ? nullptr : PyUnicode_AsUTF8(function_.ptr());
    if (!loop_ && !name) throw nb::python_error();
    const std::span<const View> inputs(views_, operands_.size());
    const DType read_as = dtype_of(operand_);
    auto compute = [&](const View& output) {
      if (loop_)
        cpu::map(loop_->kernel, inputs, output);
      else
        cpu::map(name, inputs, {scalars_, inputs.size()}, read_as, output);
    };
    if (!out_.is_none() && can_use(out_)) {
      check_writeable(out_);
      if (whole_.size() > 0) run_released(whole_.size(), [&] { compute(whole_); });
      return nb::borrow(out_);
    }
    Result result(whole_, whole_.shape, dtype);
    nb::object array = result.fill(whole_.size(), [&] { compute(result); });
    if (out_.is_none()) return array;
    assign(out_, array);
    return nb::borrow(out_);
  }

 private:
  // NumPy's loops need aligned elements.
  bool can_use(nb::handle array) const { return !loop_ || PyArray_ISALIGNED(as_array(array)); }

  void read_operands() {
    // The result takes its memory order from the largest operand.
    int largest = -1;
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      views_[i] = {};
      if (PyFloat_CheckExact(operands_[i]) || !PyArray_Check(operands_[i])) continue;
      arrays_[i].read(operands_[i]);
      views_[i].data = arrays_[i].data;
      if (largest < 0 || arrays_[i].size() > arrays_[largest].size()) largest = i;
    }
    if (largest < 0) throw nb::type_error("expected an array among the operands");
    whole_.read(out_.is_none() ? operands_[largest] : out_);
  }

  void broadcast() {
    for (std::size_t i = 0; i < operands_.size() && out_.is_none(); ++i) {
      if (views_[i].data && !whole_.broadcast_with(arrays_[i]))
        throw nb::value_error(
            ("cannot broadcast shape " + shape_text(arrays_[i]) + " with " + shape_text(whole_)).c_str());
    }
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      if (!views_[i].data) {
        read_scalar(i);
        continue;
      }
      arrays_[i].broadcast_into(whole_);
      if (!can_use(operands_[i]) || (!out_.is_none() && whole_.may_overwrite(arrays_[i]))) {
        copies_[i] = cast(operands_[i], descr_of(operands_[i]));
        arrays_[i].read(copies_[i]);
        arrays_[i].broadcast_with(whole_);
      }
      views_[i] = arrays_[i];
    }
  }

  // A kernel takes the number as it is. A ufunc takes it as an element that stands for all.
  void read_scalar(std::size_t i) {
    if (!loop_) {
      scalars_[i] = scalar_of(operands_[i]);
      return;
    }
    char* element = reinterpret_cast<char*>(&scalars_[i]);
    const DType dtype = loop_->kernel.input;
    if (dtype < DType::bfloat16) {
      if (PyArray_Pack(as_descr(operand_), element, operands_[i]) < 0) throw nb::python_error();
    } else {  // NumPy would warn of an overflow.
      cpu::Scalar value = scalar_of(operands_[i]);
      cpu::cast({reinterpret_cast<char*>(&value), DType::complex128}, {element, dtype});
    }
    views_[i] = {element, dtype, whole_.rank, whole_.shape, zero_strides};
  }

  const nb::handle function_;
  const std::span<PyObject* const> operands_;
  const nb::handle operand_, out_;
  std::optional<UfuncLoop> loop_;
  Operand arrays_[max_operands], whole_;
  View views_[max_operands];
  cpu::Scalar scalars_[max_operands];
  nb::object copies_[max_operands];
};

nb::object map(nb::handle function, nb::tuple operands, nb::handle operand, nb::handle dtype,
               nb::handle out) {
  return MapCall(function, {PySequence_Fast_ITEMS(operands.ptr()), operands.size()}, operand, out).run(dtype);
}

nb::object look_up(nb::handle entries, nb::handle array) {
  const Operand table(entries), input(array);
  if (size_of(input.dtype) != 2 || size_of(table.dtype) != 2 || table.rank != 1 ||
      table.shape[0] != 1 << 16 || table.strides[0] != 2)
    throw nb::value_error("expected 16-bit keys, and a dense table with a 16-bit entry for each");
  Result result(input, input.shape, descr_of(entries));
  return result.fill(input.size(), [&] { cpu::look_up(table.data, input, result); });
}

}  // namespace
}  // namespace accarray
