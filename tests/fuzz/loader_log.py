"""Seeds for loader_log.c: the real loader's log, and the lines of a failed dlopen()."""

from support.places import run

FAILED = b"""    7:\tfile=/dev/null [0];  dynamically loaded by a [0]
    7:\tfile=/dev/null [0];  generating link map
    7:\t/dev/null: error: symbol lookup error: undefined symbol: cudaA, version b (fatal)
    7:\tfile=/dev/null [0];  destroying link map
"""


def seeds(work):
    return [run("true", LD_DEBUG="libs,files").stderr.encode(), FAILED]
