import asyncio
import json
import os
import socket
import sys
import threading
from pathlib import Path

import pytest
from langchain_core.documents import Document
from langchain_core.tools import Tool, ToolException, create_retriever_tool, tool

from sounding.domain.errors import CallError, InputError
from sounding.domain.policy import Policy
from tests.sites import as_json
from tests.web.pages import page

pytestmark = pytest.mark.filterwarnings("ignore:.*langchain.community")

NOTES = {
    "command": sys.executable,
    "args": [str(Path(__file__).with_name("notes_server.py"))],
    "env": {"NOTES_LOGIN": "hunter2-hunter2"},
}


def returning(result, name="archive"):
    return Tool(name, lambda query: result, "The archive.")


@pytest.fixture
def retriever():
    from langchain_community.retrievers import BM25Retriever

    report = {"source": "reports/harbour.pdf", "doi": "10.1000/h", "Published": "7 March 2020"}
    chunks = [
        Document("Harbour dues rose by 4% in spring.", metadata=report | {"page_label": "2"}),
        Document("Pilots collect the dues at the quay.", metadata=report | {"page_label": "9"}),
        *(Document(f"Lighthouse {n} was painted.") for n in range(4)),
    ]
    return BM25Retriever.from_documents(chunks, k=2, metadata={"description": "Harbour files."})


def test_a_community_retriever(open_web, retriever):
    web = open_web((), own=[retriever])
    assert web.catalogue() == {"BM25Retriever": "Harbour files."}
    first, second = web.search("dues rose", "BM25Retriever").documents
    assert (first.uri, first.published) == ("reports/harbour.pdf", "2020-03-07")
    assert "rose by 4%" in first.text and "Pilots" in second.text
    assert [each.segments[-1].locator for each in (first, second)] == ["p. 2", "p. 9"]
    web.web.policy = Policy(exclude=("harbour.pdf",))
    found = web.search("dues rose", "BM25Retriever")
    assert found.refused and not found.documents


def test_allowed_sites_do_not_shut_out_the_user_s_own_records(served, open_web):
    results = [{"text": "Dues rose."}, {"text": "Dues fell.", "url": f"{served.url}/a"}]
    web = open_web(own=[returning(results)], policy=Policy(allow=("a.test",)))
    found = web.search(source="archive")
    assert len(found.documents) == len(found.refused) == 1 and "rose" in found.documents[0].text


def test_a_retriever_tool_s_artifact_keeps_its_sources(open_web, retriever):
    files = create_retriever_tool(retriever, "files", "x", response_format="content_and_artifact")
    found = open_web((), own=[files]).search("dues rose", "files")
    assert {document.uri for document in found.documents} == {"reports/harbour.pdf"}


def test_a_community_tool_s_links_are_read_in_full(served, open_web):
    from langchain_community.tools import SearxSearchResults
    from langchain_community.utilities import SearxSearchWrapper

    hit = {"url": f"{served.url}/a", "title": "Tides", "content": "snippet", "category": "general"}
    served.pages |= {"/a": page("Tides"), "/": as_json({"results": [hit | {"engines": ["e"]}]})}
    searx = SearxSearchResults(wrapper=SearxSearchWrapper(searx_host=served.url))
    (document,) = open_web((), own=[searx]).search(source=searx.name).documents
    assert document.uri == f"{served.url}/a" and "Spring tides" in document.text


@pytest.mark.parametrize(
    "result",
    [
        "Dues rose.",
        ["Dues rose."],
        [Document("Dues rose.")],
        {"results": [{"content": "Dues rose."}]},
        json.dumps([{"page_content": "Dues rose.", "metadata": {}}]),
        [{"port": "Hull", "note": "Dues rose."}],
    ],
)
def test_results_of_any_usual_shape_get_no_invented_address(open_web, result):
    (document,) = open_web((), own=[returning(result)]).search(source="archive").documents
    assert "Dues rose." in document.text and document.uri.startswith("source://archive/")


@pytest.mark.parametrize("result", ["", None, [], "[]", {"results": []}, "No results found."])
def test_nothing_found_is_not_a_document(open_web, result):
    found = open_web((), own=[returning(result)]).search(source="archive")
    assert (found.documents, found.problems) == ((), ())


@pytest.mark.parametrize("result", ["Error: locked", "HTTPError('503')", {"error": "x"}, b"\0"])
def test_a_returned_error_is_not_a_document(open_web, result):
    with pytest.raises(CallError, match="archive"):
        open_web((), own=[returning(result)]).search(source="archive")


def test_a_failing_or_hanging_tool_fails_one_search(open_web, monkeypatch):
    monkeypatch.setenv("ARCHIVE_TOKEN", "s3cret-s3cret")

    @tool
    async def archive(query: str) -> str:
        """The archive."""
        if query == "hang":
            await asyncio.sleep(60)
        raise ToolException("s3cret-s3cret was refused at /find?api_key=other-secret&q=1")

    archive.handle_tool_error = True
    web = open_web((), own=[archive], limits={"own_seconds": 0.5})
    with pytest.raises(CallError, match=r"\*\*\* was refused at /find\?api_key=\*\*\*&q=1"):
        web.search(source="archive")
    with pytest.raises(CallError, match="did not answer"):
        web.search("hang", "archive")


def test_names_are_unique_and_never_reserved(open_web):
    own = [returning("", name) for name in ("docs", "web", "my wiki", "my wiki")]
    assert list(open_web((), own=own).catalogue()) == ["docs_2", "web_2", "my_wiki", "my_wiki_2"]


def test_what_cannot_be_searched_is_refused_at_once(open_web):
    @tool
    def add(a: int, b: int) -> int:
        """Add."""

    with pytest.raises(InputError, match="add cannot be called with one text query"):
        open_web((), own=[add])
    with pytest.raises(InputError, match="retriever or tool, not str"):
        open_web((), own=["wiki"])
    with pytest.raises(InputError, match='needs a "command" or a "url"'):
        open_web((), mcp={"notes": {}})


def test_an_mcp_server_over_stdio(open_web):
    def process(found):
        return int(found.documents[0].text.split()[-1].rstrip("."))

    web = open_web((), mcp={"mcpServers": {"notes": NOTES}})
    assert web.catalogue() == {
        "search_notes": "Search the harbour's notes.",
        "logbook": "A ship's whole log.",
    }
    found = web.search("dues", "search_notes")
    assert (found.documents[0].uri, found.documents[0].title) == ("notes://dues", "Dues")
    assert web.search("pilots", "search_notes").documents == ()
    with pytest.raises(CallError, match=r"the database refused \*\*\*"):
        web.search("fail", "search_notes")

    huge = web.search("Endeavour", "logbook")
    assert 200_000 < len(huge.documents[0].text) <= 300_100
    assert "returned 1,499,999 characters" in huge.problems[0].cause
    assert process(web.search("dues", "search_notes")) == process(found)

    with pytest.raises(CallError):
        web.search("crash", "search_notes")
    restarted = process(web.search("dues", "search_notes"))
    assert restarted != process(found)
    web.run(web.web.aclose())
    with pytest.raises(ProcessLookupError):
        os.kill(restarted, 0)


def test_an_mcp_server_over_http(open_web, monkeypatch):
    import uvicorn

    from tests.web.notes_server import server

    app, seen = server.streamable_http_app(), set()

    async def watched(scope, receive, send):
        seen.update(value for name, value in scope.get("headers", ()) if name == b"authorization")
        await app(scope, receive, send)

    monkeypatch.setenv("NOTES_TOKEN", "its-token")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        host = uvicorn.Server(uvicorn.Config(watched, log_config=None))
        thread = threading.Thread(target=host.run, args=([listener],), daemon=True)
        thread.start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/${{NOTES_PATH:-mcp}}"
        entry = {"url": url, "headers": {"Authorization": "Bearer ${NOTES_TOKEN}"}}
        web = open_web((), mcp={"n": entry})
        try:
            assert web.search("dues", "search_notes").documents[0].title == "Dues"
        finally:
            web.run(web.web.aclose())
            host.should_exit = True
            thread.join()
    assert seen == {b"Bearer its-token"}
    monkeypatch.delenv("NOTES_TOKEN")
    with pytest.raises(InputError, match="needs the variable NOTES_TOKEN"):
        open_web((), mcp={"n": entry})


def test_named_mcp_tools_replace_the_choice(open_web):
    web = open_web((), mcp={"notes": NOTES | {"tools": ["notify"]}, "off": {"disabled": True}})
    assert list(web.catalogue()) == ["notify"]


@pytest.mark.parametrize(
    "entry",
    [
        {"command": "no-such-program-anywhere"},
        {"command": sys.executable, "args": ["-c", "pass"]},
        {"command": sys.executable, "args": ["-c", "import sys; sys.stdin.read()"]},
    ],
    ids=["missing", "exits", "silent"],
)
def test_an_mcp_server_that_does_not_start_is_named(open_web, entry):
    with pytest.raises(InputError, match="MCP server notes did not start"):
        open_web((), mcp={"notes": entry}, limits={"own_seconds": 0.5}).catalogue()
