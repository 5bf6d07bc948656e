"""A few invented documents about an invented bridge, and what every sound report must satisfy."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sounding.api import audit, stored
from sounding.tools.reading import read_file

QUESTION = "How was the Halvik bridge built, what did it cost, and how much traffic does it carry?"

DOCUMENTS = {
    "construction.md": """# Building the Halvik bridge

The Halvik bridge was built between 2011 and 2016 across the Orsund strait. Its two concrete
towers rise 184 metres above the water. Engineers floated the steel deck out in 21 sections.

## Foundations

Each tower of the Halvik bridge stands on a caisson sunk to bedrock. Divers cleared the seabed
by hand where the current was too strong for dredgers.
""",
    "finance.txt": """Paying for the Halvik bridge

The Halvik bridge cost 1,200,000 crowns for each metre of its length. A state loan covered most of
the cost. Tolls are expected to repay the loan by 2041.
""",
    "traffic.rst": """Traffic on the Halvik bridge
============================

The Halvik bridge carried 8,000 vehicles a day in 2017. By 2023 its traffic had grown to
12,000 vehicles a day. Lorries make up 14% of the traffic on the bridge.
""",
    "garden.md": "# Roses\n\nPrune climbing roses in late winter, before their buds swell.\n",
}


TOLLS = "Tolls are expected to repay the loan by 2041."
LOAN = "A state loan covered most of the cost."
LORRIES = "Lorries make up 14% of the traffic on the bridge."
CARRIED = "The Halvik bridge carried 8,000 vehicles a day in 2017."


def write_corpus(folder, documents=DOCUMENTS):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in documents.items():
        (folder / name).write_text(text, "utf-8")
    return folder


def assert_verifies(run_id):
    """The stored run passes `sounding audit --verify`."""

    async def verify():
        async with stored.opened() as storage:
            return await audit.verify(storage, run_id)

    with ThreadPoolExecutor(1) as thread:  # the caller may be in an event loop
        faults = thread.submit(asyncio.run, verify()).result().faults
    assert not faults, faults


def assert_sound(result):
    """Every claim is checked and cited, every quote is its span, and markers match entries."""
    assert_verifies(result.run_id)
    report = result.report
    evidence = {each.id: each for each in report.evidence}
    sources = {source.id: source for source in report.sources}
    claims = [claim for _, claim in report.claims()]
    assert claims
    assert len({claim.id for claim in claims}) == len(claims)
    for claim in claims:
        assert claim.checked
        assert claim.evidence
        assert set(claim.evidence) <= set(evidence)
    for each in evidence.values():
        source = sources[each.source]
        if source.kind == "file":
            assert read_file(Path(source.uri)).text[each.start : each.end] == each.quote
    assert {each.source for each in evidence.values()} == set(sources)
    body, _, rest = result.markdown.rpartition(f"## {report.labels.get('sources', 'Sources')}\n")
    entries = re.findall(r"^\[(\d+)\] ", rest, re.MULTILINE)
    assert entries == [str(number) for number in range(1, len(entries) + 1)]
    assert set(re.findall(r"(?<!\\)\[(\d+)[],]", body)) <= set(entries)
