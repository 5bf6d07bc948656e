"""A first report, and scripts for the calls that revise it."""

import re

from tests.runs import run
from tests.scripted import line, outline, paragraph

TITLES = ("Building", "Paying", "Traffic")
COST = "The Halvik bridge cost 1,200,000 crowns for each metre of its length."
LOAN = "Tolls are expected to repay the loan by 2041."
REWORDED = "The loan is expected to be repaid from tolls by 2041."


def first_report(model, docs, **options):
    model.script["spec_writer"] = lambda call: outline(*TITLES)
    result = run(docs, **options)
    model.calls.clear()
    return result


def jobs(model):
    return [call.job for call in model.calls]


def planning(orders=None, **fields):
    """Keeps the report's order. `orders` gives a section's instruction or fields, by its title."""

    def script(call):
        sections = []
        for id_, title in re.findall(r"^- (\S+) (.*) \(\d+ words", call.user, re.MULTILINE):
            order = (orders or {}).get(title, (orders or {}).get("*", ""))
            order = order if isinstance(order, dict) else {"instruction": order}
            sections.append({"holds": [id_], **order})
        return {"sections": sections, **fields}

    return script


def shown(call):
    """The editor's sentences, as (name, cites, text)."""
    pattern = r"\[(s\d+) \w+([^]]*)\] (.*?)(?= \[s\d+ | \| |$)"
    return [(n, c.split(), t) for n, c, t in re.findall(pattern, call.user, re.MULTILINE)]


def replacing(old, new, cites=True):
    def script(call):
        patches = [
            {"sentence": name, "content": [line(new, *(labels if cites else ()))]}
            for name, labels, text in shown(call)
            if text == old
        ]
        return {"sentences": patches, "blocks": []}

    return script


def rewriting(change):
    """Puts one paragraph in the place of the section's first block."""

    def script(call):
        lines = [line(change(text), *cites) for _, cites, text in shown(call)]
        block = {"block": call.elements("block")[0][0]["id"], "place": "instead"}
        return {"sentences": [], "blocks": [{**block, "content": [paragraph(*lines)]}]}

    return script


def sentences(result):
    return [(s.text, s.kind) for section in result.report.sections for s in section.sentences]


def changes(result):
    return [(c.kind, c.title) for c in result.report.changes if c.kind != "kept"]


def rewording():
    """Scripts for a first report, and for a revision that rewords its sentence on the loan."""
    return {
        "spec_writer": lambda call: outline(*TITLES),
        "revision_planner": planning({"Paying": "Reword the loan."}),
        "section_editor": replacing(LOAN, REWORDED),
    }
