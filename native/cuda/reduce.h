// Reductions. The order of every operation depends on the layout alone, and nothing is atomic.
#pragma once

#include "cuda/warp.h"
#include "shared/extremes.h"
#include "shared/log_sum_exp.h"
#include "shared/product.h"
#include "shared/summation.h"
#include "shared/variance.h"

namespace accarray {
namespace {

// Reads elements of the dtypes First and Second as values of the dtype Via.
template <template <class> class Family, class Via, class Out, int pack, bool packs_along, class First,
          class Second>
struct Reduce {
  using Narrow = Family<If<is_floating<Via>, Via, Widest<Via>>>;
  using Op = If<Narrow::checks_range || Narrow::positional, Family<Widest<Via>>, Narrow>;
  using Lane = typename Op::Lane;
  using Block = Fields<Lane, Op::fields>;
  using Total = Fields<Wide<Via>, Op::fields>;
  using Crew = Team<pack, packs_along>;
  static constexpr int lines = Crew::lines;
  static_assert(sizeof(Total) <= 48, "the workspace has 48 bytes for a state");

  static auto element(First first, Second second, i64 position) {
    constexpr int n = parts<Via>, values = Op::operands * n;
    const auto a = to_lanes<Lane>(cast<Via>(first)), b = to_lanes<Lane>(cast<Via>(second));
    return make_fields<values + Op::positional>([&](int i) {
      return i < n ? a[i % n] : i < values ? b[i % n] : Lane(position);
    });
  }

  static void accumulate(const Job& job, const Op& op, const Crew& team, Total (&totals)[lines]) {
    for (i64 step = team.first_step; step < team.end_step;) {
      Block blocks[lines];
      ACCARRAY_UNROLL
      for (int line = 0; line < lines; ++line) blocks[line] = Op::template identity<Lane>();
      for (int depth = 0; depth < block_depth && step < team.end_step; depth += Crew::along_pack, ++step) {
        const Place place = team.place(step);
        const auto a = Pack<First, pack>::load(job.data[0] + place.offset[0], team.stride(0), place.count);
        Pack<Second, pack> b = {};
        if constexpr (Op::operands == 2)
          b = b.load(job.data[1] + place.offset[1], team.stride(1), place.count);
        ACCARRAY_UNROLL
        for (int i = 0; i < pack; ++i) {
          if (i >= place.count) continue;
          const auto x =
              element(a.at[i], b.at[i], place.offset[position_slot] + i * team.stride(position_slot));
          Block& block = blocks[i % lines];
          if constexpr (Op::positional)  // Memory order need not be the order of positions.
            block = Op::combine(block, op.lift(x));
          else
            block = depth == 0 && i < lines ? op.lift(x) : op.absorb(block, x);
        }
      }
      ACCARRAY_UNROLL
      for (int line = 0; line < lines; ++line) {
        totals[line] = Op::combine(
            totals[line], make_fields<Op::fields>([&](int i) { return Wide<Via>(blocks[line][i]); }));
      }
    }
  }

  // With `merges`, the team takes the states that an earlier launch kept for each piece.
  template <bool merges>
  static void run(const Job& job) {
    const Op op = with_arguments<Op>(job.numbers[0], job.numbers[1]);
    for_each_block(job, [&](i64 block) {
      const Crew team(job, block);
      Total totals[lines];
      ACCARRAY_UNROLL
      for (int line = 0; line < lines; ++line) totals[line] = Op::template identity<Wide<Via>>();
      if constexpr (!merges) accumulate(job, op, team, totals);
      ACCARRAY_UNROLL
      for (int line = 0; line < lines; ++line) {
        Total total = totals[line];
        for (i64 piece = team.member; merges && line < team.start.count && piece < job.pieces;
             piece += team.size)
          total = Op::combine(total, team.template kept<Total>(job, piece)[line]);
        for (int half = 1; half < team.size; half *= 2)
          total = Op::combine(total, exchange(total, half * team.spacing));
        if (team.member > 0 || line >= team.start.count) continue;
        if (merges || job.pieces == 1) {
          const i64 offset = team.start.offset[output_slot] + line * team.across_units.stride(output_slot);
          *reinterpret_cast<Out*>(job.data[output_slot] + offset) = from_lanes<Out>(op.finish(total));
        } else {
          team.template kept<Total>(job, team.piece)[line] = total;
        }
      }
    });
  }

  static void reduce(const Job& job) { run<false>(job); }
  static void merge(const Job& job) { run<true>(job); }
};

}  // namespace
}  // namespace accarray
