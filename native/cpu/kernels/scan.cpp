// Which dtypes each scan reads and writes directly. The others are converted a tile at a time.
#include "cpu/kernels/instruction_set.h"
#include "cpu/kernels/scan_loops.h"
#include "shared/log_sum_exp.h"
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

// Stores what `load` computes for each vector, four at a time so that their long chains overlap.
template <int width, class Load, class Store>
void map_run(Size count, Load load, Store store) {
  Size i = 0;
  for (; i + 4 * width <= count; i += 4 * width) {
    decltype(load(0, 0)) results[4];
    unrolled<4>([&](int j) { results[j] = load(i + j * width, width); });
    unrolled<4>([&](int j) { store(i + j * width, results[j], width); });
  }
  for (; i < count; i += width)
    store(i, load(i, lesser<Size>(width, count - i)), lesser<Size>(width, count - i));
}

// A sum between an exponential and a logarithm. As three loops it takes half the time that it would as one.
template <class T>
struct LogOfRunningSum {
  using V = Native<double>;
  using Op = DirectLogSumExp<T>;

  [[gnu::flatten]] static void lift(const char* from, char* to, Size count) {
    map_run<lanes<double>>(
        count, [=](Size i, Size n) { return Op{}.lift(load_first<T, V>(from + i * sizeof(T), n)); },
        [=](Size i, Fields<V, 1> term, Size n) { store_first<double>(to + i * sizeof(double), term, n); });
  }

  [[gnu::flatten]] static void finish(const char* from, char* to, Size count) {
    auto split = [=](Size i, Size n) {
      return split_for_logarithm(load_first<double, V>(from + i * sizeof(double), greater<Size>(n, 0))[0]);
    };
    auto log = [=](Size i, Size n) {
      if constexpr (is_half<T>) {
        const auto low = split(i, lesser<Size>(n, lanes<double>)),
                   high = split(i + lanes<double>, n - lanes<double>);
        return Op::log_of(make_fields<2>(
            [&](int j) { return concatenate(convert<float>(low[j]), convert<float>(high[j])); }));
      } else {
        return Op::log_of(split(i, n));
      }
    };
    map_run<lanes<BlockSum<T>>>(count, log, [=](Size i, Native<BlockSum<T>> value, Size n) {
      store_first<T>(to + i * sizeof(T), Fields<decltype(value), 1>{value}, n);
    });
  }

  static constexpr ScanKernel kernel = [] {
    ScanKernel sum = scan_kernel<RunningSum<double>, 1>;
    sum.checks_range = true;
    sum.lift = lift;
    sum.finish = finish;
    return sum;
  }();
};

const ScanKernel* logsumexp(DType dtype) {
  if (dtype == DType::float64) return of<Logsumexp, double>(dtype);
  return for_dtype(Types<BFloat16, Float16, float>{}, dtype,
                   []<class T> { return &LogOfRunningSum<T>::kernel; });
}

}  // namespace

constinit const Family<ScanKernel> scans[] = {
    {"sum", by_parts<RunningSum, BFloat16, Float16, float, double, c64, c128, i64, u64>},
    {"prod", of<RunningProduct, BFloat16, Float16, float, double, c64, c128, i64, u64>},
    {"logsumexp", logsumexp},
    {},
};

}  // namespace accarray::cpu::ACCARRAY_ISA
