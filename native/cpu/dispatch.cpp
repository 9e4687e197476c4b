#include "cpu/dispatch.h"

#if defined(__x86_64__) && defined(__linux__)
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace accarray::cpu {

namespace baseline {
extern const Kernels kernels;
}
namespace avx2 {
extern const Kernels kernels;
}
namespace avx512 {
extern const Kernels kernels;
}

namespace {

struct InstructionSet {
  const char* name;
  const Kernels* kernels;
};

// The features must cover the flags that CMakeLists.txt compiles each set with.
const std::vector<InstructionSet> available = [] {
  std::vector<InstructionSet> sets = {{"baseline", &baseline::kernels}};
#if defined(__x86_64__)
  __builtin_cpu_init();
  // Every processor with these has F16C, which older Clang cannot ask about.
  if (!(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2")))
    return sets;
  sets.push_back({"avx2", &avx2::kernels});
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
    sets.push_back({"avx512", &avx512::kernels});
#endif
  return sets;
}();

bool is_zen_4() {
#if defined(__x86_64__)
  return __builtin_cpu_is("amdfam19h") && available.size() == 3;
#else
  return false;
#endif
}

InstructionSet chosen = available.back(), converting = is_zen_4() ? available[1] : chosen;

}  // namespace

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const InstructionSet& set : available) names.push_back(set.name);
  return names;
}

std::string instruction_set() { return chosen.name; }

void use_instruction_set(const std::string& name) {
  std::string names;
  for (const InstructionSet& set : available) {
    if (set.name == name) {
      chosen = converting = set;
      return;
    }
    names += (names.empty() ? "" : ", ") + std::string(set.name);
  }
  throw std::invalid_argument("ACCARRAY_ISA is '" + name + "', but this processor runs: " + names);
}

const Kernels& kernels() { return *chosen.kernels; }

const Kernels& converting_kernels() { return *converting.kernels; }

bool compresses_slowly() { return is_zen_4(); }

bool gains_by_bfloat16_dot() {
#if defined(__x86_64__)
  return __builtin_cpu_is("amd") && __builtin_cpu_supports("avx512bf16");
#else
  return false;
#endif
}

bool has_matrix_unit() {
#if defined(__x86_64__) && defined(__linux__)
  constexpr unsigned amx_bfloat16 = 1 << 22, request_permission = 0x1023, tile_data = 18;
  if (chosen.kernels != &avx512::kernels) return false;
  static const bool is_granted = [] {
    unsigned a, b, c, d;
    return __get_cpuid_count(7, 0, &a, &b, &c, &d) && d & amx_bfloat16 &&
           syscall(SYS_arch_prctl, request_permission, tile_data) == 0;
  }();
  return is_granted;
#else
  return false;
#endif
}

Lookahead best_lookahead() {
#if defined(__x86_64__)
  if (__builtin_cpu_is("intel")) return Lookahead::abreast;
  if (!is_zen_4()) return Lookahead::straight;
#endif
  return Lookahead::none;
}

bool gains_by_streaming([[maybe_unused]] Size bytes) {
#if defined(__x86_64__)
  // AMD's cores share a cache of this size. Intel's differ widely, and the gain there is unmeasured.
  return bytes > 32 << 20 && __builtin_cpu_is("amd");
#else
  return false;
#endif
}

DType wider(DType dtype) {
  using enum DType;
  switch (dtype) {
    case bool_:
    case int8:
    case int16:
    case uint8:
    case uint16:
      return int32;
    case int32:
    case uint32:
      return int64;
    case bfloat16:
    case float16:
      return float32;
    case float32:
      return float64;
    case complex64:
      return complex128;
    default:
      throw std::invalid_argument("this operation has no kernel for this dtype");
  }
}

}  // namespace accarray::cpu
