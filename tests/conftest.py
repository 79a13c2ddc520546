import pytest

pytest.register_assert_rewrite("doctor", "support")

from support import places  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="only what ./dev check runs")


def pytest_configure(config):
    config.addinivalue_line("markers", "quick: ./dev check runs it too, on two releases")
    if config.getoption("quick"):
        places.WITHHELD.update(set(places.fetch.components()) - set(places.fetch.group("check")))


def pytest_ignore_collect(collection_path, config):
    """Other files may need more than ./dev check fetches, even to be imported."""
    if config.getoption("quick") and collection_path.match("test_*.py"):
        return "mark.quick" not in collection_path.read_text() or None
    return None


def is_quick(item):
    real = item.callspec.params.get("real") if hasattr(item, "callspec") else None
    return item.get_closest_marker("quick") and (
        not real or str(real) in places.fetch.CHECK_RELEASES
    )


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        items[:] = filter(is_quick, items)


@pytest.fixture(params=places.REALS, ids=str)
def real(request):
    """Each of NVIDIA's libraries in turn."""
    return request.param
