"""The life of a run on a server."""

import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import sounding
from sounding.home import uploads_root
from tests.corpus import QUESTION, write_corpus
from tests.graph.revising import REWORDED, rewording
from tests.scripted import Response
from tests.server.conftest import UNCLEAR, Client
from tests.server.processes import free_port, served, until


def upload(client, files, question=QUESTION, **fields):
    parts = [("files", each) for each in files]
    return client.post("/runs/upload", data={"question": question, **fields}, files=parts)


def test_a_run_is_followed_listed_and_downloaded(client, hold):
    released = hold("writer")
    run_id = client.start()
    until(lambda: client.get(f"/runs/{run_id}").json()["stage"] == "writer")
    assert client.get(f"/runs/{run_id}/report.md").status_code == 409
    with client.stream("GET", f"/runs/{run_id}/events") as response:
        released.set()
        stream = response.read().decode()
    assert '"task": "T1"' in stream
    assert "184 metres" in stream.partition("event: end")[0]
    [listed] = client.get("/runs").json()
    assert (listed["run_id"], listed["status"], listed["question"]) == (
        run_id,
        "complete",
        QUESTION,
    )
    for file in client.get("/server").json()["files"].values():
        assert client.get(f"/runs/{run_id}/{file}").raise_for_status().content
    assert client.get(f"/runs/{run_id}/runs.sqlite").status_code == 404
    assert client.get("/runs/nothing/events").status_code == 404


def test_both_requests_are_answered_and_a_bad_plan_is_asked_again(client, model):
    model.script["router"] = lambda call: {**call.default(), **UNCLEAR}
    run_id = client.start(interactive=True)

    def answer(value):
        return client.ended(client.accepted(f"/runs/{run_id}/answer", json={"answer": value}))

    assert client.ended(run_id)["request"]["question"] == "Which bridge?"
    spec = answer("Over the strait")["request"]["spec"]
    assert "no sections" in answer({"spec": {"sections": []}})["request"]["problem"]
    spec["sections"][0]["title"] = "My title"
    assert "## My title" in answer({"spec": spec})["markdown"]
    assert client.post(f"/runs/{run_id}/answer", json={"answer": "again"}).status_code == 409


def test_a_cancelled_run_resumes_without_repeating_its_calls(client, model, hold):
    released = hold("writer")
    run_id = client.start()
    until(lambda: model.of("writer"))
    assert client.post(f"/runs/{run_id}/resume").status_code == 409
    assert client.post(f"/runs/{run_id}/cancel").json()["status"] == "cancelled"
    written = len(model.of("researcher"))
    released.set()
    assert client.ended(client.accepted(f"/runs/{run_id}/resume"))["status"] == "complete"
    assert len(model.of("researcher")) == written


def test_a_failed_run_names_its_cause_and_resumes(client, model):
    model.script["writer"] = lambda call: Response(402, "No credit")
    run_id = client.start()
    assert "quota is spent" in client.ended(run_id)["error"]
    model.script.clear()
    assert client.ended(client.accepted(f"/runs/{run_id}/resume"))["status"] == "complete"


def test_a_follow_up_is_a_new_run(client):
    first = client.ended(client.start())
    body = {"question": "What share are lorries?"}
    accepted = client.post(f"/runs/{first['run_id']}/follow-up", json=body).json()
    second = client.ended(accepted["run_id"])
    assert second["started"] == accepted["started"]
    assert (second["status"], second["parent"]) == ("complete", first["run_id"])
    assert second["question"] == body["question"]
    assert client.get(f"/runs/{first['run_id']}").json() == first


def test_runs_queue_up_to_a_limit(serve, docs, model, hold):
    client, released = serve(docs=[docs], running=1, waiting=1), hold("router")
    first, second = client.start(), client.start()
    assert [run["status"] for run in client.get("/runs").json()] == ["queued", "running"]
    for refused in (client.invoke(), client.post("/runs", json={"question": QUESTION})):
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "30")
    assert client.post(f"/runs/{second}/cancel").json()["status"] == "cancelled"
    client.accepted(f"/runs/{second}/resume")
    released.set()
    assert [client.ended(each)["status"] for each in (first, second)] == ["complete"] * 2


def test_a_run_keeps_its_time_and_place_when_it_leaves_the_queue(serve, docs, hold):
    client, released = serve(docs=[docs], running=1), hold("router")

    def listed():
        return [(run["run_id"], run["started"]) for run in client.get("/runs").json()]

    runs = [client.start() for _ in range(3)]
    queued = listed()
    assert [run_id for run_id, _ in queued] == runs[::-1]
    released.set()
    assert [client.ended(each)["status"] for each in runs] == ["complete"] * 3
    assert listed() == queued


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_running_and_queued_runs_outlive_the_server(model, docs, hold, tmp_path, ending):
    port, released = free_port(), hold("writer")
    command = [sys.executable, "-m", "sounding", "serve", "--port", str(port), "--docs", str(docs)]
    command += ["--depth", "quick", "--max-runs", "1"]
    with Client(f"http://127.0.0.1:{port}") as client:
        with served(command, f"{client.url}/health", tmp_path / "log") as process:
            runs = [client.start(), client.start("When are climbing roses pruned?")]
            until(lambda: model.of("writer"))
            os.kill(process.pid, ending)
            process.wait()
        released.set()
        with served(command, f"{client.url}/health", tmp_path / "log"):
            assert [client.ended(each)["status"] for each in runs] == ["complete"] * 2
    assert len(model.of("router")) == 2
    assert "Traceback" not in (tmp_path / "log").read_text()


def test_twenty_runs_at_once_see_only_their_own_uploads(serve, model):
    client = serve(web=False, running=8)
    names = [f"Zq{letter}vik" for letter in "abcdefghijklmnopqrst"]

    def research(name):
        text = f"# The {name} ferry\n\nThe {name} ferry crosses the strait twice a day.\n"
        started = upload(client, [("ferry.md", text)], f"How often does the {name} ferry cross?")
        return client.ended(started.json()["run_id"])

    with ThreadPoolExecutor(20) as pool:
        views = list(pool.map(research, names))
    for name, view in zip(names, views, strict=True):
        assert view["status"] == "complete"
        record = client.get(f"/runs/{view['run_id']}/report.json").text
        assert [each for each in names if each in record] == [name]
    assert all(sum(name in call.prompt for name in names) <= 1 for call in model.calls)


def test_uploads_keep_to_their_folder_and_go_with_their_run(serve):
    client = serve(web=False)
    names = ["../../out.md", "C:\\notes\\out.md", ".hidden.md", f"{'桥' * 200}.md"]
    text = "The Halvik bridge was built in 2016.".encode("utf-16")
    run_id = upload(client, [(name, text) for name in names]).json()["run_id"]
    assert "built in 2016" in client.ended(run_id)["markdown"]
    [folder] = uploads_root().iterdir()
    kept = {file.name for file in folder.iterdir()}
    assert kept == {"out.md", "out (2).md", "hidden.md", f"{'桥' * 60}.md"}
    assert client.invoke(docs=[str(folder)]).status_code == 422
    assert client.delete(f"/runs/{run_id}").status_code == 204
    assert (client.get("/runs").json(), list(uploads_root().iterdir())) == ([], [])
    assert not list((uploads_root().parent / "index").iterdir())


def test_bad_uploads_are_explained(serve):
    client = serve(web=False)
    assert "tool.exe" in upload(client, [("a.md", b"Text."), ("tool.exe", b"MZ")]).json()["detail"]
    assert upload(client, [("big.txt", b"x" * 1_000_001)]).status_code == 413
    assert upload(client, [("a.md", b"Text.")], settings="{").status_code == 422
    assert client.get("/runs").json() == []
    view = client.ended(upload(client, [("scan.pdf", b"not a PDF")]).json()["run_id"])
    assert view["status"] == "failed"
    assert "scan.pdf" in view["error"]


def test_a_run_on_other_folders_is_not_served(client, docs, tmp_path):
    private = write_corpus(tmp_path / "private")
    hidden = sounding.research(QUESTION, docs=[private], depth="quick").run_id
    shown = sounding.research(QUESTION, docs=[docs], depth="quick").run_id
    assert [run["run_id"] for run in client.get("/runs").json()] == [shown]
    assert client.get(f"/runs/{hidden}/report.md").status_code == 404
    assert client.post(f"/runs/{hidden}/follow-up", json={"question": "And?"}).status_code == 404


def test_uploads_stay_until_the_last_run_that_reads_them_is_deleted(serve):
    client = serve(web=False)
    first = upload(client, [("a.md", b"The Halvik bridge was built in 2016.")]).json()["run_id"]

    def follow_up(run_id):
        client.ended(run_id)
        return client.accepted(f"/runs/{run_id}/follow-up", json={"question": "And when?"})

    client.ended(second := follow_up(first))
    assert client.delete(f"/runs/{first}").status_code == 204
    third = follow_up(second)
    assert "built in 2016" in client.ended(third)["markdown"]
    for run_id in (third, second):
        assert list(uploads_root().iterdir())
        assert client.delete(f"/runs/{run_id}").status_code == 204
    assert not [*uploads_root().iterdir(), *(uploads_root().parent / "index").iterdir()]


def test_a_report_is_revised_as_a_new_run(client, model):
    model.script |= rewording()
    first = client.ended(client.start(words=900))
    path = f"/runs/{first['run_id']}"
    assert client.post(f"{path}/revise", json={"instruction": " "}).status_code == 422
    assert client.post("/runs/x/revise", json={"instruction": "Shorter."}).status_code == 404
    second = client.ended(client.accepted(f"{path}/revise", json={"instruction": "Reword it."}))
    assert (second["parent"], second["question"]) == (first["run_id"], "Reword it.")
    assert f"Now: {REWORDED}" in second["markdown"] and "Not done" not in second["markdown"]
    assert client.get(path).json()["markdown"] == first["markdown"]
