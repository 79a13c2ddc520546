# SPDX-License-Identifier: MIT
"""Packs the native files that activate() and probe() need, laid out as in the wheel."""

import os

from nvjl._paths import COMMAND, installed

# Not the alias: PyInstaller would put the drop-in that it needs on the program's library path.
FILES = [
    ("bin", COMMAND),
    ("lib/nvjl", "nvjl-start.so"),
    ("lib/nvjl", "nvjl-worker"),
    ("lib/nvjl/12", "libnvJitLink.so.12"),
    ("lib/nvjl/13", "libnvJitLink.so.13"),
]

binaries = [
    (installed(folder, name), f"nvjl/{folder}")
    for folder, name in FILES
    if os.path.exists(installed(folder, name))
]
