import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.environments import conda, install, venv
from support.places import NVJL, REAL, RELEASE_PREFIX, must, run, variables

STALE = {"LD_LIBRARY_PATH": REAL["12.0"].path.parent}
PTH = "nvjl-enable.pth"


def mapped(python, **added):
    done = run(python, "-c", "print(open('/proc/self/maps', errors='replace').read())", **added)
    assert (done.returncode, done.stderr) == (0, "")
    return {
        line.rpartition("/lib/")[2] for line in done.stdout.splitlines() if "libnvJitLink" in line
    }


@pytest.fixture
def env(tmp_path):
    return venv(tmp_path / "a \"b\" 'é' \\n", "cusparse/12.4", "nvjitlink/12.4")


def test_enable_and_disable(env):
    assert not env.loads(**STALE)
    said = must(NVJL, "enable", VIRTUAL_ENV=env.prefix)
    assert must(NVJL, "enable", env.prefix) == said
    assert "CUDA 12" in said and "12.4.127" in said and str(env.site / PTH) in said
    assert env.loads(**STALE) and env.loads(**STALE, LC_ALL="C", PYTHONUTF8=0)
    assert mapped(env.python) == {"nvjl/12/libnvJitLink.so.12"}
    assert must(env.python, "-c", "import sys; print(sys.getdlopenflags())") == f"{os.RTLD_NOW}\n"

    assert "Removed" in must("sh", "-c", said.split("to undo:")[1])
    assert not mapped(env.python) and "was not enabled" in must(NVJL, "disable", env.python)


def test_rescues_a_client_when_an_old_copy_is_loaded(env):
    python, flag, code = env.load_cusparse
    command = [python, flag, f"import ctypes; ctypes.CDLL('{REAL['12.0'].path}'); {code}"]
    assert run(*command).returncode
    must(NVJL, "enable", env.python)
    must(*command)


def test_silent_once_something_is_gone(env, tmp_path):
    copy = shutil.copytree(RELEASE_PREFIX, tmp_path / "nvjl", symlinks=True)
    must(copy / "bin/nvjl", "enable", env.python)
    copy.rename(tmp_path / "away")
    assert not mapped(env.python)

    must(NVJL, "enable", env.python)
    shutil.rmtree(env.site / "nvidia")
    install(env.site, "nvjitlink/13.0")
    assert not mapped(env.python)
    must(NVJL, "enable", env.python)
    assert mapped(env.python) == {"nvjl/13/libnvJitLink.so.13", "nvjl/13/alias/libnvJitLink.so"}


def test_free_threaded_python(tmp_path):
    python = conda(tmp_path / "env", "python-freethreading=3.14", "libnvjitlink=12.4").python
    must(NVJL, "enable", python)
    assert mapped(python) == {"nvjl/12/libnvJitLink.so.12"}
    assert must(python, "-c", "import sys; print(sys._is_gil_enabled())") == "False\n"


def test_dry_run(env):
    plan = json.loads(must(NVJL, "enable", "--dry-run", "--json", env.python))
    assert (plan["cuda"], plan["version"], plan["library"]) == (12, "12.4.127", str(env.library))
    assert not os.path.exists(plan["file"])


def refusal(*words, **added):
    done = run(NVJL, "enable", *words, **added)
    assert (done.returncode, done.stdout) == (1, "")
    return done.stderr


def test_refusals(tmp_path):
    env = venv(tmp_path / "env")
    assert "found no usable nvJitLink" in refusal(env.python, NVJL_PATH=tmp_path)
    assert "is no Python environment" in refusal(tmp_path)
    assert "found no Python environment" in refusal(PATH=tmp_path)
    install(env.site, "nvjitlink/12.9", "nvjitlink/13.0")
    assert "'nvjl enable --cuda 12' or" in refusal(env.python)
    assert not (env.site / PTH).exists()

    install(env.site, "cusparse/12.4")
    assert "CUDA 12" in must(NVJL, "enable", env.python)


def test_read_only_folder(env):
    env.site.chmod(0o555)
    # Root may write anywhere, unless it gives that right up.
    modest = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    done = subprocess.run(
        [*modest, NVJL, "enable", env.python], env=variables(), capture_output=True
    )
    env.site.chmod(0o755)
    assert done.returncode == 1 and b"the folder is read-only" in done.stderr


@pytest.mark.parametrize(("release", "warns"), [("12.2", True), ("12.3", False)])
def test_warns_of_the_lost_fallback(release, warns, tmp_path):
    done = run(NVJL, "enable", venv(tmp_path, f"nvjitlink/{release}").python)
    assert done.returncode == 0 and ("cuda-core" in done.stderr) == warns


def test_user_installation(tmp_path):
    """With nvjl in the user's site-packages, the file goes there and not into the system's."""
    python = Path(sys.base_prefix) / "bin/python3"
    site = tmp_path / "lib/python{}.{}/site-packages".format(*sys.version_info)
    install(site, "nvjitlink/12.9")
    command = shutil.copytree(NVJL.parents[1], site / "nvjl", symlinks=True) / "bin/nvjl"
    added = {"PYTHONUSERBASE": tmp_path, "NVJL_PYTHON": python}
    plan = json.loads(must(command, "enable", "--cuda=12", "--dry-run", "--json", **added))
    assert plan["file"] == str(site / PTH)
