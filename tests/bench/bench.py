"""./dev bench [NAME...]: nvjl beside NVIDIA's library used directly, taking turns in one run.

A ratio is the median, over the rounds, of that round's ratio.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from support import samples
from support.environments import venv
from support.places import REAL, REALS, RELEASE_PREFIX, ROOT, dropin, must, variables

REAL_13 = REAL["13.0"].path
DROPIN = dropin(13, RELEASE_PREFIX)
API = RELEASE_PREFIX / "lib/libnvjl.so.1"
NVJL = RELEASE_PREFIX / "bin/nvjl"
WORK = Path(tempfile.mkdtemp(prefix="nvjl-bench-"))
IDLE = WORK / "idle.so"  # the fake library, which does next to nothing


def measure(*words, **added):
    printed = must(WORK / "measure", *map(str, words), **added)
    return [list(map(float, line.split())) for line in printed.splitlines()]


def wall(*command, **added):
    environment = variables(**added)
    del environment["PYTHONDONTWRITEBYTECODE"]
    start = time.perf_counter()
    subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=False)
    return time.perf_counter() - start


def report(name, pairs, target, unit="ms", gain=False):
    """`pairs` holds NVIDIA's figure and ours. With `gain`, the ratio is theirs over ours."""
    ratio = median(theirs / ours if gain else ours / theirs for theirs, ours in pairs)
    scale = {"ms": 1e3, "µs": 1e6, "KB": 1e-3}[unit]
    theirs, ours = (f"{median(each) * scale:.5g} {unit}" for each in zip(*pairs))
    met = ratio >= target if gain else ratio <= target
    verdict = f"{'≥' if gain else '≤'} {target}x  {'met' if met else 'MISSED'}"
    print(f"{name:44}{theirs:>13}{ours:>13}{ratio:10.3f}x   {verdict}", flush=True)


def jobs(name, data, rounds, target, *, count=1, threads=1, lto="-", unit="ms", gain=False):
    processes = rounds // 30 or 1  # each lays memory out anew, which shifts a ratio
    (WORK / "input").write_bytes(data)
    words = ["jobs", rounds // processes, threads, count, WORK / "input", lto, REAL_13, DROPIN, API]
    rows = [row for _ in range(processes) for row in measure(*words, NVJL_LIBRARY=REAL_13)]
    for index, face in ((1, "drop-in"), (2, "C API")):
        pairs = [(row[0] / count / threads, row[index] / count / threads) for row in rows]
        report(f"{name}, {face}", pairs, target, unit, gain)
    return median(row[0] for row in rows)


def long_job(name, data, rounds, lto="-"):
    """Long runs vary by more than the target allows, so nvjl's own work is also timed alone."""
    direct = jobs(name, data, rounds, 1.01, lto=lto)
    rows = measure("jobs", 31, 1, 1, WORK / "input", lto, IDLE, DROPIN, API, NVJL_LIBRARY=IDLE)
    own = max(median(row[index] - row[0] for row in rows) for index in (1, 2))
    print(f"  nvjl's own work takes {own * 1e3:.3f} ms, or {own / direct:.3%} of that job.")


def load():
    rounds = [[measure("load", each)[0] for each in (REAL_13, DROPIN)] for _ in range(101)]
    report("Loading", [(a[0], b[0]) for a, b in rounds], 40, "µs", gain=True)
    report("Memory after loading", [(a[1], b[1]) for a, b in rounds], 100, "KB", gain=True)
    print(f"A stripped drop-in has {DROPIN.stat().st_size / 1e3:.0f} KB (at most 150).")


def first():
    path = ":".join(str(each.path.parent) for each in REALS[:10])
    faces = (REAL_13, DROPIN)
    (WORK / "input").write_bytes(samples.text("store.ptx") + b"\0")
    pairs = [
        [measure("first", each, WORK / "input", LD_LIBRARY_PATH=path)[0][0] for each in faces]
        for _ in range(101)
    ]
    report("Load, search and first link (ten libraries)", pairs, 1.10)


def cheap():
    cubin = samples.nvrtc("CUBIN", "13.0")
    jobs("One small cubin", cubin, 3000, 1.02, count=10, unit="µs")
    cores = len(os.sched_getaffinity(0))
    jobs(
        f"Throughput on {cores} cores",
        cubin,
        300,
        0.98,
        count=100,
        threads=cores,
        unit="µs",
        gain=True,
    )


def heavy():
    source = (ROOT / "tests/bench/sort.cu").read_text()
    sort = samples.nvcc("-dc", samples.gencode(80, "lto"), toolkit="13.0", source=source)
    long_job("A CUB sort with LTO", sort, 30, lto="lto")

    body = "".join(
        f"    mad.lo.s32 %r{i % 8}, %r{(i + 3) % 8}, %r{(i + 5) % 8}, {i};\n" for i in range(500)
    )
    kernel = ".visible .entry k{}() {{\n    .reg .b32 %r<8>;\n{}    ret;\n}}\n"
    ptx = "".join(kernel.format(i, body) for i in range(20_000_000 // len(body)))
    long_job("20 MB of PTX", samples.text("store.ptx") + ptx.encode() + b"\0", 24)


def python():
    env = venv(WORK / "env", "bindings/13", "nvjitlink/13.0")
    ask = [env.python, "-c", "from cuda.bindings import nvjitlink; print(nvjitlink.version())"]
    must(*ask)
    report(
        "nvjl probe, against Python",
        [(wall(*ask), wall(NVJL, "probe", env.library)) for _ in range(31)],
        5,
        gain=True,
    )

    plain, env = (venv(WORK / name, "nvjitlink/13.0") for name in ("plain", "enabled"))
    must(NVJL, "enable", env.python)
    turns = [[wall(each.python, "-c", "") for each in (env, plain, plain, env)] for _ in range(400)]
    added = median(a - b - c + d for a, b, c, d in turns) / 2
    print(f"nvjl enable adds {added * 1e3:.2f} ms to Python's start (at most 1.5).")


def search():
    def seconds(entries):
        faces = [os.pathsep.join([*map(str, each), str(IDLE)]) for each in (entries, [])]
        cubin = WORK / "input"
        cubin.write_bytes(samples.nvrtc("CUBIN", "13.0"))
        rounds = [
            [measure("first", DROPIN, cubin, NVJL_PATH=each)[0][0] for each in faces]
            for _ in range(51)
        ]
        return median(longer - shorter for longer, shorter in rounds)

    candidates, folders = (
        [WORK / f"c{i}" for i in range(100)],
        [WORK / f"d{i}" for i in range(1000)],
    )
    for folder in folders:
        folder.mkdir()
    for file in candidates:
        sparse_copy(REAL["12.9"].path, file)

    for name, entries in (("candidates", candidates), ("directories", folders)):
        few, many = seconds(entries[: len(entries) // 10]), seconds(entries)
        print(f"Searching {len(entries)} {name}: {many * 1e3:.2f} ms; a tenth: {few * 1e3:.2f} ms.")


def sparse_copy(source, target, edge=1 << 20):
    """The start of a library, and the pages about its dynamic section."""
    dynamic = int(must("readelf", "-d", source).split("offset ")[1].split()[0], 16)
    with open(source, "rb") as original, open(target, "wb") as copy:
        for offset in (0, dynamic):
            original.seek(offset), copy.seek(offset)
            copy.write(original.read(edge))
        copy.truncate(source.stat().st_size)


def main(names):
    parts = {each.__name__: each for each in (load, first, cheap, heavy, python, search)}
    if unknown := set(names) - set(parts):
        sys.exit(f"bench: there is no part {unknown.pop()!r}, only {', '.join(parts)}")
    sources = [ROOT / "tests/bench/measure.c", ROOT / "loader/platform/linux/file.c"]
    flags = ["-O2", "-D_GNU_SOURCE", f"-I{ROOT}/include", f"-I{ROOT}", "-pthread", "-ldl"]
    must("cc", *sources, *flags, "-o", WORK / "measure")
    version = ["-DFAKE_MAJOR=13", "-DFAKE_MINOR=0"]
    must("cc", ROOT / "tests/fake/fake.c", *flags, *version, "-shared", "-fPIC", "-o", IDLE)
    print(
        f"{'nvJitLink ' + REAL['13.0'].version:44}{'direct':>13}{'nvjl':>13}{'ratio':>11}   target"
    )
    for name in names or parts:
        parts[name]()


try:
    main(sys.argv[1:])
finally:
    shutil.rmtree(WORK)
