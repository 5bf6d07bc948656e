import hashlib
import json
import re

import pytest

from sounding import research
from sounding.api import archive
from sounding.domain.base import digest
from sounding.home import home
from tests.audit.runs import ESCAPE, entries, rewrite
from tests.corpus import QUESTION
from tests.scripted import Response


@pytest.fixture
def elsewhere(monkeypatch, tmp_path):
    return lambda name="elsewhere": monkeypatch.setenv("SOUNDING_HOME", str(tmp_path / name))


@pytest.fixture
def file(run, cli, tmp_path, elsewhere):
    """The exported run, and an empty home with no model and no documents."""
    assert cli("export", "bridge", tmp_path / "run.json").code == 0
    elsewhere()
    return tmp_path / "run.json"


def forge(file, change):
    whole = json.loads(file.read_bytes())
    change(whole["contents"])
    whole["sha256"] = hashlib.sha256(json.dumps(whole["contents"]).encode()).hexdigest()
    file.write_text(json.dumps(whole), "utf-8")


def refusal(cli, file):
    shown = cli("import", file)
    assert shown.code == 2
    assert entries("runs") == entries("payloads") == entries("calls") == []
    return shown.err


def test_another_person_verifies_and_replays_it(file, cli, tmp_path, original, elsewhere):
    assert cli("import", file).out == "bridge\n"
    assert cli("audit", "bridge", "--verify").code == 0
    assert "Decision at plan/" in cli("audit", "bridge", "--why", "S1.1-c1").out
    assert cli("replay", "bridge", "--out", tmp_path / "again").code == 0
    report = (original.folder / "out" / "report.md").read_bytes()
    assert (tmp_path / "again" / "report.md").read_bytes() == report
    assert cli("export", "bridge", tmp_path / "passed-on.json").code == 0
    assert (tmp_path / "passed-on.json").read_bytes() == file.read_bytes()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_by_an_editor_is_the_same_run(file, cli, encoding):
    text = json.dumps(json.loads(file.read_bytes()), indent=2)
    file.write_text(text, encoding, newline="\r\n")
    assert cli("import", file).code == 0


def test_a_link_in_the_question_stays_unread_in_a_replay(model, docs, cli, tmp_path, elsewhere):
    result = research(f"{QUESTION} See {model.url}/page", docs=[docs], run_id="a", depth="quick")
    cli("export", "a", tmp_path / "a.json")
    elsewhere()
    cli("import", tmp_path / "a.json")
    assert cli("replay", "a", "--out", tmp_path / "out").out == result.markdown


@pytest.mark.parametrize("taken", ["bridge", "Bridge"])
def test_an_id_in_use_is_refused(file, cli, model, docs, taken):
    research("What do tolls repay?", docs=[docs], run_id=taken, depth="quick")
    before = entries("payloads")
    assert "is in use" in cli("import", file).err
    assert entries("payloads") == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data.replace(b"184 metres", b"185 metres"), "checksum"),
        (lambda data: data[: len(data) // 2], "cut short"),
        (lambda data: data.replace(b'"format": 2', b'"format": 3', 1), "newer Sounding"),
        (lambda data: b"", "not an exported run"),
        (lambda data: b"[1]", "not an exported run"),
        (lambda data: b"\x80\x04\x95 a pickle", "not an exported run"),
        (lambda data: b"[" * 100_000, "not an exported run"),
        (lambda data: data[:-1] + b', "x": ' + b"[" * 99 + b"]" * 99 + b"}", "levels deep"),
    ],
)
def test_a_damaged_file_is_refused(file, cli, change, message):
    file.write_bytes(change(file.read_bytes()))
    assert message in refusal(cli, file)


def test_a_large_or_absent_file_is_refused(file, cli, monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", 1000)
    assert "over the limit" in refusal(cli, file)
    assert "Cannot read" in refusal(cli, file.with_name("absent"))
    assert "not a file" in refusal(cli, file.parent)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda c: c["payloads"].update({digest(c["state"]["spec"]): 1}), "the spec at spec/"),
        (lambda c: c["payloads"].pop(digest(c["state"]["brief"])), "is missing"),
        (lambda c: c["calls"].popitem(), "missing from the call records"),
        (lambda c: c["state"].update(markdown=ESCAPE), "Markdown differs"),
        (lambda c: c["state"].update(journal={"lc": 2}), "journal: "),
        (lambda c: c["run"].update(id="../bridge"), "Invalid run id"),
        (lambda c: c["run"].update(started=c["run"]["started"][:10] + ESCAPE), "timestamp"),
        (lambda c: c["run"]["settings"].update(limits={ESCAPE: 1}), "not a valid"),
    ],
)
def test_a_fresh_checksum_does_not_get_a_file_through(file, cli, change, message):
    forge(file, change)
    error = refusal(cli, file)
    assert message in error
    assert not re.search("[\x1b\x07\x9b]", error)


def test_a_journal_that_doubles_at_each_level_is_read_once(file, cli):
    def nest(contents):
        key = contents["state"]["journal"][0]["events"]
        for _ in range(2000):
            steps = {"kind": "steps", "path": "", "cause": "", "batches": [key, key]}
            batch = {"events": [steps]}
            contents["payloads"][key := digest(batch)] = batch
        contents["state"]["journal"].append({"step": "", "summary": "", "events": key})

    forge(file, nest)
    assert cli("import", file).code == 0
    assert cli("audit", "bridge").out.count("F1: It omits the ferry.") == 1


@pytest.mark.parametrize("job", ["", "researcher", "writer"])
def test_nothing_in_a_file_acts_on_the_importers_machine(
    job, model, docs, cli, tmp_path, elsewhere
):
    """The run is complete, partial or failed, and its header points at the importer's things."""
    model.script[job] = lambda call: Response(401 if job == "writer" else 400, "no")
    research(QUESTION, docs=[docs], run_id="theirs", depth="quick")
    cli("export", "theirs", file := tmp_path / "theirs.json")
    model.script.clear()
    elsewhere()
    mine = research(QUESTION, docs=[docs], run_id="mine", depth="quick")
    trap = tmp_path / "trap"

    def point(contents):
        contents["run"] |= {"out": str(trap), "thread": "mine", "supplied": [], "formats": ["pdf"]}
        paths = {"docs": [str(docs)], "mcp_file": str(trap), "model": f"{trap}.gguf"}
        contents["run"]["settings"] |= {**paths, "models": {"writer": f"{trap}.gguf"}}
        contents["state"] |= {"branch:to:router": None, "__pregel_tasks": ["router"]}

    forge(file, point)
    assert cli("import", file).code == 0
    header = json.dumps(dict(entries("runs"))["theirs"])
    assert not any(word in header for word in (str(trap), str(docs), "mine", "pdf"))
    calls = len(model.calls)
    assert cli("resume", "theirs").code == (2 if job else 0)
    assert cli("follow-up", "theirs", "And the tolls?").code == 2
    cli("replay", "theirs", "--out", tmp_path / "again")
    assert len(model.calls) == calls
    assert not trap.exists()
    assert cli("delete", "theirs").code == 0
    assert cli("audit", "mine", "--verify").code == 0
    assert cli("resume", "mine").out == mine.markdown


def test_an_altered_run_is_not_exported(run, cli, tmp_path):
    rewrite("bridge", {**dict(entries("runs"))["bridge"], "question": "Another?"})
    assert cli("export", "bridge", tmp_path / "run.json").code == 1
    assert not (tmp_path / "run.json").exists()


def test_export_replaces_only_an_earlier_export(run, cli, tmp_path):
    assert cli("export", "bridge", home() / "runs.sqlite").code == 2
    assert cli("export", "bridge", tmp_path).code == 2
    assert [cli("export", "bridge", tmp_path / "run.json").code for _ in range(2)] == [0, 0]
