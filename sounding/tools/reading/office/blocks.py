"""Anydoc's document model as a draft's blocks."""

import re
from collections.abc import Iterable, Sequence
from typing import cast

import anydoc

from sounding.domain.errors import UnreadableError
from sounding.domain.text import squeeze
from sounding.tools.reading.draft import TICK_BOXES, Draft, Kind
from sounding.tools.reading.fields import spell_number
from sounding.tools.reading.formats import ENCRYPTED
from sounding.tools.reading.grids import label_columns

MARK = "\ufdd0"
"""A noncharacter. It opens text that was put into a file to recognise a place in it afterwards."""

_UPRIGHT = re.compile(r"\\(?:mathrm|text)\{([^{}]*)\}|\\(?:left|right)\b")
_PLAIN_FRACTION = re.compile(r"\\frac\{([\w.]+)\}\{([\w.]+)\}")
_BRACED_NUMBER = re.compile(r"\{(\d+)\}(?=\^)|(?<=\^)\{([-−]?\d+)\}")
_STYLES = {"lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}


def convert(data: bytes, uri: str, kind: str) -> anydoc.Document:
    """`to_document` has no hosted mode: the file stays on this machine."""
    try:
        return anydoc.to_document(data, cast(anydoc.Format, kind))
    except anydoc.EncryptedError as error:
        raise UnreadableError(uri, ENCRYPTED) from error
    except anydoc.ResourceLimitError as error:
        raise UnreadableError(uri, f"it is too large ({error.limit})") from error


def write_document(draft: Draft, document: anydoc.Document) -> None:
    """Footnotes follow the text. A marked paragraph opens a slide and gives its locator."""
    locator = ""
    for block in document.blocks:
        if block.kind == "paragraph" and (text := join_inlines(block.content)).startswith(MARK):
            locator = text[1:]
            draft.close()
        else:
            _write(draft, [block], "item" if locator else "prose", locator)
    draft.close()
    for note in document.notes:
        _write(draft, note.blocks, "prose", "")


def read_grid(table: anydoc.Table) -> list[list[str]]:
    """A merged cell is repeated in each row that it covers, and in each column if it is a name."""
    rows: list[list[str]] = []
    for number, slots in enumerate(table.grid):
        row: list[str] = []
        rows.append(row)
        for at, slot in enumerate(slots):
            if cell := slot.cell:
                row.append(squeeze(" ".join(_flatten(cell.blocks))))
            elif slot.origin_col == at and (slot.origin_row or 0) < number:
                row.append(rows[slot.origin_row or 0][at])
            else:
                row.append("")
    return rows


def join_inlines(inlines: Sequence[anydoc.Inline] | None, with_pictures: bool = False) -> str:
    """The text without what is struck out."""
    parts = []
    for inline in inlines or ():
        match inline.kind:
            case "text" if not ((style := inline.style) and style.strike):
                parts.append(inline.text or "")
            case "link":
                parts.append(join_inlines(inline.content))
            case "math":
                parts.append(_simplify_latex(inline.text or ""))
            case "checkbox":
                parts.append(TICK_BOXES[bool(inline.checked)])
            case "line_break":
                parts.append("\n")
            case "image" if with_pictures:
                parts.append(inline.alt or "")
    return "".join(parts)


def _write(
    draft: Draft, blocks: Iterable[anydoc.Block], kind: Kind, locator: str, number: str = ""
) -> None:
    for block in blocks:
        if block.kind == "heading":
            draft.heading(block.level or 1, number + join_inlines(block.content), locator)
        elif block.kind == "code_block":
            draft.add(block.text or "", "code", locator)
        elif block.kind == "block_quote":
            _write(draft, block.blocks or (), "prose", locator)
        elif listing := block.list:
            for at, item in enumerate(listing.items):
                _write(draft, item.blocks, "item", locator, _number(listing, item, at))
        elif table := block.table:
            _write_table(draft, table, kind, locator)
        elif (text := _text(block)).strip():
            draft.add(number + text, kind, locator)
        number = ""


def _write_table(draft: Draft, table: anydoc.Table, kind: Kind, locator: str) -> None:
    grid = table.grid
    if table.kind == "layout" or all(len(row) < 2 for row in grid):
        for cell in (slot.cell for row in grid for slot in row):
            _write(draft, cell.blocks if cell else (), kind, locator)
        return
    rows = read_grid(table)
    names, depth = label_columns(rows)
    draft.table(((row, locator) for row in (names, *rows[depth:])), depth > 0)


def _text(block: anydoc.Block) -> str:
    return (
        _simplify_latex(block.text or "") if block.kind == "math" else join_inlines(block.content)
    )


def _flatten(blocks: Iterable[anydoc.Block]) -> Iterable[str]:
    """A cell's text. An icon that stands alone is read by its description."""
    for block in blocks:
        if listing := block.list:
            for at, item in enumerate(listing.items):
                yield from (_number(listing, item, at), *_flatten(item.blocks))
        elif table := block.table:
            yield from (" | ".join(row) for row in read_grid(table))
        elif block.kind == "block_quote":
            yield from _flatten(block.blocks or ())
        else:
            yield _text(block).strip() or block.text or join_inlines(block.content, True)


def _number(listing: anydoc.List, item: anydoc.ListItem, at: int) -> str:
    """A clause's number as it is printed, since other clauses refer to it."""
    if listing.marker == "bullet":
        return ""
    if item.marker_label:
        return f"{item.marker_label} "
    return spell_number(listing.start + at, _STYLES.get(listing.marker, "1"))


def _simplify_latex(formula: str) -> str:
    """LaTeX without its typography, so that 10^-4 is spelled as in any other source."""
    formula = re.sub(r"\\times ?", "×", formula)
    formula = _UPRIGHT.sub(
        lambda each: f" {each[1]}" if (each[1] or "").isalpha() else each[1] or "", formula
    )
    formula = _PLAIN_FRACTION.sub(r" \1/\2", formula)
    return _BRACED_NUMBER.sub(lambda each: each[1] or each[2], formula)
