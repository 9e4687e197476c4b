// Splits the words of a sample sort into buckets that are in order.
#pragma once

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>
#include <vector>

#include "cpu/dispatch.h"
#include "cpu/pool.h"
#include "cpu/sort/line.h"

namespace accarray::cpu {
namespace {

constexpr Size max_buckets = 256;

template <class Word>
const WordPasses<Word>& word_passes() {
  if constexpr (sizeof(Word) == 4)
    return kernels().passes32;
  else
    return kernels().passes64;
}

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

// `make(first, count, to)` writes the words of some elements. Each way to split takes sorted samples, and
// returns where each bucket starts in the output, and where the last ends.
template <class Word, class Make>
struct Splitter {
  static constexpr Size block = 1024;
  Make make;
  Size length, parts;
  Word* output;

  // Calls `body(words, first, count)` for each block of the elements from `begin` to `end`.
  void for_each_block(Size begin, Size end, auto body) const {
    alignas(64) Word words[block];
    for (Size first = begin; first < end; first += block) {
      const Size count = std::min(block, end - first);
      make(first, count, words);
      body(words, first, count);
    }
  }

  // Each thread sends its part of the elements to all buckets. Words that differ only in their `index_bits`
  // share one, and stay in order.
  std::vector<Size> scatter(const std::vector<Word>& samples, Size buckets, int index_bits) const {
    const BucketTable<Word> table(samples, buckets, index_bits);
    // Remembering each bucket saves a second search, and keeps the counts true if the input changes
    // meanwhile.
    const auto bucket_of = uninitialised<u8>(length);
    std::vector<Size> places(parts * buckets), starts(buckets + 1);
    auto pass = [&](auto body) {
      parallel_for_each(parts, parts, [&](Size part) {
        Size own_places[max_buckets];
        std::copy_n(&places[part * buckets], buckets, own_places);
        for_each_block(length * part / parts, length * (part + 1) / parts,
                       [&](const Word* words, Size first, Size count) {
                         body(words, &bucket_of[first], count, own_places);
                       });
        std::copy_n(own_places, buckets, &places[part * buckets]);
      });
    };
    pass([&table](const Word* words, u8* found, Size count, Size* counts) {
      table.find(words, found, count);
      for (Size i = 0; i < count; ++i) ++counts[found[i]];
    });
    for (Size bucket = 0, total = 0; bucket < buckets; starts[++bucket] = total) {
      for (Size part = 0; part < parts; ++part)
        total += std::exchange(places[part * buckets + bucket], total);
    }
    pass([output = output](const Word* words, const u8* found, Size count, Size* next) {
      for (Size i = 0; i < count; ++i) {
        Word* to = output + next[found[i]]++;
        __builtin_prefetch(to + 64 / sizeof(Word), 1, 2);
        *to = words[i];
      }
    });
    return starts;
  }

  // Each thread reads all the elements, and keeps those of its own bucket. Few threads are quicker so.
  std::vector<Size> sift(const std::vector<Word>& samples) const {
    auto greatest = [&](Size bucket) {
      return bucket + 1 < parts ? samples[(bucket + 1) * samples.size() / parts] : ~Word();
    };
    std::vector<Size> at_most(parts * parts), starts(parts + 1);
    parallel_for_each(parts, parts, [&](Size part) {
      for (Size bucket = 0; bucket + 1 < parts; ++bucket) {
        Size total = 0;
        for_each_block(length * part / parts, length * (part + 1) / parts,
                       [&](Word* words, Size, Size count) {
                         total += word_passes<Word>().filter(words, count, 0, greatest(bucket));
                       });
        at_most[bucket * parts + part] = total;
      }
    });
    // The input may change meanwhile, so every place is clamped, and every place is written.
    for (Size bucket = 0; bucket + 1 < parts; ++bucket)
      starts[bucket + 1] =
          std::max(starts[bucket], std::reduce(&at_most[bucket * parts], &at_most[(bucket + 1) * parts]));
    starts[parts] = length;
    parallel_for_each(parts, parts, [&](Size bucket) {
      Word *next = output + starts[bucket], *const end = output + starts[bucket + 1];
      const Word least = bucket ? greatest(bucket - 1) + 1 : 0;
      for_each_block(0, next < end ? length : 0, [&](Word* words, Size, Size count) {
        next = std::copy_n(
            words, std::min(word_passes<Word>().filter(words, count, least, greatest(bucket)), end - next),
            next);
      });
      std::fill(next, end, least);
    });
    return starts;
  }
};

}  // namespace
}  // namespace accarray::cpu
