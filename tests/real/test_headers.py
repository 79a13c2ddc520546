"""nvjl against each release's own header and exports."""

import ctypes as c
import os
import re

from support.child import attempt, survive
from support.clients import PTX_FILE, build_client
from support.places import REALS, RELEASE_PREFIX, ROOT, dropin, must

CHECKS = """
#include <type_traits>
#include <nvJitLink.h>
#include <nvjl.h>
#include "loader/functions.h"

// How a type is passed: pointers alike, and enums as the integers of their size.
template <class T> struct passed { using as = char[sizeof(T)]; };
template <class T> struct passed<T *> { using as = typename passed<T>::as *; };
template <class T> struct passed<const T> : passed<T> {};
template <> struct passed<void> { using as = char[1]; };
template <> struct passed<nvJitLink> : passed<void> {};
template <class R, class... A> struct passed<R(A...)> {
    using as = void (*)(typename passed<R>::as *, typename passed<A>::as *...);
};
#define SAME(name) static_assert(std::is_same< \\
    passed<decltype(nvJitLink##name)>::as, passed<nj_##name##_fn>::as>::value, #name);
"""


def test_values_and_signatures(real, tmp_path):
    header = must("g++", "-E", "-P", "-x", "c++", real.include / "nvJitLink.h")
    # The 12.x headers give later results other values, which their libraries never return.
    values = set(re.findall(r"^\s*NVJITLINK_(\w+)\s*(?:=\s*\d+\s*)?,?\s*$", header, re.MULTILINE))
    functions = set(re.findall(r"\bnvJitLink([A-Z]\w+)\s*\(", header))
    assert len(values) >= 14 and len(functions) >= 13
    assert len(values) == 28 or real.major == 12

    lines = [f'static_assert(int(NVJITLINK_{v}) == int(NVJL_{v}), "{v}");' for v in values]
    lines += [f"SAME({name})" for name in functions]
    (tmp_path / "check.cc").write_text(CHECKS + "\n".join(lines))
    includes = [f"-I{each}" for each in (real.include, ROOT / "include", ROOT)]
    must("g++", "-fsyntax-only", *includes, tmp_path / "check.cc")


def test_client_links_on_every_library_of_its_major(real, tmp_path):
    client = build_client(real, tmp_path / "client.so", "-shared", "-fPIC")

    def start(first):
        c.CDLL(first)
        return c.CDLL(client, os.RTLD_NOW).client_link(os.fsencode(PTX_FILE))

    def loads_without_nvjl(library):
        try:
            return start(library.path) == 0
        except OSError as error:
            assert "undefined symbol: __nvJitLink" in str(error)
            return False

    for library in (each for each in REALS if each.major == real.major):
        assert survive(lambda: loads_without_nvjl(library)) == (library.release >= real.release)  # noqa: B023
        fate = attempt(lambda: start(dropin(real.major)), NVJL_LIBRARY=library.path)
        assert fate.value == 0 and fate.printed.startswith("linked a cubin")


def exports(path):
    return {line.split()[-1] for line in must("nm", "-D", "--defined-only", path).splitlines()}


def test_dropin_exports_all_that_the_library_does(real):
    theirs = {name for name in exports(real.path) if "nvJitLink" in name.split("@")[0]}
    theirs.discard(f"libnvJitLink.so.{real.major}")  # the version node, which some linkers list
    assert len(theirs) >= 13
    assert theirs <= exports(dropin(real.major, RELEASE_PREFIX))


def test_version_and_private_api(real):
    def ask():
        ours, theirs = c.CDLL(dropin(real.major)), c.CDLL(real.path)
        major, minor = c.c_uint(), c.c_uint()
        assert ours.nvJitLinkVersion(c.byref(major), c.byref(minor)) == 0
        assert (major.value, minor.value) == real.release
        expected = theirs["__nvJitLinkAPI"](0xC0FE) if hasattr(theirs, "__nvJitLinkAPI") else 0
        return ours["__nvJitLinkAPI"](0xC0FE) == expected

    assert survive(ask, NVJL_LIBRARY=real.path)
