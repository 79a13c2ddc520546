"""-kernels-used that matches no kernel: the library reports success, and outputs none."""

import pytest
from support import samples
from support.faces import *
from support.places import REAL, REALS
from support.samples import nvrtc

pytestmark = pytest.mark.quick
TWO = samples.STORE + samples.OTHER
# 12.1 crashes on the option with -lto, and before 12.4 only LTO-IR is pruned.
pruning_lto = pytest.mark.parametrize("real", [r for r in REALS if str(r) != "12.1"], ids=str)
pruning_all = pytest.mark.parametrize("real", [r for r in REALS if r.within("12.4")], ids=str)


def refused(real, options, inputs, output="Cubin"):
    """Returns the kernels that are listed."""
    options = [*options, "-kernels-used=typo"]
    theirs, api, dropin = (link(f, real, options, inputs, output) for f in (Direct, Api, Dropin))
    assert theirs.code == dropin.code == 0 and theirs.output == dropin.output
    assert "nvjl: -kernels-used matches no kernel" in dropin.info
    assert (api.code, api.output) == (3, None)

    line = api.errors.splitlines()[-1]
    ours = command(real, options, inputs)
    assert (ours.code, ours.output) == (1, None) and line in ours.errors
    assert line.startswith("nvjl: -kernels-used matches no kernel")
    return sorted(line.partition("the inputs have ")[2].rstrip(".").split(", "))


@pruning_lto
def test_kernels_of_ltoir_are_listed(real):
    inputs = [Input(nvrtc("LTOIR", source=TWO), LTOIR)]
    assert refused(real, LTO, inputs) == ["other", "store_seven"]
    assert refused(real, [*LTO, "-ptx"], inputs, "Ptx") == ["other", "store_seven"]


@pruning_all
def test_kernels_of_every_kind_are_listed(real):
    toolkit = f"{real.major}.0"
    member = samples.nvcc("-dc", samples.gencode(80, "lto"), toolkit=toolkit)
    inputs = [
        Input(samples.archive(member), LIBRARY, "archive"),
        Input(samples.fatbin(source=samples.OTHER, toolkit=toolkit), FATBIN, "fatbin"),
        Input(nvrtc("PTX", source=samples.CALLER + samples.CALLEE), PTX, "ptx"),
    ]
    assert refused(real, LTO, inputs) == ["go", "other", "store_seven"]


def test_a_long_list_is_cut():
    source = "".join(f'extern "C" __global__ void k{n:02}() {{}}' for n in range(25))
    listed = refused(REAL["13.0"], SM_80, [Input(nvrtc("PTX", source=source), PTX)])
    assert len(listed) == 20 and any(each.endswith(" and 5 more") for each in listed)


@pruning_lto
@pytest.mark.parametrize(
    ("source", "pattern"),
    [(TWO, "oth*r"), (samples.VARIABLE, "other")],
    ids=["one-matches", "there-is-none"],
)
def test_pruning_is_no_loss(real, source, pattern):
    options = [*LTO, f"-kernels-used={pattern}"]
    inputs = [Input(nvrtc("LTOIR", source=source), LTOIR)]
    expected = link(Direct, real, options, inputs)
    assert expected.code == 0 and link(Api, real, options, inputs) == expected
