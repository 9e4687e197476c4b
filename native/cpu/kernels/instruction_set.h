// The entry points of one instruction set. The build names it in ACCARRAY_ISA.
#pragma once

#include "cpu/kernels.h"

namespace accarray::cpu::ACCARRAY_ISA {

extern const Family<ReduceKernel> reductions[];
extern const Family<ScanKernel> scans[];
extern const Family<MapKernel> functions[];
void look_up(const char* table, const char* from, char* to, Size count);
void add_products(const ProductPanel&);
void dot_rows(const VectorPanel&);
void dot_columns(const VectorPanel&);
bool try_matrix_unit(const HalfPanel&);
SortNetwork find_network(DType);
extern const WordPasses<unsigned> passes32;
extern const WordPasses<unsigned long long> passes64;
Cast find_cast(DType from, DType to);
Copy find_copy(Size item_size);
template <class T>
void write_ramp(T start, T step, Size first, int count, char* to);

}  // namespace accarray::cpu::ACCARRAY_ISA
