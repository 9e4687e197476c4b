// Which dtypes each reduction reads directly. The others are widened on their way in, a tile at a time.
#include "cpu/kernels/instruction_set.h"
#include "cpu/kernels/reduce_loops.h"
#include "shared/extremes.h"
#include "shared/log_sum_exp.h"
#include "shared/product.h"
#include "shared/summation.h"
#include "shared/variance.h"

namespace accarray::cpu::ACCARRAY_ISA {
namespace {

template <template <class> class Op, class... T>
const ReduceKernel* of(DType dtype) {
  return for_dtype(Types<T...>{}, dtype, []<class E> { return &reduce_kernel<Op<E>, E>; });
}

// Takes the real and imaginary parts of complex elements apart.
template <template <class> class Op, class... T>
const ReduceKernel* by_parts(DType dtype) {
  return for_dtype(Types<T...>{}, dtype,
                   []<class E> { return &reduce_kernel<Op<PartOf<E>>, PartOf<E>, parts<E>>; });
}

// Vectors compare halves and bools by their bits.
template <class T>
using Greatest = If<is_half<T>, ExtremeOfBits<T, true>, Max<If<same<T, Bool>, u8, T>>>;
template <class T>
using Least = If<is_half<T>, ExtremeOfBits<T, false>, Min<If<same<T, Bool>, u8, T>>>;

const ReduceKernel* prod(DType dtype) {
  const ReduceKernel* widest = for_dtype(Types<double, c128>{}, dtype, []<class T> {
    return &with_fallback<reduce_kernel<ScaledProduct<T, true>, T>, reduce_kernel<Prod<T>, T>>;
  });
  return widest ? widest : of<Prod, float, c64, i64, u64>(dtype);
}

}  // namespace

constinit const Family<ReduceKernel> reductions[] = {
    {"sum", by_parts<Sum, BFloat16, Float16, float, double, c64, c128, i64, u64>},
    {"mean", by_parts<Mean, BFloat16, Float16, float, double, c64, c128>},
    {"max", of<Greatest, Bool, u8, BFloat16, Float16, float, double, i32, i64, u64>},
    {"min", of<Least, Bool, u8, BFloat16, Float16, float, double, i32, i64, u64>},
    {"argmax", of<Argmax, BFloat16, Float16, float, double, i64, u64>},
    {"argmin", of<Argmin, BFloat16, Float16, float, double, i64, u64>},
    {"var", of<Var, BFloat16, Float16, float, double, c64, c128>},
    {"std", of<Std, BFloat16, Float16, float, double, c64, c128>},
    {"prod", prod},
    {"vecdot", of<Vecdot, BFloat16, Float16, float, double, c64, c128, i64, u64>},
    {"euclidean_norm", of<EuclideanNorm, BFloat16, Float16, float, double, c64, c128>},
    {"taxicab_norm", of<TaxicabNorm, float, double, c128>},
    {"p_norm", of<PNorm, double, c128>},
    {"nansum", of<Nansum, BFloat16, Float16, float, double, c128, i64, u64>},
    {"nanmean", of<Nanmean, float, double, c128>},
    {"logsumexp", of<Logsumexp, BFloat16, Float16, float, double>},
    {},
};

}  // namespace accarray::cpu::ACCARRAY_ISA
