// Runs a kernel with a fiber for each thread. Blocks, warps and lanes take their turns in a shuffled order,
// and a warp runs as far ahead as barriers let it, so that a missing barrier changes the result.
#include <setjmp.h>
#include <ucontext.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

struct Index {
  unsigned x;
};

// At least as large as any kernel's argument, and so passed on the stack as that is.
struct Arguments {
  alignas(8) char bytes[4096];
};

extern "C" {
Index threadIdx, blockIdx, gridDim;
}

namespace {

constexpr int threads = 256, stack_bytes = 1 << 17;

enum class Waits { for_warp, for_block, finished };

struct Fiber {
  jmp_buf resume;
  Waits waits;
  int posts;
  std::vector<char> stack = std::vector<char>(stack_bytes);
} fibers[threads];

jmp_buf scheduler;
void (*running)(Arguments);
Arguments arguments;
int warp_width;
// Two sets, because a lane may post again before the others have read.
unsigned long long posted[2][threads];
std::minstd_rand shuffler;

// _longjmp makes no system call, as swapcontext does.
[[gnu::noinline]] void yield(Waits waits) {
  fibers[threadIdx.x].waits = waits;
  if (!_setjmp(fibers[threadIdx.x].resume)) _longjmp(scheduler, 1);
}

[[gnu::noinline]] void resume(int thread) {
  threadIdx.x = thread;
  if (!_setjmp(scheduler)) _longjmp(fibers[thread].resume, 1);
}

void serve() {
  for (;;) {
    yield(Waits::finished);
    running(arguments);
  }
}

[[gnu::noinline]] void start(int thread) {
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {fibers[thread].stack.data(), 0, stack_bytes};
  makecontext(&context, serve, 0);
  threadIdx.x = thread;
  if (!_setjmp(scheduler)) setcontext(&context);
}

std::vector<int> shuffled(int count) {
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), shuffler);
  return order;
}

bool agree(int first, int count) {
  return std::all_of(fibers + first, fibers + first + count,
                     [&](const Fiber& fiber) { return fiber.waits == fibers[first].waits; });
}

// False if threads reach different barriers.
bool run_block() {
  const std::vector<int> lanes = shuffled(warp_width);
  for (Fiber& fiber : fibers) fiber.posts = 0;
  do {
    for (int warp : shuffled(threads / warp_width)) {
      do {
        for (int lane : lanes) resume(warp * warp_width + lane);
        if (!agree(warp * warp_width, warp_width)) return false;
      } while (fibers[warp * warp_width].waits == Waits::for_warp);
    }
    if (!agree(0, threads)) return false;
  } while (fibers[0].waits != Waits::finished);
  return true;
}

}  // namespace

extern "C" {

void __syncthreads() { yield(Waits::for_block); }

const unsigned long long* post_to_warp(unsigned long long value) {
  unsigned long long* set = posted[fibers[threadIdx.x].posts++ % 2];
  set[threadIdx.x] = value;
  yield(Waits::for_warp);
  return set + threadIdx.x / warp_width * warp_width;
}

bool launch(void (*kernel)(Arguments), const char* argument, int bytes, int blocks, int width) {
  static bool are_idle = false;
  for (int thread = 0; !are_idle && thread < threads; ++thread) start(thread);
  running = kernel;
  std::copy_n(argument, bytes, arguments.bytes);
  warp_width = width;
  gridDim.x = blocks;
  for (int block : shuffled(blocks)) {
    blockIdx.x = block;
    if (!(are_idle = run_block())) return false;
  }
  return true;
}
}
