"""Shapes and strides that between them reach every path of the kernels."""

import numpy as np
from hypothesis import strategies as st

# Shape and axis: a contiguous line, leading axes, tall narrow arrays, short rows, and middle axes.
LINES = [
    *(((n,), 0) for n in (1, 2, 7, 33, 257, 5_003, 300_007)),
    ((70, 1_031), 1),
    ((3, 70_001), 1),
    ((300, 37), 0),
    ((70, 4_099), 0),
    ((2_100, 300), 0),
    *(((40_003, n), 0) for n in (2, 3, 10, 17)),
    *(((3_001, n), 1) for n in (2, 3, 10, 33, 50)),
    ((5, 3_001), 0),
    ((301, 10, 3), 1),
    ((3, 9_001, 5), 1),
    ((4, 60, 70), 1),
]


def misaligned(values):
    memory = np.empty(values.nbytes + 1, np.uint8)[1:]
    copy = memory.view(values.dtype).reshape(values.shape)
    copy[...] = values
    return copy


def views(values):
    """The same 2-D values in every kind of memory that NumPy can hand over."""
    read_only = values.copy()
    read_only.flags.writeable = False
    swapped = values.byteswap().view(values.dtype.newbyteorder())
    return {
        "transposed": np.asfortranarray(values),
        "reversed": values[::-1, ::-1].copy()[::-1, ::-1],
        "strided": np.repeat(values, 3, axis=1)[:, ::3],
        "padded": np.concatenate([values, values], axis=1)[:, : values.shape[1]],
        "misaligned": misaligned(values),
        "read-only": read_only,
        "byte-swapped": swapped,
    }


@st.composite
def strided_arrays(draw, make_values, min_rank=1, room=100_000):
    """An array of `make_values(shape, seed)`, with random axis order, steps, broadcasts and alignment."""
    shape = []
    for _ in range(draw(st.integers(min_rank, 4))):
        limit = draw(st.sampled_from([3, 20, 100, 3_000, 100_000]))
        shape.append(draw(st.integers(1, max(1, min(limit, room)))))
        room //= shape[-1]
    steps = [draw(st.sampled_from([1, 1, 1, -1, 2, 0])) for _ in shape]
    stored = [n * abs(step) or 1 for n, step in zip(shape, steps, strict=True)]
    values = make_values(stored, draw(st.integers(0, 2**16)))
    if draw(st.booleans()):
        values = misaligned(values)
    values = np.broadcast_to(values[(*(slice(None, None, step or 1) for step in steps), ...)], shape)
    return values.transpose(draw(st.permutations(range(len(shape)))))
