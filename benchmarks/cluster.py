"""Times accarray.dask beside Dask, on two processes and more data than their memory holds."""

import time
import warnings

import dask.array as da
import ml_dtypes
import numpy as np
from distributed import Client, LocalCluster

import accarray.dask as xd

CHUNK, CHUNKS, MEMORY_LIMIT = 2**22, 256, "600MB"


def chunk(dtype: np.dtype) -> np.ndarray:
    """Cheap to make, so that the reduction is what is timed. Its mean is 1.5, and its variance 0.25."""
    return np.tile(np.array([1, 2] * 2**10, dtype), CHUNK // 2**11)


def main() -> None:
    warnings.simplefilter("ignore")
    workers = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": MEMORY_LIMIT}
    with LocalCluster(host="127.0.0.1", dashboard_address=None, **workers) as cluster, Client(cluster):
        print("| Call | Dask, s | Dask's result | accarray, s | accarray's result |\n|---|---|---|---|---|")
        for dtype in map(np.dtype, (ml_dtypes.bfloat16, np.float16)):
            x = da.map_blocks(chunk, dtype, chunks=((CHUNK,) * CHUNKS,), meta=np.empty(0, dtype))
            xd.sum(x[: 4 * CHUNK]).compute()  # Workers import what they need.
            # Dask's own var raises on bfloat16.
            for name in ("mean", "var") if dtype == np.float16 else ("mean",):
                cells = []
                for library in (da, xd):
                    start = time.perf_counter()
                    result = float(getattr(library, name)(x).compute())
                    cells.append(f"{time.perf_counter() - start:.1f} | {result:.3g} |")
                print(f"| `{name}`, {dtype} |", *cells, flush=True)


if __name__ == "__main__":
    main()
