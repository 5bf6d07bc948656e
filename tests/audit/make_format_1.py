"""How format_1.sql.xz was made. It runs only in a checkout of the last release that wrote format 1:

PYTHONPATH=. python make_format_1.py FILE
"""

import lzma
import os
import shutil
import sqlite3
import sys
import threading
from pathlib import Path

from sounding import build_graph, follow_up, research, resume
from tests.audit.runs import eventful
from tests.corpus import QUESTION, write_corpus
from tests.runs import spawn
from tests.scripted import Response, scripted_model

FOLDER = Path("/tmp/bridge")
UNCLEAR = {"needs_clarification": True, "clarification": "Which bridge?", "assumption": "Any."}


def killed(model, job, *arguments):
    """Run a command, and kill it during its first call of a job."""
    reached, done = threading.Event(), threading.Event()

    def stall(call):
        if job != "researcher" or call.assignment[0] == "S2.1":
            reached.set()
            done.wait()

    model.script[job] = stall
    process = spawn(*arguments)
    assert reached.wait(120)
    threading.Event().wait(2)
    process.kill()
    process.wait()
    done.set()
    del model.script[job]


def failing(model, job, work):
    model.script[job] = lambda call: Response(401, "The key was revoked.")
    assert work().status == "failed"
    del model.script[job]


def make(model, docs):
    def run(run_id, **options):
        return research(QUESTION, docs=[docs], depth="quick", run_id=run_id, **options)

    eventful(model)
    assert run("complete").status == "complete"
    model.script.clear()
    assert follow_up("complete", "When are roses pruned?", new_run_id="more").status == "complete"
    model.script["writer"] = lambda call: "no JSON"
    assert run("partial").status == "partial"
    model.script.clear()
    options = ("research", QUESTION, "--docs", docs, "--depth", "quick", "--run-id")
    killed(model, "researcher", *options, "killed")
    killed(model, "search_select", *options, "early")
    assert run("digest", profile="cautious", interactive=True).request["kind"] == "plan"
    chat = {"thread_id": "chat", "run_id": "chatted", "docs": [str(docs)], "depth": "quick"}
    build_graph().invoke({"messages": [("human", QUESTION)]}, {"configurable": chat})

    model.script["router"] = lambda call: {**call.default(), **UNCLEAR}
    for name in ("question", "answered", "plan", "feedback", "edited"):
        assert run(name, interactive=True).request["kind"] == "question"
    failing(model, "planner", lambda: resume("answered", "The one over the strait"))
    for name in ("plan", "feedback", "edited"):
        spec = resume(name, "The one over the strait").request["spec"]
    failing(model, "spec_reviser", lambda: resume("feedback", "Say more about the tolls"))
    spec["sections"][0]["title"] = "As I titled it"
    failing(model, "writer", lambda: resume("edited", {"spec": spec}))


if __name__ == "__main__":
    with scripted_model() as scripted:
        os.environ.update(scripted.env, SOUNDING_HOME=str(FOLDER / "home"))
        FOLDER.mkdir()
        make(scripted, write_corpus(FOLDER / "docs"))
    dump = "\n".join(sqlite3.connect(FOLDER / "home" / "runs.sqlite").iterdump())
    Path(sys.argv[1]).write_bytes(lzma.compress(dump.encode(), preset=9))
    shutil.rmtree(FOLDER)
