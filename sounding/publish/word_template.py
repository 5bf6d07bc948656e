"""The empty Word document that a report is written into: Sounding's own, or the user's template."""

from copy import deepcopy
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml.ns import qn
from docx.oxml.parser import OxmlElement
from docx.shared import Cm, Pt, RGBColor
from lxml import etree

from sounding.domain.errors import InputError
from sounding.domain.labels import base_language
from sounding.publish.typography import direction

_EAST_ASIAN = {
    "zh": ("zh-CN", "SimSun"),
    "zh-Hant": ("zh-TW", "PMingLiU"),
    "ja": ("ja-JP", "Yu Mincho"),
    "ko": ("ko-KR", "Malgun Gothic"),
}
_ACCENT, _SOFT = "0D5F87", "5B636B"
_BUILT_IN = (
    *("Normal", "Title", "Heading 1", "Heading 2", "Heading 3", "Caption", "Quote"),
    *("List Bullet", "List Number", "Table Grid"),
)
_STYLE_LINKS = "w:basedOn | w:next | w:link | w:pPr/w:numPr"
_MAX_UNPACKED = 200_000_000


def make_element(tag: str, *children: Any, **attributes: str) -> Any:
    """An XML element. The stubs of lxml let a parent take only children of its own class."""
    element: Any = OxmlElement(f"w:{tag}", {qn(f"w:{k}"): v for k, v in attributes.items()})
    element.extend(children)
    return element


def create_document(language: str) -> Document:
    """Sounding's own look: A4, with page numbers."""
    document = docx.Document()
    page = document.sections[0]
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2.5)
    footer = page.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    footer._p.append(make_element("fldSimple", make_element("r"), instr="PAGE"))
    styles = document.styles
    styles["Title"].font.size = Pt(22)
    styles["Normal"].paragraph_format.space_after = Pt(8)
    styles["Caption"].font.size = Pt(10)
    styles["Caption"].paragraph_format.space_after = Pt(4)
    for name in ("Title", "Heading 1", "Heading 2", "Heading 3", "Caption"):
        styles[name].font.color.rgb = RGBColor.from_string("17364A")
    for name in ("Heading 1", "Heading 2", "Heading 3"):
        styles[name].paragraph_format.space_before = Pt(14)
        styles[name].paragraph_format.space_after = Pt(4)
    _add_own_styles(document)
    _set_language(document, language)
    return document


def open_template(name: str) -> Document:
    """A .docx or .dotx file's styles, page, headers and footers, without its text."""
    try:
        document = docx.Document(_read_as_document(Path(name).expanduser()))
    except OSError as error:
        raise InputError(f"Cannot read the template {name}: {error.strerror}.") from error
    except (BadZipFile, KeyError, ValueError, etree.XMLSyntaxError) as error:
        raise InputError(f"The template {name} is not a .docx or .dotx file.") from error
    _clear_body(document)
    standard = docx.Document().styles
    for style in _BUILT_IN:
        if style not in document.styles:
            copy = deepcopy(standard[style].element)
            for link in copy.xpath(_STYLE_LINKS):
                link.getparent().remove(link)
            document.styles.element.append(copy)
    _add_own_styles(document)
    return document


def _read_as_document(path: Path) -> BytesIO:
    """python-docx refuses a .dotx, which differs from a .docx only in its content type."""
    copy = BytesIO()
    with ZipFile(path) as source, ZipFile(copy, "w") as target:
        if sum(member.file_size for member in source.infolist()) > _MAX_UNPACKED:
            raise InputError(f"The template {path} unpacks to more than 200 MB.")
        for name in source.namelist():
            content = source.read(name)
            if name == "[Content_Types].xml":
                content = content.replace(b"template.main+xml", b"document.main+xml")
            target.writestr(name, content)
    return copy


def _clear_body(document: Document) -> None:
    """Remove the template's text, with its pictures, links, comments and notes."""
    body, part = document.element.body, document.part
    last = body.get_or_add_sectPr()
    for reference in reversed(body.xpath(".//w:headerReference | .//w:footerReference")):
        same = f"w:{etree.QName(reference).localname}[@w:type='{reference.get(qn('w:type'))}']"
        if not last.xpath(same):  # the last section inherits it from an earlier one
            last.insert(0, reference)
    used = set(body.xpath(".//@r:id | .//@r:embed"))
    body.clear_content()
    for id_ in used - set(body.xpath(".//@r:id")):
        part.rels.pop(id_, None)
    for id_, relation in list(part.rels.items()):
        if "/comments" in relation.reltype or relation.reltype.endswith("notes"):
            del part.rels[id_]
    for note in document.settings.element.xpath("//w:footnote | //w:endnote"):
        note.getparent().remove(note)
    for id_, relation in list(part.package.rels.items()):
        if relation.reltype.endswith("/thumbnail"):
            del part.package.rels[id_]


def _add_own_styles(document: Document) -> None:
    """Add the styles that Word lacks. A template's style of the same name wins."""
    styles = document.styles

    def add(name: str, kind: WD_STYLE_TYPE, size: float) -> Any:
        if name in styles:
            return None
        style = styles.add_style(name, kind)
        style.font.size = Pt(size)
        if kind == WD_STYLE_TYPE.PARAGRAPH:
            style.base_style = styles["Normal"]
        return style

    for name, colour in {"Citation": _ACCENT, "Hyperlink": _ACCENT, "Aside": _SOFT}.items():
        if style := add(name, WD_STYLE_TYPE.CHARACTER, 9):
            style.font.color.rgb = RGBColor.from_string(colour)
    if style := add("Inline Code", WD_STYLE_TYPE.CHARACTER, 9.5):
        style.font.name = "Courier New"
    if style := add("Bibliography", WD_STYLE_TYPE.PARAGRAPH, 10):
        style.paragraph_format.left_indent = Cm(1)
        style.paragraph_format.first_line_indent = Cm(-1)
        style.paragraph_format.space_after = Pt(4)
    if style := add("Table Text", WD_STYLE_TYPE.PARAGRAPH, 9.5):
        style.paragraph_format.space_before = style.paragraph_format.space_after = Pt(3)
        style.paragraph_format.line_spacing = 1
    if style := add("Code", WD_STYLE_TYPE.PARAGRAPH, 9):
        style.element.get_or_add_pPr().append(make_element("shd", val="clear", fill="F2F0EA"))
        style.font.name = "Courier New"
        style.paragraph_format.line_spacing = 1
        style.paragraph_format.space_after = Pt(3)


def _set_language(document: Document, language: str) -> None:
    """Word draws Han characters in the East Asian font and language, which differ by country."""
    east_asian, font = _EAST_ASIAN.get(base_language(language), _EAST_ASIAN["zh"])
    styles = document.styles.element
    for fonts in styles.xpath("//w:rFonts"):
        fonts.attrib.pop(qn("w:eastAsiaTheme"), None)
        fonts.set(qn("w:eastAsia"), font)
    for tag in styles.xpath("//w:lang"):
        tag.set(qn("w:eastAsia"), east_asian)
        if base_language(language) not in _EAST_ASIAN:
            tag.set(qn("w:val"), language)
    if direction(language) == "rtl":
        document.styles["Normal"].element.get_or_add_pPr().insert(0, make_element("bidi"))
