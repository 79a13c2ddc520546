import pytest

pytest.register_assert_rewrite("doctor")

from doctor.parts import Parts  # noqa: E402


@pytest.fixture(scope="session")
def parts(tmp_path_factory):
    return Parts(tmp_path_factory.mktemp("parts"))
