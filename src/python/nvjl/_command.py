# SPDX-License-Identifier: MIT
"""Questions go to the nvjl command, so that the search has one implementation."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from typing import Any, TypedDict

from ._paths import installed


class Library(TypedDict):
    """One file that the search met: an entry of `nvjl probe --json`."""

    path: str
    version: str | None
    origin: str
    tier: str
    usable: bool
    reason: str | None
    selected: bool
    missing: list[str]
    targets: list[str]
    ptx_isa: str | None
    ltoir_output: bool


def environment() -> dict[str, str]:
    """The command's variables: it is to see what this Python sees, activated or not."""
    variables = dict(os.environ, NVJL_PYTHON=sys.executable or "")
    sites = [
        entry
        for entry in map(os.path.abspath, sys.path)
        if os.path.isdir(os.path.join(entry, "nvidia")) and not entry.startswith(sys.prefix + "/")
    ]
    variables["PYTHONPATH"] = os.pathsep.join(sites)
    return variables


def ask(*arguments: str) -> tuple[Any, str]:
    """The command's JSON, or None if it printed none; and its messages."""
    done = subprocess.run(
        [installed("bin", "nvjl"), *arguments],
        env=environment(),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    return json.loads(done.stdout or "null"), os.fsdecode(done.stderr).strip()


def probe(*paths: str | os.PathLike[str]) -> list[Library]:
    """Every nvJitLink that this Python could get, or those in `paths`. None of them is loaded."""
    answer, messages = ask("probe", "--json", "--", *(os.fspath(path) for path in paths))
    if answer is None:
        raise RuntimeError(messages or "the nvjl command gave no answer")
    libraries: list[Library] = answer["libraries"]
    return libraries
