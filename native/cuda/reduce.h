// Reductions. The order of every operation depends on the layout alone, and nothing is atomic.
#pragma once

#include "cuda/team.h"
#include "shared/extremes.h"
#include "shared/log_sum_exp.h"
#include "shared/product.h"
#include "shared/summation.h"
#include "shared/variance.h"

namespace accarray {

// A line is cut into pieces, which go to different blocks, and a piece into chunks. A chunk is the part of
// the innermost loop that `width` members load at once, and a team takes `depth` chunks at a time.
struct ReduceJob : Operands {
  Teams teams;
  Divisor groups;  // The blocks of one piece.
  i64 lines, pieces;
  Divisor width, loop_chunks;
  i64 depth, piece_chunks, line_chunks;
  Loops loops;
};

namespace {

// Reads elements of the dtypes First and Second as values of the dtype Via. One load has `along` elements
// of a line, or one each of `abreast` lines, and a thread has `batch` loads in flight.
template <template <class> class Family, class Via, class Out, int along, int abreast, int batch, class First,
          class Second>
struct Reduce {
  using Job = ReduceJob;
  using Narrow = Family<If<is_floating<Via>, Via, Widest<Via>>>;
  using Op = If<Narrow::checks_range, Family<Widest<Via>>, Narrow>;
  using Lane = typename Op::Lane;
  using Block = Fields<Lane, Op::fields>;
  using Total = Fields<Wide<Via>, Op::fields>;
  static constexpr int pack = along * abreast;
  static_assert(sizeof(Total) <= 48, "the workspace has 48 bytes for a state");
  static_assert(batch * along <= block_depth);

  // Within a block, a position is only the element's turn, which any Lane can hold.
  static auto element(First first, Second second, int turn) {
    constexpr int n = parts<Via>, values = Op::operands * n;
    const auto a = to_lanes<Lane>(cast<Via>(first)), b = to_lanes<Lane>(cast<Via>(second));
    return make_fields<values + Op::positional>([&](int i) {
      return i < n ? a[i % n] : i < values ? b[i % n] : Lane(turn);
    });
  }

  // Takes up to `count` loads of `size` elements, from `place` in the innermost loop and `gap` places apart.
  template <int size, int count, bool takes_all, int lines>
  static void take(const Job& job, const Op& op, Fields<i64, slots> start, i64 place, int gap,
                   int places_left, Total (&totals)[lines]) {
    const i64* stride = job.loops.at[0].stride;
    Pack<First, size> a[count];
    Pack<Second, size> b[count] = {};
    const char *from_a = job.data[0] + start[0] + place * stride[0],
               *from_b = job.data[1] + start[1] + place * stride[1];
    const i64 step_a = gap * stride[0], step_b = gap * stride[1];
    ACCARRAY_UNROLL
    for (int i = 0; i < count; ++i, from_a += step_a, from_b += step_b) {
      if (!takes_all && i > 0 && i * gap >= places_left) continue;
      a[i] = a[i].load(from_a);
      if constexpr (Op::operands == 2) b[i] = b[i].load(from_b);
    }
    Block blocks[lines];
    ACCARRAY_UNROLL
    for (int i = 0; i < count; ++i) {
      if (!takes_all && i > 0 && i * gap >= places_left) continue;
      ACCARRAY_UNROLL
      for (int j = 0; j < size; ++j) {
        const int turn = (i * size + j) / lines;
        const auto x = element(a[i].elements()[j], b[i].elements()[j], turn);
        blocks[j % lines] = turn == 0 ? op.lift(x) : op.absorb(blocks[j % lines], x);
      }
    }
    ACCARRAY_UNROLL
    for (int line = 0; line < lines; ++line) {
      Total widened = make_fields<Op::fields>([&](int i) { return Wide<Via>(blocks[line][i]); });
      if constexpr (Op::positional) {
        const u32 turn = u32(blocks[line][Op::fields - 1]);
        widened[Op::fields - 1] = Wide<Via>(
            start[position_slot] + (place + turn / along * gap + turn % along) * stride[position_slot]);
      }
      totals[line] = Op::combine(totals[line], widened);
    }
  }

  static void accumulate(const Job& job, const Op& op, Fields<i64, slots> line_start, i64 piece, int member,
                         Total (&totals)[abreast]) {
    const int column = job.width.take(member), width = int(job.width.value), gap = width * along;
    const i64 end = lesser((piece + 1) * job.piece_chunks, job.line_chunks);
    for (i64 chunk = piece * job.piece_chunks + member; chunk < end; chunk += job.depth) {
      i64 outer = chunk;
      const i64 inner = job.loop_chunks.take(outer);
      Fields<i64, slots> start = job.loops.locate(outer, 1, int(job.loops.along_rank));
      for (int slot = 0; slot < slots; ++slot) start[slot] += line_start[slot];
      const Span<First, along> span(job.data[0] + start[0], job.loops.at[0].extent.value);
      const i64 first = inner * (width * batch) + column;
      const i64 place = span.head + first * along;
      const int left = left_of(span.packs, first, 1 << 20) * along;
      // A GPU has too few predicates to have a long batch of conditional loads in flight.
      if (batch > 4 && left > (batch - 1) * gap)
        take<pack, batch, true>(job, op, start, place, gap, left, totals);
      else if (left > 0)
        take<pack, batch, false>(job, op, start, place, gap, left, totals);
      if constexpr (along > 1) {
#pragma unroll 1
        for (int i = column; inner == 0 && i < span.ends; i += width)
          take<1, 1, true>(job, op, start, span.place_of_end(i), 0, 1, totals);
      }
    }
  }

  // The first member gets the state of the team.
  static Total combine_team(const Teams& teams, int member, Total total) {
    const int size = int(teams.size.value), spacing = int(teams.spacing.value);
    const bool fits_warps = spacing == 1 && (size & (size - 1)) == 0;
#pragma unroll 1
    for (int half = 1; half < size; half *= 2) {
      Total other = total;
      const int partner = lesser<int>(threadIdx.x + half * spacing, block_threads - 1);
      if (fits_warps && half < warp_width)
        other = make_fields<Op::fields>([&](int i) { return __shfl_xor_sync(all_lanes, total[i], half); });
      else
        post(total, [&](const Total* posted) { other = posted[partner]; });
      if (member + half < size) total = Op::combine(total, other);
    }
    return total;
  }

  // `gather` gives a thread's share of its lines' states. A team's result goes to the workspace if `keeps`.
  template <int lines>
  static void run(const Job& job, bool keeps, auto gather) {
    const Op op = with_arguments<Op>(job.numbers[0], job.numbers[1]);
    const Seat seat(job.teams);
    for_each_block(job, [&](i64 piece) {
      const i64 slab = job.groups.take(piece) * job.teams.slabs + seat.slab;
      const i64 first = (slab * job.teams.spacing.value + seat.column) * lines;
      const bool is_busy = seat.slab < job.teams.slabs && first < job.lines;
      const Fields<i64, slots> start = job.loops.start_of(first);
      Total totals[lines];
      ACCARRAY_UNROLL
      for (int line = 0; line < lines; ++line) totals[line] = Op::template identity<Wide<Via>>();
      if (is_busy) gather(op, first, start, piece, seat.member, totals);
      ACCARRAY_UNROLL
      for (int line = 0; line < lines; ++line) {
        const Total total = combine_team(job.teams, seat.member, totals[line]);
        if (!is_busy || seat.member > 0) continue;
        const i64 offset = start[output_slot] + line * job.loops.at[job.loops.along_rank].stride[output_slot];
        if (keeps)
          reinterpret_cast<Total*>(job.workspace)[piece * job.lines + first + line] = total;
        else
          *reinterpret_cast<Out*>(job.data[output_slot] + offset) = from_lanes<Out>(op.finish(total));
      }
    });
  }

  static void reduce(const Job& job) {
    run<abreast>(job, job.pieces > 1,
                 [&](const Op& op, i64, auto start, i64 piece, int member, auto& totals) {
                   accumulate(job, op, start, piece, member, totals);
                 });
  }

  // Combines the states that `reduce` kept for each piece.
  static void merge(const Job& job) {
    run<1>(job, false, [&](const Op&, i64 line, auto, i64, int member, auto& totals) {
      const Total* kept = reinterpret_cast<const Total*>(job.workspace) + line;
#pragma unroll 4
      for (int piece = member; piece < int(job.pieces); piece += int(job.teams.size.value))
        totals[0] = Op::combine(totals[0], kept[piece * job.lines]);
    });
  }
};

}  // namespace
}  // namespace accarray
