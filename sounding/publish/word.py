"""report.docx. Each marker is a link to a bookmark on its entry."""

from collections.abc import Iterable
from datetime import datetime
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.oxml.ns import qn
from docx.parts.numbering import NumberingPart
from docx.shared import Emu, Inches, Pt
from docx.text.paragraph import Paragraph

from sounding.domain.report import Report
from sounding.domain.run import ExportOptions
from sounding.publish.layout import Layout
from sounding.publish.page import Body, Entry, Run, Span
from sounding.publish.tables import share_width
from sounding.publish.typography import one_line, space_between
from sounding.publish.word_template import create_document, make_element, open_template

_LONGEST_PROPERTY = 255
_UNBROKEN_ROWS = 12
"""A table of up to this many rows is kept on one page."""


def to_docx(report: Report, options: ExportOptions) -> bytes:
    layout = Layout(report, citation_style=options.citation_style)
    page, language = layout.page(), one_line(report.language)
    document = open_template(options.template) if options.template else create_document(language)
    _set_properties(document, page.title, datetime.fromisoformat(report.date))
    document.add_heading(page.title, 0)
    document.add_paragraph().add_run(page.date, "Aside")
    for notice in page.notices:
        document.add_paragraph(notice, "Quote")
    for part in page.parts:
        document.add_heading(part.title, part.level)
        for body in part.bodies:
            _add_body(document, body, part.level, language)
    if page.limits:
        document.add_heading(page.limits_title, 1)
    _add_list(document, Body("list", tuple((Span((Run(item),)),) for item in page.limits)))
    if page.entries:
        document.add_heading(page.sources_title, 1)
    for entry in page.entries:
        _add_entry(document, entry)
    if options.appendix and (calculations := [entry for entry in page.entries if entry.listing]):
        document.add_heading(layout.translate("appendix"), 1)
        for entry in calculations:
            document.add_heading(f"{entry.label} {entry.title}".strip(), 2)
            document.add_paragraph(entry.listing, "Code")
    return _save_without_times(document)


def _set_properties(document: Document, title: str, date: datetime) -> None:
    properties = document.core_properties
    properties.title = title[:_LONGEST_PROPERTY]
    properties.author = "Sounding"
    properties.comments = properties.last_modified_by = ""
    properties.created = properties.modified = date


def _add_body(document: Document, body: Body, level: int, language: str) -> None:
    if body.caption:
        caption = _add_spans(document.add_paragraph(style="Caption"), [body.caption])
        caption.paragraph_format.keep_with_next = True
    if body.kind in ("list", "steps"):
        _add_list(document, body)
    elif body.kind in ("table", "chart"):
        if not _add_chart(document, body, language):
            _add_table(document, body)
    elif body.kind == "code":
        code = document.add_paragraph("\n".join(row[0].text for row in body.rows), "Code")
        code.paragraph_format.keep_with_next = True
    else:
        style = f"Heading {level + 1}" if body.kind == "subheading" else None
        for row in body.rows:
            _add_spans(document.add_paragraph(style=style), row)
    if body.note:
        _add_spans(document.add_paragraph(), [body.note], "Aside")
    elif body.kind == "table":
        spacer = document.add_paragraph().paragraph_format
        spacer.space_after, spacer.line_spacing = Pt(0), Pt(10)


def _add_list(document: Document, body: Body) -> None:
    """Steps get a numbering of their own, so that each list starts where it should."""
    style = document.styles["List Number" if body.kind == "steps" else "List Bullet"]
    has_bullets = body.kind == "list" and style.element.xpath("w:pPr/w:numPr")
    numbering = None if has_bullets else _add_numbering(document, body)
    for row in body.rows:
        paragraph = _add_spans(document.add_paragraph(style=style), row)
        if numbering is not None:
            properties: Any = paragraph._p.get_or_add_pPr()
            properties.get_or_add_numPr().get_or_add_numId().val = numbering


def _add_numbering(document: Document, body: Body) -> int:
    part = document.part
    if all(relation.reltype != RELATIONSHIP_TYPE.NUMBERING for relation in part.rels.values()):
        name, empty = PackURI("/word/numbering.xml"), make_element("numbering")
        added = NumberingPart(name, CONTENT_TYPE.WML_NUMBERING, empty, part.package)
        part.relate_to(added, RELATIONSHIP_TYPE.NUMBERING)
    numbering: Any = part.numbering_part.element
    id_ = max(map(int, numbering.xpath("w:abstractNum/@w:abstractNumId")), default=0) + 1
    level = make_element(
        "lvl",
        make_element("start", val=str(body.start)),
        make_element("numFmt", val="decimal" if body.kind == "steps" else "bullet"),
        make_element("lvlText", val="%1." if body.kind == "steps" else "•"),
        make_element("pPr", make_element("ind", left="360", hanging="360")),
        ilvl="0",
    )
    definition = make_element("abstractNum", level, abstractNumId=str(id_))
    numbering.insert(len(numbering.xpath("w:numPicBullet | w:abstractNum")), definition)
    return int(numbering.add_num(id_).numId)


def _measure_text_width(document: Document) -> int:
    page = document.sections[-1]
    margins = (page.left_margin or Inches(1)) + (page.right_margin or Inches(1))
    return (page.page_width or Inches(8.5)) - margins


def _add_chart(document: Document, body: Body, language: str) -> bool:
    """Add the block's picture, unless it has none or no installed font can label it."""
    if not body.chart:
        return False
    from sounding.publish.charts import PAGE_WIDTH, draw_chart, has_fonts

    if not has_fonts(body.chart, language):
        return False
    width = Emu(min(_measure_text_width(document), Inches(PAGE_WIDTH)))
    picture = document.add_picture(BytesIO(draw_chart(body.chart, language, "png")), width)
    picture._inline.attrib.update({"distL": "0", "distR": "0"})
    picture._inline.docPr.set("descr", body.chart.description)
    return True


def _add_table(document: Document, body: Body) -> None:
    table = document.add_table(0, len(body.header), "Table Grid")
    table.autofit = False
    for column, share in zip(table.columns, share_width(body), strict=True):
        column.width = Emu(round(share * _measure_text_width(document)))
    has_header = any(cell.text for cell in body.header)
    rows = (body.header, *body.rows) if has_header else body.rows
    for at, spans in enumerate(rows):
        row, is_header = table.add_row(), has_header and at == 0
        row._tr.get_or_add_trPr().append(make_element("cantSplit"))
        if is_header:
            row._tr.get_or_add_trPr().append(make_element("tblHeader"))
        for cell, span, numeric in zip(row.cells, spans, body.numeric, strict=True):
            paragraph = _add_spans(cell.paragraphs[0], [span])
            paragraph.style = "Table Text"
            if numeric:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
            if is_header or at + 1 < len(rows) <= _UNBROKEN_ROWS:
                paragraph.paragraph_format.keep_with_next = True
            if is_header:
                cell._tc.get_or_add_tcPr().append(make_element("shd", val="clear", fill="F2F0EA"))
                for run in paragraph.runs:
                    run.bold = True


def _add_spans(paragraph: Paragraph, spans: Iterable[Span], style: str | None = None) -> Paragraph:
    for span in spans:
        for run in (Run(span.lead), Run(span.label, italic=True), *span.runs):
            if run.text:
                _add_run(paragraph, run, style)
        if span.markers and space_between(span.text, ""):
            paragraph.add_run("\u00a0" if span.markers[0].is_number else " ", style)
        for marker in span.markers:
            text = paragraph.add_run(marker.text, "Citation" if marker.is_number else style).element
            paragraph._p.append(make_element("hyperlink", text, anchor=f"source_{marker.number}"))
        if span.stop:
            paragraph.add_run(span.stop, style)
    return paragraph


def _add_run(paragraph: Paragraph, run: Run, style: str | None) -> None:
    style = "Hyperlink" if run.link else "Inline Code" if run.code else style
    added = paragraph.add_run(run.text, style)
    added.bold, added.italic = run.bold or None, run.italic or None
    if run.link:
        link = make_element("hyperlink", added.element)
        link.set(qn("r:id"), paragraph.part.relate_to(run.link, RELATIONSHIP_TYPE.HYPERLINK, True))
        paragraph._p.append(link)


def _add_entry(document: Document, entry: Entry) -> None:
    paragraph = document.add_paragraph(style="Bibliography")
    id_ = str(entry.number)
    paragraph._p.append(make_element("bookmarkStart", id=id_, name=f"source_{id_}"))
    paragraph.add_run(f"{entry.label}\t{entry.title}" if entry.label else entry.title)
    paragraph._p.append(make_element("bookmarkEnd", id=id_))
    style = "Aside" if entry.title else None
    for detail in entry.details:
        paragraph.add_run(" · " if entry.title else "", style)
        _add_spans(paragraph, detail, style)


def _save_without_times(document: Document) -> bytes:
    """The file, without the time of writing that each member of a zip archive carries."""
    saved, packed = BytesIO(), BytesIO()
    document.save(saved)
    with ZipFile(saved) as source, ZipFile(packed, "w") as target:
        for name in source.namelist():
            target.writestr(ZipInfo(name), source.read(name), ZIP_DEFLATED)
    return packed.getvalue()
