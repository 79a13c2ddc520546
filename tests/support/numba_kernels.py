"""Kernels that read constant arrays. A script: "compile DIR" needs no GPU, and "run LTO" does."""

import sys
from pathlib import Path

import numpy as np

np.row_stack = np.vstack  # numba-cuda 0.30 still names it, and NumPy 2.5 does not

from numba import cuda, int64  # noqa: E402

LINE = np.arange(1001, 1017, dtype=np.int64) ** 3
GRID = (np.arange(2001, 2017, dtype=np.int64) ** 3).reshape(4, 4)
RECORDS = np.array([(i**3, i**4) for i in range(301, 317)], dtype=[("a", "i8"), ("b", "i8")])


def line(out):
    out[cuda.grid(1)] = cuda.const.array_like(LINE)[cuda.grid(1)]


def grid(out):
    i = cuda.grid(1)
    out[i] = cuda.const.array_like(GRID)[i // 4, i % 4]


def records(out):
    record = cuda.const.array_like(RECORDS)[cuda.grid(1)]
    out[cuda.grid(1)] = record.a + record.b


CASES = [
    (line, LINE, LINE),
    (grid, GRID, GRID.ravel()),
    (records, RECORDS, RECORDS["a"] + RECORDS["b"]),
]

for function, constant, expected in CASES:
    if sys.argv[1] == "run":
        result = cuda.device_array(16, np.int64)
        cuda.jit(function, lto=sys.argv[2] == "True")[1, 16](result)
        np.testing.assert_array_equal(result.copy_to_host(), expected)
        print(function.__name__)
        continue
    stem = Path(sys.argv[2], function.__name__)
    stem.with_suffix(".data").write_bytes(constant.tobytes())
    for output in ("ptx", "ltoir"):
        code, _ = cuda.compile(
            function, (int64[::1],), device=False, abi="numba", cc=(8, 0), output=output
        )
        stem.with_suffix("." + output).write_bytes(code.encode() if output == "ptx" else code)
