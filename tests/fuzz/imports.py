"""Seeds for imports.c: the smallest ELF and PE libraries that import from nvJitLink."""

from support.places import fake, must

NAME = "__nvJitLinkCreate_12_4"


def seeds(work):
    (work / "a.c").write_text(f"int {NAME}(void); int call(void) {{ return {NAME}(); }}")
    (work / "x.def").write_text(f"LIBRARY nvJitLink_120_0.dll\nEXPORTS\n{NAME}\n")
    must("x86_64-w64-mingw32-dlltool", "-d", "x.def", "-l", "x.a", cwd=work)
    small = ["-shared", "-fPIC", "-nostdlib", "-s", "a.c"]
    must("x86_64-w64-mingw32-gcc", *small, "x.a", "-o", "a.dll", cwd=work)
    must("gcc", *small, "-Wl,-z,noseparate-code,-z,norelro", fake("12.4"), "-o", "a.so", cwd=work)
    return [(work / name).read_bytes() for name in ("a.dll", "a.so")]
