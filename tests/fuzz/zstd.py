"""Seeds for zstd.c: device code, and data that takes the format's other paths."""

from support import samples


def seeds(work):
    contents = [samples.nvrtc("CUBIN"), samples.nvrtc("PTX"), bytes(999), b"\0\1\0\0\2\0\1" * 40]
    return [samples.zstd(data, level) for data in contents for level in ("--fast=5", "-19")]
