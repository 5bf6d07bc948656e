"""The only links in any export: http(s) addresses, built from a source's record."""

import re
from urllib.parse import quote

from sounding.domain.evidence import Evidence, Source

_WEB = re.compile(r"https?://[^/\s]", re.IGNORECASE)
_DOI = re.compile(r"10\.\d{4,9}/[^\s{}\\^]+")
_PAGE = re.compile(r"p\. (\d+)")
_PHRASE = re.compile(r"[^\s，。、；：！？]+")
_PLAIN_PROSE = re.compile(r"[A-Za-z0-9 ,.'()\n-]*")
_PLAIN_WORDS = re.compile(r"(?<!\w)[^\W²³¹⁰-₟]+(?:[ ,.'-]{1,2}[^\W²³¹⁰-₟]+)*(?!\w)")
_LABEL = re.compile(r"(?:^|; )[^:;\n]{1,60}: ", re.MULTILINE)
_LIST_MARKER = re.compile(r"^ *(?:\d+|[a-zA-Z]|[ivxIVX]+)\. ", re.MULTILINE)
_FRAGMENT_WORDS = 5


def address(source: Source) -> str:
    """A source's web address, or "" if it has none."""
    uri = source.uri
    if _WEB.match(uri):
        return uri[:4].lower() + quote(uri[4:], safe="%/:?#@!$&+,;=()", errors="replace")
    return ""


def host(source: Source) -> str:
    return address(source).partition("://")[2].partition("/")[0]


def locate(source: Source, evidence: Evidence) -> str:
    """The address of a passage: its PDF page, or else a text fragment."""
    whole = address(source)
    if not whole:
        return ""
    if page := _PAGE.fullmatch(evidence.locator):
        return f"{whole.partition('#')[0]}#page={page[1]}"
    words = _LIST_MARKER.sub("", evidence.quote)  # a browser does not search list markers
    fragments = dict.fromkeys(filter(None, (_span_words(words), _pick_phrase(words))))
    directive = "&".join(f"text={fragment}" for fragment in fragments)
    return f"{whole.partition('#')[0]}#:~:{directive}" if directive else whole


def doi(source: Source) -> str:
    """The bare DOI, or "" if the record holds none."""
    found = _DOI.search(source.doi)
    return found[0] if found and found[0].isprintable() else ""


def doi_address(source: Source) -> str:
    return f"https://doi.org/{quote(doi(source))}" if doi(source) else ""


def _span_words(passage: str) -> str:
    """The first and last words. Neither run may cross a line, which may be a block's edge."""
    lines = [(line, found) for line in passage.splitlines() if (found := _find_phrases(line))]
    if not lines:
        return ""
    (first, opening), (last, closing) = lines[0], lines[-1]
    if len(lines) == 1 and len(opening) <= 2 * _FRAGMENT_WORDS:
        ends = [first[opening[0][0] : opening[-1][1]]]
    else:
        ends = [
            first[opening[0][0] : opening[:_FRAGMENT_WORDS][-1][1]],
            last[closing[-_FRAGMENT_WORDS:][0][0] : closing[-1][1]],
        ]
    return ",".join(map(_encode, ends))


def _pick_phrase(passage: str) -> str:
    """A second fragment: the longest run of plain words, which the page itself must hold.

    The first may not match, since a stored text adds column names to a row's cells, and its own
    spelling of superscripts and formulas.
    """
    if _PLAIN_PROSE.fullmatch(passage):
        return ""
    values = _LABEL.sub("\n", passage)
    longest = max(_PLAIN_WORDS.findall(values), key=len, default="")
    return _encode(" ".join(longest.split()[: 2 * _FRAGMENT_WORDS]))


def _encode(words: str) -> str:
    return quote(words, safe="", errors="replace").replace("-", "%2D")


def _find_phrases(line: str) -> list[tuple[int, int]]:
    return [phrase.span() for phrase in _PHRASE.finditer(line)]
