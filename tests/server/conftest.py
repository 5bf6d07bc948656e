import json
import socket
import threading
from contextlib import ExitStack

import httpx
import pytest

from tests.corpus import QUESTION
from tests.server.processes import until

pytest.importorskip("langserve")
UNCLEAR = {"needs_clarification": True, "clarification": "Which bridge?", "assumption": "Any."}


class Client(httpx.Client):
    def __init__(self, url, **options):
        super().__init__(base_url=url, timeout=120, trust_env=False, **options)
        self.url = url

    def start(self, question=QUESTION, **settings):
        return self.accepted("/runs", json={"question": question, "settings": settings})

    def accepted(self, path, **options):
        response = self.post(path, **options)
        assert response.status_code == 202, response.text
        return response.json()["run_id"]

    def events(self, run_id):
        lines = self.get(f"/runs/{run_id}/events").text.splitlines()
        return [json.loads(line[5:]) for line in lines if line.startswith("data:")]

    def ended(self, run_id):
        return self.events(run_id)[-1]

    def invoke(self, question=QUESTION, **settings):
        body = {"input": {"question": question}, "config": {"configurable": settings}}
        return self.post("/research/invoke", json=body)


@pytest.fixture
def serve(model):
    """Start a server in a thread, with the operator's settings. Returns a client for it."""
    import uvicorn

    from sounding.server.app import create_app
    from sounding.server.permissions import Permissions
    from sounding.server.service import RunService

    def serve(*, token="", running=4, waiting=64, max_upload=1_000_000, **settings):
        service = RunService(
            Permissions({"depth": "quick", **settings}), running=running, waiting=waiting
        )
        app = create_app(service, token=token, max_upload=max_upload)
        config = uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=1)
        server = uvicorn.Server(config)
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        until(lambda: server.started)
        return stack.enter_context(Client(f"http://127.0.0.1:{listener.getsockname()[1]}"))

    with ExitStack() as stack:
        yield serve


@pytest.fixture
def client(serve, docs):
    return serve(docs=[docs])


@pytest.fixture
def hold(model):
    """Make a job's calls wait until the returned event is set."""
    released = threading.Event()

    def hold(job):
        model.script[job] = lambda call: released.wait(60) and None
        return released

    yield hold
    released.set()
