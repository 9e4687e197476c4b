// Which dtypes each elementwise function reads directly. The others are widened a tile at a time.
#include "cpu/kernels/instruction_set.h"
#include "cpu/kernels/map_loops.h"
#include "shared/elementwise.h"
#include "shared/sort_keys.h"

namespace accarray::cpu::ACCARRAY_ISA {
namespace {

template <class Op, class... T>
const MapKernel* of(DType dtype) {
  return for_dtype(Types<T...>{}, dtype, []<class E> { return &map_kernel<Op, E>; });
}

template <class Op>
constexpr auto of_reals = of<Op, BFloat16, Float16, float, double>;

template <auto first, auto second>
const MapKernel* either(DType dtype) {
  return first(dtype) ? first(dtype) : second(dtype);
}

template <class... T>
const MapKernel* where_among(DType dtype) {
  return for_dtype(Types<T...>{}, dtype, []<class E> {
    return &map_kernel<Where, E, If<sizeof(E) == 16, Complex<u64>, KeyOf<E>>>;
  });
}

template <class Entry>
void look_up(const char* __restrict table, const char* __restrict from, char* __restrict to, Size count) {
  // Four keys a load leave the load ports to the table.
  Size i = 0;
#pragma GCC unroll 2
  for (; i + 4 <= count; i += 4) {
    const u64 keys = read<u64>(from + 2 * i);
    unrolled<4>([&](int j) {
      write(to + (i + j) * sizeof(Entry), read<Entry>(table + u16(keys >> 16 * j) * sizeof(Entry)));
    });
  }
  for (; i < count; ++i)
    write(to + i * sizeof(Entry), read<Entry>(table + read<u16>(from + 2 * i) * sizeof(Entry)));
}

}  // namespace

constinit const Family<MapKernel> functions[] = {
    {"add", of_reals<Add>},
    {"multiply", either<of_reals<Multiply>, of<ComplexMultiply, c64>>},
    {"subtract", of_reals<Subtract>},
    {"divide", either<of_reals<Divide>, of<ComplexDivide, c64>>},
    {"equal", of_reals<Equal>},
    {"not_equal", of_reals<NotEqual>},
    {"less", of_reals<Less>},
    {"less_equal", of_reals<LessEqual>},
    {"greater", of_reals<Greater>},
    {"greater_equal", of_reals<GreaterEqual>},
    {"where",
     where_among<Bool, i8, i16, i32, i64, u8, u16, u32, u64, BFloat16, Float16, float, double, c64, c128>},
    {"maximum", of_reals<Maximum>},
    {"minimum", of_reals<Minimum>},
    {"clip", of_reals<Clip>},
    {"negative", of_reals<Negative>},
    {"sqrt", of_reals<Sqrt>},
    {"round", of_reals<Round>},
    {"floor", of_reals<Floor>},
    {"ceil", of_reals<Ceil>},
    {"trunc", of_reals<Trunc>},
    {"copysign", of_reals<CopySign>},
    {"addcmul", of_reals<AddScaled<Multiply>>},
    {"addcdiv", of_reals<AddScaled<Divide>>},
    {"multiply_parts", of<MultiplyParts, c64, c128>},
    {"divide_parts", of<DivideParts, c64, c128>},
    {"pow", of<Power, float, double>},
    {"atan2", of<Arctangent, float, double>},
    {"hypot", either<of<NarrowHypotenuse, float>, of<Hypotenuse, double>>},
    {"logaddexp", of<LogAddExp, double>},
    {"remainder", either<of<Remainder<true>, BFloat16, Float16, float>, of<Remainder<false>, double>>},
    {"floor_divide", either<of<FloorDivide<true>, BFloat16, Float16, float>, of<FloorDivide<false>, double>>},
    {},
};

LookUp find_look_up(Size entry_size) { return entry_size == 1 ? look_up<u8> : look_up<u16>; }

}  // namespace accarray::cpu::ACCARRAY_ISA
