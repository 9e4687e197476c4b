// Picks out the words of a range, which is how a few threads share a sort.
#include "cpu/kernels/instruction_set.h"
#include "cpu/kernels/simd.h"

namespace accarray::cpu::ACCARRAY_ISA {

template <class Word>
Size filter(Word* words, Size count, Word least, Word greatest) {
  const Word span = greatest - least;
  Size i = 0, kept = 0;
#if defined(ACCARRAY_AVX512)
  for (; i + lanes<Word> <= count; i += lanes<Word>) {
    const __m512i all = _mm512_loadu_si512(words + i), offsets = __m512i(Native<Word>(all) - least),
                  limit = __m512i(Native<Word>{} + span);
    constexpr bool is_long = sizeof(Word) == 8;
    const unsigned inside =
        is_long ? _mm512_cmple_epu64_mask(offsets, limit) : _mm512_cmple_epu32_mask(offsets, limit);
    _mm512_storeu_si512(words + kept, is_long ? _mm512_mask_compress_epi64(all, inside, all)
                                              : _mm512_mask_compress_epi32(all, inside, all));
    kept += __builtin_popcount(inside);
  }
#endif
#pragma GCC unroll 4
  for (; i < count; ++i) {
    const Word word = words[kept] = words[i];
    kept += word - least <= span;
  }
  return kept;
}
template Size filter(std::uint32_t*, Size, std::uint32_t, std::uint32_t);
template Size filter(std::uint64_t*, Size, std::uint64_t, std::uint64_t);

}  // namespace accarray::cpu::ACCARRAY_ISA
