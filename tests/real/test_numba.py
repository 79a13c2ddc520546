"""numba-cuda's output links with its constant data intact. tests/gpu runs the same kernels."""

import pytest
from support.environments import venv
from support.faces import *
from support.places import REALS, ROOT, must


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    env = venv(tmp_path_factory.mktemp("numba"), "numba", "nvjitlink/12.9")
    must(env.python, "-I", ROOT / "tests/support/numba_kernels.py", "compile", env.prefix)
    return env.prefix


@pytest.mark.xdist_group("numba")
@pytest.mark.parametrize("kernel", ["line", "grid", "records"])
@pytest.mark.parametrize(("suffix", "options"), [("ptx", SM_80), ("ltoir", LTO)])
def test_constant_arrays(compiled, kernel, suffix, options):
    inputs = [Input((compiled / f"{kernel}.{suffix}").read_bytes())]
    for real in (each for each in REALS if each.within("12.9")):
        expected = link(Direct, real, options, inputs).output
        assert (compiled / f"{kernel}.data").read_bytes() in expected
        assert [link(face, real, options, inputs).output for face in (Api, Dropin)] == [
            expected
        ] * 2
