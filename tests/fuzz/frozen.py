"""Seeds for frozen.c: a small ELF file, with a table of names and a trailer after it."""

from support.places import RELEASE_PREFIX


def seeds(work):
    head = (RELEASE_PREFIX / "lib/nvjl/13/alias/libnvJitLink.so").read_bytes()
    tables = [b"blibnvJitLink.so.12\0", b"app\0libcudart.so.13\0"]
    trailer = b"MEI\014\013\012\013\016" + bytes(8)
    return [head + each + trailer + len(each).to_bytes(4, "big") for each in tables]
