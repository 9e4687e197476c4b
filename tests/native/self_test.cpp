// Checks the kernels and the pool with no Python: under TSan, and on other processors through an emulator.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <thread>

#include "cpu/dispatch.h"
#include "cpu/operations.h"
#include "cpu/pool.h"

using namespace accarray;

namespace {

struct Matrix {
  Matrix(DType of, Size rows, Size columns)
      : dtype(of),
        shape{rows, columns},
        strides{rows > 1 ? columns * size_of(of) : 0, columns > 1 ? size_of(of) : 0},
        memory(rows * columns * 2) {}

  View view() { return {reinterpret_cast<char*>(memory.data()), dtype, 2, shape, strides}; }

  Matrix as(DType other) {
    Matrix result(other, shape[0], shape[1]);
    cpu::cast(view(), result.view());
    return result;
  }

  DType dtype;
  Size shape[2], strides[2];
  std::vector<double> memory;
};

void expect(const char* what, Matrix& found, Matrix& exact) {
  if (found.as(DType::float64).memory == exact.as(found.dtype).as(DType::float64).memory) return;
  std::printf("%s is wrong for dtype %d, shape (%ld, %ld), on %s\n", what, int(found.dtype),
              long(found.shape[0]), long(found.shape[1]), cpu::instruction_set().c_str());
  std::exit(1);
}

template <class Word>
void sort_words(Word* words, Size count) {
  std::sort(words, words + count);
}

// Small whole numbers, so that every wide result is exact.
void check(DType dtype, Size rows, Size columns, int axis) {
  constexpr DType wide = DType::float64;
  const Size length = axis ? columns : rows, lines = axis ? rows : columns;
  Matrix values(wide, rows, columns), prefixes = values, sorted = values, shifted = values;
  Matrix totals(wide, axis ? rows : 1, axis ? 1 : columns), places = totals;
  std::minstd_rand random(rows);
  for (Size line = 0; line < lines; ++line) {
    auto at = [&](Size i) { return axis ? line * columns + i : i * columns + line; };
    std::vector<double> own(length);
    for (Size i = 0; i < length; ++i) {
      values.memory[at(i)] = own[i] = int(random() % 19) - 9;
      prefixes.memory[at(i)] = totals.memory[line] += own[i];
      shifted.memory[at(i)] = own[i] + 1000.5;
    }
    places.memory[line] = std::max_element(own.begin(), own.end()) - own.begin();
    std::sort(own.begin(), own.end());
    for (Size i = 0; i < length; ++i) sorted.memory[at(i)] = own[i];
  }
  Matrix x = values.as(dtype), whole(dtype, rows, columns), reduced = totals.as(dtype),
         found = places.as(DType::int32);
  const View inputs[] = {x.view(), {}};
  expect("cast", x, values);
  reduced.memory.assign(reduced.memory.size(), 0);
  found.memory.assign(found.memory.size(), 0);
  cpu::reduce("sum", {inputs, 1}, dtype, 1 << axis, 0, reduced.view());
  expect("sum", reduced, totals);
  cpu::reduce("argmax", {inputs, 1}, dtype, 1 << axis, 0, found.view());
  expect("argmax", found, places);
  cpu::scan("sum", x.view(), axis, whole.view());
  expect("cumulative_sum", whole, prefixes);
  cpu::sort(x.view(), {axis, false}, {sort_words, sort_words, axis == 0}, whole.view());
  expect("sort", whole, sorted);
  const cpu::Scalar scalars[] = {{}, {1000.5, 0}};
  cpu::map("add", inputs, scalars, dtype, whole.view());
  expect("add", whole, shifted);
}

void check_all(int threads) {
  for (DType dtype : {DType::bfloat16, DType::float16, DType::float32, DType::float64}) {
    cpu::set_thread_count(++threads % 4 + 1);
    for (auto [rows, columns] : {std::pair{1, 150'001}, {301, 277}, {9'001, 10}, {7, 3}}) {
      for (int axis : {0, 1}) check(dtype, rows, columns, axis);
    }
  }
}

}  // namespace

int main() {
  for (const std::string& name : cpu::instruction_sets()) {
    cpu::use_instruction_set(name);
    std::thread other(check_all, 2);
    check_all(0);
    other.join();
    std::printf("%s: passed\n", name.c_str());
  }
}
