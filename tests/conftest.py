import pytest

pytest.register_assert_rewrite("support")

from support.places import REALS  # noqa: E402


@pytest.fixture(params=REALS, ids=str)
def real(request):
    """Each of NVIDIA's libraries in turn."""
    return request.param
