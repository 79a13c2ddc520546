"""A short seeded pass of each libFuzzer target. `./dev fuzz SECONDS` runs them for longer."""

import os

import pytest
from support import samples
from support.places import BUILD, INPUTS, NVJL, REAL, ROOT, fake, must, run


def ld_cache(work):
    (work / "root/lib").mkdir(parents=True)
    (work / "root/lib/libnvJitLink.so.12").write_bytes(fake("12.4").read_bytes())
    seeds = []
    for layout in ("new", "compat"):
        flags = ["-c", layout, "-f", "/dev/null", "-C", f"/{layout}"]
        must("/sbin/ldconfig", "-r", work / "root", *flags, "/lib")
        seeds.append((work / "root" / layout).read_bytes())
    return seeds


def capture(work):
    link = [NVJL, "link", "-arch=sm_80", INPUTS / "undefined.ptx", "-o", work / "out"]
    run(*link, NVJL_LIBRARY=REAL["12.9"].path, NVJL_CAPTURE=work)
    (work / "input-1").write_text("x")
    return [each.read_bytes() for each in work.glob("failed-*/job.txt")]


SEEDS = {
    "capture": capture,
    "elf": lambda _: [fake(name).read_bytes() for name in ("12.0", "13.17", "stub")],
    "input": lambda _: [*samples.assortment().values(), *map(samples.text, INPUTS.glob("*.ptx"))],
    "ldcache": ld_cache,
    "version": lambda _: [
        b"12.8",
        b">=12.4,<12.9",
        b"!=12.8.93",
        b"sm_90a",
        b"-no-cache",
        b"ptx8.7",
    ],
}


@pytest.mark.parametrize("target", SEEDS)
def test_fuzz(target, tmp_path):
    seeds = SEEDS[target](tmp_path)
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
