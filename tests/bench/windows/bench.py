"""tools/windows.sh bench: the cheapest job through nvjl.dll, beside NVIDIA's DLL used directly.

Both run under Wine, taking turns. The ratio is the median, over the rounds, of that round's ratio.
"""

import tempfile
from pathlib import Path
from statistics import median

from support import samples
from support.places import REAL
from support.wine import WINDOWS_BUILD, WINDOWS_PREFIX, dll, wine_must, wine_server

PROCESSES = 5  # each lays memory out anew, which shifts a ratio
TARGET = 1.05

with tempfile.TemporaryDirectory() as work, wine_server():
    cubin = Path(work, "cubin")
    cubin.write_bytes(samples.nvrtc("CUBIN", "13.0"))
    command = [WINDOWS_BUILD / "tests/windows/measure.exe", cubin]
    variables = {"NVJL_LIBRARY": dll(REAL["13.0"]), "WINEPATH": WINDOWS_PREFIX / "bin"}
    printed = "".join(wine_must(*command, **variables) for _ in range(PROCESSES))

pairs = [tuple(map(float, line.split())) for line in printed.splitlines()]
ratio = median(ours / theirs for theirs, ours in pairs)
theirs, ours = (f"{median(each) * 1e6:.5g} µs" for each in zip(*pairs))
verdict = f"≤ {TARGET}x  {'met' if ratio <= TARGET else 'MISSED'}"
print(f"{'One small cubin, C API, under Wine':44}{theirs:>13}{ours:>13}{ratio:10.3f}x   {verdict}")
