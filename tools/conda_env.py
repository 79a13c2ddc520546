# SPDX-License-Identifier: MIT
"""Make PREFIX a conda environment of just these packages, without needing conda itself.

Usage: conda_env.py PREFIX SPEC... [file://CHANNEL] [--platform=win-64]
"""

import asyncio
import os
import sys

import rattler
from fetch import CACHE


async def create(prefix: str, words: list[str]) -> None:
    channels = [word for word in words if word.startswith("file://")]
    windows = "--platform=win-64" in words
    platform = rattler.Platform("win-64") if windows else rattler.Platform.current()
    records = await rattler.solve(
        [*channels, "conda-forge"],
        [word for word in words if word not in channels and not word.startswith("--")],
        platforms=[platform, rattler.Platform("noarch")],
        virtual_packages=[] if windows else rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        records, prefix, cache_dir=CACHE / "conda", platform=platform, show_progress=False
    )


if __name__ == "__main__":
    asyncio.run(create(sys.argv[1], sys.argv[2:]))
    os._exit(0)  # rattler's threads can crash an orderly exit
