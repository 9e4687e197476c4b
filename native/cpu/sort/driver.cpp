// Chooses how to sort lines, by their length and number, and shares them out.
#include <numeric>
#include <type_traits>

#include "cpu/dispatch.h"
#include "cpu/distinct.h"
#include "cpu/operations.h"
#include "cpu/sort/counting.h"
#include "cpu/sort/words.h"
#include "layout/plan.h"
#include "shared/dtypes.h"

namespace accarray::cpu {
namespace {

// Gives sorted values, or with `indices` the places that they came from.
template <class Key, bool indices>
class Sorter {
  using Result = If<indices, i64, Key>;
  // What the network and the radix sort move: a key, with any index below it.
  using Word = If<indices, If<sizeof(Key) <= 2, u32, u64>, Key>;
  static constexpr int index_bits = indices && sizeof(Key) < 8 ? 8 * (sizeof(Key) == 1 ? 3 : 2) : 0;
  // A packed word with this bit set is a normal float64, for which every processor has a fast minimum.
  static constexpr Word float_bit = indices && sizeof(Word) == 8 ? Word(u64(1) << 62) : 0;
  static constexpr DType word_dtype =
      float_bit ? DType::float64 : DType(int(DType::uint8) + std::countr_zero(sizeof(Word)));
  static constexpr Size network_lanes = network_row_bytes / sizeof(Word);
  static constexpr bool is_narrow = sizeof(Key) <= 2;

  // Roughly where one algorithm overtakes another.
  static constexpr Size longest_network = indices && index_bits == 0 ? 0 : is_narrow && indices ? 512 : 8192;

 public:
  Sorter(const View& input, SortOrder order, const WordSorts& sorts, const View& output)
      : input_(input),
        output_(output),
        sorts_(sorts),
        codec_(codec_for<Key>(input.dtype, order.descending)),
        plan_({&input, 1}, output, Axes(1) << order.axis, Plan::Order::fixed),
        along_(plan_.along.take(plan_.along.innermost())),
        length_(along_.extent),
        line_count_(plan_.across.iterations()),
        across_(plan_.across.take(plan_.across.innermost_long(8))) {}

  void run() {
    constexpr Size long_line = 16384;
    const Size threads = threads_;
    if (length_ <= longest_network && across_.extent >= network_lanes * (length_ > 64 ? 3 : 1) / 4) {
      for_each_tile(network_lanes, [&] {
        return [&, words = uninitialised<Word>(2 * length_ * network_lanes)](Tile tile) {
          sort_by_network(tile, words.get());
        };
      });
    } else if (length_ >= long_line && line_count_ < 4 * threads && line_count_ % threads != 0) {
      const Tiling lines(plan_.across, across_, 1);
      Buffers buffers = make_buffers(1);
      for (Size i = 0; i < lines.count(); ++i) sort_lines(tile_at(lines[i]), buffers, threads);
    } else {
      // Lines that lie side by side are transposed together, so that each cache line is fetched once.
      const bool side_by_side =
          std::abs(across_.stride[0]) < std::abs(along_.stride[0]) && length_ < 2 * long_line;
      const Size batch = std::clamp<Size>(side_by_side ? 64 / sizeof(Key) : 1024 / length_, 1,
                                          divide_up(across_.extent, length_ < 1024 ? 1 : threads));
      for_each_tile(batch, [&] {
        return [&, buffers = make_buffers(batch)](Tile tile) mutable { sort_lines(tile, buffers, 1); };
      });
    }
  }

 private:
  // Each row is a line.
  struct Tile {
    Strided from, to;
    Size lines;
  };

  struct Buffers {
    Buffer<Key> keys;
    Buffer<Result> results;
    Buffer<Word> words;
  };

  Tile tile_at(const Tiling::Tile& tile) const {
    return {
        {input_.data + tile.offset[0], across_.stride[0], along_.stride[0]},
        {output_.data + tile.offset[output_slot], across_.stride[output_slot], along_.stride[output_slot]},
        tile.extent};
  }

  // `make_worker()` returns a function that sorts a tile, and owns the memory for that.
  template <class MakeWorker>
  void for_each_tile(Size lines, MakeWorker make_worker) {
    constexpr Size task_elements = 8192;
    const Tiling tiles(plan_.across, across_, lines);
    parallel_for(threads_, tiles.count(),
                 std::max(task_elements / (lines * length_), tiles.count() / (16 * threads_)),
                 [&](Size begin, Size end) {
                   auto worker = make_worker();
                   for (Size i = begin; i < end; ++i) worker(tile_at(tiles[i]));
                 });
  }

  static Word to_word(KeyCodec<Key> codec, Key value, Size index) {
    if constexpr (indices)
      return float_bit | Word(codec.rank(value)) << index_bits | Word(index);
    else
      return codec.encode(value);
  }

  static Result to_result(KeyCodec<Key> codec, Word word) {
    if constexpr (indices)
      return word & ((Word(1) << index_bits) - 1);
    else
      return codec.decode(word);
  }

  // Whether each line is dense and has one value, and so is not worth transposing.
  bool is_constant(Tile tile) const {
    for (Size i = 0; i < tile.lines; ++i) {
      const Line<Key> line = row<Key>(tile.from, i);
      if (!line.is_dense() || line[0] != line[length_ - 1] ||
          std::memcmp(line.data, line.data + sizeof(Key), (length_ - 1) * sizeof(Key)) != 0)
        return false;
    }
    return true;
  }

  void sort_by_network(Tile tile, Word* words) const {
    const Size count = length_ * network_lanes;
    const KeyCodec<Key> codec = codec_;

    if (!indices && is_constant(tile))
      return kernels().copy(sizeof(Key))(tile.from, tile.to, tile.lines, length_);

    Key* values = reinterpret_cast<Key*>(words + count);
    auto as_columns = [](auto* data, Size first_row = 0) {
      return Strided{reinterpret_cast<char*>(data + first_row * network_lanes), sizeof *data,
                     Size(network_lanes * sizeof *data)};
    };
    if (tile.lines < network_lanes) std::fill_n(values, count, 0);
    kernels().copy(sizeof(Key))(tile.from, as_columns(values), tile.lines, length_);
    Key may_tie = 0;
    for (Size i = 0; i < count; ++i) {
      words[i] = to_word(codec, values[i], u32(i) / network_lanes);
      if constexpr (!indices) may_tie |= Key(values[i] == codec.sign) | Key(words[i] >= codec.first_nan);
    }
    if (!std::equal(words, words + count - network_lanes, words + network_lanes, std::less_equal()))
      kernels().network(word_dtype)(reinterpret_cast<char*>(words), length_);

    constexpr Size batch = 32;
    Result results[batch * network_lanes];
    for (Size first = 0; first < length_; first += batch) {
      const Size size = std::min(batch, length_ - first);
      for (Size i = 0; i < size * network_lanes; ++i)
        results[i] = to_result(codec, words[first * network_lanes + i]);
      kernels().copy(sizeof(Result))(
          as_columns(results),
          {tile.to.data + first * tile.to.column_stride, tile.to.row_stride, tile.to.column_stride},
          tile.lines, size);
    }
    if constexpr (!indices) {
      for (Size i = 0; may_tie && i < tile.lines; ++i)
        restore_tie_order(codec, row<Key>(as_columns(values), i), length_, row<Key>(tile.to, i));
    }
  }

  // Most of a counting sort's fixed cost is for bins that occur, of which bfloat16 data has the fewest.
  bool counts() const {
    constexpr Size bins = key_count<If<is_narrow, Key, u8>>;
    return is_narrow && length_ >= bins / (!indices && input_.dtype == DType::bfloat16 ? 8 : 2);
  }

  Buffers make_buffers(Size lines) const {
    Buffers buffers;
    if (counts()) return buffers;
    if (lines > 1 && along_.stride[0] != sizeof(Key)) buffers.keys = uninitialised<Key>(lines * length_);
    if (along_.stride[output_slot] != sizeof(Result))
      buffers.results = uninitialised<Result>(lines * length_);
    if (is_narrow) buffers.words = uninitialised<Word>(2 * length_);
    return buffers;
  }

  template <class T>
  static Line<T> row(Strided tile, Size i) {
    return {tile.data + i * tile.row_stride, tile.column_stride};
  }

  void sort_lines(Tile tile, Buffers& buffers, Size threads) const {
    auto dense = [&](auto* data) {
      return Strided{reinterpret_cast<char*>(data), Size(length_ * sizeof *data), sizeof *data};
    };
    const Strided from = buffers.keys ? dense(buffers.keys.get()) : tile.from,
                  to = buffers.results ? dense(buffers.results.get()) : tile.to;
    if (buffers.keys) kernels().copy(sizeof(Key))(tile.from, from, tile.lines, length_);
    for (Size i = 0; i < tile.lines; ++i)
      sort_line(row<Key>(from, i), row<Result>(to, i), buffers.words.get(), threads);
    if (buffers.results) kernels().copy(sizeof(Result))(to, tile.to, tile.lines, length_);
  }

  // Only a counting sort gets an output that is not dense.
  void sort_line(Line<Key> from, Line<Result> to, Word* words, Size threads) const {
    const KeyCodec<Key> codec = codec_;
    if constexpr (!is_narrow) {
      if constexpr (indices)
        PackedArgsort<Key>(sorts_, codec, from, length_).run(reinterpret_cast<u64*>(to.data), threads);
      else
        word_sort(sorts_, codec, from, length_, to.dense(), threads);
    } else if (!counts()) {
      transform(from, 0, length_, words, [codec](Key value, Size i) { return to_word(codec, value, i); });
      radix_sort<Key>(words, words + length_, length_, [codec, results = to.dense()](Size place, Word word) {
        results[place] = to_result(codec, word);
      });
      if constexpr (!indices) restore_tie_order(codec, from, length_, to);
    } else if constexpr (indices) {
      (length_ < Size(1) << 31 ? counting_argsort<u32, Key>
                               : counting_argsort<u64, Key>)(codec, from, length_, to, threads);
    } else {
      counting_sort(codec, from, length_, to, threads);
    }
  }

  const View &input_, &output_;
  const WordSorts& sorts_;
  const KeyCodec<Key> codec_;
  Plan plan_;
  const Loop along_;
  const Size length_, line_count_;
  const Loop across_;
  const int threads_ = threads_for(length_ * line_count_ * 64);
};

template <bool indices>
void sort_distinct_lines(const View& input, SortOrder order, const WordSorts& sorts, const View& output) {
  for_distinct_lines({&input, 1}, Axes(1) << order.axis, output, [&](auto lines, const View& results) {
    with_key_type(input.dtype,
                  [&]<class Key> { Sorter<Key, indices>(lines[0], order, sorts, results).run(); });
  });
}

}  // namespace

void sort(const View& input, SortOrder order, const WordSorts& sorts, const View& output) {
  if (input.strides[order.axis] == 0) return cast(input, output);
  sort_distinct_lines<false>(input, order, sorts, output);
}

void argsort(const View& input, SortOrder order, const WordSorts& sorts, const View& output) {
  if (input.strides[order.axis] != 0) return sort_distinct_lines<true>(input, order, sorts, output);
  const auto places = uninitialised<i64>(input.shape[order.axis]);
  std::iota(&places[0], &places[input.shape[order.axis]], 0);
  Size strides[max_rank] = {};
  strides[order.axis] = sizeof(i64);
  cast({reinterpret_cast<char*>(places.get()), DType::int64, input.rank, input.shape, strides}, output);
}

}  // namespace accarray::cpu
