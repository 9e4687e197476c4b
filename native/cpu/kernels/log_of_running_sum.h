// logcumsumexp as a sum between an exponential and a logarithm. As one loop it would take twice as long.
#pragma once

#include "cpu/kernels/scan_loops.h"
#include "shared/log_sum_exp.h"

namespace accarray::cpu {
namespace {

template <class T>
struct LogOfRunningSum {
  using V = Native<double>;
  using Op = DirectLogSumExp<T>;
  using Log = Native<BlockSum<T>>;
  // Vectors in flight, so that their long chains overlap.
  static constexpr int many = vector_bytes == 64 ? 8 : 4;

  [[gnu::flatten]] static void lift(const char* from, char* to, Size count) {
    constexpr int width = lanes_of<V>;
    auto terms = [=](Size i, Size n) { return Op{}.lift(load_first<T, V>(from + i * sizeof(T), n)); };
    Size i = 0;
    for (; i + many * width <= count; i += many * width) {
      prefetch_ahead<many * width * sizeof(T)>(from + i * sizeof(T));
      const auto found = make_fields<many>([&](int j) { return terms(i + j * width, width); });
      unrolled<many>([&](int j) { store<double>(to + (i + j * width) * sizeof(double), found[j]); });
    }
    for (; i < count; i += width) {
      const Size n = lesser<Size>(width, count - i);
      store_first<double>(to + i * sizeof(double), terms(i, n), n);
    }
  }

  static Log careful_log(const char* from, Size count) {
    auto split = [=](Size i, Size n) {
      return split_for_logarithm(load_first<double, V>(from + i * sizeof(double), greater<Size>(n, 0))[0]);
    };
    if constexpr (is_half<T>) {
      const auto low = split(0, lesser<Size>(count, lanes_of<V>)),
                 high = split(lanes_of<V>, count - lanes_of<V>);
      return Op::log_of(make_fields<2>(
          [&](int j) { return concatenate(convert<float>(low[j]), convert<float>(high[j])); }));
    } else {
      return Op::log_of(split(0, count));
    }
  }

  // Minimax for log(1 + f) / f, to 2^-19.
  static constexpr float log_term(int i) {
    constexpr float terms[] = {1.00000097, -0.50001113, 0.33314509, -0.24909744,
                               0.20496331, -0.1866786,  0.11896107};
    return terms[i];
  }

  // From the exponent and the top 23 bits of each sum, which are enough for a half that is not near 0.
  static Log rough_log(const char* from) {
    constexpr float root_half = 0.70710678;
    constexpr u64 origin = __builtin_bit_cast(u64, double(root_half)) - (1 << 28);
    const auto low = read<Native<u64>>(from) - origin, high = read<Native<u64>>(from + sizeof(V)) - origin;
    const auto exponents = shuffle<lanes<i32>, lanes_from<1, 2>>(Native<i32>(low), Native<i32>(high));
    const auto fractions =
        shuffle<lanes<i32>, lanes_from<0, 2>>(Native<i32>(low >> 29), Native<i32>(high >> 29));
    const Log f = reinterpret<float>((fractions & 0x7FFFFF) + __builtin_bit_cast(i32, root_half)) - 1;
    return multiply_add(f, polynomial<0, 6, log_term>(f), convert<float>(exponents >> 20) * 0.69314718f);
  }

  // False, with nothing stored, unless every logarithm is between 2^-4 and 2^9 in magnitude.
  template <int vectors>
  static bool try_rough_logs(const char* from, char* to) {
    constexpr u32 least = __builtin_bit_cast(u32, 0x1p-4f), most = __builtin_bit_cast(u32, 0x1p9f);
    const auto logs =
        make_fields<vectors>([&](int j) { return rough_log(from + j * lanes_of<Log> * sizeof(double)); });
    Native<u32> farthest = {};
    unrolled<vectors>(
        [&](int j) { farthest = greater(farthest, reinterpret<u32>(magnitude(logs[j])) - least); });
    if (!all_lanes_are(farthest <= most - least)) return false;
    unrolled<vectors>(
        [&](int j) { store<T, true>(to + j * lanes_of<Log> * sizeof(T), Fields<Log, 1>{logs[j]}); });
    return true;
  }

  template <int vectors>
  static void store_logs(const char* from, char* to, Size count) {
    constexpr int width = lanes_of<Log>;
    if constexpr (is_half<T>) {
      if (count == width && try_rough_logs<vectors>(from, to)) return;
    }
    const auto logs =
        make_fields<vectors>([&](int j) { return careful_log(from + j * width * sizeof(double), count); });
    unrolled<vectors>(
        [&](int j) { store_first<T>(to + j * width * sizeof(T), Fields<Log, 1>{logs[j]}, count); });
  }

  [[gnu::flatten]] static void finish(const char* from, char* to, Size count) {
    constexpr int width = lanes_of<Log>;
    Size i = 0;
    for (; i + many * width <= count; i += many * width) {
      prefetch_ahead<many * width * sizeof(T)>(to + i * sizeof(T));
      store_logs<many>(from + i * sizeof(double), to + i * sizeof(T), width);
    }
    for (; i < count; i += width)
      store_logs<1>(from + i * sizeof(double), to + i * sizeof(T), lesser<Size>(width, count - i));
  }

  static constexpr ScanKernel kernel = [] {
    ScanKernel sum = scan_kernel<RunningSum<double>, 1>;
    sum.checks_range = true;
    sum.lift = lift;
    sum.finish = finish;
    return sum;
  }();
};

}  // namespace
}  // namespace accarray::cpu
