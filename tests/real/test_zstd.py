"""The reader of zstd, against the reference compressor."""

import random
import subprocess

import pytest
from support import samples
from support.places import BUILD, REAL, ROOT


def varied():
    rng = random.Random(1)
    few = bytes(rng.choices(range(6), [32, 16, 8, 4, 2, 1], k=3000))
    tokens = [rng.randbytes(4) for _ in range(200)]
    return {
        "cubin": samples.nvrtc("CUBIN"),
        "text": b"".join(each.read_bytes() for each in sorted(ROOT.glob("src/**/*.c"))),
        "code": REAL["12.4"].path.read_bytes()[1 << 20 : 2 << 20],
        "noise": rng.randbytes(140_000),
        "zeros": bytes(400_000),
        "few-symbols": few,
        "short": few[:200],
        "short-matches": b"".join(rng.choices(tokens, k=70_000)),
        "same-literal": b"".join(b"x" + rng.choice(tokens) * 4 for _ in range(20_000)),
    }


@pytest.mark.parametrize("level", ["--fast=5", "-1", "-9", "-19"])
def test_unpacks_what_zstd_packs(level, tmp_path):
    def unpack(room):
        program = BUILD / "main/tests/unpack"
        return subprocess.check_output([program, tmp_path / "packed", str(room)])

    for name, data in varied().items():
        (tmp_path / "packed").write_bytes(samples.zstd(data, level))
        assert unpack(len(data) + 1) == data, name
        for room in (1, 64, len(data) // 2):
            assert unpack(room) == data[:room], name
