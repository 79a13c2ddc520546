"""The manual's examples build against an installed nvjl, and link a kernel."""

import shutil
import sys
import zipfile

import pytest
from support.clients import PTX_FILE
from support.places import EXAMPLES, INPUTS, REAL, RELEASE_PREFIX, component, must, run

LIBRARY = {"NVJL_LIBRARY": REAL["12.9"].path}


@pytest.fixture
def examples(tmp_path):
    return shutil.copytree(EXAMPLES, tmp_path / "examples")


@pytest.fixture
def site(wheel, tmp_path):
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    return tmp_path / "site"


@pytest.fixture(params=["wheel", "prefix"])
def where(request, site, tmp_path):
    """Gives one of the installation's directories."""
    if request.param == "wheel":
        return lambda name: must(
            sys.executable, "-m", "nvjl", f"--{name}dir", PYTHONPATH=site
        ).strip()
    lib = shutil.copytree(RELEASE_PREFIX, tmp_path / "moved", symlinks=True) / "lib"
    return {"lib": lib, "pkgconfig": lib / "pkgconfig", "cmake": lib / "cmake/nvjl"}.get


def assert_links(program, **variables):
    must(program, PTX_FILE, cwd=program.parent, **LIBRARY, **variables)
    assert b"store_seven" in (program.parent / "out.cubin").read_bytes()
    done = run(program, INPUTS / "utf16.ptx", cwd=program.parent, **LIBRARY, **variables)
    assert done.returncode == 1 and "UTF-16" in done.stderr


def test_pkg_config(examples, where):
    for name in ("link", "list"):
        script = f"cc {name}.c $(pkg-config --cflags --libs nvjl) -o {name}"
        must("sh", "-c", script, cwd=examples, PKG_CONFIG_PATH=where("pkgconfig"))
    assert_links(examples / "link", LD_LIBRARY_PATH=where("lib"))

    paths = [REAL[each].path for each in ("12.4", "12.9")]
    printed = must(
        examples / "list", LD_LIBRARY_PATH=where("lib"), NVJL_PATH="{}:{}".format(*paths)
    )
    assert printed == "{} does not link for sm_120\n{} links for sm_120\n".format(*paths)


def test_cmake(examples, where):
    must("cmake", "-B", "build", f"-Dnvjl_DIR={where('cmake')}", cwd=examples / "cmake")
    must("cmake", "--build", "build", cwd=examples / "cmake")
    assert_links(examples / "cmake/build/link")
    assert_links(examples / "cmake/build/link_static")


def test_meson_subproject_on_the_oldest_meson(examples, source):
    shutil.copytree(source, examples / "meson/subprojects/nvjl")
    meson = [sys.executable, "-m", "mesonbuild.mesonmain"]
    options = {"cwd": examples / "meson", "PYTHONPATH": component("meson-1.0"), "CC": "clang"}
    assert "Version: 1.0.0" in must(
        *meson, "setup", "build", "--fatal-meson-warnings", "--force-fallback-for=nvjl", **options
    )
    must("ninja", "-C", "build", **options)
    assert_links(examples / "meson/build/link")


def test_cython(examples, site):
    options = {"cwd": examples / "cython", "PYTHONPATH": site}
    must(sys.executable, "setup.py", "build_ext", "--inplace", **options)
    code = f"import linker; print(b'store_seven' in linker.link(open('{PTX_FILE}', 'rb').read()))"
    assert must(sys.executable, "-c", code, **options, **LIBRARY) == "True\n"
    assert (
        "nvjl: the unnamed input is not PTX"
        in run(
            sys.executable, "-c", "import linker; linker.link(b'?')", **options, **LIBRARY
        ).stderr
    )
