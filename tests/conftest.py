import os

import pytest

from sounding.domain.errors import SoundingError
from sounding.tools import reranking
from tests.corpus import write_corpus
from tests.scripted import scripted_model

_OURS = (
    "OPENAI_",
    "SOUNDING_",
    "SEARXNG_",
    "LANGSMITH_",
    "LANGCHAIN_",
    "TAVILY_",
    "BRAVE_",
    "EXA_",
    *("ANTHROPIC_", "AWS_", "AZURE_OPENAI_", "GEMINI_", "GOOGLE_", "OLLAMA_", "OPENROUTER_"),
)


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """No test sees the developer's keys, services or runs."""
    for name in list(os.environ):
        if name.startswith(_OURS) and name != "SOUNDING_DATA":
            monkeypatch.delenv(name)
    monkeypatch.setenv("PYTHON_DOTENV_DISABLED", "1")
    monkeypatch.setenv("SOUNDING_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture(autouse=True)
def no_ranker_download(request, monkeypatch):
    """A digest falls back on ranking by words, unless the test asks for real models."""

    def refuse(model):
        raise SoundingError(f"Cannot download {model.repository}.")

    if not request.node.get_closest_marker("real_model"):
        monkeypatch.setattr(reranking, "load_ranker", refuse)


@pytest.fixture
def model(own_home, monkeypatch):
    """A scripted model that the environment points at. Retries do not wait."""
    monkeypatch.setattr("sounding.models.retries.FIRST_WAIT", 0.001)
    with scripted_model() as scripted:
        for name, value in scripted.env.items():
            monkeypatch.setenv(name, value)
        yield scripted


@pytest.fixture
def docs(tmp_path):
    return write_corpus(tmp_path / "docs")
