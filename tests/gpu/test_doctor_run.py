"""./dev gpu: doctor --run watches real clients while they compute on a GPU."""

import json
import os
import site
import sys

import pytest
from doctor.asking import paste
from doctor.parts import make_venv, put
from support.places import RELEASE_PREFIX, ROOT, must, run

NVJL = RELEASE_PREFIX / "bin/nvjl"
CLIENTS = ROOT / "tests/gpu/clients.py"
# The driver and the toolkit may be known only by these.
KEPT = {
    key: os.environ[key]
    for key in ("LD_LIBRARY_PATH", "CUDA_HOME", "CUDA_PATH", "CUDA_VISIBLE_DEVICES")
    if key in os.environ
}
RUN_CLIENT = "import runpy, sys; sys.argv.pop(0); runpy.run_path(sys.argv[0], run_name='__main__')"


def watch(*command, **variables):
    done = run(NVJL, "doctor", "--json", "--run", *command, **variables)
    print(done.stdout, done.stderr[-2000:])
    return json.loads(done.stdout)


@pytest.mark.parametrize("client", ["linker ltoir", "cufft", "cusparse"])
def test_it_names_the_files_that_are_mapped(client, tmp_path):
    code = f"{RUN_CLIENT}; open('{tmp_path}/maps', 'w').write(open('/proc/self/maps').read())"
    report = watch(sys.executable, "-c", code, CLIENTS, *client.split(), **KEPT)
    assert (report["verdict"], report["exit_status"]) == ("ok", 0) and report["driver"]

    named = [each["gets"] for each in report["clients"]]
    named += [each["path"] for each in report["libraries"]]
    maps = (tmp_path / "maps").read_text()
    assert named and all(os.path.realpath(each) in maps for each in named)
    assert bool(report["clients"]) == ("libnvJitLink" in maps)


def test_failure_on_the_gpu_is_not_blamed_on_a_library():
    code = "import cupy; cupy.ones(9).sum(); cupy.empty(1 << 50)"
    report = watch(sys.executable, "-c", code, **KEPT)
    assert (report["verdict"], report["exit_status"]) == ("unknown", 1)


def test_fix_cures(tmp_path):
    (make_venv(tmp_path / "env") / "base.pth").write_text("\n".join(site.getsitepackages()))
    bad = put("/dev/null", tmp_path / "stale/libnvJitLink.so.13")
    stale = KEPT | {"LD_LIBRARY_PATH": f"{bad.parent}:{KEPT.get('LD_LIBRARY_PATH', '/usr/lib')}"}
    code = f"import ctypes; ctypes.CDLL('{bad.name}'); {RUN_CLIENT}"
    command = [tmp_path / "env/bin/python", "-c", code, CLIENTS, "linker", "ptx"]

    [problem] = watch(*command, **stale)["problems"]
    assert str(bad) in problem["summary"]
    cured = paste(problem["fix"], stale)
    must(*command, **cured)
    assert watch(*command, **cured)["verdict"] == "ok"
