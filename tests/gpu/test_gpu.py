"""./dev gpu: real clients compute right values on a GPU, and their links go through nvjl."""

import os
import sys

import pytest
from support import samples
from support.places import EXAMPLES, REAL, RELEASE_PREFIX, ROOT, must, run

NVJL = RELEASE_PREFIX / "bin/nvjl"
# The driver and the toolkit may be known only by these.
KEPT = {
    key: os.environ[key]
    for key in ("LD_LIBRARY_PATH", "CUDA_HOME", "CUDA_PATH", "CUDA_VISIBLE_DEVICES")
    if key in os.environ
}


def through_nvjl(*command, links=1, release="13.", **variables):
    done = run(*command, NVJL_LOG="debug", CUPY_CACHE_IN_MEMORY=1, **KEPT, **variables)
    assert done.returncode == 0, done.stderr[-3000:]
    assert f"nvjl: using nvJitLink {release}" in done.stderr
    assert done.stderr.count("nvjl: linked a job") >= links
    return done.stdout


@pytest.mark.parametrize("release", ["12.4", "13."])
@pytest.mark.parametrize(
    ("flags", "callee"),
    [([], "PTX"), ([], "LTOIR"), (["-ptx"], "LTOIR")],
    ids=["mixed-to-cubin", "lto-to-cubin", "lto-to-ptx"],
)
def test_c_example(release, flags, callee, tmp_path):
    library = RELEASE_PREFIX / "lib/libnvjl.a"
    must(
        "cc",
        EXAMPLES / "launch.c",
        f"-I{RELEASE_PREFIX}/include",
        library,
        "-ldl",
        "-o",
        tmp_path / "launch",
    )
    (tmp_path / "caller").write_bytes(samples.nvrtc("LTOIR", "12.4", 75, samples.CALLER))
    (tmp_path / "callee").write_bytes(samples.nvrtc(callee, "12.4", 75, samples.CALLEE))

    where = {"NVJL_LIBRARY": REAL[release].path} if release in REAL else {"VIRTUAL_ENV": sys.prefix}
    command = [tmp_path / "launch", *flags, tmp_path / "caller", tmp_path / "callee"]
    assert through_nvjl(*command, release=release, **where) == "42\n"


@pytest.mark.parametrize("lto", ["False", "True"])
def test_numba_constant_arrays(lto):
    script = ROOT / "tests/support/numba_kernels.py"
    printed = through_nvjl(NVJL, "run", "--", sys.executable, "-I", script, "run", lto, links=3)
    assert printed.split() == ["line", "grid", "records"]


@pytest.mark.parametrize("client", ["linker ptx", "linker ltoir", "cufft", "cusparse"])
def test_client(client):
    through_nvjl(NVJL, "run", "--", sys.executable, ROOT / "tests/gpu/clients.py", *client.split())


def test_doctor_finds_this_environment_sound():
    report = must(NVJL, "doctor", sys.executable, **KEPT)
    print(report)
    assert "The driver runs CUDA" in report and "trial link" in report
