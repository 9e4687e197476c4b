// From a dtype known at run time to its C++ type, and back.
#pragma once

#include "layout/view.h"
#include "shared/dtypes.h"

namespace accarray::cpu {
namespace {

using c64 = Complex<float>;
using c128 = Complex<double>;

template <class... T>
struct Types {};

// In the order of DType.
using AllTypes =
    Types<Bool, i8, i16, i32, i64, u8, u16, u32, u64, BFloat16, Float16, float, double, c64, c128>;

template <class T, class... Listed>
constexpr DType find_dtype(Types<Listed...>) {
  int index = 0;
  (void)((same<T, Listed> || (++index, false)) || ...);
  return DType(index);
}

template <class T>
constexpr DType dtype_of = find_dtype<T>(AllTypes{});

// Returns `make.operator()<T>()` for the T that `dtype` stands for, or null if it is not listed.
template <class First, class... Rest, class Make>
auto for_dtype(Types<First, Rest...>, DType dtype, Make make) {
  if (dtype == dtype_of<First>) return make.template operator()<First>();
  if constexpr (sizeof...(Rest) > 0)
    return for_dtype(Types<Rest...>{}, dtype, make);
  else
    return decltype(make.template operator()<First>()) {};
}

template <const auto& first, const auto& second>
constexpr auto with_fallback = [] {
  auto kernel = first;
  kernel.fallback = &second;
  return kernel;
}();

}  // namespace
}  // namespace accarray::cpu
