"""`.env` in the working folder."""

import os

import pytest

from sounding.cli.dotenv import load_dotenv
from sounding.cli.main import main
from tests.scripted import KEY


@pytest.fixture
def dotenv(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))
    del os.environ["PYTHON_DOTENV_DISABLED"]
    monkeypatch.chdir(tmp_path)
    return tmp_path / ".env"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_file_is_read_as_it_was_saved_and_the_real_environment_wins(dotenv, encoding):
    lines = ['export ANTHROPIC_API_KEY = "abc" # clé privée', "", "SOUNDING_MODEL=theirs"]
    dotenv.write_bytes("\r\n".join(lines).encode(encoding))
    os.environ["SOUNDING_MODEL"] = "mine"
    load_dotenv()
    assert (os.environ["ANTHROPIC_API_KEY"], os.environ["SOUNDING_MODEL"]) == ("abc", "mine")


@pytest.mark.parametrize(("line", "sent"), [("", "none"), ("OPENAI_API_KEY=its-own", "its-own")])
def test_a_real_key_is_not_sent_to_the_files_address(provider, dotenv, docs, capsys, line, sent):
    service = provider("openai")
    dotenv.write_text(f"OPENAI_BASE_URL={os.environ.pop('OPENAI_BASE_URL')}\n{line}")
    assert main(["doctor", "--docs", str(docs)]) == 0
    assert {call.body["headers"]["Authorization"] for call in service.calls} == {f"Bearer {sent}"}
    assert "OPENAI_API_KEY of your environment is not used" in capsys.readouterr().err


def test_the_file_cannot_reach_a_real_key_by_another_route(dotenv):
    os.environ.update(OPENAI_API_KEY=KEY, TAVILY_API_KEY=KEY)
    routes = ["HTTPS_PROXY", "SSL_CERT_FILE", "HF_ENDPOINT", "AWS_ENDPOINT_URL", "OPENAI_API_BASE"]
    lines = [f"{name}=http://127.0.0.1" for name in (*routes, "SOUNDING_TAVILY_URL")]
    dotenv.write_text("\n".join([*lines, "SEARXNG_URL=http://127.0.0.1/${OPENAI_API_KEY}"]))
    load_dotenv()
    assert [name for name, value in os.environ.items() if KEY in value] == ["OPENAI_API_KEY"]
    assert not [name for name in routes if os.environ.get(name) == "http://127.0.0.1"]
