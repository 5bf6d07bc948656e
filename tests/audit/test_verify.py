"""The SQLite file is edited as a user might edit it, and --verify must name what changed."""

import json
import random

import pytest
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

from sounding.domain.base import digest
from sounding.publish import to_markdown
from tests.audit.runs import database, entries, rewrite

TOP = "FROM checkpoints WHERE checkpoint_ns = '' ORDER BY checkpoint_id DESC"


@pytest.fixture
def faults(run, cli):
    def verify():
        shown = cli("audit", "bridge", "--verify", "--json")
        assert (shown.code, shown.data["intact"]) == (1, False)
        assert cli("audit", "bridge").code in (0, 1)
        return "\n".join(shown.data["faults"])

    return verify


def change_state(change, back=0):
    serde = JsonPlusSerializer()
    with database() as db:
        query = f"SELECT checkpoint_id, type, checkpoint {TOP} LIMIT 1 OFFSET {back}"
        id_, *typed = db.execute(query).fetchone()
        checkpoint = serde.loads_typed(typed)
        change(checkpoint["channel_values"])
        _, data = serde.dumps_typed(checkpoint)
        db.execute("UPDATE checkpoints SET checkpoint = ? WHERE checkpoint_id = ?", [data, id_])


def rehash(key, value):
    """Alter a payload, and then every hash that depends on it."""
    todo = [(key, value)]
    while todo:
        old, value = todo.pop()
        new = digest(value)
        rewrite(old, value)
        with database() as db:
            db.execute("UPDATE store SET key = ? WHERE key = ?", [new, old])
            rows = db.execute("SELECT rowid, checkpoint FROM checkpoints").fetchall()
            for rowid, data in rows:
                swap = data.replace(old.encode(), new.encode())
                db.execute("UPDATE checkpoints SET checkpoint = ? WHERE rowid = ?", [swap, rowid])
        for holder, held in entries("payloads"):
            if old in (text := json.dumps(held)):
                todo.append((holder, json.loads(text.replace(old, new))))


def payload(test):
    return next((k, v) for k, v in entries("payloads") if isinstance(v, dict) and test(v))


def test_an_untouched_run_is_intact(run, cli):
    shown = cli("audit", "bridge", "--verify")
    assert shown.code == 0
    assert f"{len(entries('payloads'))} payloads, {len(entries('calls'))} calls" in shown.out


def test_a_release_that_renders_otherwise_finds_the_run_intact(run, cli, monkeypatch, tmp_path):
    monkeypatch.setattr(
        "sounding.publish.markdown._write_heading", lambda level, title: title.upper()
    )
    assert to_markdown(run.report) != run.markdown
    assert cli("audit", "bridge", "--verify").code == 0
    assert cli("export", "bridge", tmp_path / "run.json").code == 0
    assert cli("delete", "bridge").code == 0
    assert cli("import", tmp_path / "run.json").code == 0


@pytest.mark.parametrize(
    ("part", "old", "new", "named"),
    [
        ("payloads", "184 metres", "185 metres", "construction.md (payload"),
        ("payloads", "Keep only the opening", "Keep it all", "the reply to the global_editor"),
        ("payloads", "approved", "rejected", "a batch of events"),
        ("payloads", "A scripted report", "A better report", "was altered"),
        ("payloads", "{", "[", "not JSON"),
        ("calls", 'input_tokens\\": ', 'input_tokens\\": 1', "usage differs"),
        ("calls", 'elapsed\\": ', 'elapsed\\": 1', "checksum"),
        ("calls", "actor", "agent", "is not a call record"),
        ("runs", "Halvik", "Orsund", "question in the run's header differs from that in the brief"),
        ("runs", "standard", "deep", "header does not match its checksum"),
        ("runs", "question", "query", "header of run bridge is damaged"),
        ("runs", "{", "", "header cannot be decoded"),
    ],
)
def test_search_and_replace(faults, part, old, new, named):
    with database() as db:
        edit = "UPDATE store SET value = replace(CAST(value AS TEXT), ?, ?) WHERE prefix LIKE ?"
        db.execute(edit, [old, new, f"%.{part}"])
    assert named in faults()


def test_a_lost_draft(faults):
    lose = "UPDATE store SET prefix = 'lost' WHERE CAST(value AS TEXT) LIKE ?"
    with database() as db:
        assert db.execute(lose, ['{"json":"{_"sections_": [{_"id_": _"summary%']).rowcount
    assert "the draft that the editors saw" in faults()


def test_one_changed_character_or_one_lost_row_anywhere_in_the_store(run, cli):
    chance = random.Random(1)
    with database() as db:
        rows = db.execute("SELECT prefix, key, value FROM store ORDER BY prefix, key").fetchall()
    for prefix, key, value in chance.sample(rows, 15):
        at = chance.choice([n for n, byte in enumerate(value) if chr(byte).isalnum()])
        changed = value[:at] + (b"7" if value[at] != ord("7") else b"8") + value[at + 1 :]
        for new in [(prefix, changed), ("lost", value), (prefix, value)]:
            with database() as db:
                db.execute("UPDATE store SET prefix = ?, value = ? WHERE key = ?", [*new, key])
            if new != (prefix, value):
                assert cli("audit", "bridge", "--verify").code, (new[0], value[:300])
    assert cli("audit", "bridge", "--verify").code == 0


@pytest.mark.parametrize(
    ("field", "named"),
    [
        ("path", "does not match its key"),
        ("request", "does not match its key"),
        ("actor", "differs from the journal in its actor"),
        ("reply", "differs from the journal in its reply"),
    ],
)
def test_a_call_record_with_a_fresh_checksum(faults, field, named):
    calls = entries("calls")
    key, call = next((key, call) for key, call in calls if call["actor"] == "planner")
    other = next(call for _, call in calls if call["actor"] == "writer")
    rewrite(key, {**call, field: other[field]})
    assert named in faults()


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda s: s.update(markdown=s["markdown"].replace("2041", "2031")), "Markdown differs"),
        (lambda s: s.update(status="partial"), "status differs"),
        (lambda s: s.update(report=""), "names no report"),
        (lambda s: s.update(report=s["brief"]), "cannot be checked"),
        (lambda s: s["report"].update(title="Another"), "that which was published"),
        (lambda s: s["spec"]["sections"].pop(), "spec differs"),
        (lambda s: s["journal"].pop(3), "journal does not continue"),
        (lambda s: s["journal"].reverse(), "journal does not continue"),
        (lambda s: s["journal"].clear(), "is not what the journal holds"),
        (lambda s: s["sections"].pop("S1.1"), "not in any verified section"),
        (lambda s: setattr(s["messages"][-1], "content", "Other"), "chat message"),
    ],
)
def test_the_last_checkpoint(faults, change, named):
    change_state(change)
    assert named in faults()


@pytest.mark.parametrize("channel", ["markdown", "messages"])
def test_the_last_steps_own_copy_of_the_report(faults, channel):
    with database() as db:
        rows = db.execute("SELECT rowid, value FROM writes WHERE channel = ?", [channel])
        for rowid, value in rows.fetchall():
            changed = value.replace(b"2041", b"2031")
            db.execute("UPDATE writes SET value = ? WHERE rowid = ?", [changed, rowid])
    assert "the last step wrote" in faults()


def test_an_earlier_checkpoint(faults):
    change_state(lambda state: state["journal"][0].update(summary="Other"), back=9)
    assert "journal does not continue" in faults()


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("DELETE FROM checkpoints", "checkpoints are missing"),
        (f"DELETE FROM checkpoints WHERE rowid = (SELECT rowid {TOP} LIMIT 1 OFFSET 5)", "before"),
        ("UPDATE checkpoints SET checkpoint = x'c1'", "cannot be decoded"),
        ("UPDATE checkpoints SET checkpoint = 'text'", "cannot be decoded"),
        ("UPDATE checkpoints SET parent_checkpoint_id = checkpoint_id", "before"),
    ],
)
def test_lost_checkpoints(faults, statement, named):
    with database() as db:
        db.execute(statement)
    assert named in faults()


def test_a_source_altered_with_all_its_hashes_no_longer_holds_its_quotes(faults):
    key, document = payload(lambda v: "segments" in v and "2041" in v["text"])
    rehash(key, {**document, "text": document["text"].replace("2041", "2031")})
    named = faults()
    assert "finance.txt differs from its stored text in its id, sha256" in named
    assert "finance.txt in its quote" in named


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ('"Tolls are expected', '"Tolls are unlikely', "is not what the Verifier passed"),
        ('"start": 0', '"start": 1', "is not what the journal holds"),
        ('"before": "', '"before": "Untrue: ', "context"),
        ("finance.txt", "audited.txt", "the report's source"),
    ],
)
def test_a_report_altered_with_all_its_hashes(faults, old, new, named):
    key, report = payload(lambda v: "run_id" in v and "context" in v)
    rehash(key, altered := json.loads(json.dumps(report).replace(old, new)))
    change_state(lambda state: state.update(report=altered))
    assert named in faults()
