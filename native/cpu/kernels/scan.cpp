// Which dtypes each scan reads and writes directly. The others are converted a tile at a time.
#include "cpu/kernels/instruction_set.h"
#include "cpu/kernels/log_of_running_sum.h"
#include "cpu/kernels/scan_loops.h"
#include "shared/product.h"
#include "shared/summation.h"

namespace accarray::cpu::ACCARRAY_ISA {
namespace {

template <template <class> class Op, class... T>
const ScanKernel* of(DType dtype) {
  return for_dtype(Types<T...>{}, dtype, []<class E> { return &scan_kernel<Op<E>, 1>; });
}

// Takes the real and imaginary parts of complex elements apart.
template <template <class> class Op, class... T>
const ScanKernel* by_parts(DType dtype) {
  return for_dtype(Types<T...>{}, dtype, []<class E> { return &scan_kernel<Op<PartOf<E>>, parts<E>>; });
}

const ScanKernel* prod(DType dtype) {
  const ScanKernel* widest = for_dtype(Types<double, c128>{}, dtype, []<class T> {
    return &with_fallback<scan_kernel<PlainProduct<T>, 1>, scan_kernel<RunningProduct<T>, 1>>;
  });
  return widest ? widest : of<RunningProduct, BFloat16, Float16, float, c64, i64, u64>(dtype);
}

const ScanKernel* logsumexp(DType dtype) {
  if (dtype == DType::float64) return of<Logsumexp, double>(dtype);
  return for_dtype(Types<BFloat16, Float16, float>{}, dtype,
                   []<class T> { return &LogOfRunningSum<T>::kernel; });
}

}  // namespace

constinit const Family<ScanKernel> scans[] = {
    {"sum", by_parts<RunningSum, BFloat16, Float16, float, double, c64, c128, i64, u64>},
    {"prod", prod},
    {"logsumexp", logsumexp},
    {},
};

}  // namespace accarray::cpu::ACCARRAY_ISA
