"""Kills, signals, a full disk and rival processes, against the real command."""

import multiprocessing
import os
import random
import signal
import sqlite3
import threading
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from sounding import InputError, resume
from sounding.cli.main import main
from tests.corpus import QUESTION
from tests.graph.models import every_role
from tests.runs import replay, run, spawn, statuses

slow = pytest.mark.slow
resource = pytest.importorskip("resource")


def research(docs, run_id, depth="standard", **options):
    return spawn(
        "research", QUESTION, "--docs", docs, "--depth", depth, "--run-id", run_id, **options
    )


def command(environment, arguments):
    os.environ.clear()
    os.environ.update(environment)
    main(arguments)


def forked(arguments):
    """The command in a process of its own, without the seconds that its imports take."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["sounding.cli.interactive", "langchain_openai", "pytest"])
    process = context.Process(target=command, args=(dict(os.environ), arguments))
    process.start()
    return process


def held_at(model, job):
    """Events: the job has been called, and it may answer."""
    reached, released = threading.Event(), threading.Event()

    def hold(call):
        if call.job == job and not reached.is_set():
            reached.set()
            released.wait(120)

    model.script["*"] = hold
    return reached, released


def assert_intact():
    with closing(sqlite3.connect(Path(os.environ["SOUNDING_HOME"], "runs.sqlite"))) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@slow
@pytest.mark.parametrize("seed", range(10))
def test_fifty_kills_at_random_moments(model, docs, seed):
    """Each run is killed five times, some milliseconds after one of its calls."""
    every_role(model)
    unbroken = run(docs, depth="standard").markdown
    needed = Counter(call.prompt for call in model.calls)
    chance = random.Random(seed)
    moments = sorted(chance.sample(range(1, len(model.calls) - 1), 5))
    model.calls.clear()
    model.script["*"] = lambda call: time.sleep(0.04)
    in_flight = Counter()
    for number, moment in enumerate(moments):
        begin = ["research", QUESTION, "--docs", str(docs), "--run-id", "killed"]
        process = forked(["resume", "killed"] if number else begin)
        earlier = len(model.calls)
        while len(model.calls) <= earlier or len({c.prompt for c in model.calls}) < min(
            moment, len(needed) - 1
        ):
            assert process.is_alive()
            time.sleep(0.002)
        time.sleep(chance.uniform(0, 0.06))
        process.kill()
        killed = time.monotonic()
        process.join()
        in_flight.update(c.prompt for c in model.calls if not 0 < c.ended < killed - 1)
    result = resume("killed")
    assert result.markdown == replay(result).markdown == unbroken
    assert not Counter(call.prompt for call in model.calls) - needed - in_flight
    assert_intact()


@slow
@pytest.mark.parametrize("job", ["router", "reason", "spec_judge", "researcher", "writer"])
def test_a_kill_repeats_only_the_call_in_flight(model, docs, job):
    every_role(model)
    unbroken = run(docs, depth="standard").markdown
    needed = len(model.calls)
    model.calls.clear()
    reached, released = held_at(model, job)
    process = research(docs, "killed")
    assert reached.wait(120)
    while time.monotonic() < max(call.ended for call in model.calls) + 1:
        time.sleep(0.1)
    assert statuses()["killed"] == "running"
    with pytest.raises(InputError, match="in use by another process"):
        resume("killed")
    process.kill()
    process.communicate()
    released.set()
    assert statuses()["killed"] == "stopped"
    assert resume("killed").markdown == unbroken
    assert len(model.calls) == needed + 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@slow
def test_a_signal_prints_the_resume_command(model, docs, number):
    reached, released = held_at(model, "search_select")
    process = research(docs, "stopped", "quick")
    assert reached.wait(120)
    process.send_signal(number)
    out, err = process.communicate(timeout=60)
    released.set()
    assert (process.returncode, out) == (128 + number, "")
    assert "sounding resume stopped" in err and "Traceback" not in err
    assert resume("stopped").status == "complete"


@slow
def test_two_processes_resume_one_run(model, docs):
    unbroken, needed = run(docs).markdown, len(model.calls)
    waiting = run(docs, interactive=True)
    model.script["writer"] = lambda call: time.sleep(3)
    rivals = [spawn("resume", waiting.run_id, "--yes") for _ in range(2)]
    for process in rivals:
        out, err = process.communicate(timeout=120)
        assert (process.returncode, out) == (0, unbroken) or "in use by another process" in err
        assert "Traceback" not in err
    assert 0 in [process.returncode for process in rivals]
    assert len(model.calls) == 2 * needed
    assert_intact()


@slow
@pytest.mark.parametrize("kilobytes", [0, 100, 250, 600, 1200, 2000])
def test_a_full_disk(model, docs, kilobytes):
    """The system refuses every write past a size, as it does when the disk is full."""
    unbroken = run(docs).markdown

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (kilobytes * 1024, resource.RLIM_INFINITY))

    process = research(docs, "full", "quick", preexec_fn=fill)
    out, err = process.communicate(timeout=120)
    assert (process.returncode, out) == (1, "")
    assert "Traceback" not in err and "Unexpected" not in err and err.count("sounding: ") == 1
    assert_intact()
    result = resume("full") if "full" in statuses() else run(docs, run_id="full")
    assert result.markdown == unbroken
