"""What a page shows besides its text: lines that may strike text out, and filled-in forms."""

import ctypes
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pypdfium2
from pypdfium2 import raw

from sounding.tools.reading.draft import TICK_BOXES

Box = tuple[float, float, float, float]
"""Left, bottom, right and top."""

_THICKEST_RULE = 3
_MOST_RULES = 5000
_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)


def find_strikes(page: pypdfium2.PdfPage) -> list[Box]:
    """Thin drawn lines, and the areas of strike-out annotations."""
    found: list[Box] = []
    handle, edges = page.raw, [ctypes.c_float() for _ in range(4)]
    for at in range(raw.FPDFPage_CountObjects(handle)):
        drawn = raw.FPDFPage_GetObject(handle, at)
        if raw.FPDFPageObj_GetType(drawn) == raw.FPDF_PAGEOBJ_PATH:
            raw.FPDFPageObj_GetBounds(drawn, *edges)
            left, bottom, right, top = (edge.value for edge in edges)
            if min(right - left, top - bottom) <= _THICKEST_RULE < max(right - left, top - bottom):
                found.append((left, bottom, right, top))
    quad = raw.FS_QUADPOINTSF()
    for note in _find_annotations(page, raw.FPDF_ANNOT_STRIKEOUT):
        for at in range(raw.FPDFAnnot_CountAttachmentPoints(note)):
            raw.FPDFAnnot_GetAttachmentPoints(note, at, quad)
            xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
            found.append((min(xs), min(ys), max(xs), max(ys)))
    return found[:_MOST_RULES]


def read_form(page: pypdfium2.PdfPage) -> Iterator[tuple[str, Box]]:
    """The values of the page's form fields, and text that was typed onto it."""
    form = page.formenv
    for field in _find_annotations(page, raw.FPDF_ANNOT_WIDGET) if form else ():
        kind = raw.FPDFAnnot_GetFormFieldType(form, field)
        if kind in _TICKED:
            yield TICK_BOXES[bool(raw.FPDFAnnot_IsChecked(form, field))], _find_box(field)
        elif not raw.FPDFAnnot_GetFormFieldFlags(form, field) & raw.FPDF_FORMFLAG_TEXT_PASSWORD:
            yield (
                _read_text(partial(raw.FPDFAnnot_GetFormFieldValue, form, field)),
                _find_box(field),
            )
    for note in _find_annotations(page, raw.FPDF_ANNOT_FREETEXT):
        yield _read_text(partial(raw.FPDFAnnot_GetStringValue, note, b"Contents")), _find_box(note)


def _find_annotations(page: pypdfium2.PdfPage, subtype: int) -> Iterator[Any]:
    for at in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, at)
        try:
            is_hidden = raw.FPDFAnnot_GetFlags(note) & raw.FPDF_ANNOT_FLAG_HIDDEN
            if raw.FPDFAnnot_GetSubtype(note) == subtype and not is_hidden:
                yield note
        finally:
            raw.FPDFPage_CloseAnnot(note)


def _find_box(note: Any) -> Box:
    box = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(note, box)
    return box.left, min(box.bottom, box.top), box.right, max(box.bottom, box.top)


def _read_text(fill: Callable[[Any, int], int]) -> str:
    size = fill(None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    fill(buffer, size)
    return " ".join(bytes(buffer).decode("utf-16-le", "replace").rstrip("\0").split())
