// Elementwise functions, casts and tables.
#pragma once

#include "cuda/walks.h"
#include "shared/elementwise.h"
#include "shared/sort_keys.h"

namespace accarray {
namespace {

// Stands for the dtype of an operand that is among the job's numbers, or that the function does not have.
struct Scalar {};

// A GPU makes every NaN positive when it converts a half. Few functions care, so only those pay to undo it.
template <class To, bool keeps_sign, class From>
To cast_signed(From value) {
  const To converted = cast<To>(value);
  if constexpr (keeps_sign && is_floating<To> && is_floating<From> && parts<To> + parts<From> == 2) {
    const bool is_negative = __builtin_bit_cast(KeyOf<From>, value) >= KeyCodec<KeyOf<From>>::sign;
    const KeyOf<To> sign = is_negative ? KeyCodec<KeyOf<To>>::sign : 0;
    return __builtin_bit_cast(To, KeyOf<To>(__builtin_bit_cast(KeyOf<To>, converted) | sign));
  }
  return converted;
}

// Loads a thread's elements of an operand, and returns a function that gives each of them as a T.
template <class T, class From, bool keeps_sign>
auto read(const Operands& job, const auto& walk, int slot) {
  if constexpr (same<From, Scalar>) {
    const T value = cast<T>(Complex<double>{job.numbers[2 * slot], job.numbers[2 * slot + 1]});
    return [=](int, int) { return value; };
  } else {
    return [loaded = walk.template load<From>(slot)](int pack, int i) {
      return cast_signed<T, keeps_sign>(loaded[pack].elements()[i]);
    };
  }
}

template <class Out, class Walk>
void write(const Walk& walk, auto result) {
  walk.store(make_fields<Walk::size>([&](int pack) {
    return Pack<Out, Walk::pack>::of(make_fields<Walk::pack>([&](int i) -> Out { return result(pack, i); }));
  }));
}

template <class Walk, template <class> class Family, class Via, class Out, class A, class B = Scalar,
          class C = Scalar, class D = Scalar>
struct Map {
  using Job = typename Walk::Job;
  using Op = Family<Via>;
  using Lane = If<Op::checks_range, double, typename Op::Lane>;
  static constexpr bool keeps_sign = same<Op, Signbit<Via>> || same<Op, Copysign<Via>>;

  // A scalar beside a half stays in float32, unless it is compared.
  template <class From>
  using ReadAs = If<same<From, Scalar> && is_half<Via> && !Op::compares, float, Via>;

  static Out evaluate(auto... x) {
    if constexpr (parts<Via> == 2)
      return from_lanes<Out>(Op::of(to_lanes<Lane>(x)...));
    else if constexpr (same<Lane, u16>)
      return cast<Out>(Via{Op::of(x.bits...)});
    else if constexpr (Op::compares)
      return {Op::of(cast_signed<Lane, keeps_sign>(x)...)};
    else
      return cast_signed<Out, keeps_sign>(Op::of(cast_signed<Lane, keeps_sign>(x)...));
  }

  static void map(const Job& job) {
    Walk::for_each(job, [&](const auto& walk) {
      const auto a = read<If<Op::conditional, Bool, ReadAs<A>>, A, keeps_sign>(job, walk, 0);
      const auto b = read<ReadAs<B>, B, keeps_sign>(job, walk, 1);
      const auto c = read<ReadAs<C>, C, keeps_sign>(job, walk, 2);
      const auto d = read<ReadAs<D>, D, keeps_sign>(job, walk, 3);
      write<Out>(walk, [&](auto... at) {
        if constexpr (Op::conditional)
          return Op::of(a(at...).byte, b(at...), c(at...));
        else if constexpr (Op::operands == 1)
          return evaluate(a(at...));
        else if constexpr (Op::operands == 2)
          return evaluate(a(at...), b(at...));
        else if constexpr (Op::operands == 3)
          return evaluate(a(at...), b(at...), c(at...));
        else
          return evaluate(a(at...), b(at...), c(at...), d(at...));
      });
    });
  }
};

template <class Walk, class Out, class From>
struct Convert {
  using Job = typename Walk::Job;

  static void map(const Job& job) {
    Walk::for_each(job, [&](const auto& walk) { write<Out>(walk, read<Out, From, true>(job, walk, 0)); });
  }
};

// The bits of each 16-bit element are the key to a table in the workspace.
template <class Walk, class Out>
struct LookUp {
  using Job = typename Walk::Job;

  static void map(const Job& job) {
    Walk::for_each(job, [&](const auto& walk) {
      const auto key = read<u16, u16, false>(job, walk, 0);
      write<Out>(walk,
                 [&](int pack, int i) { return reinterpret_cast<const Out*>(job.workspace)[key(pack, i)]; });
    });
  }
};

}  // namespace
}  // namespace accarray
