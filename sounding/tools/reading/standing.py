"""The date and the status (draft, withdrawn) that a document states in its opening lines."""

import re
from collections.abc import Sequence

from sounding.domain.documents import Document
from sounding.tools.reading.fields import iso_date

_STATES = (
    "draft|rejected|withdrawn|superseded|deferred|retracted|obsolete|deprecated|repealed|expired"
)
_SELF = (
    "document|page|paper|article|preprint|proposal|specification|standard|policy|guidance|report"
    "|version|publication|memo|pep|rfc"
)
_STATEMENTS = tuple(
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        rf"(?i)^\W*(?:document )?status\s*[:|]\W*(?:\w+ )?(?<!not )({_STATES})\b",
        r"(?i)^(draft): true$",
        rf"(?i)^(?:header|footer): \W*({_STATES})(?:\W*$|\s*[:,.–—-] | by | on )",
        r"(?i)^(superseded|obsolete)d?[- ]by\s*[:|]\s*\w",
        rf"(?i)^(?:\w+: )?\W*this (?:{_SELF}) (?:is|was|has been) (?:now |an? )?({_STATES})\b",
        rf"^(?:\w+: )?\W*({_STATES.upper()})(?: ARTICLE)?(?:\W*$|\s*[:,.–—-] | (?i:by|on) )",
    )
)
_IN_TITLE = re.compile(rf"(?i)[\[(]({_STATES})[\])]|^({_STATES})(?: article)?:")
_DATELINE = re.compile(
    r"(?P<label>(?:(?:report|publication|issue) )?(?:date|dated|datum|published|issued|posted)"
    r"(?: on| online)?\s*[:|]? |arXiv:\S+ +\[\S+\] +)?"
    r"(?:(?-i:[A-Z])[^\d:,.]{2,40}(?:,| [·|—–]) )?"
    r"(?P<date>(?:\d\d?(?:st|nd|rd|th|\.)? )?[a-z]{3,9}\.? (?:\d\d?(?:st|nd|rd|th)?,? )?[12]\d{3}"
    r"|[12]\d{3}-\d\d-\d\d|\d\d?[./]\d\d?[./][12]\d{3})\.?",
    re.IGNORECASE,
)
_OPENING_SEGMENTS = 20
_OPENING_LENGTH = 2000


def read_opening(document: Document) -> list[str]:
    """The first blocks. Listings and later sections speak of other things."""
    return [
        document.text[each.start : min(each.end, each.start + _OPENING_LENGTH)]
        for each in document.segments[:_OPENING_SEGMENTS]
        if each.start <= _OPENING_LENGTH
        and each.kind != "code"
        and " > " not in each.heading
        and (each.kind != "heading" or not _DATELINE.fullmatch(document.text, each.start, each.end))
    ]


def find_status(title: str, opening: Sequence[str]) -> str:
    """One lower-case word, or ""."""
    if found := _IN_TITLE.search(title):
        return (found[1] or found[2]).lower()
    text = "\n".join(opening)
    if len(re.findall(r"(?im)^\W*status\s*[:|]", text)) > 1:  # a list of things, each with one
        return ""
    return next((found[1].lower() for each in _STATEMENTS if (found := each.search(text))), "")


def find_date(opening: Sequence[str]) -> str:
    """The date that is labelled as the document's, or else the only one on a line by itself."""
    found = [each for line in opening if (each := _DATELINE.fullmatch(line.strip()))]
    stated = [each for each in found if each["label"]] or found
    dates = {date for each in stated if len(date := iso_date(each["date"])) > 4 or each["label"]}
    return dates.pop() if len(dates) == 1 else ""
