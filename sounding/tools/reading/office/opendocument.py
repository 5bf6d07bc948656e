"""Rewriting an OpenDocument text, presentation or spreadsheet into what its reader sees."""

from collections.abc import Iterator

from lxml import etree
from lxml.etree import _Element as Element

from sounding.tools.reading.draft import Draft
from sounding.tools.reading.office.blocks import MARK
from sounding.tools.reading.office.shapes import Box, sort_by_position
from sounding.tools.reading.package import Package
from sounding.tools.reading.runs import decode_symbols, mark_raised

_NAMESPACE = "urn:oasis:names:tc:opendocument:xmlns:{}:1.0"
_MARK_FRAME = (
    f'<frame xmlns="{_NAMESPACE.format("drawing")}"><text-box>'
    f'<p xmlns="{_NAMESPACE.format("text")}">{{}}</p></text-box></frame>'
)
_Properties = dict[str, str]


def prepare(data: bytes, draft: Draft) -> bytes:
    package = Package(data)
    content = package.edit("content.xml")
    shared = package.parse("styles.xml") if "styles.xml" in package.names else content
    styles = _read_styles(shared) | _read_styles(content)

    def find_style(element: Element) -> _Properties:
        return styles.get(read_attributes(element).get("style-name", ""), {})

    unseen = ("{*}ruby-text", "{*}table-of-content", "{*}page-number", "{*}hidden-text")
    etree.strip_elements(content, *unseen, with_tail=False)
    for element in list(content.iter("{*}span", "{*}p", "{*}h", "{*}section")):
        _rewrite_text(element, find_style(element) | read_attributes(element))
    hidden = []
    for number, page in enumerate(content.findall(".//{*}presentation/{*}page"), 1):
        if find_style(page).get("visibility") == "hidden":
            hidden.append(str(number))
            page.clear()
        else:
            mark = page.makeelement(page.tag)
            mark.append(etree.fromstring(_MARK_FRAME.format(f"{MARK}slide {number}")))
            page.addprevious(mark)
            boxes = {shape: box for shape in page if (box := _find_box(shape))}
            page.extend([*sort_by_position(boxes), *page.findall("{*}notes")])
    for sheet in content.findall(".//{*}spreadsheet/{*}table"):
        if find_style(sheet).get("display") == "false":
            sheet[:] = []
        for cell in sheet.findall(".//{*}table-cell"):
            if len(cell) and _is_struck(find_style(cell)):
                extent = {name: value for name, value in cell.items() if "}number-" in name}
                cell.clear()
                cell.attrib.update(extent)
    if hidden:
        draft.unread(f"hidden slides are left out: {', '.join(hidden)}")
    if content.find(".//{*}spreadsheet") is None:
        for place, text in dict.fromkeys(_read_margins(shared)):
            draft.margin(place, text)
        if any(name.startswith("Object") for name in package.names):
            draft.unread("embedded objects, such as charts, may be left out")
    return package.save()


def read_attributes(element: Element) -> _Properties:
    return {name.rpartition("}")[2]: value for name, value in element.items()}


def _find_box(shape: Element) -> Box | None:
    """Where a shape stands, in the file's one unit. A title is left where it is, at the start."""
    stated = read_attributes(shape)
    sizes = [stated.get(name, "").rstrip("cmintpx") for name in ("x", "y", "width", "height")]
    if not all(sizes) or stated.get("class") == "title":
        return None
    left, top, width, height = map(float, sizes)
    return left, top, left + width, top + height


def _read_styles(part: Element) -> dict[str, _Properties]:
    return {
        read_attributes(style).get("name", ""): {
            name: value for group in style for name, value in read_attributes(group).items()
        }
        for style in part.iter("{*}style")
    }


def _rewrite_text(element: Element, properties: _Properties) -> None:
    if properties.get("display") == "none" or (_is_struck(properties) and not len(element)):
        element.clear(keep_tail=True)
    elif element.text:
        element.text = decode_symbols(element.text, properties.get("font-name", "").rstrip("123"))
        position = properties.get("text-position", "0")
        if position.startswith("super") or position[0] in "123456789":
            element.text = mark_raised(element.text)


def _is_struck(properties: _Properties) -> bool:
    stated = (properties.get(f"text-line-through-{part}", "none") for part in ("style", "type"))
    return any(value != "none" for value in stated)


def _read_margins(styles: Element) -> Iterator[tuple[str, str]]:
    for place in ("header", "footer"):
        for paragraph in styles.iterfind(f".//{{*}}master-page/{{*}}{place}//{{*}}p"):
            yield place.title(), "".join(paragraph.itertext())
