"""The Python package, from the wheel."""

import zipfile

import pytest
from support.environments import install, venv
from support.places import REAL, must


@pytest.fixture
def python(wheel, tmp_path):
    env = venv(tmp_path / "env")
    zipfile.ZipFile(wheel).extractall(env.site)
    (env.site / "nvjl/bin/nvjl").chmod(0o755)

    def evaluate(code, *names, **variables):
        install(env.site, *names)
        prelude = (
            "import nvjl\ndef mapped(): return 'nvJitLink' in open('/proc/self/maps').read()\n"
        )
        return must(env.python, "-c", prelude + code, cwd=tmp_path, **variables).strip()

    return evaluate


def test_import_and_probe_load_nothing(python):
    code = "print([(each['version'], each['tier']) for each in nvjl.probe()][0], mapped())"
    assert python(code, "nvjitlink/12.4") == "('12.4.127', 'own') False"
    assert python(f"print(nvjl.probe('{REAL['12.1'].path}')[0]['version'])") == "12.1.105"


def test_activate_says_what_it_did(python):
    code = (
        "a = nvjl.activate(); print(a.cuda, a.version, a == nvjl.activate(), mapped(), a.message)"
    )
    assert python(code, "nvjitlink/12.4").startswith(
        "12 12.4.127 True True nvjl: the CUDA 12 drop-in"
    )


def test_activate_without_a_library(python):
    printed = python(
        "a = nvjl.activate(); print(bool(a), mapped(), a.message)", NVJL_PATH="/nowhere"
    )
    assert printed.startswith("False False nvjl: found no usable") and "pip install" in printed


def test_activate_keeps_to_one_major(python):
    code = "print(*(bool(nvjl.activate(each)) for each in (None, 13, 12, None)))"
    assert python(code, "nvjitlink/12.4", "nvjitlink/13.0") == "False True False True"
    assert python("try: nvjl.activate(11)\nexcept ValueError as e: print(e)").endswith("not 11")


def test_activate_sees_sys_path(python, tmp_path):
    install(tmp_path / "vendor", "nvjitlink/12.4")
    assert (
        python("import sys; sys.path.append('vendor'); print(nvjl.activate().version)")
        == "12.4.127"
    )
