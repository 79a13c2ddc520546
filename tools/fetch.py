# SPDX-License-Identifier: MIT
"""Fetch pinned third-party components into .cache/NAME. Usage: fetch.py PATTERN...

NVIDIA's licence keeps its libraries and headers out of the repository, so tests get them here.
"""

import fnmatch
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

CACHE = Path(__file__).resolve().parent.parent / ".cache"

# One build of every minor release. A new release is one more entry here.
RELEASES = [
    "12.0.76",
    "12.1.105",
    "12.2.140",
    "12.3.101",
    "12.4.127",
    "12.5.82",
    "12.6.85",
    "12.8.93",
    "12.9.86",
    "13.0.88",
    "13.1.115",
    "13.2.86",
    "13.3.33",
    "13.4.92",
    "13.5.79",
]
NVRTC_BUILDS = {"12.3.101": "12.3.107"}  # where NVRTC's number is not nvJitLink's
# cuSPARSE builds, by the suffix of the nvJitLink functions that they need.
CUSPARSE = {"12.1": "12.1.0.106", "12.4": "12.3.1.170", "12.8": "12.5.8.93"}


def minor(version: str) -> str:
    return version.rpartition(".")[0]


def pin(name: str, version: str) -> str:
    """NVIDIA's wheels for CUDA 12 have a suffix, and those for CUDA 13 have none."""
    return f"{name}{'-cu12' if version.startswith('12.') else ''}=={version}"


def pip(arguments: list[str], into: Path) -> None:
    command = [sys.executable, "-m", "pip", "--disable-pip-version-check", "install", "--quiet"]
    flags = ["--only-binary=:all:", "--no-compile", "--root-user-action=ignore"]
    subprocess.run([*command, *flags, "--target", str(into), *arguments], check=True)


def conda(specs: list[str], into: Path) -> None:
    script = Path(__file__).with_name("conda_env.py")
    subprocess.run([sys.executable, str(script), str(into), *specs], check=True)


def components() -> dict[str, Callable[[Path], None]]:
    def wheels(*arguments: str) -> Callable[[Path], None]:
        return partial(pip, ["--no-deps", *arguments])

    other = "x86_64" if platform.machine() == "aarch64" else "aarch64"
    found: dict[str, Callable[[Path], None]] = {}
    for version in RELEASES:
        nvrtc = NVRTC_BUILDS.get(version, version)
        found[f"nvjitlink/{minor(version)}"] = wheels(pin("nvidia-nvjitlink", version))
        found[f"nvrtc/{minor(version)}"] = wheels(pin("nvidia-cuda-nvrtc", nvrtc))
    for suffix, version in CUSPARSE.items():
        found[f"cusparse/{suffix}"] = wheels(f"nvidia-cusparse-cu12=={version}")
    return found | {
        "foreign": wheels(f"--platform=manylinux2014_{other}", pin("nvidia-nvjitlink", "12.9.86")),
        "bindings/12": wheels("cuda-bindings==12.9.11", "cuda-pathfinder==1.10.2"),
        "bindings/13": wheels("cuda-bindings==13.5.1", "cuda-pathfinder==1.10.2"),
        "numba": partial(
            pip,
            [
                "numba-cuda==0.30.4",
                "cuda-bindings==12.9.11",
                "nvidia-cuda-nvcc-cu12==12.9.86",
                "nvidia-cuda-nvrtc-cu12==12.9.86",
                "nvidia-cuda-runtime-cu12==12.9.79",
                "nvidia-cuda-cccl-cu12==12.9.27",
            ],
        ),
        # No wheel for CUDA 12 has the nvcc program.
        "nvcc/12.0": partial(conda, ["cuda-nvcc-tools=12.0.76", "cuda-nvcc-impl=12.0.76"]),
        "nvcc/13.0": wheels(
            "nvidia-cuda-nvcc==13.0.88",
            "nvidia-cuda-crt==13.0.88",
            "nvidia-nvvm==13.0.88",
            "nvidia-cuda-runtime==13.0.96",
            "nvidia-cuda-cccl==13.0.85",
        ),
        "meson-1.0": wheels("meson==1.0.0"),
        "rattler-build": partial(conda, ["rattler-build=0.63.0"]),
    }


def fetch(name: str, install: Callable[[Path], None]) -> None:
    """The stamp holds the pins and is written last, so a changed or cut-off fetch starts over."""
    into = CACHE / name
    stamp = into / ".fetched"
    pins = repr(getattr(install, "args", ""))
    if stamp.exists() and stamp.read_text() == pins:
        return
    print(f"fetching {name}\n", end="", flush=True)
    shutil.rmtree(into, ignore_errors=True)
    install(into)
    stamp.write_text(pins)


def main(patterns: list[str]) -> int:
    known = components()
    names: list[str] = []
    for pattern in patterns:
        if not (matches := fnmatch.filter(known, pattern)):
            print(f"fetch.py: no component matches {pattern!r}", file=sys.stderr)
            return 2
        names += [name for name in matches if name not in names]
    with ThreadPoolExecutor(3) as pool:
        jobs = {name: pool.submit(fetch, name, known[name]) for name in names}
    failed = {name: job.exception() for name, job in jobs.items() if job.exception()}
    for name, error in failed.items():
        print(f"fetch.py: cannot fetch {name}: {error}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
