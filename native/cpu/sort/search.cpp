// Binary searches in the sort order.
#include "cpu/operations.h"
#include "cpu/pool.h"
#include "cpu/sort/line.h"

namespace accarray::cpu {
namespace {

// Several searches go in step and without branches, so that their loads overlap.
template <class Key>
void search(KeyCodec<Key> codec, Line<Key> sorted, Size length, Line<Key> values, bool after_equals,
            Size begin, Size end, i64* places) {
  constexpr Size batch = 16;
  for (Size first = begin; first < end; first += batch) {
    const Size count = std::min(batch, end - first);
    Key keys[batch];
    Size low[batch] = {};
    for (Size i = 0; i < count; ++i) keys[i] = codec.rank(values[first + i]);
    for (Size size = length + 1; size > 1; size -= size / 2) {
      Key probes[batch] = {};
      for (Size i = 0; i < count; ++i) probes[i] = sorted[low[i] + size / 2 - 1];
      for (Key& probe : probes) probe = codec.rank(probe);
      for (Size i = 0; i < count; ++i)
        low[i] += size / 2 & -Size(after_equals ? probes[i] <= keys[i] : probes[i] < keys[i]);
    }
    std::copy_n(low, count, places + first);
  }
}

}  // namespace

void search_sorted(const View& sorted, const View& values, bool after_equals, std::int64_t* places) {
  constexpr Size grain = 2048;
  const Size count = values.shape[0];
  with_key_type(sorted.dtype, [&]<class Key> {
    parallel_for(threads_for(count * 256), count, grain, [&](Size begin, Size end) {
      search<Key>(codec_for<Key>(sorted.dtype, false), {sorted.data, sorted.strides[0]}, sorted.shape[0],
                  {values.data, values.strides[0]}, after_equals, begin, end, reinterpret_cast<i64*>(places));
    });
  });
}

}  // namespace accarray::cpu
