"""Seeds for elf.c: fake libraries."""

from support.places import fake


def seeds(work):
    return [fake(name).read_bytes() for name in ("12.0", "13.17", "stub")]
