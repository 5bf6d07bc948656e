"""What real services and company networks ask of a client."""

import select
import socket
import socketserver
import ssl
import threading

import pytest
import trustme

from sounding.domain.errors import CallError, InputError
from tests.runs import in_turn
from tests.sites import Response, article, as_json, redirect, site
from tests.web.pages import page
from tests.web.services import KEY, arxiv_entry, atom


def test_a_search_that_times_out_is_made_again(served, open_web):
    over = threading.Event()
    results = as_json({"results": [{"url": f"{served.url}/a"}]})
    searches = in_turn(lambda _: over.wait(20) and results, then=results)
    served.pages |= {"/search": searches, "/a": page("Tides")}
    found = open_web(limits={"seconds": 1}).search()
    over.set()
    assert [document.title for document in found.documents] == ["Tides"]


@pytest.mark.parametrize(("code", "requests"), [("QUOTA_LIMITED", 1), ("RATE_LIMITED", 6)])
def test_braves_spent_quota_retires_it_and_its_rate_limit_does_not(
    served, open_web, monkeypatch, code, requests
):
    monkeypatch.setenv("BRAVE_API_KEY", KEY)
    monkeypatch.setenv("SOUNDING_BRAVE_URL", served.url)
    meta = {"plan": "Free", "rate_limit": 1, "quota_limit": 2000, "quota_current": 2000}
    error = {"id": "0" * 200, "status": 429, "code": code, "meta": meta}
    served.pages["/res/v1/web/search"] = as_json({"type": "ErrorResponse", "error": error}, 429)
    web = open_web(["brave"])
    for _ in range(2):
        with pytest.raises(CallError):
            web.search()
    assert len(served.requests) == requests


def test_the_users_contact_is_sent_and_none_is_invented(served, open_web, monkeypatch):
    served.pages["/a.html"] = page("Tides")
    open_web().search()
    assert not any(sign in served.requests[-1].headers["User-Agent"] for sign in ("@", "://"))
    served.requests.clear()
    monkeypatch.setenv("SOUNDING_CONTACT", "ada@example.org")
    monkeypatch.setenv("SOUNDING_CACHE_HOURS", "0")
    open_web().search()
    assert {"(ada@example.org;" in each.headers["User-Agent"] for each in served.requests} == {True}
    monkeypatch.setenv("SOUNDING_CONTACT", "a\r\nX-Other: b")
    with pytest.raises(InputError, match="SOUNDING_CONTACT"):
        open_web()


@pytest.fixture
def arxiv(served, monkeypatch):
    """Fifteen papers, with the links that arXiv's API gives."""
    monkeypatch.setenv("SOUNDING_ARXIV_URL", served.url)
    numbers = [f"2103.{n:05}" for n in range(15)]
    entries = (arxiv_entry(number, f"https://arxiv.org/pdf/{number}v2") for number in numbers)
    served.pages["/api/query"] = atom(*entries)
    for number in numbers:
        text = f"The whole of paper {number} goes on at length about the tides. " * 9
        served.pages[f"/pdf/{number}v2"] = article(number, text)
    return served


def test_arxivs_papers_come_whole_from_its_export_host(arxiv, open_web):
    arxiv.pages["/pdf/2103.00000"] = arxiv.pages["/pdf/2103.00000v2"]
    arxiv.pages["/pdf/2103.00000v2"] = redirect("/pdf/2103.00000", 301)
    del arxiv.pages["/pdf/2103.00014v2"]
    *whole, abstract = open_web(["arxiv"]).search(source="arxiv", limit=15).documents
    assert len(whole) == 14 and all("The whole of" in d.text and not d.status for d in whole)
    assert whole[0].uri == "https://arxiv.org/abs/2103.00000" and abstract.status == "abstract only"


def test_arxiv_is_left_alone_once_it_denies_access(arxiv, open_web):
    arxiv.pages |= {path: Response("Denied", 403) for path in arxiv.pages if "/pdf/" in path}
    found = open_web(["arxiv"]).search(source="arxiv", limit=5)
    assert [document.status for document in found.documents] == ["abstract only"] * 5
    assert sum("/pdf/" in request.path for request in arxiv.requests) == 1


def test_a_certificate_in_the_systems_store_is_trusted(open_web, monkeypatch, tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "store.pem")
    store = ssl.get_default_verify_paths()._replace(openssl_cafile=str(tmp_path / "store.pem"))
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: store)
    monkeypatch.setattr("platform.system", lambda: "Linux")
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SOUNDING_ALLOW_HOSTS", "127.0.0.1")
    with site({"/a": page("Tides")}, tls=tls) as secure:
        assert open_web(()).read(f"https://127.0.0.1:{secure.port}/a").title == "Tides"


def test_pages_go_through_a_socks_proxy(served, open_web, monkeypatch):
    class Socks5(socketserver.BaseRequestHandler):
        """RFC 1928 with no login. Whatever is asked for, it connects to the test's site."""

        def handle(self):
            client = self.request
            client.recv(512)
            client.sendall(b"\x05\x00")
            client.recv(512)
            client.sendall(b"\x05\x00\x00\x01" + bytes(6))
            with socket.create_connection(("127.0.0.1", served.port)) as server:
                other = {client: server, server: client}
                while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

    served.pages["/a"] = page("Tides")
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Socks5) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("all_proxy", f"socks://127.0.0.1:{proxy.server_address[1]}")
        assert open_web(()).read("http://outside.test/a").title == "Tides"
        proxy.shutdown()
