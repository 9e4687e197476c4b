// Sorts of 32-bit and 64-bit keys, built on an unstable sort of unsigned words.
#pragma once

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "cpu/operations.h"
#include "cpu/pool.h"
#include "cpu/sort/line.h"

namespace accarray::cpu {
namespace {

template <class Word>
void sort_words(const WordSorts& sorts, Word* words, Size count) {
  if constexpr (sizeof(Word) == 4)
    sorts.sort32(words, count);
  else
    sorts.sort64(reinterpret_cast<std::uint64_t*>(words), count);
}

// Sample sort. `make(first, count, to)` writes the words of some elements, and `finish(words, count)` gets
// each sorted bucket. Words that agree in the bits of `together` land in one bucket.
template <class Word, class Make, class Finish>
void sample_sort(const WordSorts& sorts, Size length, Word* output, Size threads, Word together, Make make,
                 Finish finish) {
  constexpr Size least_per_thread = 8192, block = 1024, samples_per_bucket = 64, max_buckets = 256;
  const Size parts = std::min(threads, length / least_per_thread);
  if (parts < 2) {
    make(0, length, output);
    sort_words(sorts, output, length);
    return finish(output, length);
  }
  const Size buckets = std::min<Size>(max_buckets, std::bit_ceil(u64(2 * parts)));
  std::vector<Word> samples(buckets * samples_per_bucket);
  for (std::size_t i = 0; i < samples.size(); ++i)
    make((i + 1) * 0x9E3779B97F4A7C15 % length, 1, &samples[i]);
  sort_words(sorts, samples.data(), samples.size());
  // A binary search tree in which node i has children 2i and 2i + 1.
  Word splitters[max_buckets];
  for (Size node = 1; node < buckets; ++node) {
    const Size level = std::bit_floor(u64(node));
    splitters[node] = samples[(2 * (node - level) + 1) * samples.size() / (2 * level)] & together;
  }

  // Remembering each bucket saves a second search, and keeps the counts true if the input changes meanwhile.
  const auto bucket_of = uninitialised<u8>(length);
  std::vector<Size> places(parts * buckets), starts(buckets + 1);
  auto for_each_block = [&](auto body) {
    parallel_for_each(parts, [&](Size part) {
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
  for_each_block([&splitters, buckets](const Word* words, u8* __restrict found, Size count, Size* counts) {
    for (Size i = 0; i < count; ++i) found[i] = 2 + (words[i] >= splitters[1]);
    for (Size level = 4; level < buckets; level *= 2) {
      for (Size i = 0; i < count; ++i) found[i] += found[i] + (words[i] >= splitters[found[i]]);
    }
    for (Size i = 0; i < count; ++i) {
      found[i] += found[i] + (words[i] >= splitters[found[i]]) - buckets;
      ++counts[found[i]];
    }
  });
  for (Size bucket = 0, total = 0; bucket < buckets; starts[++bucket] = total) {
    for (Size part = 0; part < parts; ++part) total += std::exchange(places[part * buckets + bucket], total);
  }
  for_each_block([output](const Word* words, const u8* found, Size count, Size* next) {
    for (Size i = 0; i < count; ++i) output[next[found[i]]++] = words[i];
  });
  parallel_for_each(buckets, [&](Size bucket) {
    sort_words(sorts, output + starts[bucket], starts[bucket + 1] - starts[bucket]);
    finish(output + starts[bucket], starts[bucket + 1] - starts[bucket]);
  });
}

template <class Key>
void word_sort(const WordSorts& sorts, KeyCodec<Key> codec, Line<Key> input, Size length, Key* output,
               Size threads) {
  sample_sort(
      sorts, length, output, threads, codec.ones,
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
        sorts_, length_, output, threads, dropped_bits_ ? ~index_mask_ : ~u64(0),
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
      if (!std::is_sorted(words + begin, words + end)) sort_words(sorts_, words + begin, end - begin);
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
