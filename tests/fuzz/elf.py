"""Seeds for elf.c: fake libraries, and clients."""

from doctor.parts import Parts
from support.places import fake


def seeds(work):
    parts = Parts(work)
    clients = [parts.client("", (12, 4), "-no-pie", program=True), parts.opener("a.so", (12, 4))]
    return [each.read_bytes() for each in [*map(fake, ("12.0", "13.17", "stub")), *clients]]
