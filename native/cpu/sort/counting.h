// Sorts of 8-bit and 16-bit keys, which compare nothing.
//
// Another thread may write to the input between two passes. Every place is therefore clamped to the line.
#pragma once

#include <algorithm>
#include <limits>
#include <utility>

#include "cpu/pool.h"
#include "cpu/sort/line.h"

namespace accarray::cpu {
namespace {

template <class Key>
constexpr Size key_count = Size(1) << 8 * sizeof(Key);

// Calls `visit(bin(input[i]), i)` for each i in a range. Bins are found a block at a time, with vectors.
template <class Key, class Bin, class Visit>
void for_each_bin(Line<Key> input, Size begin, Size end, Bin bin, Visit visit) {
  constexpr Size block = 512;
  Key bins[block];
  for (Size first = begin; first < end; first += block) {
    const Size count = std::min(block, end - first);
    transform(input, first, count, bins, [bin](Key value, Size) { return bin(value); });
#pragma GCC unroll 4
    for (Size i = 0; i < count; ++i) visit(bins[i], first + i);
  }
}

// Each part of a long line counts its own keys. The result does not depend on how many parts there are.
template <class Key, class Count>
class Histograms {
 public:
  template <class Bin>
  Histograms(Line<Key> input, Size length, Size threads, Size least_part, Bin bin)
      : length_(length),
        threads_(threads),
        parts_(std::max(std::clamp<Size>(length / least_part, 1, threads),
                        divide_up(length, std::numeric_limits<Count>::max() / 2))),
        counts_(uninitialised<Count>(parts_ * key_count<Key>)) {
    for_each_part([=](Count* counts, Size begin, Size end) {
      std::fill_n(counts, key_count<Key>, 0);
      for_each_bin(input, begin, end, bin, [=](Key found, Size) { ++counts[found]; });
    });
  }

  template <class Body>
  void for_each_part(Body body) {
    parallel_for_each(threads_, parts_, [&](Size part) {
      Body own = body;
      own(&counts_[part * key_count<Key>], length_ * part / parts_, length_ * (part + 1) / parts_);
    });
  }

  // Calls `visit(key)` in order for each key that may occur. Most of a real array's bins are empty.
  template <class Bin, class Visit>
  void for_each_key(Bin bin, Visit visit) {
    constexpr Size block = 32;
    bool occupied[key_count<Key> / block] = {};
    for (Size i = 0; i < parts_ * key_count<Key>; i += block) {
      Count any = 0;
      for (Size j = 0; j < block; ++j) any |= counts_[i + j];
      occupied[i % key_count<Key> / block] |= any != 0;
    }
    for (Size first = 0; first < key_count<Key>; first += block) {
      if (!occupied[bin(Key(first)) / block] && !occupied[bin(Key(first + block - 1)) / block]) continue;
      for (Size key = first; key < first + block; ++key) visit(Key(key));
    }
  }

  Size parts() const { return parts_; }
  Count& at(Size part, Key bin) { return counts_[part * key_count<Key> + bin]; }

 private:
  Size length_, threads_, parts_;
  Buffer<Count> counts_;
};

template <class Key>
void fill(Line<Key> line, Size begin, Size end, Size limit, Key value) {
  constexpr Size chunk = 32 / sizeof(Key);
  if (!line.is_dense() || end + chunk > limit) {
    for (Size i = begin; i < end; ++i) line.set(i, value);
    return;
  }
  // Most runs are short. Overrunning into the next saves a branch that cannot be predicted.
  do std::fill_n(line.dense() + begin, chunk, value);
  while ((begin += chunk) < end);
}

template <class Key>
void counting_sort(KeyCodec<Key> codec, Line<Key> input, Size length, Line<Key> output, Size threads) {
  Histograms<Key, u32> histograms(input, length, threads, 128'000, [](Key value) { return value; });
  const auto ends = uninitialised<Size>(key_count<Key> + 1);
  const auto values = uninitialised<Key>(key_count<Key> + 1);
  Size runs = 0, total = 0;
  auto decode = [codec](Key key) { return codec.decode(key); };
  histograms.for_each_key(decode, [&](Key key) {
    const Size before = total;
    for (Size part = 0; part < histograms.parts(); ++part) total += histograms.at(part, decode(key));
    values[runs] = decode(key);
    ends[runs] = total;
    runs += total != before;
  });
  parallel_for(std::min(threads, histograms.parts()), length, std::max<Size>(1 << 15, length / (8 * threads)),
               [&](Size begin, Size end) {
                 for (Size run = std::upper_bound(&ends[0], &ends[runs], begin) - &ends[0]; begin < end;
                      begin = ends[run++]) {
                   fill(output, begin, std::min(ends[run], end), end, values[run]);
                 }
               });
  restore_tie_order(codec, input, length, output);
}

template <class Count, class Key>
void counting_argsort(KeyCodec<Key> codec, Line<Key> input, Size length, Line<i64> output, Size threads) {
  auto rank = [codec](Key value) { return codec.rank(value); };
  Histograms<Key, Count> histograms(input, length, threads, 50'000, rank);
  Count total = 0;
  histograms.for_each_key([](Key key) { return key; },
                          [&](Key key) {
                            for (Size part = 0; part < histograms.parts(); ++part)
                              total += std::exchange(histograms.at(part, key), total);
                          });
  histograms.for_each_part([=](Count* places, Size begin, Size end) {
    for_each_bin(input, begin, end, rank, [=](Key bin, Size i) {
      const Size place = std::min<Size>(places[bin]++, length - 1);
      // Each key writes a stream of its own, which is far more than the hardware's prefetcher follows.
      __builtin_prefetch(output.data + (place + 8) * output.stride, 1, 2);
      output.set(place, i);
    });
  });
}

// For lines too short to pay for a bin per key: a stable pass for each byte, lowest first. The key is in the
// top bytes of each word, and `emit(place, word)` takes the last pass's output.
template <class Key, class Word, class Emit>
void radix_sort(Word* words, Word* spare, Size length, Emit emit) {
  constexpr int passes = sizeof(Key);
  auto digit = [](Word word, int pass) { return u8(word >> 8 * (sizeof(Word) - passes + pass)); };
  u32 places[passes][256] = {};
  for (Size i = 0; i < length; ++i) {
    for (int pass = 0; pass < passes; ++pass) ++places[pass][digit(words[i], pass)];
  }
  u32 totals[passes] = {};
  for (int bin = 0; bin < 256; ++bin) {
    for (int pass = 0; pass < passes; ++pass) totals[pass] += std::exchange(places[pass][bin], totals[pass]);
  }
  if constexpr (passes == 2) {
    for (Size i = 0; i < length; ++i) spare[places[0][digit(words[i], 0)]++] = words[i];
    words = spare;
  }
  for (Size i = 0; i < length; ++i) emit(places[passes - 1][digit(words[i], passes - 1)]++, words[i]);
}

}  // namespace
}  // namespace accarray::cpu
