# SPDX-License-Identifier: MIT
"""Makes NVIDIA's nvJitLink safe to depend on. Importing this package changes nothing.

To link from Python, use cuda.bindings.nvjitlink.
"""

from ._activate import Activation, activate
from ._command import Library, probe
from ._paths import get_cmake_dir, get_include, get_lib_dir, get_pkgconfig_dir

__all__ = [
    "Activation",
    "Library",
    "activate",
    "get_cmake_dir",
    "get_include",
    "get_lib_dir",
    "get_pkgconfig_dir",
    "probe",
]
