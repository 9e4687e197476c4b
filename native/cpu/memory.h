// Memory for results and for large buffers.
#pragma once

#include <cstddef>
#include <memory>
#include <new>

#include "layout/view.h"

namespace accarray::cpu {

// Aligned to a cache line, so that no vector store straddles two. Null if there is too little memory.
void* allocate(std::size_t bytes);
void release(void* memory);
// At least what was asked for.
std::size_t capacity_of(void* memory);

// Whether the page at this address has been given memory. It need not be from `allocate`.
bool is_resident(const void* address);

struct Release {
  void operator()(void* memory) const { release(memory); }
};

template <class T>
using Buffer = std::unique_ptr<T[], Release>;

template <class T>
Buffer<T> uninitialised(Size count) {
  void* memory = std::size_t(count) <= PTRDIFF_MAX / sizeof(T) ? allocate(count * sizeof(T)) : nullptr;
  if (!memory) throw std::bad_alloc();
  return Buffer<T>(static_cast<T*>(memory));
}

}  // namespace accarray::cpu
