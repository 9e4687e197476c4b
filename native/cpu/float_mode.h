// The floating-point mode that kernels run in.
#pragma once

#if defined(__x86_64__)
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

namespace accarray::cpu {

// While it lives, this thread rounds to nearest, keeps subnormals and traps nothing, whatever the caller
// had set. The caller's mode and flags come back afterwards.
class FloatMode {
 public:
  FloatMode(const FloatMode&) = delete;
#if defined(__x86_64__)
  // <cfenv> also saves the x87 unit, which takes longer than a small call's kernel.
  FloatMode() : saved_(_mm_getcsr()) {
    if ((saved_ & ~harmless_flags) != _MM_MASK_MASK) _mm_setcsr(_MM_MASK_MASK);
  }
  ~FloatMode() {
    if (_mm_getcsr() != saved_) _mm_setcsr(saved_);
  }
  bool left_range() const { return _mm_getcsr() & (_MM_EXCEPT_OVERFLOW | _MM_EXCEPT_UNDERFLOW); }

 private:
  static constexpr unsigned harmless_flags = _MM_EXCEPT_MASK & ~(_MM_EXCEPT_OVERFLOW | _MM_EXCEPT_UNDERFLOW);
  unsigned saved_;
#else
  FloatMode() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~FloatMode() { std::fesetenv(&saved_); }
  bool left_range() const { return std::fetestexcept(FE_OVERFLOW | FE_UNDERFLOW); }

 private:
  std::fenv_t saved_;
#endif
};

}  // namespace accarray::cpu
