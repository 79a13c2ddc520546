# SPDX-License-Identifier: MIT
"""PyInstaller finds this folder through an entry point, and runs the hook in it."""

import os


def hook_dirs() -> list[str]:
    return [os.path.dirname(__file__)]
