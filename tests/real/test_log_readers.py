"""Programs that parse the logs find in the drop-in's what they find in the library's.

cuda-core and numba-cuda run here. XLA and jitify need a GPU or a long build, so their ways of
reading are done again: see xla/stream_executor/cuda/nvjitlink.cc, and jitify2.hpp.
"""

import ctypes as c
import json
import re
from pathlib import Path

import pytest
from support import samples
from support.child import survive
from support.environments import venv
from support.faces import *
from support.places import INPUTS, REAL, dropin, must

SPILLING = """extern "C" __global__ void busy(double *v) { double a[40];
    _Pragma("unroll") for (int i = 0; i < 40; i++) a[i] = v[i * v[0] > 1 ? i : 2 * i];
    __syncthreads();
    _Pragma("unroll") for (int i = 0; i < 40; i++) v[i] = a[i] * a[39 - i]; }"""


@pytest.mark.quick
@pytest.mark.parametrize("probe", [b".version 99.99", b"// ISA?\n.version 99.99\n\0"])
def test_xla_learns_the_isa(real, probe):
    """It splits the log at each quote, and wants three parts."""
    job = (["-arch=sm_90a"], [Input(probe, PTX, None)])
    theirs, ours = link(Direct, real, *job), link(Dropin, real, *job)
    _, isa, _ = ours.errors.split("'")
    assert isa == theirs.errors.split("'")[1] and re.fullmatch(r"\d+\.\d", isa)
    assert (ours.code, ours.info, ours.printed) == (4, "", "") and "nvjl" not in ours.errors
    # Without a last newline, 12.0 leaves out its name for the input.
    assert ours == theirs or real.within(last="12.0")


def as_xla_reads(outcome):
    log = outcome.errors if outcome.code else outcome.info
    return {
        "too old": "ptxas fatal   : Value '" in log and "not defined for option 'gpu-name'" in log,
        "no registers": "ptxas fatal" in log and "Insufficient registers" in log,
        "warning": "warning" in log,
        "spills": re.findall(r"function\s+'(\w+)',\s*(\d+) bytes spill stores", log),
    }


@pytest.mark.quick
def test_xla_tells_failures_apart(real):
    def read(options, ptx):
        job = ([*options, "-Xptxas=--warn-on-spills"], [Input(ptx, PTX, None)])
        theirs, ours = (as_xla_reads(link(face, real, *job)) for face in (Direct, Dropin))
        assert ours == theirs
        return ours

    store = samples.text("store.ptx")
    assert not any(read(SM_80, store).values())
    assert not any(read(SM_80, store.replace(b"ret;", b"oops;")).values())
    assert read([*SM_80, "-maxrregcount=24"], samples.nvrtc("PTX", source=SPILLING))["spills"]
    assert read(["-arch=sm_120"], store)["too old"] == real.within(last="12.6")


@pytest.mark.quick
@pytest.mark.parametrize("file", ["store.ptx", "undefined.ptx"])
def test_jitify_reads_both_logs_into_one_buffer(real, file):
    """It takes both sizes first, and leaves one byte between the logs and none after them."""

    def read(face):
        job, info, errors = face(real), c.c_size_t(), c.c_size_t()
        assert not job.create([*SM_80, "-Xptxas=-v"]) and not job.add(Input(INPUTS / file, PTX))
        code = job.complete()
        assert not job.call("GetInfoLogSize", job.handle, c.byref(info))
        assert not job.call("GetErrorLogSize", job.handle, c.byref(errors))
        buffer = c.create_string_buffer(info.value + errors.value + 2)
        assert not job.call("GetInfoLog", job.handle, buffer)
        buffer[info.value] = b"\n"
        assert not job.call("GetErrorLog", job.handle, c.byref(buffer, info.value + 1))
        assert buffer.raw[-1] == 0
        lines = buffer.raw.replace(b"\0", b"").decode().splitlines()
        return code, [each for each in lines if not re.search("^nvjl: |time", each)]

    theirs = survive(lambda: read(Direct))
    assert survive(lambda: read(Dropin)) == theirs and len(theirs[1]) > 2


@pytest.mark.xdist_group("numba")
def test_cuda_core_and_numba(tmp_path):
    """They decode each log as UTF-8, and put the error log into their exception."""
    env = venv(tmp_path, "numba", "nvjitlink/12.9")
    (tmp_path / "bad.ptx").write_bytes(samples.text("store.ptx").replace(b"ret;", b"oops;"))
    files = [INPUTS / "store.ptx", INPUTS / "undefined.ptx", tmp_path / "bad.ptx"]

    def read(**variables):
        script = Path(__file__).with_name("read_logs.py")
        text = must(env.python, "-I", script, *files, **variables)
        return json.loads(re.sub(r"Compile time = [\d.]+", "", text))

    through_dropin = read(LD_PRELOAD=dropin(12), NVJL_LIBRARY=REAL["12.9"].path)
    for (good, *bad), (our_good, *our_bad) in zip(read(), through_dropin, strict=True):
        assert our_good == good and b"store_seven" in bytes.fromhex(good[0])
        for theirs, ours in zip(bad, our_bad, strict=True):
            assert ours["type"] == theirs["type"] == "nvJitLinkError"
            assert ours["text"].startswith(theirs["text"].rstrip("\0"))
            assert "nvjl: " in ours["text"]
