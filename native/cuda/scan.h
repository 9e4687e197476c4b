// Scans, in float64 or 64-bit integers: first each piece's total, then the carries, then the prefixes.
//
// At every level an element gets `earlier + local`, where `earlier` is what the element before that level's
// start really got. This is what keeps a sum of non-negative elements monotone, and flat across zeros.
#pragma once

#include "cuda/warp.h"
#include "shared/log_sum_exp.h"
#include "shared/product.h"
#include "shared/summation.h"

namespace accarray {
namespace {

template <template <class> class Family, class Out, int pack, bool packs_along, class From>
struct Scan {
  using Lane = Wide<Out>;
  using Narrow = Family<If<is_floating<Out>, Out, Lane>>;
  using Op = If<same<typename Narrow::Lane, Lane> && !Narrow::checks_range, Narrow, Family<Widest<Out>>>;
  using State = Fields<Lane, Op::fields>;
  using Crew = Team<pack, packs_along>;
  static constexpr int lines = Crew::lines;

  // Scans a step's elements over the team, by Sklansky's network, and leaves each line's total in `totals`.
  static void scan_step(const Crew& team, State (&x)[pack], State (&totals)[lines]) {
    ACCARRAY_UNROLL
    for (int i = lines; i < pack; ++i) x[i] = Op::combine(x[i - 1], x[i]);
    ACCARRAY_UNROLL
    for (int line = 0; line < lines; ++line) totals[line] = x[pack - lines + line];
    for (int half = 1; half < team.size; half *= 2) {
      const bool is_upper = team.member & half;
      State others[lines];
      ACCARRAY_UNROLL
      for (int line = 0; line < lines; ++line) {
        const State own = totals[line], other = others[line] = exchange(own, half * team.spacing);
        totals[line] = Op::combine(is_upper ? other : own, is_upper ? own : other);
      }
      if (!is_upper) continue;
      ACCARRAY_UNROLL
      for (int i = 0; i < pack; ++i) x[i] = Op::combine(others[i % lines], x[i]);
    }
  }

  template <bool emits>
  static void run(const Job& job) {
    const Op op = {};
    const State identity = Op::template identity<Lane>();
    for_each_block(job, [&](i64 block) {
      const Crew team(job, block);
      State carries[lines], bases[lines];
      ACCARRAY_UNROLL
      for (int line = 0; line < lines; ++line) {
        const bool has_carry = emits && job.pieces > 1 && line < team.start.count;
        carries[line] = has_carry ? team.template kept<State>(job, team.piece)[line] : identity;
        bases[line] = identity;
      }
      for (i64 step = team.first_step; step < team.end_step; ++step) {
        const Place place = team.place(step);
        const auto input = Pack<From, pack>::load(job.data[0] + place.offset[0], team.stride(0), place.count);
        State x[pack], totals[lines];
        ACCARRAY_UNROLL
        for (int i = 0; i < pack; ++i)
          x[i] = i < place.count ? op.lift(to_lanes<Lane>(cast<Out>(input.at[i]))) : identity;
        scan_step(team, x, totals);
        if constexpr (emits) {
          Pack<Out, pack> output;
          ACCARRAY_UNROLL
          for (int i = 0; i < pack; ++i)
            output.at[i] = from_lanes<Out>(
                op.finish(Op::combine(carries[i % lines], Op::combine(bases[i % lines], x[i]))));
          output.store(job.data[output_slot] + place.offset[output_slot], team.stride(output_slot),
                       place.count);
        }
        ACCARRAY_UNROLL
        for (int line = 0; line < lines; ++line) bases[line] = Op::combine(bases[line], totals[line]);
      }
      if (emits || team.member > 0 || team.start.count == 0) return;
      ACCARRAY_UNROLL
      for (int line = 0; line < lines; ++line) team.template kept<State>(job, team.piece)[line] = bases[line];
    });
  }

  static void total(const Job& job) { run<false>(job); }
  static void emit(const Job& job) { run<true>(job); }

  // One thread for each line replaces the pieces' totals with their carries, in order.
  static void carry(const Job& job) {
    const i64 count = across<lines>(job).count() * lines;
    for_each_block(job, [&](i64 block) {
      const i64 line = block * block_threads + threadIdx.x;
      State carried = Op::template identity<Lane>();
      for (i64 piece = 0; line < count && piece < job.pieces; ++piece) {
        State& kept = reinterpret_cast<State*>(job.workspace)[piece * count + line];
        const State of_piece = kept;
        kept = carried;
        carried = Op::combine(carried, of_piece);
      }
    });
  }
};

}  // namespace
}  // namespace accarray
