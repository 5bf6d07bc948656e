import asyncio
import time

import pytest

from sounding.domain.errors import CallError, InputError, UnreadableError
from sounding.domain.policy import Policy
from sounding.tools.providers import chosen
from sounding.tools.providers.base import Record
from sounding.tools.reading import read_text
from sounding.tools.web.resolver import ResultResolver
from sounding.tools.web.transfer import FetchError
from tests.sites import Response, as_json, redirect, site
from tests.web.pages import page, paths


def test_documents_keep_their_rank_whichever_arrives_first(served, open_web):
    def late(request):
        time.sleep(0.1)
        return Response(page("A"))

    served.pages |= {"/a": late, "/b": page("B"), "/c": page("C")}
    served.list_results("/a", "/b", "/c")
    found = open_web().search(limit=2)
    assert (paths(found), found.provider) == (["/a", "/b"], "searxng")
    assert served.hits("/c") == 0


def test_an_unreadable_result_is_named_and_replaced(served, open_web):
    served.pages |= {"/b": page("B"), "/c": page("C")}
    served.list_results("/gone", "file:///notes.txt", "/b", "/c")
    found = open_web().search(limit=2)
    assert paths(found) == ["/b", "/c"]
    assert [p.subject for p in found.problems] == [f"{served.url}/gone", "file:///notes.txt"]


def test_one_page_under_several_addresses_is_one_source(served, open_web):
    served.pages |= {"/a": page("A"), "/old": redirect("/a"), "/copy": page("A"), "/b": page("B")}
    served.list_results("/a?utm_source=x", "/a#top", "/old", "/copy", "/b")
    web = open_web()
    for found in web.together(*(web.web.search("web", f"tides {n}", 3) for n in range(4))):
        assert [document.title for document in found.documents] == ["A", "B"]
    assert [served.hits(path) for path in ("/a", "/old", "/copy", "/b")] == [1, 1, 1, 1]
    assert web.read(f"{served.url}/copy").uri == found.documents[0].uri


def test_a_cancelled_search_leaves_its_page_to_the_others(served, open_web):
    def late(request):
        time.sleep(0.2)
        return Response(page("A"))

    served.pages["/a"] = late
    web = open_web()
    hasty = asyncio.wait_for(web.web.read(f"{served.url}/a"), 0.05)
    gave_up, document = web.together(hasty, web.web.read(f"{served.url}/a"))
    assert isinstance(gave_up, TimeoutError) and document.title == "A"


def test_the_policy_holds_before_fetching_at_redirects_and_after_reading(served, open_web):
    served.pages |= {
        "/banned/a": page("A"),
        "/door": redirect("/banned/a"),
        "/titled": page("The Secret Life of Tides"),
        "/old": page("Old", published="2001-01-01"),
        "/undated": page("Undated"),
        "/new": page("New", published="2024-02-02"),
    }
    listed_old = {"url": "/listed", "publishedDate": "1999-01-01T00:00:00"}
    served.list_results("/banned/a", "/door", "/titled", "/old", listed_old, "/undated", "/new")
    web = open_web()
    web.web.policy = Policy(
        exclude=(f"{served.url}/banned", "the secret life of tides"), since="2020"
    )
    found = web.search()
    assert (paths(found), found.problems) == (["/undated", "/new"], ())
    assert len(found.refused) == 5
    assert served.hits("/banned/a") == served.hits("/listed") == 0
    with pytest.raises(UnreadableError, match="excluded"):
        web.read(f"{served.url}/door")


def test_a_later_policy_covers_pages_already_read(served, open_web):
    served.pages |= {"/a": page("A"), "/copy": page("A")}
    web = open_web()
    web.read(f"{served.url}/a")
    web.web.policy = Policy(exclude=(f"{served.url}/a",))
    with pytest.raises(UnreadableError, match="excluded"):
        web.read(f"{served.url}/a")
    assert web.read(f"{served.url}/copy").uri == f"{served.url}/copy"


def test_allowed_domains_narrow_the_query(served, open_web):
    served.list_results()
    open_web(policy=Policy(allow=("www.a.test", "https://b.test/docs"))).search()
    assert served.queries == ["tides site:a.test OR site:b.test", "tides"]


def test_an_empty_result_is_not_a_failure(served, open_web):
    found = open_web().search()
    assert (found.documents, found.problems, found.provider) == ((), (), "searxng")


@pytest.mark.parametrize(
    ("reply", "cause", "requests"),
    [
        (as_json({"results": [], "unresponsive_engines": [["bing", "CAPTCHA"]]}), "CAPTCHA", 3),
        (Response("Too Many Requests", 429), "throttling", 3),
        (Response("", 429, {"Retry-After": "3600"}), "throttling", 1),
        (Response("", 502), "HTTP 502", 3),
        (Response("Forbidden", 403), "settings.yml", 1),
        (Response("<html>Welcome</html>"), "not in the documented form", 1),
        (as_json({"results": [7]}), "not in the documented form", 1),
        (redirect("/elsewhere"), "HTTP 302", 1),
    ],
)
def test_a_failure_is_not_an_empty_result(served, open_web, reply, cause, requests):
    served.pages["/search"] = reply
    with pytest.raises(CallError, match=cause):
        open_web().search()
    assert served.hits("/search") == requests


def test_one_429_is_waited_out(served, open_web):
    served.pages["/a"] = page("A")
    replies = iter([Response("", 429), as_json({"results": [{"url": f"{served.url}/a"}]})])
    served.pages["/search"] = lambda request: next(replies)
    found = open_web().search()
    assert (paths(found), found.problems) == (["/a"], ())


@pytest.mark.parametrize("reply", [Response("", 429, {"Retry-After": "60"}), Response("", 432)])
def test_the_next_engine_is_tried_and_the_first_left_alone(served, open_web, monkeypatch, reply):
    served.pages["/a"] = page("Tides")
    with site({"/search": reply}) as tavily:
        monkeypatch.setenv("SOUNDING_TAVILY_URL", tavily.url)
        monkeypatch.setenv("TAVILY_API_KEY", "key")
        web = open_web(["tavily", "searxng"])
        for _ in range(2):
            found = web.search()
            assert (paths(found), found.provider) == (["/a"], "searxng")
            assert [problem.subject for problem in found.problems] == ["tavily"]
        assert len(tavily.requests) == 1


def test_a_query_stays_text(served, open_web):
    open_web().search("!! tides &format=csv\n:de 潮\ud800")
    assert served.queries[0].split() == ["tides", "&format=csv", "de", "潮"]


@pytest.mark.parametrize("form", ["{}/", "{}/search", "127.0.0.1:{port}", " {} "])
def test_the_searxng_address_as_people_write_it(served, open_web, monkeypatch, form):
    monkeypatch.setenv("SEARXNG_URL", form.format(served.url, port=served.port))
    open_web().search()
    assert served.queries == ["tides"]


def test_a_login_in_the_searxng_address_is_sent(served, open_web, monkeypatch):
    monkeypatch.setenv("SEARXNG_URL", served.url.replace("://", "://me:pw@"))
    open_web().search()
    assert served.requests[0].headers["Authorization"] == "Basic bWU6cHc="


def test_the_default_follows_the_environment(monkeypatch):
    def names():
        return [provider.name for provider in chosen(None)]

    assert names() == ["ddgs"]
    monkeypatch.setenv("EXA_API_KEY", "key")
    monkeypatch.setenv("TAVILY_API_KEY", "key")
    assert names() == ["tavily", "exa"]
    monkeypatch.setenv("SOUNDING_SEARCH", " arXiv, Exa ,arxiv,")
    assert names() == ["arxiv", "exa"]


def test_engines_are_one_source_in_the_catalogue(served, open_web):
    web = open_web(["searxng", "pubmed", "ddgs", "wikipedia"])
    assert list(web.catalogue()) == ["web", "pubmed", "wikipedia"]
    assert open_web(()).catalogue() == {}
    with pytest.raises(CallError, match="no source named 'web'"):
        open_web(()).search()
    assert not served.requests


@pytest.mark.parametrize(
    ("name", "message"),
    [("bong", "Choose from"), ("brave", "BRAVE_API_KEY"), ("searxng", "SEARXNG_URL")],
)
def test_a_wrong_provider_is_named(open_web, name, message):
    with pytest.raises(InputError, match=message):
        open_web([name])


@pytest.mark.parametrize(("dead", "read"), [("nothing", "/pdf/"), ("/pdf/", "/abs/")])
def test_a_link_to_an_arxiv_abstract_gives_the_paper_if_it_can(dead, read):
    class Offline:
        async def read(self, url, admit):
            if dead in url:
                raise FetchError("HTTP 404")
            return read_text(f"The text at {url}", url)

    link = "https://arxiv.org/abs/2103.00001v2"
    document = asyncio.run(ResultResolver(Offline(), "2026").read(Record(link), Policy(), []))
    assert document.uri == link and read in document.text
