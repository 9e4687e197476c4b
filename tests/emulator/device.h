// What a kernel sees of CUDA when the host's compiler builds it.
#pragma once

#define __CUDACC_RTC__
#define __global__
#define __grid_constant__
#define __launch_bounds__(...)
// Blocks run one after another on one host thread.
#define __shared__ static

struct Index {
  unsigned x;
};

extern "C" {
extern Index threadIdx, blockIdx, gridDim;
void __syncthreads();
// Waits for the warp, and returns what each of its lanes posted.
const unsigned long long* post_to_warp(unsigned long long value);

double sqrt(double), pow(double, double), hypot(double, double), atan2(double, double), fmod(double, double);
double fma(double, double, double);
float fmaf(float, float, float);
float sqrtf(float), powf(float, float), hypotf(float, float), atan2f(float, float), fmodf(float, float);
}

inline void __syncwarp() { post_to_warp(0); }

template <class T>
T __shfl_xor_sync(unsigned long long, T value, int distance) {
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  __builtin_memcpy(&value, post_to_warp(bits) + (threadIdx.x ^ distance) % ACCARRAY_WARP_WIDTH, sizeof value);
  return value;
}

inline unsigned long long __ballot_sync(unsigned long long, bool vote) {
  const unsigned long long* votes = post_to_warp(vote);
  unsigned long long mask = 0;
  for (int lane = 0; lane < ACCARRAY_WARP_WIDTH; ++lane) mask |= votes[lane] << lane;
  return mask;
}

inline int __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }

inline int __popc(unsigned bits) { return __builtin_popcount(bits); }

// Only for integers, so that a floating-point atomic does not compile.
inline void atomicAdd(unsigned* to, unsigned value) { *to += value; }
inline void atomicAdd(unsigned long long* to, unsigned long long value) { *to += value; }

[[maybe_unused]] static unsigned launch_memory[1 << 16];
