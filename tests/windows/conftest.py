"""These tests run Windows programs under Wine. tools/windows.sh builds them."""

import platform
from pathlib import Path

import pytest
from support import wine

# Wine runs them only there.
collect_ignore_glob = [] if platform.machine() == "x86_64" else ["*"]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents:  # one worker starts and stops Wine
            item.add_marker(pytest.mark.xdist_group("windows"))


@pytest.fixture(scope="session", autouse=True)
def wine_server():
    with wine.wine_server():
        yield


@pytest.fixture(params=wine.releases(), ids=str)
def real(request):
    return request.param
