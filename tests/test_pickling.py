import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
from oracle import ALL, BF16, bits, every_value, ours

import accarray as xp
from accarray import _pickling


@pytest.mark.parametrize("dtype", ALL)
@pytest.mark.parametrize("protocol", [2, 5])
def test_arrays_round_trip(dtype, protocol):
    values = np.arange(12).reshape(3, 4).astype(dtype)[::-1, ::2]
    x = pickle.loads(pickle.dumps(xp.asarray(values), protocol))
    assert x.dtype is ours(dtype)
    assert bits(x) == bits(values)
    x[0, 0] = x[1, 1]


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_copies_own_their_memory(duplicate):
    x = xp.asarray(every_value(BF16))
    assert bits(duplicate(x)) == bits(x)
    assert not np.shares_memory(duplicate(x), x)


def test_a_file_of_format_1_opens_whole():
    stored = pickle.loads((Path(__file__).parent / "data" / "format_1.pickle").read_bytes())
    assert stored["namespace"] is xp
    assert stored["device"] is xp.zeros(1).device
    assert stored["dtypes"] == [ours(dtype) for dtype in ALL]
    assert [bits(x) for x in stored["arrays"]] == [bits(np.arange(6).reshape(2, 3).astype(d)) for d in ALL]


def test_a_later_format_says_so():
    with pytest.raises(ValueError, match="later release"):
        _pickling.load(_pickling.VERSION + 1, "dtype", "float32")
