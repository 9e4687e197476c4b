#include "cpu/kernels/instruction_set.h"

namespace accarray::cpu::ACCARRAY_ISA {

extern constinit const Kernels kernels = {
    reductions,   scans,    functions, look_up,   add_products, dot_rows,   dot_columns, try_matrix_unit,
    find_network, passes32, passes64,  find_cast, find_copy,    write_ramp, write_ramp};

}  // namespace accarray::cpu::ACCARRAY_ISA
