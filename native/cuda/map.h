// Elementwise functions, casts and tables. Each thread takes one pack.
#pragma once

#include "cuda/job.h"
#include "shared/elementwise.h"

namespace accarray {
namespace {

// Calls `compute(load)` for each thread's pack, where `load(T{}, slot)` reads that input's pack.
template <int pack, class Compute>
void for_each_pack(const Job& job, Compute compute) {
  const Units<pack> units = across<pack>(job);
  for_each_block(job, [&](i64 block) {
    const Place place = units[block * block_threads + threadIdx.x];
    auto load = [&](auto type, int slot) {
      return Pack<decltype(type), pack>::load(job.data[slot] + place.offset[slot], units.stride(slot),
                                              place.count);
    };
    if (place.count > 0)
      compute(load).store(job.data[output_slot] + place.offset[output_slot], units.stride(output_slot),
                          place.count);
  });
}

// Stands for the dtype of an operand that is among the job's numbers, or that the function does not have.
struct Scalar {};

template <template <class> class Family, class Via, class Out, int pack, class A, class B = Scalar,
          class C = Scalar, class D = Scalar>
struct Map {
  using Op = Family<Via>;
  using Lane = If<Op::checks_range, double, typename Op::Lane>;

  template <class T, class From>
  static Pack<T, pack> read(const Job& job, auto load, int slot) {
    Pack<From, pack> stored;
    if constexpr (!same<From, Scalar>) stored = load(From{}, slot);
    Pack<T, pack> values;
    ACCARRAY_UNROLL
    for (int i = 0; i < pack; ++i) {
      if constexpr (same<From, Scalar>)
        values.at[i] = cast<T>(Complex<double>{job.numbers[2 * slot], job.numbers[2 * slot + 1]});
      else
        values.at[i] = cast<T>(stored.at[i]);
    }
    return values;
  }

  // A scalar beside a half stays in float32, unless it is compared.
  template <class From>
  using ReadAs = If<same<From, Scalar> && is_half<Via> && !Op::compares, float, Via>;

  static Out evaluate(auto... x) {
    if constexpr (parts<Via> == 2)
      return from_lanes<Out>(Op::of(to_lanes<Lane>(x)...));
    else if constexpr (Op::compares)
      return {Op::of(cast<Lane>(x)...)};
    else
      return cast<Out>(Op::of(cast<Lane>(x)...));
  }

  static void map(const Job& job) {
    for_each_pack<pack>(job, [&](auto load) {
      const auto a = read<If<Op::conditional, Bool, ReadAs<A>>, A>(job, load, 0);
      [[maybe_unused]] const auto b = read<ReadAs<B>, B>(job, load, 1);
      [[maybe_unused]] const auto c = read<ReadAs<C>, C>(job, load, 2);
      [[maybe_unused]] const auto d = read<ReadAs<D>, D>(job, load, 3);
      Pack<Out, pack> output;
      ACCARRAY_UNROLL
      for (int i = 0; i < pack; ++i) {
        if constexpr (Op::conditional)
          output.at[i] = Op::of(a.at[i].byte, b.at[i], c.at[i]);
        else if constexpr (Op::operands == 1)
          output.at[i] = evaluate(a.at[i]);
        else if constexpr (Op::operands == 2)
          output.at[i] = evaluate(a.at[i], b.at[i]);
        else if constexpr (Op::operands == 3)
          output.at[i] = evaluate(a.at[i], b.at[i], c.at[i]);
        else
          output.at[i] = evaluate(a.at[i], b.at[i], c.at[i], d.at[i]);
      }
      return output;
    });
  }
};

// With `looks_up`, each element is instead the key to a table in the workspace.
template <bool looks_up, class Out, int pack, class From>
struct Convert {
  static void map(const Job& job) {
    for_each_pack<pack>(job, [&](auto load) {
      const auto input = load(From{}, 0);
      Pack<Out, pack> output;
      ACCARRAY_UNROLL
      for (int i = 0; i < pack; ++i) {
        if constexpr (looks_up)
          output.at[i] = reinterpret_cast<const Out*>(job.workspace)[input.at[i].bits];
        else
          output.at[i] = cast<Out>(input.at[i]);
      }
      return output;
    });
  }
};

}  // namespace
}  // namespace accarray
