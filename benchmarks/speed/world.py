"""One loopback server that is the model, the embedder, two search engines and the pages."""

import base64
import json
import time
from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any
from zlib import crc32

from benchmarks.speed.timeline import Exchange
from benchmarks.speed.workload import PAGES, results_for
from sounding.domain.documents import Document
from sounding.tools.reading import read_bytes
from tests.sites import Request, Response, Site, as_json, site

FIRST_TOKEN = 0.3
TOKENS_PER_SECOND = 400
_DIMENSIONS = 256

Body = dict[str, Any]
Script = Callable[[Body], tuple[str, Body]]
"""From a request to the name of its job and the assistant's message."""


@cache
def document(manual: Path, name: str) -> Document:
    page = manual / "library" / f"{name}.html"
    return read_bytes(page.read_bytes(), f"http://127.0.0.1/{page.name}", "text/html")


@dataclass
class World:
    site: Site
    manual: Path
    script: Script
    count: Callable[[str], int]
    waits: bool
    exchanges: list[Exchange] = field(default_factory=list)
    handed_over: set[str] = field(default_factory=set)
    """Pages whose text went out with a search result."""

    @property
    def pages_read(self) -> int:
        return sum(
            name in self.handed_over or self.site.hits(f"/{name}.html") > 0 for name in PAGES
        )

    def chat(self, request: Request) -> Response:
        started, body = time.monotonic(), json.loads(request.body)
        job, message = self.script(body)
        calls = [call["function"] for call in message.get("tool_calls", ())]
        said = (message["content"] or "") + "".join(c["name"] + c["arguments"] for c in calls)
        tokens = self.count(said)
        exchange = Exchange(job, body, started, FIRST_TOKEN + tokens / TOKENS_PER_SECOND, tokens)
        used = len(exchange.sent) // 4  # for the agent's own books; the table counts exactly
        usage = {"prompt_tokens": used, "completion_tokens": tokens, "total_tokens": used + tokens}
        choice = {"index": 0, "finish_reason": "tool_calls" if calls else "stop"}
        reply = {"id": "scripted", "created": 0, "model": body["model"], "usage": usage}
        message = {"role": "assistant", **message}
        self._wait(exchange)
        if not body.get("stream"):
            choices = [{**choice, "message": message}]
            return as_json({**reply, "object": "chat.completion", "choices": choices})
        reply |= {"object": "chat.completion.chunk", "choices": [{**choice, "delta": message}]}
        events = f"data: {json.dumps(reply)}\n\ndata: [DONE]\n\n"
        return Response(events, headers={"Content-Type": "text/event-stream"})

    def embeddings(self, request: Request) -> Response:
        started, body = time.monotonic(), json.loads(request.body)
        texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
        data = [
            {"object": "embedding", "index": index, "embedding": _vector(text)}
            for index, text in enumerate(texts)
        ]
        self._wait(Exchange("embedding", body, started, FIRST_TOKEN))
        usage = {"prompt_tokens": 0, "total_tokens": 0}
        return as_json({"object": "list", "model": body["model"], "data": data, "usage": usage})

    def search(self, request: Request) -> Response:
        """SearXNG's reply to a GET, and Tavily's, which holds each page's text, to a POST."""
        asked = json.loads(request.body) if request.body else {"query": request.params["q"]}
        results = []
        for name in results_for(asked["query"])[: asked.get("max_results")]:
            page = document(self.manual, name)
            # gpt-researcher takes a snippet of over 100 characters for the page, and reads no more.
            result = {"url": f"{self.site.url}/{name}.html", "content": page.text[:100]}
            if asked.get("include_raw_content"):
                result["raw_content"] = page.text
                self.handed_over.add(name)
            results.append({**result, "title": page.title})
        return as_json({"query": asked["query"], "results": results, "unresponsive_engines": []})

    def _wait(self, exchange: Exchange) -> None:
        self.exchanges.append(exchange)
        if self.waits:
            time.sleep(max(exchange.ended - time.monotonic(), 0))


def _vector(text: str) -> str:
    """Hashed words, plus a part that all texts share so that they pass a similarity threshold."""
    words = set(text.lower().split())
    vector = array("f", [0.0] * _DIMENSIONS)
    for word in words:
        vector[crc32(word.encode()) % _DIMENSIONS] = len(words) ** -0.5
    vector[0] = 1.0
    return base64.b64encode(vector.tobytes()).decode()


@contextmanager
def world(
    manual: Path, script: Script, count: Callable[[str], int], *, waits: bool = True
) -> Iterator[World]:
    with site({f"{name}.html": manual / "library" / f"{name}.html" for name in PAGES}) as served:
        made = World(served, manual, script, count, waits)
        served.pages["/v1/chat/completions"] = made.chat
        served.pages["/v1/embeddings"] = made.embeddings
        served.pages["/search"] = made.search
        yield made
