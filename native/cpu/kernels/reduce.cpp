// Which dtypes each reduction reads directly. The others are widened on their way in, a tile at a time.
#include "cpu/kernels/instruction_set.h"
#include "cpu/kernels/reduce_loops.h"
#include "shared/summation.h"

namespace accarray::cpu::ACCARRAY_ISA {
namespace {

// Takes the real and imaginary parts of complex elements apart.
template <template <class> class Op, class... T>
const ReduceKernel* by_parts(DType dtype) {
  return for_dtype(Types<T...>{}, dtype, []<class E> { return &reduce_kernel<Op<PartOf<E>>, parts<E>>; });
}

}  // namespace

constinit const Family<ReduceKernel> reductions[] = {
    {"sum", by_parts<Sum, BFloat16, Float16, float, double, c64, c128, i64, u64>},
    {"mean", by_parts<Mean, BFloat16, Float16, float, double, c64, c128>},
    {},
};

}  // namespace accarray::cpu::ACCARRAY_ISA
