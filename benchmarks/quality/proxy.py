"""A recording proxy, so that both systems' calls are counted by the same measure."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from benchmarks.quality.serving import Reply, serve


@dataclass(frozen=True)
class Endpoint:
    """A model on an OpenAI-compatible server."""

    url: str
    model: str
    key: str = field(default="none", repr=False)


@contextmanager
def record_calls(endpoint: Endpoint, log: Path) -> Iterator[str]:
    """Yield a base URL that forwards to the endpoint and writes each chat call to the log.

    The proxy adds the key, so neither system holds it. It waits for a reply without limit.
    """
    lock = threading.Lock()
    log.write_bytes(b"")

    def forward(path: str, body: bytes) -> Reply:
        started = time.time()
        try:
            response = httpx.request(
                "POST" if body else "GET",
                endpoint.url.rstrip("/") + path.removeprefix("/v1"),
                content=body,
                headers={
                    "Authorization": f"Bearer {endpoint.key}",
                    "Content-Type": "application/json",
                },
                timeout=httpx.Timeout(None, connect=60),
            )
        except httpx.TransportError as error:
            return Reply(json.dumps({"error": {"message": repr(error)}}).encode(), status=502)
        if path.endswith("/chat/completions") and response.is_success:
            call = {"started": started, "ended": time.time(), "request": json.loads(body)}
            with lock, log.open("a", encoding="utf-8") as file:
                print(json.dumps(call | {"response": response.text}), file=file)
        content_type = response.headers.get("Content-Type", "application/json")
        return Reply(response.content, content_type, response.status_code)

    with serve(forward) as address:
        yield f"{address}/v1"
