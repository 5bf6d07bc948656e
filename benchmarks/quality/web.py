"""A loopback web: folders of HTML behind SearXNG's and Tavily's search interfaces."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qs, quote, unquote, urlsplit

import lxml.html
import tantivy

from benchmarks.quality.serving import Reply, serve

MANUALS = {
    "sqlite.org": Path("/usr/share/doc/sqlite3"),
    "postgresql.org": Path("/usr/share/doc/postgresql-doc-15/html"),
    "docs.python.org": Path("/usr/share/doc/python3/html"),
}
_MOST_LINK_TEXT = 0.6
"""A page with a greater share of its text in links is an index: served, but never a result."""
_BLOCKS = ("p", "div", "li", "tr", "pre", "dt", "dd", "br", "h1", "h2", "h3", "h4", "h5", "h6")


def parse_page(html: bytes) -> tuple[str, str, float]:
    """The title, text and share of link text. Not Sounding's reader, which is under test."""
    page = lxml.html.document_fromstring(html.strip() or b"<p>")
    title = " ".join((page.findtext(".//title") or "").split())
    for hidden in list(page.iter("head", "script", "style", "svg")):
        hidden.drop_tree()
    for element in page.iter("td", "th", *_BLOCKS):
        element.tail = ("\n" if element.tag in _BLOCKS else " | ") + (element.tail or "")
    lines = (" ".join(line.split()) for line in page.text_content().splitlines())
    text = "\n".join(filter(None, lines))
    linked = sum(len(link.text_content()) for link in page.iterfind(".//a[@href]"))
    return title, text, linked / max(len(text), 1)


class _Web:
    def __init__(self, sites: Mapping[str, Path]) -> None:
        self.address = ""
        self._files = {
            f"/{name}/{file.relative_to(folder).as_posix()}": file
            for name, folder in sites.items()
            for file in sorted(folder.rglob("*.html"))
        }
        fields = tantivy.SchemaBuilder()
        for field in ("path", "title", "text"):
            fields.add_text_field(field, stored=True, tokenizer_name="en_stem")
        self._index = tantivy.Index(fields.build())
        writer = self._index.writer(num_threads=1)
        for path, file in self._files.items():
            title, text, linked = parse_page(file.read_bytes())
            if linked <= _MOST_LINK_TEXT:
                writer.add_document(tantivy.Document(path=path, title=title or path, text=text))
        writer.commit()
        self._index.reload()

    def answer(self, target: str, body: bytes) -> Reply:
        url = urlsplit(target)
        if url.path == "/search":
            asked = json.loads(body) if body else {"query": parse_qs(url.query).get("q", [""])[0]}
            count, whole = asked.get("max_results", 10), asked.get("include_raw_content", False)
            results = list(self._search(asked["query"], count, whole=whole))
            return Reply(json.dumps({"query": asked["query"], "results": results}).encode())
        if file := self._files.get(unquote(url.path)):
            return Reply(file.read_bytes(), "text/html")
        return Reply(b"Not found", "text/plain", 404)

    def _search(self, words: str, count: int, *, whole: bool) -> Iterator[dict[str, str]]:
        """BM25 over any of the words. Operators and punctuation are ignored."""
        plain = " ".join(re.findall(r"[^\W_]+", words.lower()))
        query = self._index.parse_query(plain, ["path", "title", "text"])
        searcher = self._index.searcher()
        snippets = tantivy.SnippetGenerator.create(searcher, query, self._index.schema, "text")
        for _, hit in searcher.search(query, count).hits:
            page = searcher.doc(hit)
            yield {
                "url": self.address + quote(page["path"][0]),
                "title": page["title"][0],
                "content": snippets.snippet_from_doc(page).fragment(),
                **({"raw_content": page["text"][0]} if whole else {}),
            }


@contextmanager
def serve_web(sites: Mapping[str, Path]) -> Iterator[str]:
    """Serve each folder under its name, and yield the address."""
    web = _Web(sites)
    with serve(web.answer) as web.address:
        yield web.address
