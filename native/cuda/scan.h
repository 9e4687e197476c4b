// Scans of a dense array, in float64 or 64-bit integers. The output may be the input. Where a line is cut
// into pieces, `total` keeps the total of each, `carry` makes prefixes of those, and only then `emit` runs.
//
// At every level a sum's element gets `earlier + local`, where `earlier` is what the element before that
// level's start really got. This is what keeps a sum of non-negative elements monotone, and flat across
// zeros.
#pragma once

#include "cuda/team.h"
#include "shared/log_sum_exp.h"
#include "shared/product.h"
#include "shared/summation.h"

namespace accarray {

// The array has the shape (outer, length, inner).
struct ScanJob : Operands {
  i64 outer, length;
  Divisor inner;
  Divisor groups;  // The blocks of one piece.
  i64 pieces, piece_length;
  Teams teams;
  i64 turns;  // How many short lines of a tile each team takes.
};

namespace {

template <template <class> class Family, class T>
struct Scan {
  using Job = ScanJob;
  using Lane = Wide<T>;
  using Narrow = Family<If<is_floating<T>, T, Lane>>;
  using Op = If<same<typename Narrow::Lane, Lane> && !Narrow::checks_range, Narrow, Family<Widest<T>>>;
  using State = Fields<Lane, Op::fields>;

  static State identity() { return Op::template identity<Lane>(); }
  static State absorb(State state, T x) { return Op{}.absorb(state, to_lanes<Lane>(x)); }

  static i64 lines(const Job& job) { return job.outer * job.inner.value; }

  static State& kept(const Job& job, i64 piece, i64 line) {
    return reinterpret_cast<State*>(job.workspace)[piece * lines(job) + line];
  }

  // Gives a thread's elements their prefixes. `earlier` has the state before each level, innermost first.
  template <int levels>
  struct Running {
    // Only a sum has to keep the levels apart.
    static constexpr int apart = Op::blocked ? levels : 0;

    void start() {
      local = identity();
      ACCARRAY_UNROLL
      for (int level = apart; level < levels; ++level) local = Op::combine(earlier[level], local);
    }

    T next(T x) {
      State state = local = absorb(local, x);
      ACCARRAY_UNROLL
      for (int level = 0; level < apart; ++level) state = Op::combine(earlier[level], state);
      return from_lanes<T>(Op{}.finish(state));
    }

    State earlier[levels], local;
  };

  // One thread for each line, in order.
  static void carry(const Job& job) {
    constexpr int batch = 32 / Op::fields;
    for_each_block(job, [&](i64 block) {
      const i64 line = block * block_threads + threadIdx.x;
      State carried = identity();
      for (i64 first = 0; line < lines(job) && first < job.pieces; first += batch) {
        const int count = left_of(job.pieces, first, batch);
        const auto totals =
            make_fields<batch>([&](int i) { return kept(job, first + lesser(i, count - 1), line); });
        ACCARRAY_UNROLL
        for (int i = 0; i < batch; ++i) {
          if (i < count) kept(job, first + i, line) = carried;
          carried = Op::combine(carried, totals[i]);
        }
      }
    });
  }
};

// For a wide inner axis: a thread walks down `abreast` lines, with `batch` loads in flight.
template <template <class> class Family, class T, int abreast, int batch>
struct ScanColumns : Scan<Family, T> {
  using Base = Scan<Family, T>;
  using Row = Pack<T, abreast>;

  // Goes down `count` rows.
  template <bool emits, int count>
  static void take(auto* running, const char*& from, char*& to, i64 stride) {
    const auto rows = make_fields<count>([&](int row) { return Row::load(from + row * stride); });
    from += count * stride;
    ACCARRAY_UNROLL
    for (int row = 0; row < count; ++row, to += stride) {
      const auto prefixes =
          make_fields<abreast>([&](int i) { return running[i].next(rows[row].elements()[i]); });
      if constexpr (emits) Row::of(prefixes).store(to);
    }
    // A state absorbs only so many elements before it must be combined.
    ACCARRAY_UNROLL
    for (int i = 0; i < abreast; ++i)
      running[i].local = Base::Op::combine(Base::identity(), running[i].local);
  }

  template <bool emits>
  static void run(const ScanJob& job) {
    for_each_block(job, [&](i64 piece) {
      const i64 line = (job.groups.take(piece) * block_threads + threadIdx.x) * abreast;
      if (line >= Base::lines(job)) return;
      typename Base::template Running<1> running[abreast];
      ACCARRAY_UNROLL
      for (int i = 0; i < abreast; ++i) {
        running[i].earlier[0] = emits && job.pieces > 1 ? Base::kept(job, piece, line + i) : Base::identity();
        running[i].start();
      }
      i64 slab = line;
      const i64 column = job.inner.take(slab), stride = job.inner.value * sizeof(T);
      const i64 top = piece * job.piece_length,
                offset = (slab * job.length + top) * stride + column * sizeof(T);
      const char* from = job.data[0] + offset;
      char* to = job.data[output_slot] + offset;
      int left = left_of(job.length, top, int(job.piece_length));
      for (; left >= batch; left -= batch) take<emits, batch>(running, from, to, stride);
#pragma unroll 1
      for (; left > 0; --left) take<emits, 1>(running, from, to, stride);
      for (int i = 0; !emits && i < abreast; ++i) Base::kept(job, piece, line + i) = running[i].local;
    });
  }

  static void total(const ScanJob& job) { run<false>(job); }
  static void emit(const ScanJob& job) { run<true>(job); }
};

// Adjacent elements in shared memory, with a gap after every 128 bytes, so that threads whose elements are
// a power of two apart use different banks.
template <class T, int capacity>
class Tile {
 public:
  // An element keeps its place among 16 aligned bytes.
  Tile(i64 first, int count) : first_(first), count_(count), skew_(int(first % pack)) {}

  T& operator[](int place) const { return reinterpret_cast<T*>(words())[padded(place + skew_)]; }

  void load(const char* array) const {
    for_each_pack<T, 4>(array + first_ * sizeof(T), count_, [&](int place, auto loaded) {
      if constexpr (sizeof loaded < 16)
        (*this)[place] = loaded.elements()[0];
      else
        words_at(place) = __builtin_bit_cast(Words, loaded);
    });
  }

  void store(char* array) const {
    char* to = array + first_ * sizeof(T);
    const Span<T, pack> span(to, count_);
#pragma unroll 4
    for (int i = threadIdx.x; i < int(span.packs); i += block_threads) {
      const int place = span.head + i * pack;
      __builtin_bit_cast(Pack<T, pack>, words_at(place)).store(to + place * sizeof(T));
    }
    if (int(threadIdx.x) >= span.ends) return;
    const int place = int(span.place_of_end(threadIdx.x));
    reinterpret_cast<T*>(to)[place] = (*this)[place];
  }

 private:
  using Word = Pack<T, (3 + sizeof(T)) / sizeof(T)>;
  using Words = Fields<Word, 16 / sizeof(Word)>;
  static constexpr u32 pack = 16 / sizeof(T), gap = sizeof(Word) / sizeof(T);

  static constexpr u32 padded(u32 place) { return place + place / (8 * pack) * gap; }

  static Word* words() {
    __shared__ Word memory[padded(capacity + pack) / gap + 1];
    return memory;
  }

  Words& words_at(int place) const { return reinterpret_cast<Words&>((*this)[place]); }

  const i64 first_;
  const int count_, skew_;
};

// For rows, and a narrow inner axis: a block takes tiles of whole rows of the inner axis through shared
// memory. There each member of a team has `run` consecutive elements of a line.
template <template <class> class Family, class T, int run>
struct ScanTiles : Scan<Family, T> {
  using Base = Scan<Family, T>;
  using Op = typename Base::Op;
  using State = typename Base::State;
  static constexpr int radix = 8, team_levels = 3, step_level = team_levels, piece_level = step_level + 1;
  static_assert(run <= block_depth && radix * radix * radix >= block_threads);

  // Returns the team's total, and sets what is earlier than this member at each level of the team.
  static State scan_team(const Teams& teams, const Seat& seat, State total, State* earlier) {
    const int size = int(teams.size.value), spacing = int(teams.spacing.value);
    ACCARRAY_UNROLL
    for (int level = 0, span = 1; level < team_levels; ++level, span *= radix) {
      earlier[level] = Base::identity();
      if (span >= size) continue;
      post(total, [&](const State* posted) {
        if (seat.slab >= teams.slabs) return;
        const int first = seat.member & -(span * radix), end = lesser(first + span * radix, size);
        const State* from = posted + threadIdx.x + (first - seat.member) * spacing;
        total = *from;
#pragma unroll 1
        for (int member = first + span; member < end; member += span) {
          if (member <= seat.member) earlier[level] = total;
          total = Op::combine(total, *(from += span * spacing));
        }
      });
    }
    return total;
  }

  template <bool emits>
  static void walk(const ScanJob& job) {
    const Seat seat(job.teams);
    const int inner = int(job.inner.value), step = int(job.teams.size.value) * run;
    const int turn_slabs = int(job.teams.slabs), tile_slabs = turn_slabs * int(job.turns);
    for_each_block(job, [&](i64 piece) {
      // A tile has several slabs only if it has the whole of each.
      const i64 first_slab = job.groups.take(piece) * tile_slabs, line = first_slab * inner + seat.column;
      const int slabs = left_of(job.outer, first_slab, tile_slabs);
      const i64 end = lesser((piece + 1) * job.piece_length, job.length);
      typename Base::template Running<piece_level + 1> running;
      running.earlier[step_level] = Base::identity();
      running.earlier[piece_level] =
          emits && job.pieces > 1 ? Base::kept(job, piece, line) : Base::identity();
      for (i64 top = piece * job.piece_length; top < end; top += step) {
        const int rows = left_of(end, top, step);
        const Tile<T, run * block_threads> tile((first_slab * job.length + top) * inner,
                                                slabs * rows * inner);
        tile.load(job.data[0]);
        __syncthreads();
        State total;
        for (int done = 0; done < slabs; done += turn_slabs) {
          const int first = ((done + seat.slab) * rows + seat.member * run) * inner + seat.column;
          const bool is_busy = seat.slab < lesser(turn_slabs, slabs - done);
          const int count = is_busy ? lesser(rows - seat.member * run, run) : 0;
          total = Base::identity();
          if (!emits || step > run) {
#pragma unroll 8
            for (int i = 0; i < count; ++i) total = Base::absorb(total, tile[first + i * inner]);
          }
          total = scan_team(job.teams, seat, total, running.earlier);
          if constexpr (emits) {
            running.start();
#pragma unroll 4
            for (int i = 0; i < count; ++i) tile[first + i * inner] = running.next(tile[first + i * inner]);
          }
        }
        running.earlier[step_level] = Op::combine(running.earlier[step_level], total);
        __syncthreads();
        if constexpr (emits) {
          tile.store(job.data[output_slot]);
          __syncthreads();
        }
      }
      if (!emits && seat.slab == 0 && seat.member == 0)
        Base::kept(job, piece, line) = running.earlier[step_level];
    });
  }

  static void total(const ScanJob& job) { walk<false>(job); }
  static void emit(const ScanJob& job) { walk<true>(job); }
};

}  // namespace
}  // namespace accarray
