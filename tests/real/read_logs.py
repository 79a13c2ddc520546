"""Links with cuda-core and numba-cuda, and prints what they make of the logs, as JSON."""

import json
import sys
from pathlib import Path

from cuda.core import Linker, LinkerOptions, ObjectCode
from numba.cuda.cudadrv.driver import _Linker


def with_core(ptx):
    options = LinkerOptions(arch="sm_80", ptxas_options="-v")
    linker = Linker(ObjectCode.from_ptx(ptx, name="zoë.ptx"), options=options)
    return linker.link("cubin").code.hex(), linker.get_info_log(), linker.get_error_log()


def with_numba(ptx):
    linker = _Linker(max_registers=None, lineinfo=False, cc=(8, 0))
    linker.add_ptx(ptx, "zoë.ptx")
    return linker.complete().code.hex(), linker.info_log, linker.error_log


def attempt(client, path):
    try:
        return client(Path(path).read_bytes())
    except Exception as error:
        return {"type": type(error).__name__, "text": str(error)}


print(
    json.dumps([[attempt(each, path) for path in sys.argv[1:]] for each in (with_core, with_numba)])
)
