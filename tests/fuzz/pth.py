"""Seeds for pth.c: both formats."""

from support.places import INPUTS


def seeds(work):
    return [(INPUTS / "enable-1.pth").read_bytes(), b"# preload /%2e\n", b"# nvjl 0.2.0\nimport\n"]
