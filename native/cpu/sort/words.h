// Sorts of 32-bit and 64-bit keys, built on an unstable sort of unsigned words.
#pragma once

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "cpu/operations.h"
#include "cpu/pool.h"
#include "cpu/sort/radix.h"

namespace accarray::cpu {
namespace {

// Which bucket a word belongs in. A table over the range of some sorted samples gives each about as many.
template <class Word>
class BucketTable {
 public:
  BucketTable(const std::vector<Word>& samples, Size buckets, int least_shift)
      : lowest_(samples[1] >> least_shift << least_shift),
        highest_(samples[samples.size() - 2]),
        shift_(std::max(int(std::bit_width(Word(highest_ - lowest_))) - 16, least_shift)),
        table_(uninitialised<u8>(cell(highest_) + 1)) {
    for (Size bucket = 0, first = 0; bucket < buckets; ++bucket) {
      const Size end = cell(samples[(bucket + 1) * samples.size() / buckets - 1]) + 1;
      std::fill(&table_[std::exchange(first, end)], &table_[end], bucket);
    }
  }

  void find(const Word* words, u8* __restrict found, Size count) const {
    for (Size i = 0; i < count; ++i) found[i] = table_[cell(words[i])];
  }

 private:
  Size cell(Word word) const { return (lesser(greater(word, lowest_), highest_) - lowest_) >> shift_; }

  const Word lowest_, highest_;
  const int shift_;
  const Buffer<u8> table_;
};

// Sample sort. `make(first, count, to)` writes the words of some elements, and `finish(words, count)` gets
// each sorted bucket. Words that differ only in their `index_bits` are made in order, and share a bucket.
template <class Word, class Make, class Finish>
void sample_sort(const WordSorts& sorts, Size length, Word* output, Size threads, int index_bits, Make make,
                 Finish finish) {
  constexpr Size least_per_thread = 8192, block = 1024, samples_per_bucket = 16, max_buckets = 256;
  const Size parts = std::clamp<Size>(length / least_per_thread, 1, threads);
  // Buckets also keep a radix sort in the cache.
  if (parts < 2 && (length < 1 << 18 || (sorts.are_fast && index_bits == 0))) {
    make(0, length, output);
    sort_words(sorts, output, length, index_bits);
    return finish(output, length);
  }
  const Size buckets = std::min(max_buckets, std::max(4 * parts, length / 8192));
  std::vector<Word> samples(buckets * samples_per_bucket);
  const Size gap = length / samples.size();
  for (std::size_t i = 0; i < samples.size(); ++i)
    make(i * gap + (i * 0x9E3779B97F4A7C15 >> 8) % gap, 1, &samples[i]);
  if (sort_if_monotone(samples.data(), samples.size())) {
    parallel_for(threads, length, 1 << 15,
                 [&](Size begin, Size end) { make(begin, end - begin, output + begin); });
    if (sort_if_monotone(output, length)) return finish(output, length);
  }
  sort_words(sorts, samples.data(), samples.size());
  const BucketTable<Word> table(samples, buckets, index_bits);

  // Remembering each bucket saves a second search, and keeps the counts true if the input changes meanwhile.
  const auto bucket_of = uninitialised<u8>(length);
  std::vector<Size> places(parts * buckets), starts(buckets + 1);
  auto for_each_block = [&](auto body) {
    parallel_for_each(threads, parts, [&](Size part) {
      Word words[block];
      Size own_places[max_buckets];
      std::copy_n(&places[part * buckets], buckets, own_places);
      for (Size first = length * part / parts, end = length * (part + 1) / parts; first < end;
           first += block) {
        const Size count = std::min(block, end - first);
        make(first, count, words);
        body(words, &bucket_of[first], count, own_places);
      }
      std::copy_n(own_places, buckets, &places[part * buckets]);
    });
  };
  for_each_block([&table](const Word* words, u8* found, Size count, Size* counts) {
    table.find(words, found, count);
    for (Size i = 0; i < count; ++i) ++counts[found[i]];
  });
  for (Size bucket = 0, total = 0; bucket < buckets; starts[++bucket] = total) {
    for (Size part = 0; part < parts; ++part) total += std::exchange(places[part * buckets + bucket], total);
  }
  for_each_block([output](const Word* words, const u8* found, Size count, Size* next) {
    for (Size i = 0; i < count; ++i) {
      Word* to = output + next[found[i]]++;
      __builtin_prefetch(to + 64 / sizeof(Word), 1, 2);
      *to = words[i];
    }
  });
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
        transform(input, first, count, to, [codec](Key value, Size) { return codec.encode(value); });
      },
      [=](Key* keys, Size count) {
        transform(line_of(keys), 0, count, keys, [codec](Key key, Size) { return codec.decode(key); });
      });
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
