"""What nvjl adds to a program's start. bench.py calls starts(); it also runs alone."""

import os
import tempfile
import time
from pathlib import Path
from statistics import median

from support.environments import Environment, install
from support.places import REAL, RELEASE_PREFIX, component, must, variables

NVJL = RELEASE_PREFIX / "bin/nvjl"


def seconds(command, environment):
    start = time.perf_counter()
    status = os.waitpid(os.posix_spawn(command[0], command, environment), 0)[1]
    assert status == 0, command
    return time.perf_counter() - start


def report(name, without, with_nvjl, target, rounds=400):
    """Each side is a command and its variables. They take turns as A B B A, to cancel any drift."""
    order = (with_nvjl, without, without, with_nvjl)
    turns = [[seconds(*side) for side in order] for _ in range(rounds)]
    added = median(a - b - c + d for a, b, c, d in turns) / 2 * 1e3
    base = median(b for _, b, _, _ in turns) * 1e3
    verdict = f"≤ {target} ms  {'met' if added <= target else 'MISSED'}"
    print(f"{name:44}{base:10.2f} ms{added:+10.2f} ms{'':14}{verdict}", flush=True)


def child():
    for words, name in (("--audit", "LD_AUDIT"), ("--cuda=13", "LD_PRELOAD")):
        value = must(NVJL, "run", words, "printenv", name, NVJL_PATH=REAL["13.0"].path).strip()
        sides = [(["/bin/true"], variables(**added)) for added in ({}, {name: value})]
        report(f"A child's start under nvjl run {words}", *sides, 1, rounds=1500)


def environment(base, prefix):
    must(base, "-m", "venv", "--without-pip", prefix)
    install(Environment(prefix).site, "nvjitlink/13.0")
    return Environment(prefix)


def python(work, version):
    base = component(f"python/{version}") / "bin/python"
    plain, enabled = (environment(base, work / version / name) for name in ("plain", "enabled"))
    must(NVJL, "enable", enabled.python)
    caching = variables(PYTHONDONTWRITEBYTECODE="")
    sides = [([each.python, "-c", ""], caching) for each in (plain, enabled)]

    if version == "3.15":
        # For the first .start file of any package, Python imports pkgutil and re.
        idle = environment(base, work / version / "idle")
        (idle.site / "idle.start").write_text("sys:getrecursionlimit\n")
        idle_side = ([idle.python, "-c", ""], caching)
        report("Python 3.15 after enable, against an idle .start", idle_side, sides[1], 1.5)
    report(f"Python {version} after enable", *sides, 1.5)


def starts():
    """Needs the components nvjitlink/13.0 and python/*."""
    child()
    with tempfile.TemporaryDirectory(prefix="nvjl-bench-") as work:
        for version in ("3.9", "3.13", "3.15"):
            python(Path(work), version)


if __name__ == "__main__":
    starts()
