"""Cells of an XLSX file that do not hold what they seem to: rich text and unsaved results."""

from lxml.etree import _Element as Element

from sounding.tools.reading.runs import mark_raised

ON = ("1", "true")


def is_stale(book: Element) -> bool:
    """Whether the workbook asks to be calculated when it is opened."""
    return any(each.get("fullCalcOnLoad") in ON for each in book.iter("{*}calcPr"))


def clear_uncalculated(cells: Element, is_stale: bool) -> list[Element]:
    """Programs that write formulas without calculating them save no value, or 0."""
    found = []
    for cell in cells.findall("*/*/{*}f/.."):
        value = cell.findtext("{*}v") or ""
        if (is_stale and value == "0") or not (value or cell.get("t") == "str"):
            cell[:] = []
            found.append(cell)
    return found


def is_struck(font: Element) -> bool:
    return any(each.get("val", "1") in ON for each in font.iterfind("{*}strike"))


def rewrite_rich_text(part: Element) -> None:
    for font in part.iter("{*}rPr"):
        if (text := font.getnext()) is not None:
            if is_struck(font):
                text.text = ""
            elif font.find("{*}vertAlign[@val='superscript']") is not None:
                text.text = mark_raised(text.text or "")
