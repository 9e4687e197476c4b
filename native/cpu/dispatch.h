// Chooses the instruction set whose kernels run.
#pragma once

#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

#include "cpu/kernels.h"

namespace accarray::cpu {

// Those that this build has and this processor runs, from the plainest to the best.
std::vector<std::string> instruction_sets();
std::string instruction_set();
// Throws std::invalid_argument for a name that is not among them.
void use_instruction_set(const std::string& name);

const Kernels& kernels();

// Zen 4 converts two 256-bit vectors faster than one of 512 bits. These are the kernels for loops that do
// little else, unless an instruction set has been asked for.
const Kernels& converting_kernels();

// Zen 4 does in microcode the compressing store that an AVX-512 quicksort is made of.
bool compresses_slowly();

// AMD's dot product of bfloat16 does twice the work of a multiply-add in the same time.
bool gains_by_bfloat16_dot();

// Whether Intel's AMX is there. The first call asks the system for its use, which makes signal frames larger.
bool has_matrix_unit();

// What makes a reduction read main memory fastest. Zen 4 is best left to its own prefetcher.
Lookahead best_lookahead();

// Whether an operation that reads and writes so many bytes in all should stream its result.
bool gains_by_streaming(Size bytes);

// The next dtype that holds every value of this one, on the way to a dtype that every operator reads.
DType wider(DType dtype);
// Where a call is redone if an intermediate left the range of a narrower kernel.
inline DType widest(DType dtype) { return dtype >= DType::complex64 ? DType::complex128 : DType::float64; }

// The kernel of the narrowest dtype that holds every value of `dtype`.
template <class Kernel>
const Kernel& find_kernel(const Family<Kernel>* family, const char* name, DType dtype) {
  while (family->name && (*family->name != *name || std::strcmp(family->name, name) != 0)) ++family;
  if (!family->name) throw std::invalid_argument(std::string("no kernel is named ") + name);
  while (!family->for_dtype(dtype)) dtype = wider(dtype);
  return *family->for_dtype(dtype);
}

// Calls `run(kernel)` until it says that every intermediate stayed in range: with `first`, then with the
// kernel of the widest dtype, and then with that one's fallback.
template <class Kernel, class Run>
void run_in_range(const Kernel& first, const Family<Kernel>* family, const char* name, DType dtype, Run run) {
  if (run(first)) return;
  const Kernel& wide = find_kernel(family, name, widest(dtype));
  if (&wide == &first || !run(wide)) run(*wide.fallback);
}

}  // namespace accarray::cpu
