"""Seeds for pe.c: a small DLL with exports and a version resource."""

from support.coff import assembled
from support.places import must

RESOURCE = """
1 VERSIONINFO
BEGIN BLOCK "StringFileInfo" BEGIN BLOCK "040904e4" BEGIN
VALUE "FileDescription", "A library, Version 12.4.127 "
END END END
"""


def seeds(work):
    name = "__nvJitLinkCreate_12_4"
    (work / "code.o").write_bytes(assembled(f".globl {name}\n{name}: ret\n"))
    must("x86_64-w64-mingw32-windres", "-o", "version.o", stdin=RESOURCE, cwd=work)
    must("x86_64-w64-mingw32-ld", "-shared", "-s", "code.o", "version.o", "-o", "a.dll", cwd=work)
    return [(work / "a.dll").read_bytes()]
