// Has NumPy take the memory of large results from our allocator.
#pragma once

#include <cstring>

#include "cpu/memory.h"
#include "python/numpy.h"

namespace accarray {
namespace {

PyDataMem_Handler memory_handler = {
    "accarray",
    1,
    {
        .ctx = nullptr,
        .malloc = [](void*, size_t bytes) { return cpu::allocate(bytes); },
        .calloc =
            [](void*, size_t count, size_t item) {
              void* memory = cpu::allocate(count * item);
              return memory ? std::memset(memory, 0, count * item) : nullptr;
            },
        .realloc =
            [](void*, void* old, size_t bytes) {
              void* memory = cpu::allocate(bytes);
              if (memory && old) {
                std::memcpy(memory, old, std::min(bytes, cpu::capacity_of(old)));
                cpu::release(old);
              }
              return memory;
            },
        .free = [](void*, void* memory, size_t) { memory ? cpu::release(memory) : void(); },
    },
};

// NumPy keeps its allocator in a context variable. Returns the one that was there.
nb::object use_our_allocator() {
  static const nb::handle ours = owned(PyCapsule_New(&memory_handler, "mem_handler", nullptr)).release();
  return owned(PyDataMem_SetHandler(ours.ptr()));
}

// Returns `make()`, whose new arrays have about `bytes`. For small ones, NumPy's own allocator is faster.
template <class Make>
nb::object with_our_allocator(std::uint64_t bytes, Make make) {
  if (bytes < 1 << 16) return make();
  struct Restore {
    nb::object before;
    ~Restore() { Py_XDECREF(PyDataMem_SetHandler(before.ptr())); }
  } restore = {use_our_allocator()};
  return make();
}

}  // namespace
}  // namespace accarray
