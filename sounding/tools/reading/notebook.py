"""Jupyter notebooks: each cell's text or code, and what the code printed."""

import json
from typing import Any

from sounding.domain.documents import Document
from sounding.tools.reading import markdown
from sounding.tools.reading.draft import Draft
from sounding.tools.reading.html.blocks import blocks
from sounding.tools.reading.html.tree import parse


def read(text: str, uri: str) -> Document:
    draft = Draft(uri)
    for number, cell in enumerate(json.loads(text)["cells"], 1):
        locator, source = f"cell {number}", "".join(cell["source"])
        if cell["cell_type"] == "markdown":
            markdown.write(draft, source, locator)
        else:
            draft.add(source, "code", locator)
        for output in cell.get("outputs", ()):
            _write_output(draft, output, locator)
    return draft.finish()


def _write_output(draft: Draft, output: dict[str, Any], locator: str) -> None:
    shown = output.get("data", {})
    tables = [each for each in blocks(parse("".join(shown.get("text/html", "")))) if each.rows]
    for table in tables:
        draft.table(((row, locator) for row in table.rows), table.has_header)
    if output["output_type"] == "error":
        draft.add(f"{output['ename']}: {output['evalue']}", "code", locator)
    elif not tables and not any(kind.startswith("image/") for kind in shown):
        draft.add("".join(output.get("text") or shown.get("text/plain", "")), "code", locator)
