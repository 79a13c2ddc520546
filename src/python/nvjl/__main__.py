# SPDX-License-Identifier: MIT
"""`python -m nvjl`: the nvjl command, for this Python's environment."""

import os
import signal
import subprocess
import sys

from . import _paths

DIRECTORIES = {
    "--includedir": _paths.get_include,
    "--libdir": _paths.get_lib_dir,
    "--pkgconfigdir": _paths.get_pkgconfig_dir,
    "--cmakedir": _paths.get_cmake_dir,
}


def become(command: list[str], variables: dict[str, str]) -> None:
    if sys.platform == "win32":  # where exec would not wait for the command
        sys.exit(subprocess.call(command, env=variables))

    # Python ignores these two, and an ignored signal stays so across exec.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execve(command[0], command, variables)


def main(arguments: list[str]) -> None:
    if len(arguments) == 1 and arguments[0] in DIRECTORIES:
        sys.stdout.buffer.write(os.fsencode(DIRECTORIES[arguments[0]]()) + b"\n")
        return

    command = _paths.installed("bin", _paths.COMMAND)
    try:
        become([command, *arguments], dict(os.environ, NVJL_PYTHON=sys.executable))
    except OSError as error:
        sys.exit(f"nvjl: cannot run {command}: {error.strerror}; reinstall nvjl.")


if __name__ == "__main__":
    main(sys.argv[1:])
