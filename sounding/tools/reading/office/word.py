"""Rewriting a DOCX file into what Word shows."""

import re
from collections.abc import Iterator
from itertools import islice

from lxml import etree
from lxml.etree import _Element as Element

from sounding.tools.reading.draft import Draft
from sounding.tools.reading.office.charts import rewrite_charts
from sounding.tools.reading.package import Package
from sounding.tools.reading.runs import decode_symbols, mark_raised

_STORY = re.compile(r"word/(?:document\d*|footnotes|endnotes)\.xml")
_MARGIN = re.compile(r"word/(header|footer)\d*\.xml")
_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_OFF = ("0", "false", "off")


def prepare(data: bytes, draft: Draft) -> bytes:
    """The rewritten file. Headers, footers and watermarks go straight into the draft."""
    package = Package(data)
    styles = _read_styles(package)
    margins = {}
    for name in sorted(package.names, reverse=True):
        if _STORY.fullmatch(name):
            story = package.edit(name)
            _rewrite(story, styles)
            if story.find(".//{*}OLEObject") is not None:
                draft.unread("embedded objects, such as sheets or old equations, are left out")
        elif margin := _MARGIN.fullmatch(name):
            story = package.edit(name)
            _rewrite(story, styles)
            margins.update(dict.fromkeys(_read_lines(story), margin[1].title()))
    for text, place in margins.items():
        draft.margin(place, text)
    rewrite_charts(package)
    return package.save()


def _value(element: Element | None, name: str = "val") -> str:
    """An attribute in the element's own namespace, which differs in strict files."""
    if element is None:
        return ""
    return element.get(f"{{{etree.QName(element).namespace}}}{name}", "")


def _read_styles(package: Package) -> dict[str, Element]:
    if "word/styles.xml" not in package.names:
        return {}
    styles = package.parse("word/styles.xml").iterfind("{*}style")
    return {_value(style, "styleId"): style for style in styles}


def _read_properties(owner: Element | None) -> dict[str, str]:
    found = {}
    for each in owner.iterfind("{*}rPr/*") if owner is not None else ():
        name = str(each.tag).rpartition("}")[2]
        if name in ("vanish", "vertAlign", "position"):
            found[name] = _value(each) or "on"
        elif name == "rFonts" and (font := _value(each, "ascii")):
            found[name] = font
    return found


def _rewrite(story: Element, styles: dict[str, Element]) -> None:
    inherited = {name: _read_properties(style) for name, style in styles.items()}
    for prompt in story.findall(".//{*}sdt/{*}sdtPr/{*}showingPlcHdr/../../{*}sdtContent"):
        for text in prompt.iter("{*}t"):  # "Click here to enter text" is no answer
            text.text = ""
    for ruby in list(story.iter("{*}ruby")):
        if (run := ruby.getparent()) is not None:
            for base in ruby.findall("{*}rubyBase/*"):
                run.addprevious(base)
            run.remove(ruby)
    for paragraph in list(story.iter("{*}p")):
        style = _value(paragraph.find("{*}pPr/{*}pStyle"))
        if style in styles and _value(styles[style].find("{*}name")).lower().startswith("toc "):
            paragraph.clear()
        was_raised = False
        for run in list(paragraph.iter("{*}r")):
            if next(run.iterancestors("{*}p"), None) is not paragraph:  # it is in a text box
                continue
            properties = inherited.get(style, {})
            if len(run) > 1:
                own = inherited.get(_value(run.find("{*}rPr/{*}rStyle")), {})
                properties = properties | own | _read_properties(run)
            lift = properties.get("position", "0")
            is_raised = properties.get("vertAlign") == "superscript" or (
                lift.isdecimal() and int(lift) > 4
            )
            if properties.get("vanish", "0") not in _OFF:
                run[:] = run.findall("{*}fldChar") + run.findall("{*}instrText")
            else:
                _rewrite_run(run, properties.get("rFonts", ""), is_raised and not was_raised)
                was_raised = is_raised


def _rewrite_run(run: Element, font: str, starts_raised: bool) -> None:
    for text in run.iterchildren("{*}t", "{*}sym", "{*}noBreakHyphen"):
        if str(text.tag).endswith("Hyphen"):
            text.tag, text.text = str(text.tag).replace("}noBreakHyphen", "}t"), "-"
        elif code := _value(text, "char"):
            text.text = decode_symbols(chr(int(code, 16)), _value(text, "font"))
            text.tag = str(text.tag).replace("}sym", "}t")
        elif font:
            text.text = decode_symbols(text.text or "", font)
        if starts_raised:
            text.set(_SPACE, "preserve")
            text.text = f" {text.text}" if _is_numerator(run) else mark_raised(text.text or "")


def _is_numerator(run: Element) -> bool:
    """A fraction is typed as a raised figure, a slash and a lowered figure."""
    following = list(islice(run.itersiblings("{*}r"), 2))
    has_slash = "".join(each.findtext("{*}t", "") for each in following)[:1] in ("/", "⁄")
    return has_slash and any(_read_properties(r).get("vertAlign") == "subscript" for r in following)


def _read_lines(margin: Element) -> Iterator[str]:
    yield from (watermark.get("string", "") for watermark in margin.iter("{*}textpath"))
    for paragraph in margin.iter("{*}p"):
        parts = paragraph.iterfind(".//{*}r/*")
        if paragraph.find(".//{*}p") is None:
            yield "".join(
                (each.text or "")
                if str(each.tag).endswith("}t")
                else " " * str(each.tag).endswith("tab")
                for each in parts
            )
