"""Whether a document says, in its title or opening lines, that it is not or no longer in force."""

import re

from sounding.domain.documents import Document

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
        r"(?i)^(superseded|obsolete)d?[- ]by\s*[:|]\s*\w",
        rf"(?i)^(?:\w+: )?\W*this (?:{_SELF}) (?:is|was|has been) (?:now |an? )?({_STATES})\b",
        rf"^(?:\w+: )?\W*({_STATES.upper()})(?: ARTICLE)?(?:\W*$|\s*[:,.–—-] | (?i:by|on) )",
    )
)
_IN_TITLE = re.compile(rf"(?i)[\[(]({_STATES})[\])]|^({_STATES})(?: article)?:")
_OPENING_SEGMENTS = 20
_OPENING_LENGTH = 2000


def find_status(document: Document) -> str:
    """One lower-case word, or "". Listings and later sections speak of other things."""
    if found := _IN_TITLE.search(document.title):
        return (found[1] or found[2]).lower()
    lines = []
    for segment in document.segments[:_OPENING_SEGMENTS]:
        if segment.start > _OPENING_LENGTH:
            break
        if segment.kind != "code" and " > " not in segment.heading:
            lines.append(document.text[segment.start : segment.end][:_OPENING_LENGTH])
    opening = "\n".join(lines)
    if len(re.findall(r"(?im)^\W*status\s*[:|]", opening)) > 1:  # a list of things, each with one
        return ""
    return next((found[1].lower() for each in _STATEMENTS if (found := each.search(opening))), "")
