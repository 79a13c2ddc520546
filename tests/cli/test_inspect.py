import json

import pytest
from support import samples
from support.places import INPUTS, NVJL, must, run


def inspect(tmp_path, data):
    (tmp_path / "in").write_bytes(data)
    done = run(NVJL, "inspect", "--json", tmp_path / "in", NVJL_PATH="/nowhere")
    [facts] = json.loads(done.stdout)["inputs"]
    assert done.returncode == bool(facts["problem"])
    return facts


@pytest.mark.parametrize(
    ("kind", "target"), [("PTX", "compute_80"), ("CUBIN", "sm_80"), ("LTOIR", "lto_80")]
)
def test_output_of_each_toolkit(real, kind, target, tmp_path):
    facts = inspect(tmp_path, samples.nvrtc(kind, str(real)))
    assert (facts["kind"], facts["targets"], facts["toolkit"]) == (
        kind.lower(),
        [target],
        str(real),
    )
    same_isa = kind == "PTX" and str(real) == "12.6"
    assert facts["oldest_library"] == ("12.5" if same_isa else str(real))
    assert facts["relocatable"] and facts["whole"]


@pytest.mark.parametrize(
    ("name", "kind", "targets", "oldest"),
    [
        ("fatbin-lz4", "fatbin", {"sm_80"}, "12.0"),
        ("fatbin-ltoir", "fatbin", {"lto_80"}, "12.0"),
        ("fatbin-zstd", "fatbin", {"sm_100", "compute_100"}, "13.0"),
        ("object", "object", {"sm_80", "compute_80"}, "12.0"),
        ("archive", "archive", {"sm_80", "compute_80"}, "12.0"),
    ],
)
def test_containers(name, kind, targets, oldest, tmp_path):
    facts = inspect(tmp_path, samples.assortment()[name])
    assert (facts["kind"], set(facts["targets"]), facts["oldest_library"]) == (
        kind,
        targets,
        oldest,
    )
    assert facts["relocatable"] and facts["toolkit"] == oldest


def test_specific_target(tmp_path):
    facts = inspect(tmp_path, samples.fatbin("sm", "100a", toolkit="13.0"))
    assert (facts["targets"], facts["relocatable"]) == (["sm_100a"], True)


@pytest.mark.parametrize("name", ["cubin", "cubin-13", "fatbin-lz4", "fatbin-zstd", "object"])
def test_no_cut_passes_as_whole(name, tmp_path):
    data = samples.assortment()[name]
    sizes = [*range(4, 100), *range(100, len(data), 37), len(data) - 1]
    for size in sizes:
        (tmp_path / str(size)).write_bytes(data[:size])
    found = json.loads(run(NVJL, "inspect", "--json", *map(str, sizes), cwd=tmp_path).stdout)[
        "inputs"
    ]
    assert [each["whole"] for each in found] == [False] * len(sizes)


def test_for_people(tmp_path):
    text = must(NVJL, "inspect", INPUTS / "isa-8.8.ptx")
    assert "PTX ISA:        8.8" in text and "oldest library: 12.9" in text

    (tmp_path / "fixed").write_bytes(samples.nvrtc("CUBIN", rdc=False))
    (tmp_path / "empty").touch()
    done = run(NVJL, "inspect", "fixed", "empty", "absent", INPUTS / "utf16.ptx", cwd=tmp_path)
    assert done.returncode == 1 and "-rdc=true" in done.stdout
    assert all(
        each in done.stderr for each in ("empty is empty", "absent cannot be read", "UTF-16")
    )


@pytest.mark.parametrize("target", ["90a", "100f"])
def test_cubin_of_cuda_13_keeps_its_variant(target, tmp_path):
    assert inspect(tmp_path, samples.nvrtc("CUBIN", "13.0", target))["targets"] == [f"sm_{target}"]
