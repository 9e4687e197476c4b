// Faulting in fresh pages takes longer than most kernels take to fill them, so a few large blocks are kept.
#include "cpu/memory.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>

namespace accarray::cpu {
namespace {

constexpr std::size_t line = 64, megabyte = 1 << 20, huge_page = 2 * megabyte;

// Lies just before the memory that it describes.
struct Header {
  void* from_malloc;
  std::size_t capacity;
};

Header& header_of(void* memory) { return static_cast<Header*>(memory)[-1]; }

void advise(void* memory, Size page, int advice) {
  const Size start = reinterpret_cast<Size>(memory), first = round_up(start, page);
  madvise(reinterpret_cast<void*>(first), (start + capacity_of(memory)) / page * page - first, advice);
}

class Spares {
 public:
  static constexpr std::size_t least_bytes = megabyte / 4, most_bytes = 256 * megabyte;

  // If none fits, frees as much as the caller is about to allocate, so that spares do not raise the peak.
  void* take(std::size_t bytes) {
    std::lock_guard lock(mutex);
    for (int i = count_ - 1; i >= 0; --i) {
      if (bytes <= capacity_of(blocks_[i]) && capacity_of(blocks_[i]) <= bytes + bytes / 8) return remove(i);
    }
    shrink_to(bytes_ - std::min(bytes, bytes_));
    return nullptr;
  }

  void keep(void* memory) {
    // The system may take back the pages of a block that malloc would have returned to it.
    if (capacity_of(memory) >= 32 * megabyte) advise(memory, huge_page, MADV_FREE);
    std::lock_guard lock(mutex);
    shrink_to(std::min(most_bytes - capacity_of(memory), bytes_ - (count_ == most_blocks)));
    blocks_[count_++] = memory;
    bytes_ += capacity_of(memory);
  }

  std::mutex mutex;

 private:
  static constexpr int most_blocks = 16;

  void* remove(int i) {
    void* memory = blocks_[i];
    std::copy(blocks_ + i + 1, blocks_ + count_--, blocks_ + i);
    bytes_ -= capacity_of(memory);
    return memory;
  }

  void shrink_to(std::size_t bytes) {
    while (bytes_ > bytes) std::free(header_of(remove(0)).from_malloc);
  }

  void* blocks_[most_blocks];  // The oldest first.
  int count_ = 0;
  std::size_t bytes_ = 0;
};

// Never freed, because arrays may outlive main.
Spares* const spares = [] {
  auto unlock = [] { spares->mutex.unlock(); };
  pthread_atfork([] { spares->mutex.lock(); }, unlock, unlock);
  return new Spares;
}();

}  // namespace

void* allocate(std::size_t bytes) {
  if (bytes > PTRDIFF_MAX / 2) return nullptr;
  if (void* spare = bytes >= Spares::least_bytes ? spares->take(bytes) : nullptr) return spare;
  // NumPy's large arrays start just after a page does. A load waits for a recent store at the same place in
  // another page, so ours start far from there.
  const bool is_large = bytes >= Spares::least_bytes / 2;
  const Size unit = is_large ? 4096 : line, offset = is_large ? 3072 : 0;
  void* block = std::malloc(bytes + sizeof(Header) + unit);
  if (!block) return nullptr;
  void* memory = reinterpret_cast<void*>(
      round_up(reinterpret_cast<Size>(block) + sizeof(Header) - offset, unit) + offset);
  header_of(memory) = {block, bytes};
#if defined(MADV_HUGEPAGE)
  if (bytes >= 2 * huge_page) advise(memory, huge_page, MADV_HUGEPAGE);
#endif
  return memory;
}

void release(void* memory) {
  if (Spares::least_bytes <= capacity_of(memory) && capacity_of(memory) <= Spares::most_bytes)
    spares->keep(memory);
  else
    std::free(header_of(memory).from_malloc);
}

std::size_t capacity_of(void* memory) { return header_of(memory).capacity; }

bool is_resident(const void* address) {
#if defined(__linux__)
  unsigned char state = 0;
  mincore(reinterpret_cast<void*>(reinterpret_cast<Size>(address) & -getpagesize()), 1, &state);
  return state & 1;
#else
  return false;
#endif
}

}  // namespace accarray::cpu
