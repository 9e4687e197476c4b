// The inner loop of a matrix product on Intel's AMX, which multiplies tiles of bfloat16 into float32.
#include "cpu/kernels/access.h"
#include "cpu/kernels/instruction_set.h"

namespace accarray::cpu::ACCARRAY_ISA {

#if defined(ACCARRAY_AVX512)

namespace {

using Halves = Native<u16>;
constexpr int tile_rows = 16, tile_depth = lanes<u16>;

// All eight registers have 16 rows of 64 bytes while this lives.
struct Tiles {
  Tiles() {
    alignas(64) static constexpr struct {
      u8 palette[16] = {1};
      u16 row_bytes[16] = {64, 64, 64, 64, 64, 64, 64, 64};
      u8 rows[16] = {16, 16, 16, 16, 16, 16, 16, 16};
    } configuration;
    asm volatile("ldtilecfg %0" ::"m"(configuration));
  }
  ~Tiles() { asm volatile("tilerelease"); }

  template <int tile>
  void clear() const {
    asm volatile("tilezero %%tmm%c0" ::"i"(tile));
  }
  template <int tile>
  void load(const Halves* from) const {
    asm volatile("tileloadd (%0,%1), %%tmm%c2" ::"r"(from), "r"(Size(64)), "i"(tile) : "memory");
  }
  template <int tile>
  void store(Native<float>* to) const {
    asm volatile("tilestored %%tmm%c2, (%0,%1)" ::"r"(to), "r"(Size(64)), "i"(tile) : "memory");
  }
  template <int sum, int left, int right>
  void add_product() const {
    asm volatile("tdpbf16ps %%tmm%c2, %%tmm%c1, %%tmm%c0" ::"i"(sum), "i"(left), "i"(right));
  }
};

template <class Half>
class MatrixUnit {
 public:
  // As a local, its fields can stay in registers.
  [[gnu::flatten]] static bool try_run(const HalfPanel& panel) { return MatrixUnit(panel).run(); }

 private:
  explicit MatrixUnit(const HalfPanel& panel)
      : panel_(panel),
        steps_(divide_up(panel.depth, tile_depth)),
        left_(reinterpret_cast<Halves*>(panel.room)),
        right_(tile(left_, round_up(panel.rows, tile_rows), 0)) {}

  bool run() const {
    if (!all_lanes_are(Native<u32>(pack()) == 0)) return false;
    const Tiles tiles;
    in_twos(panel_.columns, [&]<int width>(Size column) {
      in_twos(panel_.rows, [&]<int height>(Size row) { multiply<height, width>(tiles, row, column); });
    });
    return true;
  }

  // A float16 is the exact sum of two bfloat16, so its product is that of four pairs.
  static constexpr int terms = same<Half, Float16> ? 2 : 1;

  // The tiles of an operand follow each other by term, then by step, then by 16 rows or columns.
  Halves* tile(Halves* operand, Size first, Size step) const {
    return operand + (first * steps_ + step * tile_rows) * terms;
  }

  // The unit flushes subnormals, which products of larger bfloat16 never make. An infinite float16 cannot be
  // split.
  static auto is_unfit(Halves bits) {
    const Halves magnitude = bits & 0x7FFF;
    return terms == 2 ? magnitude >= 0x7C00 : Halves(magnitude - 1) < u16(((127 - 56) << 7) - 1);
  }

  static void store_terms(Halves bits, Halves* to) {
    if constexpr (terms == 1) {
      *to = bits;
    } else {
      using V = Native<float>;
      V first = widen_halves<Half>(half_of<0>(bits)), second = widen_halves<Half>(half_of<1>(bits));
      for (int term = 0; term < terms; ++term) {
        to[term * tile_rows] = shuffle<tile_depth, lanes_from<1, 2>>(Halves(first), Halves(second));
        for (V* rest : {&first, &second}) *rest -= V(Native<u32>(*rest) & 0xFFFF0000);
      }
    }
  }

  // Returns lanes that are 0 if all elements are fit. Tiles have zeros past the edges.
  Halves pack() const {
    Halves unfit = {};
    auto load = [&](Rows from, Size row, Size rows, Size column, Size columns) {
      const Size count = row < rows ? columns - column : 0;
      const Halves bits = read_first<Halves>(from.data + row * from.stride + 2 * column, 2 * count);
      unfit |= Halves(is_unfit(bits));
      return bits;
    };
    for (Size row = 0; row < round_up(panel_.rows, tile_rows); ++row) {
      for (Size step = 0; step < steps_; ++step)
        store_terms(load(panel_.left, row, panel_.rows, step * tile_depth, panel_.depth),
                    tile(left_, row & -tile_rows, step) + row % tile_rows);
    }
    // On the right, a tile's row has two rows of the matrix, interleaved.
    for (Size row = 0; row < steps_ * tile_depth; row += 2) {
      for (Size column = 0; column < panel_.columns; column += tile_depth) {
        const Halves even = load(panel_.right, row, panel_.depth, column, panel_.columns),
                     odd = load(panel_.right, row + 1, panel_.depth, column, panel_.columns);
        unrolled<2>([&](auto half) {
          store_terms(shuffle<tile_depth, interleaved<tile_depth, decltype(half)::value>>(even, odd),
                      tile(right_, column + half * tile_rows, row / tile_depth) + row % tile_depth / 2);
        });
      }
    }
    return unfit;
  }

  // Covers an extent with pairs of tiles, and perhaps one more.
  static void in_twos(Size extent, auto body) {
    Size first = 0;
    for (; first + tile_rows < extent; first += 2 * tile_rows) body.template operator()<2>(first);
    if (first < extent) body.template operator()<1>(first);
  }

  // The sums are in registers 0 to 3, the left operand in 4 and 5, and the right in 6 and 7.
  template <int height, int width>
  void multiply(const Tiles& tiles, Size row, Size column) const {
    auto for_each_sum = [](auto body) {
      unrolled<height * width>(
          [&]<int n>(std::integral_constant<int, n>) { body.template operator()<n / width, n % width>(); });
    };
    for_each_sum([&]<int i, int j> { tiles.clear<2 * i + j>(); });
    for (Size step = 0; step < steps_; ++step) {
      unrolled<terms * terms>([&](int pair) {
        for_each_sum([&]<int i, int j> {
          if (j == 0 && pair % terms == 0)
            tiles.load<4 + i>(tile(left_, row + i * tile_rows, step) + pair / terms * tile_rows);
          if (i == 0)
            tiles.load<6 + j>(tile(right_, column + j * tile_rows, step) + pair % terms * tile_rows);
          tiles.add_product<2 * i + j, 4 + i, 6 + j>();
        });
      });
    }
    Native<float> sums[height][width][tile_rows];
    for_each_sum([&]<int i, int j> { tiles.store<2 * i + j>(sums[i][j]); });
    for_each_sum([&]<int i, int j> {
      char* total = panel_.totals.data + (row + i * tile_rows) * panel_.totals.stride +
                    (column + j * tile_rows) * sizeof(float);
      for (int k = 0; k < tile_rows; ++k, total += panel_.totals.stride)
        write(total, panel_.adds ? read<Native<float>>(total) + sums[i][j][k] : sums[i][j][k]);
    });
  }

  const HalfPanel panel_;
  const Size steps_;
  Halves *const left_, *const right_;
};

}  // namespace

bool try_matrix_unit(const HalfPanel& panel) {
  return panel.dtype == DType::bfloat16 ? MatrixUnit<BFloat16>::try_run(panel)
                                        : MatrixUnit<Float16>::try_run(panel);
}

#else

bool try_matrix_unit(const HalfPanel&) { return false; }

#endif

}  // namespace accarray::cpu::ACCARRAY_ISA
