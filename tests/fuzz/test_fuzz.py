"""A short seeded pass of each libFuzzer target. `./dev fuzz SECONDS` runs them for longer."""

import os
import runpy
from pathlib import Path

import pytest
from support.places import BUILD, ROOT, run

HERE = Path(__file__).parent


@pytest.mark.parametrize("target", sorted(each.stem for each in HERE.glob("*.c")))
def test_fuzz(target, tmp_path):
    seeds = runpy.run_path(HERE / f"{target}.py")["seeds"](tmp_path)
    assert seeds
    (tmp_path / "corpus").mkdir()
    for index, seed in enumerate(seeds):
        (tmp_path / f"corpus/seed-{index}").write_bytes(seed)

    seconds = int(os.environ.get("FUZZ_SECONDS", "0"))
    length = [f"-max_total_time={seconds}"] if seconds else ["-seed=1", "-runs=20000"]
    flags = ["-timeout=10", "-close_fd_mask=2", f"-artifact_prefix={BUILD}/fuzz-{target}-"]
    program = BUILD / f"asan/tests/fuzz/fuzz_{target}"
    wrapper = ROOT / "tools/sanitized.sh"
    done = run(wrapper, program, *length, *flags, "corpus", cwd=tmp_path, timeout=seconds + 600)
    assert done.returncode == 0, done.stderr[-6000:]
    print(target, done.stderr.splitlines()[-1])
