from contextlib import ExitStack

import pytest

from tests.models.services import service_of


@pytest.fixture
def provider(monkeypatch):
    """Starts the mock of a provider, by the name of its recipe."""
    with ExitStack() as stack:
        yield lambda name: stack.enter_context(service_of(name, monkeypatch))
