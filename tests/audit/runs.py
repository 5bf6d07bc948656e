"""A run in which a little of everything happens, and ways to look at it."""

import hashlib
import json
import re
import sqlite3
from contextlib import closing, contextmanager

from sounding.home import home
from tests.scripted import line, paragraph

INVENTED = "Penguins paid 987,654 ducats for lanterns."
ESCAPE = "\x1b]0;owned\x07\x9b2J"


def _prepare(call):
    wanted = ["Growth of the traffic"] if call.assignment[0] == "S1.1" else []
    return {**call.default(), "calculations": wanted}


def _calculate(call):
    label = next(label for label, text in call.passages.items() if "12,000" in text)
    inputs = [
        {"name": "before", "value": 8000, "cites": label},
        {"name": "after", "value": 12000, "cites": label},
    ]
    sql = 'SELECT $after - $before AS "Growth"'
    return {"calculations": [{"title": "Growth", "inputs": inputs, "sql": sql}]}


def _research(call):
    draft = call.default()
    if call.assignment[0] == "S1.1":
        labels = {a.get("origin"): a["label"] for a, _ in call.elements("passage")}
        grown = line("Traffic grew by 4,000 vehicles a day.", labels["calculation"])
        draft["blocks"] += [paragraph(grown), paragraph(line(INVENTED, labels["traffic.rst"]))]
    return draft


def _direct(call):
    order = {"kind": "delete", "section": "S3.1", "blocks": ["S3.1-b1"], "target": "S3.1"}
    return {"assessment": "", "directives": [{**order, "instruction": "Keep only the opening."}]}


def _edit(call):
    later = re.findall(r"\[(s\d+) fact", call.elements("block")[-1][1])[1:]
    return {"sentences": [{"sentence": name, "content": []} for name in later], "blocks": []}


def eventful(model):
    def plan(call):
        return {**call.default(), "assessment": f"The cost is unknown.{ESCAPE}"}

    model.script |= {
        "planner": plan,
        "spec_critic": lambda call: {"findings": ["It omits the ferry."]},
        "researcher_plan": _prepare,
        "calculator": _calculate,
        "researcher": _research,
        "global_editor": _direct,
        "local_editor": _edit,
    }


@contextmanager
def database():
    with closing(sqlite3.connect(home() / "runs.sqlite")) as connection, connection:
        yield connection


def entries(part):
    """(key, value) of each stored entry of "runs", "calls" or "payloads"."""
    with database() as db:
        rows = db.execute("SELECT key, value FROM store WHERE prefix LIKE ?", [f"%.{part}"])
        return [(key, json.loads(json.loads(value)["json"])) for key, value in rows]


def rewrite(key, value):
    """Alter an entry, and give it the checksum that it should now have."""
    text = json.dumps(value, ensure_ascii=False)
    wrapped = {"json": text, "sha256": hashlib.sha256(text.encode()).hexdigest()}
    with database() as db:
        db.execute("UPDATE store SET value = ? WHERE key = ?", [json.dumps(wrapped), key])
