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
  return for_dtype(Types<T...>{}, dtype, []<class E> { return &reduce_kernel<Op<E>, 1>; });
}

// Takes the real and imaginary parts of complex elements apart.
template <template <class> class Op, class... T>
const ReduceKernel* by_parts(DType dtype) {
  return for_dtype(Types<T...>{}, dtype, []<class E> { return &reduce_kernel<Op<PartOf<E>>, parts<E>>; });
}

}  // namespace

constinit const Family<ReduceKernel> reductions[] = {
    {"sum", by_parts<Sum, BFloat16, Float16, float, double, c64, c128, i64, u64>},
    {"mean", by_parts<Mean, BFloat16, Float16, float, double, c64, c128>},
    {"max", of<Max, BFloat16, Float16, float, double, i32, i64, u64>},
    {"min", of<Min, BFloat16, Float16, float, double, i32, i64, u64>},
    {"argmax", of<ArgMax, BFloat16, Float16, float, double, i64, u64>},
    {"argmin", of<ArgMin, BFloat16, Float16, float, double, i64, u64>},
    {"var", of<Variance, BFloat16, Float16, float, double, c64, c128>},
    {"std", of<StandardDeviation, BFloat16, Float16, float, double, c64, c128>},
    {"prod", of<Product, float, double, c64, c128, i64, u64>},
    {"vecdot", of<Dot, BFloat16, Float16, float, double, c64, c128, i64, u64>},
    {"euclidean_norm", of<EuclideanNorm, BFloat16, Float16, float, double, c64, c128>},
    {"taxicab_norm", of<TaxicabNorm, float, double, c128>},
    {"p_norm", of<PNorm, double, c128>},
    {"nansum", of<NanSum, float, double, c128, i64, u64>},
    {"nanmean", of<NanMean, float, double, c128>},
    {"logsumexp", of<LogSumExp, float, double>},
    {},
};

}  // namespace accarray::cpu::ACCARRAY_ISA
