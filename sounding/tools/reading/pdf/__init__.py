"""PDF, from the characters and positions that PDFium finds."""

import re
from collections.abc import Sequence
from contextlib import closing

import pypdfium2
from pypdfium2 import raw

from sounding.domain.documents import Document
from sounding.domain.errors import UnreadableError
from sounding.domain.text import squeeze
from sounding.tools.reading.draft import Draft, clean
from sounding.tools.reading.fields import author_names
from sounding.tools.reading.formats import ENCRYPTED
from sounding.tools.reading.pdf import ocr, order
from sounding.tools.reading.pdf.lines import Line
from sounding.tools.reading.pdf.page import read_lines
from sounding.tools.reading.pdf.paragraphs import (
    Paragraph,
    body_size,
    join_sentences,
    mend_hyphens,
    paragraphs,
)
from sounding.tools.reading.pdf.tables import CAPTION
from sounding.tools.reading.standing import find_date

_STAMP = 80
"""A page-sized picture with fewer characters than this is a scan with a stamp on it."""
_NO_TITLE = re.compile(r"untitled|microsoft |powerpoint |slide \d|.*\.[a-z]{3,4}\Z|\S*\Z", re.I)
_TITLE = re.compile(r"(?!arXiv:).{3,250}[^.。,，]", re.DOTALL)
_NUMBERING = re.compile(r"(?:\d+|[A-Z])((?:\.\d+)*)\.? ")
_UNMAPPED = re.compile("[\x00\x01\x03-\x1f\ue000-\uf8ff\ufffd]")
_HOW_TO_SCAN = "to use OCR, install tesseract and set SOUNDING_OCR=eng"


def read(data: bytes, uri: str, ocr_languages: str) -> Document:
    with closing(_open(data, uri)) as pdf:
        pdf.init_forms()
        pages, scans = _pages(pdf)
        size = body_size(pages)
        found = [
            list(paragraphs(order.in_reading_order(lines)))
            for lines in order.without_furniture(pages)
        ]
        if ocr_languages:
            for at in scans:
                with closing(pdf[at]) as page:
                    found[at] = ocr.recognise(page, ocr_languages, uri)
            scans = []
        elif scans and not any(lines for at, lines in enumerate(pages) if at not in scans):
            raise UnreadableError(uri, f"it is a scan with no text layer; {_HOW_TO_SCAN}")
        in_order = [each for page in found for each in page]
        join_sentences(in_order, size)
        mend_hyphens(in_order)
        draft = _described(uri, pdf, found[0] if found else [], size)
        draft.published = find_date([line.text for line in pages[0]] if pages else [])
    for number, page in enumerate(found, 1):
        for each in page:
            _write(draft, each, size, f"p. {number}")
    if scans:
        numbers = ", ".join(str(at + 1) for at in scans[:12]) + ", …" * (len(scans) > 12)
        draft.unread(f"no text layer on p. {numbers}; {_HOW_TO_SCAN}")
    return draft.finish()


def _open(data: bytes, uri: str) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnreadableError(uri, ENCRYPTED) from error
        raise UnreadableError(uri, "it is corrupt or was cut short") from error


def _pages(pdf: pypdfium2.PdfDocument) -> tuple[list[list[Line]], list[int]]:
    """Each page's lines, and the indexes of the pages whose words are only pictures."""
    pages, scans = [], []
    for at in range(len(pdf)):
        with closing(pdf[at]) as page:
            lines = read_lines(page)
            text = "".join(line.text for line in lines)
            is_garbled = len(_UNMAPPED.findall(text)) > len(text) / 2
            if is_garbled or (len(text) < _STAMP and _is_picture(page, bool(text))):
                scans.append(at)
            pages.append([] if is_garbled else lines)
    return pages, scans


def _is_picture(page: pypdfium2.PdfPage, has_text: bool) -> bool:
    width, height = page.get_size()
    bounds = [each.get_bounds() for each in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(area > 0.8 * width * height) if has_text else bool(bounds)


def _described(
    uri: str, pdf: pypdfium2.PdfDocument, first_page: Sequence[Paragraph], size: float
) -> Draft:
    title = _property(pdf, "Title")
    if _NO_TITLE.match(title):
        large = [
            each
            for each in first_page[:8]
            if each.size > 1.15 * size
            and _TITLE.fullmatch(each.text)
            and not CAPTION.match(each.text)
        ]
        title = squeeze(max(large, key=lambda each: each.size).text) if large else ""
    draft = Draft(uri, title)
    draft.authors = author_names(_property(pdf, "Author"))
    return draft


def _property(pdf: pypdfium2.PdfDocument, name: str) -> str:
    try:
        return squeeze(clean(pdf.get_metadata_value(name)))
    except UnicodeDecodeError:
        return ""


def _write(draft: Draft, paragraph: Paragraph, size: float, locator: str) -> None:
    text = paragraph.text
    stands_out = paragraph.size > 1.15 * size or (paragraph.is_bold and paragraph.size > 0.9 * size)
    if paragraph.rows:
        draft.table(((row, locator) for row in paragraph.rows), has_header=False)
    elif paragraph.is_item:
        draft.add(text, "item", locator)
    elif stands_out and 2 < len(text) < 120 and text[-1] not in ".,;。" and not text.islower():
        numbering = _NUMBERING.match(text)
        plain_level = 1 if paragraph.size > 1.08 * size else 4
        draft.heading(numbering[1].count(".") + 1 if numbering else plain_level, text, locator)
    else:
        draft.add(text, "prose", locator)
