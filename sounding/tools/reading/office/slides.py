"""Rewriting a PPTX file into what its audience sees, with a mark at the start of each slide."""

from lxml import etree
from lxml.etree import _Element as Element

from sounding.tools.reading.draft import Draft
from sounding.tools.reading.office.blocks import MARK
from sounding.tools.reading.office.charts import rewrite_charts
from sounding.tools.reading.office.shapes import Box, sort_by_position
from sounding.tools.reading.package import Package, find_relationship
from sounding.tools.reading.runs import decode_symbols, mark_raised

_SHAPES = ("{*}sp", "{*}grpSp", "{*}graphicFrame", "{*}pic", "{*}AlternateContent")
_MARK_SHAPE = (
    '<sp xmlns="{}" xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main">'
    "<txBody><a:p><a:r><a:t>{}</a:t></a:r></a:p></txBody></sp>"
)


def prepare(data: bytes, draft: Draft) -> bytes:
    package = Package(data)
    targets = package.read_relationships("ppt/presentation.xml")
    entries = package.edit("ppt/presentation.xml").findall("{*}sldIdLst/{*}sldId")
    hidden = []
    for number, entry in enumerate(entries, 1):
        slide = package.edit(targets[find_relationship(entry)])
        if slide.get("show") in ("0", "false") and (listing := entry.getparent()) is not None:
            hidden.append(str(number))
            listing.remove(entry)
        elif (shapes := slide.find(".//{*}spTree")) is not None:
            _rewrite_runs(slide)
            for group in (shapes, *shapes.iter("{*}grpSp")):
                group.extend(_sort_shapes(list(group.iterchildren(*_SHAPES))))
            mark = _MARK_SHAPE.format(etree.QName(shapes).namespace, f"{MARK}slide {number}")
            shapes.insert(0, etree.fromstring(mark))
    rewrite_charts(package)
    if hidden:
        draft.unread(f"hidden slides are left out: {', '.join(hidden)}")
    if any(name.startswith("ppt/charts/chartEx") for name in package.names):
        draft.unread("a chart is of a kind that cannot be read")
    return package.save()


def _rewrite_runs(slide: Element) -> None:
    for paragraph in slide.iter("{*}p"):
        was_raised = False
        for run in paragraph.iterfind("{*}r"):
            text, properties = run.find("{*}t"), run.find("{*}rPr")
            is_raised = properties is not None and properties.get("baseline", "0")[0] not in "-0"
            if text is not None and properties is not None:
                if (font := properties.find("{*}latin")) is not None:
                    text.text = decode_symbols(text.text or "", font.get("typeface", ""))
                if is_raised and not was_raised:
                    text.text = mark_raised(text.text or "")
            was_raised = is_raised


def _sort_shapes(shapes: list[Element]) -> list[Element]:
    """The title, then what the layout places, then the rest by where it stands."""
    titles = [each for each in shapes if _is_title(each)]
    boxes = {each: _find_box(each) for each in shapes if each not in titles}
    placed = {each: box for each, box in boxes.items() if box}
    return [*titles, *(each for each in boxes if each not in placed), *sort_by_position(placed)]


def _is_title(shape: Element) -> bool:
    holder = shape.find("*/{*}nvPr/{*}ph")
    return holder is not None and holder.get("type") in ("title", "ctrTitle")


def _find_box(shape: Element) -> Box | None:
    corner, size = shape.find(".//{*}xfrm/{*}off"), shape.find(".//{*}xfrm/{*}ext")
    if corner is None or size is None:
        return None
    left, top = int(corner.get("x", 0)), int(corner.get("y", 0))
    return left, top, left + int(size.get("cx", 0)), top + int(size.get("cy", 0))
