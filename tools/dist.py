# SPDX-License-Identifier: MIT
"""Build the sdist, and from it a manylinux wheel for each machine type. Usage: dist.py OUT

zig is the compiler: it targets glibc 2.17, as NVIDIA's libraries do, from any host.
"""

import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MACHINES = ["x86_64", "aarch64"]
GLIBC = "2.17"


def run(module: str, *arguments: object) -> str:
    command = [sys.executable, "-m", module, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{done.stdout}{done.stderr}dist.py: {' '.join(command)} failed")
    return done.stdout


def cross_file(machine: str) -> str:
    zig = [sys.executable, "-m", "ziglang"]
    return f"""
[binaries]
c = {[*zig, "cc", "-target", f"{machine}-linux-gnu.{GLIBC}"]}
ar = {[*zig, "ar"]}

[built-in options]
c_args = ['-g0']
c_link_args = ['-s']

[host_machine]
system = 'linux'
cpu_family = '{machine}'
cpu = '{machine}'
endian = 'little'
"""


def build_wheel(source: Path, machine: str, work: Path) -> Path:
    work.mkdir()
    (work / "cross.ini").write_text(cross_file(machine))
    setup = f"-Csetup-args=--cross-file={work / 'cross.ini'}"
    run("build", "--wheel", "--no-isolation", "-x", setup, "--outdir", work, source)

    # meson-python takes any native file for an extension module. We have none.
    platform = f"manylinux_{GLIBC.replace('.', '_')}_{machine}"
    tags = ["--python-tag=py3", "--abi-tag=none"]
    tags += [f"--platform-tag={platform}.manylinux2014_{machine}"]
    wheel = work / run("wheel", "tags", *tags, next(work.glob("*.whl"))).strip()

    report = " ".join(run("auditwheel", "show", wheel).split())
    if f'consistent with the following platform tag: "{platform}"' not in report:
        sys.exit(f"dist.py: auditwheel does not find {wheel.name} fit for {platform}: {report}")
    return wheel


def main(out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        run("build", "--sdist", "--no-isolation", "-x", "--outdir", work, ROOT)
        sdist = next(work.glob("*.tar.gz"))
        with tarfile.open(sdist) as archive:
            archive.extractall(work)
        source = work / sdist.name.removesuffix(".tar.gz")
        for file in [sdist, *(build_wheel(source, each, work / each) for each in MACHINES)]:
            print(shutil.copy(file, out))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
