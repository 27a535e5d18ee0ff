import pytest

from tests.server import Server


@pytest.fixture(scope="session")
def server():
    """A real service with its defaults, shared by the tests that do it no harm."""
    with Server() as running:
        yield running
