# SPDX-License-Identifier: MIT
"""Run clang-tidy on each C file named, with the compiler's warnings as errors too.

Every file gets the same flags, so those that Meson does not build are checked as well. Those in a
folder named windows get MinGW's headers.
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

INCLUDES = ["include", ".", "src"]
DEFINES = ["_GNU_SOURCE", 'NJ_VERSION="0"', "NJ_DROPIN=13", 'NJ_BIN_TO_LIB="."']
DEFINES += ["FAKE_MAJOR=13", "FAKE_MINOR=0"]
FLAGS = ["-std=c11", "-Wall", "-Wextra", "-Werror"]
FLAGS += ["-isystem.cache/nvjitlink/13.0/nvidia/cu13/include"]
FLAGS += [f"-I{each}" for each in INCLUDES] + [f"-D{each}" for each in DEFINES]
WINDOWS_FLAGS = ["--target=x86_64-w64-mingw32"]


def passes(file: str) -> bool:
    system = WINDOWS_FLAGS if "/windows/" in file else []
    command = ["clang-tidy", "--quiet", file, "--", *FLAGS, *system]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        print(done.stdout + done.stderr, end="", flush=True)
    return not done.returncode


if __name__ == "__main__":
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        sys.exit(not all(list(pool.map(passes, sys.argv[1:]))))
