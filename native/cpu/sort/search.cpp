// Binary searches in the sort order.
#include "cpu/operations.h"
#include "cpu/pool.h"
#include "cpu/sort/line.h"

namespace accarray::cpu {
namespace {

// Several searches go in step and without branches, so that their loads overlap.
template <class Key, class RankAt>
void search(KeyCodec<Key> codec, RankAt rank_at, Size length, Line<Key> values, Size count, bool after_equals,
            i64* places) {
  parallel_for(threads_for(count * 256), count, 2048, [=](Size begin, Size end) {
    constexpr Size batch = 8;
    for (Size first = begin; first < end; first += batch) {
      Key keys[batch];
      Size low[batch] = {};
      for (Size i = 0; i < batch; ++i) keys[i] = codec.rank(values[std::min(first + i, end - 1)]);
      for (Size size = length + 1; size > 1; size -= size / 2) {
#pragma GCC unroll 8
        for (Size i = 0; i < batch; ++i) {
          const Key probe = rank_at(low[i] + size / 2 - 1);
          low[i] += size / 2 & -Size(after_equals ? probe <= keys[i] : probe < keys[i]);
        }
      }
      std::copy_n(low, std::min(batch, end - first), places + first);
    }
  });
}

}  // namespace

void search_sorted(const View& sorted, const View& values, bool after_equals, std::int64_t* places) {
  with_key_type(sorted.dtype, [&]<class Key> {
    const KeyCodec<Key> codec = codec_for<Key>(sorted.dtype, false);
    const Line<Key> line = {sorted.data, sorted.strides[0]};
    const Size length = sorted.shape[0], count = values.shape[0];
    auto run = [&](auto rank_at) {
      search<Key>(codec, rank_at, length, {values.data, values.strides[0]}, count, after_equals,
                  reinterpret_cast<i64*>(places));
    };
    if (count < length) return run([=](Size i) { return codec.rank(line[i]); });
    const auto ranks = uninitialised<Key>(length);
    transform(line, 0, length, ranks.get(), [codec](Key value, Size) { return codec.rank(value); });
    run([found = ranks.get()](Size i) { return found[i]; });
  });
}

}  // namespace accarray::cpu
