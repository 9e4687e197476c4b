// Sorts unsigned words in place, on one thread.
#pragma once

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

#include "cpu/operations.h"
#include "cpu/sort/line.h"

namespace accarray::cpu {
namespace {

// True if the words were in order, or in the opposite order, which this then mends.
template <class Word>
bool sort_if_monotone(Word* words, Size count) {
  if (std::is_sorted(words, words + count)) return true;
  if (!std::is_sorted(words, words + count, std::greater())) return false;
  std::reverse(words, words + count);
  return true;
}

// A stable pass for each digit of `width` bits, from bit `low` upwards.
template <int passes, class Word>
void radix_passes(Word* words, Size count, int low, int width) {
  constexpr int widest = 11;
  const Word mask = (1 << width) - 1;
  auto digit = [=](Word word, int pass) { return word >> (low + pass * width) & mask; };
  u32 places[passes][1 << widest];
  for (auto& counts : places) std::fill_n(counts, mask + 1, 0);
  for (Size i = 0; i < count; ++i) {
    const Word word = words[i];
    for (int pass = 0; pass < passes; ++pass) ++places[pass][digit(word, pass)];
  }
  u32 totals[passes] = {};
  for (Word bin = 0; bin <= mask; ++bin) {
    for (int pass = 0; pass < passes; ++pass) totals[pass] += std::exchange(places[pass][bin], totals[pass]);
  }
  const auto spare = uninitialised<Word>(count);
  Word *from = words, *to = spare.get();
  for (int pass = 0; pass < passes; ++pass, std::swap(from, to)) {
#pragma GCC unroll 4
    for (Size i = 0; i < count; ++i) {
      const Word word = from[i];
      to[places[pass][digit(word, pass)]++] = word;
    }
  }
  if (from != words) std::copy_n(from, count, words);
}

// Words that differ only in their `settled_bits` lowest bits are in order already.
template <class Word>
void sort_words(const WordSorts& sorts, Word* words, Size count, int settled_bits = 0) {
  if (sort_if_monotone(words, count)) return;
  // A radix sort has fewer steps than the library's where it can skip an index.
  const Size shortest = !sorts.are_fast ? 700 : settled_bits ? 2000 : count + 1;
  if (count < shortest || count >> 32) {
    if constexpr (sizeof(Word) == 4)
      return sorts.sort32(words, count);
    else
      return sorts.sort64(reinterpret_cast<std::uint64_t*>(words), count);
  }
  Word varying = 0;
  for (Size i = 0; i < count; ++i) varying |= words[i] ^ words[0];
  const int lowest = std::max(std::countr_zero(varying), settled_bits), high = std::bit_width(varying);
  if (high <= lowest) return;
  // Of a long key, the top 32 bits leave few ties.
  const int low = std::max(lowest, high - 32), passes = divide_up(high - low, count < 2048 ? 8 : 11);
  constexpr decltype(&radix_passes<1, Word>) runs[] = {radix_passes<1>, radix_passes<2>, radix_passes<3>,
                                                       radix_passes<4>};
  runs[passes - 1](words, count, low, divide_up(high - low, passes));
  for (Size begin = 0, end; low > lowest && begin < count; begin = end) {
    for (end = begin + 1; end < count && (words[end] ^ words[begin]) >> low == 0;) ++end;
    if (end - begin > 1) sort_words(sorts, words + begin, end - begin, settled_bits);
  }
}

}  // namespace
}  // namespace accarray::cpu
