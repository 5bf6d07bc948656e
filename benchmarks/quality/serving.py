"""A loopback HTTP server around one function."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Reply(NamedTuple):
    body: bytes
    content_type: str = "application/json"
    status: int = 200


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


@contextmanager
def serve(answer: Callable[[str, bytes], Reply], port: int = 0) -> Iterator[str]:
    """Serve `answer(path, body)` and yield the address. A GET has an empty body."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            reply = answer(self.path, self.rfile.read(int(self.headers["Content-Length"] or 0)))
            with suppress(ConnectionError):  # the client gave up waiting
                self.send_response(reply.status)
                self.send_header("Content-Type", reply.content_type)
                self.send_header("Content-Length", str(len(reply.body)))
                self.end_headers()
                self.wfile.write(reply.body)

        do_POST = do_GET

        def log_message(self, *_: object) -> None:
            pass

    with _Server(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
