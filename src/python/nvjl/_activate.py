# SPDX-License-Identifier: MIT
"""Puts the drop-in in front, for this process."""

from __future__ import annotations

import ctypes
import os
from dataclasses import dataclass

from ._command import ask

MAJORS = (12, 13)


@dataclass(frozen=True)
class Activation:
    """What activate() did. It is true if the drop-in is in front."""

    active: bool
    message: str  # in words; if it is not active, the reason and the fix
    cuda: int | None = None
    dropin: str | None = None
    library: str | None = None  # NVIDIA's, which is loaded at the first link
    version: str | None = None

    def __bool__(self) -> bool:
        return self.active


def major_in_front() -> int | None:
    for major in MAJORS:
        try:
            loaded = ctypes.CDLL(f"libnvJitLink.so.{major}", mode=os.RTLD_NOLOAD)
        except OSError:
            continue
        if hasattr(loaded, "nvjl_dropin"):
            return major
    return None


def activate(cuda: int | None = None) -> Activation:
    """Loads the drop-in, so that CUDA libraries imported afterwards use it.

    `cuda` is the major; by default, the one that this environment needs. Where there is no real
    library, or the major is unclear, it does nothing and the result says why.
    """
    if cuda is not None and cuda not in MAJORS:
        raise ValueError(f"cuda must be one of {MAJORS}, not {cuda!r}")

    # With both drop-ins in front, one major's callers would get the other's library.
    present = major_in_front()
    if present and cuda and present != cuda:
        return Activation(False, f"nvjl: the CUDA {present} drop-in is already in front.")

    major = cuda or present
    try:
        plan, messages = ask("enable", "--dry-run", "--json", *[f"--cuda={major}"] * bool(major))
        if plan is None:
            return Activation(False, messages)
        for path in plan["preload"]:
            ctypes.CDLL(path, mode=os.RTLD_GLOBAL)
    except OSError as error:
        return Activation(False, f"nvjl: {error}; reinstall nvjl.")

    done = f"nvjl: the CUDA {plan['cuda']} drop-in is in front of nvJitLink {plan['version']}."
    return Activation(
        active=True,
        message=f"{done}\n{messages}".strip(),
        cuda=plan["cuda"],
        dropin=plan["preload"][0],
        library=plan["library"],
        version=plan["version"],
    )
