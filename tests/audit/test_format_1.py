"""format_1.json was exported by the first release, from the eventful run of the scripted model.

Never make it again: a change that fails here breaks the runs that users have stored.
"""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from sounding import prompts
from sounding.domain.base import digest
from sounding.domain.report import Report
from sounding.domain.run import METHOD
from sounding.home import home
from sounding.publish import write

FILE = Path(__file__).with_name("format_1.json")
CONTENTS = json.loads(FILE.read_bytes())["contents"]
REPORT = CONTENTS["payloads"][CONTENTS["state"]["report"]]


@pytest.fixture(autouse=True)
def imported(own_home, cli):
    assert cli("import", FILE).out == "bridge\n"


def holds(new, old):
    """Whether everything old is still there. A later release may add fields."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_it_is_listed_and_intact(cli):
    assert cli("runs").out.split()[:2] == ["bridge", "complete"]
    shown = cli("audit", "bridge", "--verify", "--json")
    assert (shown.code, shown.data["faults"]) == (0, [])
    assert shown.data["checked"]["payloads"] == len(CONTENTS["payloads"])
    assert shown.data["checked"]["calls"] == len(CONTENTS["calls"])


def test_it_is_audited_down_to_each_claim(cli):
    assert cli("audit", "bridge").code == 0
    account = cli("audit", "bridge", "--json").data
    assert all(account[key] for key in ("roadmaps", "queries", "specs", "edits", "roles"))
    claims = [claim for _, claim in Report.model_validate(REPORT).claims()]
    assert "Traffic grew by 4,000 vehicles a day." in [claim.text for claim in claims]
    for claim in claims:
        trail = cli("audit", "bridge", "--why", claim.id).out
        assert claim.text in trail
        assert "Decision at plan/" in trail


def test_its_report_opens_whole(cli, tmp_path):
    assert cli("resume", "bridge", "--out", tmp_path).out == CONTENTS["state"]["markdown"]
    assert holds(json.loads((tmp_path / "report.json").read_bytes()), REPORT)
    assert write(Report.model_validate(REPORT), tmp_path, ["bib", "csl"])


def test_it_can_be_passed_on(cli, tmp_path):
    assert cli("export", "bridge", tmp_path / "run.json").code == 0
    assert holds(json.loads((tmp_path / "run.json").read_bytes())["contents"], CONTENTS)


def test_its_replay_is_the_stored_report_and_says_so(cli, tmp_path):
    shown = cli("replay", "bridge", "--out", tmp_path)
    assert (shown.code, shown.out) == (0, CONTENTS["state"]["markdown"])
    assert (tmp_path / "report.md").read_text("utf-8") == shown.out
    assert "Another release made this run" in shown.err


def test_it_is_not_replayed_once_altered(cli, tmp_path):
    with closing(sqlite3.connect(home() / "runs.sqlite")) as database, database:
        database.execute("UPDATE store SET value = replace(value, '4,000', '9,000')")
    shown = cli("replay", "bridge", "--out", tmp_path)
    assert shown.code == 1 and "not intact" in shown.err
    assert not (tmp_path / "report.md").exists()


def test_prompts_do_not_change_within_a_method():
    """When this fails, raise METHOD, and keep the earlier wording for runs of earlier methods."""
    texts = {n: t for n, t in prompts.load().items() if not n.startswith(("dataset_", "judge_"))}
    assert (METHOD, digest(texts)[:12]) == (2, "387c7274920d")
