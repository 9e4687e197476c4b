"""Threads, and what this installation runs on."""

import operator

import _accarray
import threadpoolctl

import accarray

from ._inspection import Info


def get_num_threads() -> int:
    """How many threads a CPU kernel may use, the calling one included."""
    return _accarray.thread_count()


def set_num_threads(count: int, /) -> None:
    """Sets how many threads a CPU kernel may use. No result depends on it."""
    if operator.index(count) < 1:
        raise ValueError(f"count must be at least 1, not {count}")
    _accarray.set_thread_count(min(operator.index(count), 2**16))


def show_config() -> None:
    """Prints the version, the instruction set, the thread count and the devices."""
    print(f"accarray {accarray.__version__}, Array API {accarray.__array_api_version__}")
    print(f"instruction set: {_accarray.instruction_set()} (of {', '.join(_accarray.instruction_sets())})")
    print(f"threads: {get_num_threads()}")
    print(f"devices: {', '.join(map(str, Info().devices()))}")


class _PoolController(threadpoolctl.LibController):  # type: ignore[misc]
    """Lets threadpoolctl see and limit the pool."""

    user_api = internal_api = "accarray"
    filename_prefixes = ("_accarray",)
    check_symbols = ("PyInit__accarray",)

    def get_num_threads(self) -> int:
        return get_num_threads()

    def set_num_threads(self, num_threads: int) -> None:
        set_num_threads(max(1, num_threads))

    def get_version(self) -> str:
        return accarray.__version__


threadpoolctl.register(_PoolController)
