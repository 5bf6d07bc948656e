"""The addresses in a report's text."""

import re
from collections.abc import Iterator

_URL = re.compile(r"(?i)(?:https?://|(?<![\w./])www\.)[^\s<>\"“”\u3000-\u303f\uff00-\uffef]+")
_DOI = re.compile(r"(?<![\w./])10\.\d{4,9}/[^\s<>\"“”\u3000-\u303f\uff00-\uffef]+")
_ARXIV = re.compile(r"(?i)\barxiv: ?(\d{4}\.\d{4,5}(?:v\d+)?)")


def is_web(address: str) -> bool:
    return address.lower().startswith(("http://", "https://"))


def urls(text: str) -> Iterator[tuple[int, int, str]]:
    """Each bare web address, as (start, end, address)."""
    for match in _URL.finditer(text):
        url = _trimmed(match[0])
        yield match.start(), match.start() + len(url), url if is_web(url) else f"https://{url}"


def identifier(text: str) -> str:
    """The address of the DOI or arXiv number in a reference, or ""."""
    if arxiv := _ARXIV.search(text):
        return f"https://arxiv.org/abs/{arxiv[1]}"
    return f"https://doi.org/{_trimmed(doi[0])}" if (doi := _DOI.search(text)) else ""


def _trimmed(url: str) -> str:
    """Without the punctuation that follows it. A bracket that it opened itself stays."""
    bare = url.rstrip(".,;:!?'’*)]")
    unclosed = max(bare.count("(") - bare.count(")"), 0)
    return bare + ")" * min(unclosed, url.count(")", len(bare)))
