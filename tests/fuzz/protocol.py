"""Seeds for protocol.c: a Create, an Add and an answer."""

import re
import struct

from support.places import ROOT

PROTOCOL = int(
    re.search(r"NJ_PROTOCOL (0x\w+)U", (ROOT / "src/worker/protocol.h").read_text())[1], 16
)


def message(kind, value, *parts):
    sizes = [*map(len, parts), 0, 0][:3]
    return struct.pack("<IIiI3Q", PROTOCOL, kind, value, 1, *sizes) + b"".join(parts)


def seeds(work):
    create = message(2, 2, b"-arch=sm_80\0-lto\0")
    return [create, create + message(3, 2, b"data", b"name\0"), message(1, 0, b"a", b"b", b"c")]
