import asyncio
import json
import runpy
import sys
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytest
from langgraph.store.memory import InMemoryStore
from langgraph_sdk import Auth

from sounding.domain.errors import InputError, SoundingError
from tests.corpus import QUESTION

DEPLOY = Path(__file__).parents[2] / "deploy"
TOKEN = "0123456789abcdef"


def identity(header):
    authenticate = runpy.run_path(str(DEPLOY / "auth.py"))["authenticate"]
    try:
        return asyncio.run(authenticate({"authorization": header} if header else {}))["identity"]
    except Auth.exceptions.HTTPException as error:
        return error.status_code


@pytest.mark.parametrize(
    ("tokens", "header", "outcome"),
    [
        (f"ada:{TOKEN}, grace:{TOKEN}0", f"Bearer {TOKEN}0", "grace"),
        (f"ada:{TOKEN}", f"Bearer {TOKEN[:-1]}é", 401),
        (f"ada:{TOKEN}", "", 401),
        ("ada:short", "Bearer short", 401),
        ("", "Bearer ", 401),
    ],
)
def test_only_a_listed_token_is_let_in(monkeypatch, tokens, header, outcome):
    monkeypatch.setenv("SOUNDING_TOKENS", tokens)
    assert identity(header) == outcome


def test_the_configuration_names_files_that_exist():
    config = json.loads((DEPLOY / "aegra.json").read_text("utf-8"))
    graph = DEPLOY / config["graphs"]["sounding"].partition(":")[0]
    assert graph.read_bytes() == Path(find_spec("sounding.api.studio").origin).read_bytes()
    assert (DEPLOY / config["auth"]["path"].partition(":")[0]).is_file()


@pytest.fixture
def ask_server(model, docs, monkeypatch):
    """Load the graph as a server does, and send it a client's settings."""
    monkeypatch.setenv("SOUNDING_DOCS_ROOT", "")

    def ask(**settings):
        graph = runpy.run_module("sounding.api.studio")["graph"].copy({"store": InMemoryStore()})
        config = {"configurable": {"thread_id": "t", "depth": "quick", **settings}}
        return asyncio.run(graph.ainvoke({"question": QUESTION}, config))

    return ask


def test_a_deployment_reads_no_path_and_starts_no_program_by_default(ask_server, docs):
    with pytest.raises(InputError, match="only the folders in SOUNDING_DOCS_ROOT"):
        ask_server(docs=[str(docs)])
    with pytest.raises(InputError, match="does not let a request set mcp_file"):
        ask_server(mcp_file="servers.json")


def test_local_studio_reads_any_path(ask_server, docs, monkeypatch):
    monkeypatch.setenv("LANGSMITH_LANGGRAPH_API_VARIANT", "local_dev")
    assert ask_server(docs=[str(docs)])["status"] == "complete"


def test_aegra_gets_no_graph_without_authentication(ask_server, monkeypatch):
    module = SimpleNamespace(get_auth_backend=lambda: SimpleNamespace(auth_instance=None))
    for name in ("aegra_api", "aegra_api.core.auth_middleware"):
        monkeypatch.setitem(sys.modules, name, module)
    with pytest.raises(SoundingError, match="loaded no authentication"):
        ask_server()
