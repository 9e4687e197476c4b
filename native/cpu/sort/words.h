// Sorts of 32-bit and 64-bit keys, built on an unstable sort of unsigned words.
#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "cpu/operations.h"
#include "cpu/pool.h"
#include "cpu/sort/buckets.h"
#include "cpu/sort/radix.h"

namespace accarray::cpu {
namespace {

// Sample sort. `make(first, count, to)` writes the words of some elements, and `finish(words, count)` gets
// each sorted bucket. Words that differ only in their `index_bits` are made in order, and share a bucket.
template <class Word, class Make, class Finish>
void sample_sort(const WordSorts& sorts, Size length, Word* output, Size threads, int index_bits, Make make,
                 Finish finish) {
  constexpr Size least_per_thread = 8192, most_sifting_threads = 4;
  const Size parts = std::clamp<Size>(length / least_per_thread, 1, threads);
  // Small buckets also keep a radix sort in the cache.
  const bool sifts = sorts.are_fast && index_bits == 0 && parts <= most_sifting_threads;
  if (parts < 2 && (length < 1 << 18 || sifts)) {
    make(0, length, output);
    sort_words(sorts, output, length, index_bits);
    return finish(output, length);
  }
  const Size buckets = sifts ? parts : std::min(max_buckets, std::max(4 * parts, length / 8192));
  std::vector<Word> samples(sifts ? std::clamp<Size>(length / 256, 128, 4096) : 16 * buckets);
  const Size gap = length / samples.size();
  for (std::size_t i = 0; i < samples.size(); ++i)
    make(i * gap + (i * 0x9E3779B97F4A7C15 >> 8) % gap, 1, &samples[i]);
  if (sort_if_monotone(samples.data(), samples.size())) {
    parallel_for(threads, length, 1 << 15,
                 [&](Size begin, Size end) { make(begin, end - begin, output + begin); });
    if (sort_if_monotone(output, length)) return finish(output, length);
  }
  sort_words(sorts, samples.data(), samples.size());
  const Splitter<Word, Make> splitter = {make, length, parts, output};
  const auto starts = sifts ? splitter.sift(samples) : splitter.scatter(samples, buckets, index_bits);
  parallel_for_each(threads, buckets, [&](Size bucket) {
    sort_words(sorts, output + starts[bucket], starts[bucket + 1] - starts[bucket], index_bits);
    finish(output + starts[bucket], starts[bucket + 1] - starts[bucket]);
  });
}

template <class Key>
void word_sort(const WordSorts& sorts, KeyCodec<Key> codec, Line<Key> input, Size length, Key* output,
               Size threads) {
  sample_sort(
      sorts, length, output, threads, 0,
      [=](Size first, Size count, Key* to) {
        char* from = input.data + first * input.stride;
        if (!input.is_dense()) transform(input, first, count, to, [](Key value, Size) { return value; });
        word_passes<Key>().encode(&codec, input.is_dense() ? from : line_of(to).data, to, count);
      },
      [=](Key* keys, Size count) { word_passes<Key>().decode(&codec, line_of(keys).data, keys, count); });
  restore_tie_order(codec, input, length, line_of(output));
}

// An index below its key makes every word distinct, so that an unstable sort is stable. Where both do not
// fit, words hold the top of the key, and runs that tie there are sorted again by the bits below.
template <class Key>
class PackedArgsort {
 public:
  PackedArgsort(const WordSorts& sorts, KeyCodec<Key> codec, Line<Key> input, Size length)
      : sorts_(sorts),
        codec_(codec),
        input_(input),
        length_(length),
        index_bits_(std::bit_width(u64(length - 1))),
        index_mask_((u64(1) << index_bits_) - 1) {
    if (codec.bits + index_bits_ <= 64) return;
    Key highest = 0;
    lowest_ = codec.ones;
    for (Size i = 0; i < length; ++i) {
      lowest_ = std::min(lowest_, codec.rank(input[i]));
      highest = std::max(highest, codec.rank(input[i]));
    }
    dropped_bits_ = std::max(0, int(std::bit_width(Key(highest - lowest_))) + index_bits_ - 64);
  }

  void run(u64* output, Size threads) const {
    sample_sort(
        sorts_, length_, output, threads, index_bits_,
        [this](Size first, Size count, u64* to) {
          transform(input_, first, count, to,
                    [self = *this](Key value, Size i) { return self.pack(value, i, self.dropped_bits_); });
        },
        [this](u64* words, Size count) {
          refine(words, count, dropped_bits_);
          transform(line_of(words), 0, count, words,
                    [mask = index_mask_](u64 word, Size) { return word & mask; });
        });
  }

 private:
  u64 pack(Key value, u64 index, int dropped_bits) const {
    return u64(Key(codec_.rank(value) - lowest_) >> dropped_bits) << index_bits_ | index;
  }

  void refine(u64* words, Size count, int dropped_bits) const {
    if (dropped_bits == 0) return;
    dropped_bits = std::max(0, dropped_bits - (64 - index_bits_));
    for (Size begin = 0, end; begin < count; begin = end) {
      for (end = begin + 1; end < count && (words[end] ^ words[begin]) <= index_mask_;) ++end;
      if (end - begin == 1) continue;
      for (Size i = begin; i < end; ++i)
        words[i] = pack(input_[words[i] & index_mask_], words[i] & index_mask_, dropped_bits);
      sort_words(sorts_, words + begin, end - begin, index_bits_);
      refine(words + begin, end - begin, dropped_bits);
    }
  }

  const WordSorts& sorts_;
  KeyCodec<Key> codec_;
  Line<Key> input_;
  Size length_;
  int index_bits_, dropped_bits_ = 0;
  u64 index_mask_;
  Key lowest_ = 0;
};

}  // namespace
}  // namespace accarray::cpu
