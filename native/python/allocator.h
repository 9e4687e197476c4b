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

// Enters a copy of a context, since only one thread at a time may be in each.
class InContext {
 public:
  explicit InContext(nb::handle context) : copy(owned(PyContext_Copy(context.ptr()))) {
    if (PyContext_Enter(copy.ptr()) < 0) throw nb::python_error();
  }
  ~InContext() { PyContext_Exit(copy.ptr()); }

  const nb::object copy;
};

// NumPy keeps its allocator in a context variable. Entering a context is quicker than setting that.
nb::handle allocating_context;

nb::handle make_allocating_context() {
  const InContext fresh(owned(PyContext_New()));
  owned(PyDataMem_SetHandler(owned(PyCapsule_New(&memory_handler, "mem_handler", nullptr)).ptr()));
  return allocating_context = fresh.copy.inc_ref();
}

// Returns `make()`, whose new arrays have about `bytes`. For small ones, NumPy's own allocator is faster.
template <class Make>
nb::object with_our_allocator(std::uint64_t bytes, Make make) {
  if (bytes < 1 << 14) return make();
  const InContext ours(allocating_context);
  return make();
}

}  // namespace
}  // namespace accarray
