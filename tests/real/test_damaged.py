"""Damaged inputs in isolated jobs: the caller never dies or hangs, and its next job works.

For a long pass, set DAMAGED_INPUTS to the number for each release. With -rP, pytest shows the
counts.
"""

import os
import random
from collections import Counter

import pytest
from support import samples
from support.child import attempt
from support.faces import *

COUNT = int(os.environ.get("DAMAGED_INPUTS", "12"))
WORKER_DIED, TIMEOUT = 1003, 1004
# Damage can make an input look too new, and the drop-in says that on stderr.
SETTINGS = {"NVJL_ISOLATE": 1, "NVJL_TIMEOUT": 5, "NVJL_LOG": "off"}
FATBIN_MAGIC = bytes.fromhex("50ed55ba")


def originals(real):
    toolkit = {"toolkit": f"{real.major}.0"}
    found = [
        (SM_80, PTX, samples.nvrtc("PTX", str(real))),
        (SM_80, CUBIN, samples.nvrtc("CUBIN", str(real))),
        (LTO, LTOIR, samples.nvrtc("LTOIR", str(real))),
        (SM_80, FATBIN, samples.fatbin(**toolkit)),
        (SM_80, FATBIN, samples.assortment()["fatbin-plain"]),
        (SM_80, FATBIN, samples.fatbin("compute", **toolkit)),
        (LTO, FATBIN, samples.fatbin("lto", **toolkit)),
        (SM_80, OBJECT, samples.host_object(**toolkit)),
        (SM_80, LIBRARY, samples.archive(samples.host_object(**toolkit))),
    ]
    if real.within("12.8"):
        found.append((["-arch=sm_100"], CUBIN, samples.nvrtc("CUBIN", str(real), 100)))
    return found


def damaged(rng, whole):
    """Most of an object is host code that nobody reads, so aim at its device code too."""
    data = bytearray(whole)
    start = max(data.find(FATBIN_MAGIC), 0) * rng.choice([0, 1, 1])
    end = min(start + 1200, len(data)) if start else len(data)
    at = rng.randrange(start, end)
    how = rng.choice(["bytes", "bytes", "bytes", "cut", "zeros", "noise"])
    if how == "cut":
        return bytes(data[: at + 1])
    if how == "bytes":
        for _ in range(rng.choice([1, 2, 8, 20])):
            data[rng.randrange(start, end)] = rng.choice([0, 1, 255, rng.randrange(256)])
    else:
        size = min(rng.choice([4, 64, 512]), len(data) - at)
        data[at : at + size] = bytes(size) if how == "zeros" else rng.randbytes(size)
    return bytes(data)


def kind_of(outcome):
    if outcome.code in (WORKER_DIED, TIMEOUT):
        assert "nvjl: " in outcome.errors
        return "killed the worker" if outcome.code == WORKER_DIED else "passed the time limit"
    return "failed" if outcome.code else "linked"


@pytest.mark.quick
def test_damaged_inputs(real):
    rng = random.Random(str(real))
    picks = (rng.choice(originals(real)) for _ in range(COUNT))
    jobs = [(options, [Input(damaged(rng, data), type_)]) for options, type_, data in picks]
    good = (SM_80, [Input(samples.nvrtc("CUBIN"), CUBIN)])
    expected = link(Direct, real, *good)

    def link_all(batch):
        counts = Counter()
        for job in batch:
            api, dropin = Api(real).link(*job), Dropin(real).link(*job)
            assert dropin.code < 1000 and (dropin.errors or not dropin.code)
            counts[kind_of(api)] += 1
            assert Api(real).link(*good) == Dropin(real).link(*good) == expected
        return counts

    counts = Counter()
    for start in range(0, COUNT, 12):
        batch = jobs[start : start + 12]
        fate = attempt(lambda batch=batch: link_all(batch), **SETTINGS)
        assert not fate.died and not fate.printed, (start, fate)
        counts += fate.value
    print(real, dict(counts))
    assert counts["failed"]
