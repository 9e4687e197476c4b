// Which dtypes each scan reads and writes directly. The others are converted a tile at a time.
#include "cpu/kernels/instruction_set.h"
#include "cpu/kernels/scan_loops.h"
#include "shared/summation.h"

namespace accarray::cpu::ACCARRAY_ISA {
namespace {

template <template <class> class Op, class... T>
const ScanKernel* among(DType dtype) {
  return for_dtype(Types<T...>{}, dtype, []<class Element> { return &scan_kernel<Op<Element>>; });
}

}  // namespace

constinit const Family<ScanKernel> scans[] = {
    {"sum", among<RunningSum, BFloat16, Float16, float, double, c64, c128, i64, u64>},
    {},
};

}  // namespace accarray::cpu::ACCARRAY_ISA
