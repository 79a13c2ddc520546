"""Runs a function in a forked process, since NVIDIA's library may crash or exit."""

import ctypes
import faulthandler
import os
import pickle
import signal
import tempfile
import traceback
from dataclasses import dataclass

from .places import variables


@dataclass
class Fate:
    died: bool
    value: object
    printed: str


def attempt(function, **added):
    with tempfile.TemporaryFile() as result, tempfile.TemporaryFile() as output:
        pid = os.fork()
        if not pid:
            try:
                faulthandler.disable()
                signal.alarm(300)
                os.dup2(output.fileno(), 1)
                os.dup2(output.fileno(), 2)
                wanted = variables(**added)
                os.environ.clear()
                os.environ.update(wanted)
                try:
                    answer = (function(), None)
                except BaseException:
                    answer = (None, traceback.format_exc())
                pickle.dump(answer, result)
                result.flush()
            finally:
                ctypes.CDLL(None).exit(0)  # libc's, which writes the coverage counts

        status = os.waitpid(pid, 0)[1]
        result.seek(0)
        output.seek(0)
        printed = output.read().decode(errors="replace")
        if status or not os.fstat(result.fileno()).st_size:
            return Fate(True, status, printed)
        value, error = pickle.load(result)
    assert not error, f"{error}\nIt printed: {printed}"
    return Fate(False, value, printed)


def survive(function, **added):
    fate = attempt(function, **added)
    assert not fate.died, f"wait status {fate.value:#x}: {fate.printed}"
    return fate.value
