"""The manual keeps up with the product."""

import re

import pytest
from support.places import NVJL, REALS, ROOT, must

PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


@pytest.mark.quick
def test_links_lead_somewhere():
    for page in PAGES:
        assert page.name == "README.md" or f"(docs/{page.name})" in PAGES[0].read_text()
        for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / (file or page.name)
            assert target.exists(), (page, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_table_of_releases():
    probed = re.findall(
        r"^[* ] (\d\S+) +(\S+) +(\S+)",
        must(NVJL, "probe", *(each.path for each in REALS)),
        re.MULTILINE,
    )
    written = re.findall(
        r"^\| (\d+\.\d+\.\d+) \| (\S+) \| (\S+)",
        (ROOT / "docs/releases.md").read_text(),
        re.MULTILINE,
    )
    assert written == probed and len(written) == len(REALS)


@pytest.mark.quick
def test_every_variable_is_in_the_man_page():
    sources = "".join(
        each.read_text() for part in ("loader", "src") for each in (ROOT / part).rglob("*.c")
    )
    names = set(re.findall(r'getenv\("(NVJL_\w+)"', sources))
    assert names == set(re.findall(r"NVJL_\w+", (ROOT / "docs/nvjl.1").read_text()))
