"""Seeds for capture.c: the manifest of a failed job."""

from support.places import INPUTS, NVJL, REAL, run


def seeds(work):
    link = [NVJL, "link", "-arch=sm_80", INPUTS / "undefined.ptx", "-o", work / "out"]
    run(*link, NVJL_LIBRARY=REAL["12.9"].path, NVJL_CAPTURE=work)
    (work / "input-1").write_text("x")
    return [each.read_bytes() for each in work.glob("failed-*/job.txt")]
