// Writes results that are too large to stay in the cache straight to memory. An ordinary store first reads
// the line that it is about to replace. The linkage is internal for the reason in shared/lanes.h.
#pragma once

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

#include "layout/view.h"

namespace accarray::cpu {

constexpr Size stream_unit = 16;

// Both `to` and `bytes` are multiples of the unit.
static inline void stream_units(const char* from, char* to, Size bytes) {
#if defined(__x86_64__)
  for (Size i = 0; i < bytes; i += stream_unit)
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + i),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + i)));
#else
  __builtin_memcpy(to, from, bytes);
#endif
}

// Until this is called, other threads may not see what was streamed.
static inline void finish_streaming() {
#if defined(__x86_64__)
  _mm_sfence();
#endif
}

}  // namespace accarray::cpu
