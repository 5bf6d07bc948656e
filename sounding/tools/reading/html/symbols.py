"""What a page says without words, spelled out: tick boxes, icons in tables, and MathML."""

import re

from lxml.html import HtmlElement

from sounding.tools.reading.draft import TICK_BOXES

_DESCRIPTION = (
    "descendant-or-self::*/@*[name()='alt' or name()='aria-label' or name()='title']"
    " | .//svg/title/text()"
)
_ICONS = {
    "✓": re.compile(r"(?<![a-z])(?:check|checkmark|tick|yes)(?![a-z])"),
    "✗": re.compile(r"(?<![a-z])(?:times|xmark|cross|close|no)(?![a-z])"),
}
_FORMULAS = {
    "msup": "{}^{}",
    "msub": "{}_{}",
    "msubsup": "{}_{}^{}",
    "mfrac": " {}/{}",
    "mroot": "{}^(1/{})",
}
_CLASS = re.compile(r"(?:span)?\.([\w-]+)")
_RAISED = re.compile(r"vertical-align\s*:\s*super")
_ONE_TERM = re.compile(r"[-−+]?[\w.]+|\(.*\)")


def spell_out(root: HtmlElement) -> None:
    _tag_styled(root)
    for box in root.xpath("//input[@type='checkbox' or @type='radio']"):
        if box.xpath(
            "ancestor::*[self::li or self::td or self::p or self::label][not(ancestor::nav)]"
        ):
            box.text = TICK_BOXES["checked" in box.attrib] + " "
    for cell in root.xpath("//td[*][not(.//table)]"):
        if not any(text.strip() for text in cell.xpath(".//text()[not(ancestor::svg)]")):
            cell.text = _describe_icon(cell)
    for part in reversed(list(root.iter("msqrt", *_FORMULAS))):
        terms = ["".join(each.text_content().split()) for each in part]
        if part.tag == "msqrt":
            text = f"√({''.join(terms)})"
        else:
            terms = [term if _ONE_TERM.fullmatch(term) else f"({term})" for term in terms]
            text = _FORMULAS[str(part.tag)].format(*terms, "", "", "")
        part[:], part.text = [], text


def _tag_styled(root: HtmlElement) -> None:
    """Give text that the page's own styles strike out or raise the tag that says so."""
    struck = {"line-through", "strikethrough", "strike"}
    for sheet in root.xpath("//style[contains(., 'line-through')]/text()"):
        for rule in sheet.split("}"):
            selectors, _, looks = rule.rpartition("{")
            if "line-through" in looks:
                names = (_CLASS.fullmatch(each.strip()) for each in selectors.split(","))
                struck.update(name[1] for name in names if name)
    for span in root.xpath("//span[@class or @style][not(ancestor::pre)]"):
        if not struck.isdisjoint(span.get("class", "").split()):
            span.tag = "s"
        elif _RAISED.search(span.get("style", "")):
            span.tag = "sup"


def _describe_icon(cell: HtmlElement) -> str:
    if stated := next(filter(str.strip, cell.xpath(_DESCRIPTION)), ""):
        return str(stated)
    names = " ".join(cell.xpath(".//i/@class | .//span/@class | .//svg/@class")).lower()
    return next((sign for sign, icon in _ICONS.items() if icon.search(names)), "")
