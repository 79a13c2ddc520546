"""The tests in C."""

import pytest
from support.wine import WINDOWS_BUILD, wine_must


@pytest.mark.parametrize("name", ["platform", "text", "version"])
def test_program(name, tmp_path):
    assert "passed" in wine_must(WINDOWS_BUILD / f"tests/windows/test_{name}.exe", cwd=tmp_path)
