// Which dtypes each elementwise function reads directly. The others are widened a tile at a time.
#include "cpu/kernels/instruction_set.h"
#include "cpu/kernels/map_loops.h"
#include "shared/elementwise.h"
#include "shared/sort_keys.h"

namespace accarray::cpu::ACCARRAY_ISA {
namespace {

template <template <class> class Op, class... T>
const MapKernel* of(DType dtype) {
  return for_dtype(Types<T...>{}, dtype, []<class E> {
    return &map_kernel<Op<E>, E, If<same<typename Op<E>::Lane, u16>, u16, E>>;
  });
}

template <template <class> class Op, class... More>
constexpr auto of_halves = of<Op, BFloat16, Float16, More...>;
template <template <class> class Op, class... More>
constexpr auto of_reals = of_halves<Op, float, double, More...>;

const MapKernel* where(DType dtype) {
  return for_dtype(AllTypes{}, dtype, []<class E> {
    using Bits = If<sizeof(E) == 16, Complex<u64>, KeyOf<E>>;
    return &map_kernel<Where<Bits>, E, Bits>;
  });
}

}  // namespace

constinit const Family<MapKernel> functions[] = {
    {"add", of_reals<Add>},
    {"multiply", of_reals<Multiply, c64>},
    {"subtract", of_reals<Subtract>},
    {"divide", of_reals<Divide, c64>},
    {"equal", of_reals<Equal>},
    {"not_equal", of_reals<NotEqual>},
    {"less", of_reals<Less>},
    {"less_equal", of_reals<LessEqual>},
    {"greater", of_reals<Greater>},
    {"greater_equal", of_reals<GreaterEqual>},
    {"where", where},
    {"maximum", of_reals<Maximum>},
    {"minimum", of_reals<Minimum>},
    {"clip", of_reals<Clip>},
    {"negative", of_reals<Negative>},
    {"abs", of_reals<Abs, c64>},
    {"sqrt", of_reals<Sqrt>},
    {"round", of_reals<Round>},
    {"floor", of_reals<Floor>},
    {"ceil", of_reals<Ceil>},
    {"trunc", of_reals<Trunc>},
    {"exp", of_halves<Exp>},
    {"tanh", of_halves<Tanh>},
    {"isnan", of_halves<Isnan>},
    {"isinf", of_halves<Isinf>},
    {"isfinite", of_halves<Isfinite>},
    {"signbit", of_halves<Signbit>},
    {"copysign", of_reals<Copysign>},
    {"addcmul", of_reals<Addcmul>},
    {"addcdiv", of_reals<Addcdiv>},
    {"multiply_parts", of<MultiplyParts, c64, c128>},
    {"divide_parts", of<DivideParts, c64, c128>},
    {"sign", of<Sign, c64, c128>},
    {"pow", of_reals<Pow>},
    {"atan2", of_halves<Atan2>},
    {"hypot", of<Hypot, float, double>},
    {"logaddexp", of_halves<Logaddexp, float>},
    {"nextafter", of_halves<Nextafter, float>},
    {"remainder", of_reals<Remainder>},
    {"floor_divide", of_reals<FloorDivide>},
    {},
};

void look_up(const char* __restrict table, const char* __restrict from, char* __restrict to, Size count) {
  // Two keys a load and eight entries a store leave the memory ports to the table.
  Size i = 0;
  for (; i + 8 <= count; i += 8) {
    Vector<u16, 8> entries = {};
    unrolled<4>([&](int j) {
      const u64 keys = read<u32>(from + 2 * i + 4 * j);
      entries[2 * j] = read<u16>(table + 2 * (keys & 0xFFFF));
      entries[2 * j + 1] = read<u16>(table + 2 * (keys >> 16));
    });
    write(to + 2 * i, entries);
  }
  for (; i < count; ++i) write(to + 2 * i, read<u16>(table + 2 * read<u16>(from + 2 * i)));
}

}  // namespace accarray::cpu::ACCARRAY_ISA
