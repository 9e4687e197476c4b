// The passes before and after a sort of unsigned words.
#include "cpu/kernels/instruction_set.h"
#include "cpu/kernels/simd.h"
#include "shared/sort_keys.h"

namespace accarray::cpu::ACCARRAY_ISA {
namespace {

template <class Word, bool encodes>
void code(const void* shared_codec, const char* from, Word* to, Size count) {
  const auto codec = read<KeyCodec<Word>>(static_cast<const char*>(shared_codec));
  for (Size i = 0; i < count; i += lanes<Word>) {
    const Size bytes = (count - i) * sizeof(Word);
    const auto words = read_first<Native<Word>>(from + i * sizeof(Word), bytes);
    write_first(reinterpret_cast<char*>(to + i), encodes ? codec.encode(words) : codec.decode(words), bytes);
  }
}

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

template <class Word>
constexpr WordPasses<Word> passes = {code<Word, true>, code<Word, false>, filter<Word>};

}  // namespace

constinit const WordPasses<u32> passes32 = passes<u32>;
constinit const WordPasses<u64> passes64 = passes<u64>;

}  // namespace accarray::cpu::ACCARRAY_ISA
