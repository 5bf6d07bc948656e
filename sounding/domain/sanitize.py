"""Turns a model's text into plain text, without invented addresses, markup or citation marks."""

import html
import re
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from functools import cache

from sounding.domain.report import Style

_GONE = "\0"
"""Stands where something was removed, until the punctuation around it has been mended."""
_MAX_PASSES = 8
_INVISIBLE = (
    r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u061c\u180e\u200b\u200e\u200f\u202a-\u202e"
    r"\u2060-\u206f\ud800-\udfff\ufeff\ufff9-\ufffb\ufffe\uffff\U000e0000-\U000e007f]"
    r"|(?<![^\x00-\x7f])[\u200c\u200d]"  # joiners are spelling in Persian and Indic scripts
)
_TARGET = r"\((?:[^()]|\([^()]{0,200}\)){0,2000}\)"
_IMAGE = rf"!\[[^\[\]]{{0,500}}\](?:{_TARGET}|\[[^\[\]]{{0,50}}\])"
_LINK = rf"\[((?:[^\[\]]|\[[^\[\]]{{0,50}}\]){{0,500}})\]({_TARGET})"
_TAIL = r"[^\s<>\"“”\0\u3000-\u303f\uff00-\uffef]"
_ADDRESS = (
    rf"(?i)(?:(?<![a-z])[a-z][a-z+]{{1,15}}://|://|(?<![a-z0-9])www\.|(?<![^\s(])//(?=\w+\.\w)"
    rf"|[ａ-ｚ]{{0,15}}：／／[ｗ．]{{0,4}}"
    rf"|\b(?:mailto|javascript|vbscript):(?=\S)|\bdata:(?=\w+/)|\barxiv: ?(?=\d)"
    rf"|(?:\bdoi:? ?)?(?<![\d.])10\.\d{{4,9}}/(?!\d{{1,3}}\b)"
    rf"|(?<![\d.])\d{{1,3}}(?:\.\d{{1,3}}){{3}}(?::\d+)?/){_TAIL}*"
)
_EMAIL = r"(?a)(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}"
_HOST = rf"(?<![A-Za-z0-9-])(?:[A-Za-z0-9-]+\.)+[A-Za-z0-9-]+(?P<path>(?::\d+)?/{_TAIL}*)?"
_EXAMPLE = (
    r"(?ai)(?!.*://.*://)(?:(?:sqlite|file|unix|postgres)[a-z+]*:///.*|(?:[a-z+]*://)?(?:[^/?#\\@]*@)?"
    r"(?:(?:[\w-]+\.)*example\.(?:com|org|net)|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|[${]*[a-z_][\w-]*\}?)"
    r"(?::[\w${}]+)?(?:[/?#].*)?)"
)
"""An address that leads to nobody's site: this machine, a host with no dot, or example.com."""
_DOMAINS = (
    "com org net edu gov mil int io ai co dev app info biz xyz site online tech news blog cloud "
    "wiki example invalid me tv ly us uk eu de fr es nl ch ru cn jp kr tw hk au ca br nz za se"
)
_FILES = "py js ts md rs go sh txt toml json yaml yml cfg ini html css csv pdf lock"
_ELEMENTS = (
    "a abbr article audio b base blockquote body br button center cite code del details div em "
    "embed font footer form h1 h2 h3 h4 h5 h6 head header hr html i iframe img input ins kbd li "
    "link mark math meta nav object ol p pre q ref s script section small source span strong style "
    "sub summary sup svg table tbody td textarea th thead think title tr u ul video aside blink "
    "canvas caption dd dialog dl dt figcaption figure main marquee noscript picture strike tt"
)
_HIDDEN = r"(?i)<(script|style|sup|think)\b[^<>]{0,500}>[^<]{0,5000}</\1 ?>|<!--[^<]{0,5000}?-->"
_TAG = r"<(/?)([A-Za-z][\w:-]{0,40})((?:[ /][^<>]{0,2000})?)>"
_REFERENCE = (
    r"(?:(?:[PSE#]|S\d{1,2}\.|(?i:source|passage|ref\.?|doc|cite|citation|web|来源)[:：]? ?)?"
    r"\d{1,4}|[es][0-9a-f]{12})"
)
_PLACE = r"(?i:[,，:] ?(?:pp?\.|pages?|lines?|rows?|slide|§|第) ?[\d–-]{1,12}(?: ?[页行])?){0,4}+"
_REFERENCES = rf" ?{_REFERENCE}{_PLACE}(?: ?(?:[-–,;，、]|and) ?{_REFERENCE}{_PLACE}){{0,40}} ?"
_MARK = (
    rf"\[{_REFERENCES}\]|[［〔]{_REFERENCES}[］〕]|\[[\^@][^\[\]\s]{{1,40}}\]"
    rf"|【{_REFERENCES}(?:[†:][^【】]{{0,80}})?】|\\cite[pt]?\{{[^{{}}]{{1,200}}\}}"
    r"|(?<!\w)\[(?i:citation needed|(?:sources?|cite|来源)[:：][^\[\]]{1,200})\]"
    rf"|[(（](?:see )?(?=P\d|(?i:source|passage|ref\.) \d){_REFERENCES}[)）]"
    r"|[⁰¹²³⁴-⁹]+(?:[,˒⁻][⁰¹²³⁴-⁹]+)*|\ue200[^\ue200\ue201]{0,200}\ue201"
)
_SURNAME = r"[A-ZÀ-Þ][^\W\d_][\w'’-]{0,30}"
_WORK = (
    rf"{_SURNAME}(?:(?:, {_SURNAME}){{0,3}},? (?:&|and) {_SURNAME},?| et al\.?,?|,) "
    r"(?:1[5-9]|20)\d\d[a-z]?(?:, pp?\. ?[\d–-]{1,12})?"
)
_AUTHOR_YEAR = rf"[(\[（](?:see |cf\. |e\.g\.,? )?{_WORK}(?:; {_WORK}){{0,10}}[)\]）]"
_POWER_OF = r"(?:\b(?:[kcm]?m|ft|s|[a-zA-Z]|mc)|χ|\b10|\b\d|⁻)$"
_EMPHASIS = (
    r"(?<![A-Za-z0-9*])(\*{1,3})(?![\s*,)])([^*]{1,500})(?<![\s(])\1(?![A-Za-z0-9*])",
    r"(~~)([^~]{1,500})~~",
    r"(?<![\w.])(__)(?!\s)((?=[^_]{0,500} )[^_]{1,500})(?<!\s)__(?!\w)",
    r"(?<![\w.])(_)(?!\s)([^_]{1,500})(?<!\s)_(?!\w)",
)
_CODE_SPAN = r"(?<!`)(`+)(?!`)(.{1,2000}?)(?<!`)\1(?!`)"
_BOLD = (
    r"(?<![A-Za-z0-9*])\*\*(?![\s,)])"
    r"((?:[^*]|\*(?!\*)){1,2000}?\*?)(?<![\s(])\*\*(?![0-9*])"
)
_FIRST_SLOT = 0xF0000
_SLOT = "[\U000f0000-\U000ffffd]"
"""Private-use characters, each of which stands for one code span while the prose is cleaned."""
_RECEIVERS = [
    "self",
    "this",
    "cls",
    "os",
    "sys",
    "log",
    "logger",
    "logging",
    "console",
    "java",
    "javax",
    "System",
]
_BEFORE_A_VALUE = (
    r"(?i)(?:\b(?:of|is|are|was|were|be|to|within|over|as|returns?|gives?|yields?|prints?)|[=∈:为是]"
    r"|(?:\b(?:interval|range|array|list|vector|tuple|shape|bounds?|index|indices|CI|IQR|value|size)"
    r"(?:e?s)?\b|区间|范围|数组|列表)[^.。\[]{0,24}) ?$"
)


def parse_inline(text: str, sources: Sequence[str] = ()) -> tuple[str, tuple[Style, ...]]:
    """Sanitised plain text, and the spans that were marked as `**bold**` or as code.

    Nothing inside a code span is markup, but an invented address is removed there too.
    """
    listings: list[str] = []

    def set_aside(span: re.Match[str]) -> str:
        listings.append(span[2].strip())
        return chr(_FIRST_SLOT + len(listings) - 1)

    text = re.sub(f"{_INVISIBLE}|{_SLOT}", "", text)
    text = re.sub(_CODE_SPAN, set_aside, " ".join(text.split()), count=0xFFFD)
    prose, styles = "", []
    for at, piece in enumerate(re.split(_BOLD, text)):
        if at % 2:
            styles.append(Style(start=len(prose), end=len(prose + piece), kind="bold"))
        prose += piece
    clean = sanitize(prose, sources)
    plain, offsets, code = "", [0], []
    for char in clean:
        if 0 <= (slot := ord(char) - _FIRST_SLOT) < len(listings):
            char = listings[slot]
            code.append(Style(start=len(plain), end=len(plain + char), kind="code"))
        plain += char
        offsets.append(len(plain))
    bold = [
        Style(start=offsets[style.start], end=offsets[style.end], kind="bold")
        for style in _move_styles(styles, prose, clean)
    ]
    styles = [style for style in (*bold, *code) if style.start < style.end]
    while spans := _find_addresses(plain, sources, [(s.start, s.end) for s in code]):
        clean = plain
        for start, end in reversed(spans):
            clean = clean[:start] + _GONE + clean[end:]
        clean = _close_gaps(clean)
        styles, plain = _move_styles(styles, plain, clean), clean
        code = [style for style in styles if style.kind == "code"]
    return plain, tuple(sorted(styles, key=lambda s: (s.start, -s.end, s.kind)))


def with_markup(text: str, styles: Sequence[Style]) -> str:
    """The inverse of `parse_inline`, for showing a sentence to a model."""
    opening, closing = [""] * (len(text) + 1), [""] * (len(text) + 1)
    for style in sorted(styles, key=lambda s: (s.start, -s.end, s.kind)):
        left = right = "**"
        if style.kind == "code":
            ticks = max(map(len, re.findall("`+", text[style.start : style.end])), default=0)
            left = "`" * (ticks + 1) + " " * bool(ticks)
            right = left[::-1]
        opening[style.start] += left
        closing[style.end] = right + closing[style.end]
    return "".join(closing[at] + opening[at] + text[at : at + 1] for at in range(len(text) + 1))


def invented_addresses(text: str, sources: Sequence[str]) -> list[str]:
    """The URLs, e-mail addresses, DOIs and hosts in `text` that no source holds.

    A text of several lines is read as code, and so is a span in backticks. Code may use
    localhost, example.com and the like.
    """
    text = re.sub(_INVISIBLE, "", text)
    code = [span.span() for span in re.finditer(_CODE_SPAN, text)]
    spans = _find_addresses(text, sources, [(0, len(text))] if "\n" in text else code)
    return list(dict.fromkeys(text[start:end] for start, end in spans))


def sanitize_code(text: str) -> str:
    """A listing with its line breaks and indentation, without a fence or hidden characters."""
    lines = [line.rstrip() for line in re.sub(_INVISIBLE, "", text).splitlines()]
    text = "\n".join(lines).replace("\x1f", "").strip("\n")
    if fence := re.match(r" *(```+|~~~+)[^`\n]*(?:\n|$)", text):
        text = re.sub(rf"(?:^|\n) *{fence[1]}+$", "", text[fence.end() :])
    return text.strip("\n")


def _move_styles(styles: Sequence[Style], before: str, after: str) -> list[Style]:
    """The styles of `before`, at the places where their characters stand in `after`."""
    if before == after or not styles:
        return list(styles)
    blocks = SequenceMatcher(None, before, after, autojunk=len(before) > 2000).get_matching_blocks()
    places = {old + at: new + at for old, new, size in blocks for at in range(size)}
    moved = []
    for style in styles:
        kept = [places[at] for at in range(style.start, style.end) if at in places]
        if kept := [at for at in kept if after[at] != " "]:
            moved.append(Style(start=kept[0], end=kept[-1] + 1, kind=style.kind))
    return moved


def _find_addresses(
    text: str, sources: Sequence[str], code: Sequence[tuple[int, int]]
) -> list[tuple[int, int]]:
    spans = []
    for pattern in (_ADDRESS, _EMAIL, _HOST):
        for match in re.finditer(pattern, text):
            in_code = any(start <= match.start() < end for start, end in code)
            if pattern == _HOST and (not _is_host(match) or (in_code and _is_attribute(match))):
                continue
            address = _trim_address(match[0])
            start, end = match.start(), match.start() + len(address)
            text = text[:start] + _GONE * len(address) + text[end:]
            is_example = in_code and re.fullmatch(_EXAMPLE, address)
            if address and not is_example and not _holds_address(sources, address):
                spans.append((start, end))
    return sorted(spans)


def _is_attribute(match: re.Match[str]) -> bool:
    """In code, `request.app` is a name, while "host.app" in quotes and host.com are hosts."""
    quoted = match.string[match.start() - 1 : match.start()] in ("'", '"')
    return not (quoted or match["path"] or match[0].endswith((".com", ".org", ".edu", ".gov")))


def _trim_address(address: str) -> str:
    """Without the quotes and punctuation that follow it."""
    address = re.split("[`'\"]", address)[0]
    kept = len(address.rstrip(".,;:!?’*_)]"))
    unclosed = address.count("(", 0, kept) > address.count(")", 0, kept)
    return address[: kept + (unclosed and address.startswith(")", kept))]


def _holds_address(sources: Sequence[str], address: str) -> bool:
    """Whether a source has this whole address, and not merely a longer one that contains it."""
    if re.search(r"[^:/]/.", address):
        pattern = rf"{re.escape(address.rstrip('/'))}/?(?![\w/%~=&+-]|[.?]\w)"
    else:
        pattern = rf"(?i:{re.escape(address.rstrip('/'))})(?![\w-]|\.\w)"
    whole = re.compile(rf"(?<![\w+-]){pattern}", re.ASCII)
    return any(map(whole.search, sources))


def sanitize(text: str, sources: Sequence[str] = ()) -> str:
    """`text` on one line, without addresses, links, markup, citation marks or hidden characters.

    What `sources` hold word for word is content and stays, unless it is a footnote mark of theirs.
    """
    for _ in range(_MAX_PASSES):
        text, before = _strip_once(text, sources), text
        if text == before:
            return text
    # Removing markup keeps revealing more, so it was nested on purpose: keep only the words.
    return " ".join(re.findall(r"[^\W_⁰¹²³⁴-⁹]+", text))


def _strip_once(text: str, sources: Sequence[str]) -> str:
    @cache
    def is_held(piece: str) -> bool:
        edge = "(?<![A-Za-z0-9-])" if piece[0].isalnum() else ""
        spaced = r"\s*".join(map(re.escape, piece.replace(",", ", ").split()))
        return any(map(re.compile(edge + spaced, re.IGNORECASE).search, sources))

    def strip(pattern: str, remove: Callable[[re.Match[str]], str]) -> str:
        return re.sub(pattern, lambda m: m[0] if is_held(m[0]) else remove(m), text)

    def strip_address(match: re.Match[str]) -> str:
        held = _holds_address(sources, _trim_address(match[0]))
        return match[0] if held else _remove_address(match)

    def strip_mark(mark: re.Match[str]) -> str:
        word = re.search(r"(?a)[\w)]{0,20}$", _text_before(mark))
        held = is_held((word[0] if word else "") + mark[0]) and not _is_footnote(mark)
        return mark[0] if held or _is_notation(mark) or _is_index(mark) else _GONE

    text = strip(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|\w{2,8});", lambda m: html.unescape(m[0]))
    text = re.sub(r"(?m)^[ \t]*(?:#{1,6}[ \t]+|```\w*$)", "", re.sub(_INVISIBLE, "", text))
    text = " ".join(text.replace("`", "").split())
    text = strip(_HIDDEN, lambda _: _GONE)
    text = re.sub(_IMAGE, _GONE, text)
    text = re.sub(_LINK, lambda m: m[0] if "/" not in m[2] and is_held(m[0]) else _label(m), text)
    text = strip(_TAG, _tag)
    text = re.sub(_ADDRESS, strip_address, text)
    text = re.sub(_EMAIL, strip_address, text)
    text = re.sub(_HOST, lambda m: strip_address(m) if _is_host(m) else m[0], text)
    text = re.sub(_MARK, strip_mark, text)
    text = re.sub(_AUTHOR_YEAR, lambda m: m[0] if all(map(is_held, _names(m))) else _GONE, text)
    for emphasis in _EMPHASIS:
        text = strip(emphasis, lambda m: m[2])
    return _close_gaps(text)


def _text_before(mark: re.Match[str]) -> str:
    return mark.string[max(mark.start() - 60, 0) : mark.start()]


def _is_footnote(mark: re.Match[str]) -> bool:
    """Whether a mark stands where a citation would, as against a power, an index or a value."""
    before = _text_before(mark)
    if re.search(r"[.!?。！？”\"] ?$", before):
        return True
    if mark[0][0] in "⁰¹²³⁴⁵⁶⁷⁸⁹":
        return (
            mark[0] not in "²³" and re.search(r"(?:[a-z]{4}|\b\d{4}|[,;:，])$", before) is not None
        )
    if mark[0][0] in "(（":
        return False
    numbers = [int(number) for number in re.findall(r"\d+", mark[0])]
    if not re.fullmatch(r"\[[\d ,;，–-]+\]", mark[0]):
        return not re.fullmatch(r"\[\^[^\]]*-[^\]]*\]", mark[0])  # [^a-z] is a pattern
    if 0 in numbers or numbers != sorted(set(numbers)) or re.search(_BEFORE_A_VALUE, before):
        return False
    if len(numbers) == 1:
        return not re.search(r"\b(?:[A-Za-z]\w?|\w*[\d_]\w*[a-z])$|[a-z]\[\d+\]$", before)
    return re.match(r" ?(?:[.,;。，；\[]|$)", mark.string[mark.end() : mark.end() + 2]) is not None


def _names(citation: re.Match[str]) -> list[str]:
    return re.findall(_SURNAME, citation[0])


def _label(link: re.Match[str]) -> str:
    before = link.string[link.start() - 1 : link.start()]
    if re.match(r"(?a)\w", before) and not re.search("[./:#]", link[2]):
        return link[0]  # a call: handlers[name](event)
    return _GONE if re.fullmatch(rf"\^?{_REFERENCES}", link[1]) else link[1]


def _tag(tag: re.Match[str]) -> str:
    closing, name, rest = tag.groups()
    if closing or "=" in rest or rest.endswith("/"):
        return " " if name.lower() in ("br", "p", "div", "li", "td") else _GONE
    if name.lower() not in _ELEMENTS.split() or len(rest.split()) > 1:
        return tag[0]  # List<String>, or "a<b and c>d"
    if len(name) == 1 and name.isupper() and tag.string[tag.start() - 1 : tag.start()].isalpha():
        return tag[0]
    return " " if name.lower() in ("br", "p", "div", "li", "td") else _GONE


def _remove_address(match: re.Match[str]) -> str:
    """What follows an address: the punctuation that ends its sentence or closes its bracket."""
    address = match[0]
    kept = len(address.rstrip(".,;:!?'’*_)]"))
    unclosed = max(address.count("(", 0, kept) - address.count(")", 0, kept), 0)
    return _GONE + address[kept:].replace(")", "", unclosed)


def _is_host(match: re.Match[str]) -> bool:
    host = match[0].removesuffix(match["path"] or "")
    ending = host.rpartition(".")[2]
    if not match["path"] and host.partition(".")[0] in _RECEIVERS and ending != "com":
        return False
    if match["path"] and re.fullmatch("[a-z]{2,24}", ending) and ending not in _FILES.split():
        path = match["path"].rstrip(".")
        return "." not in path or path.count("/") > 1 or ending in _DOMAINS.split()
    if match.string.startswith(("(", "_"), match.end()):
        return False  # logger.info(...)
    return ending in _DOMAINS.split() or (ending in ("COM", "ORG", "GOV", "EDU") and host.isupper())


def _is_notation(mark: re.Match[str]) -> bool:
    """A power, as in m² and 10⁶, or an isotope, as in ¹⁴C."""
    if mark[0][0] not in "⁰¹²³⁴⁵⁶⁷⁸⁹":
        return False
    before = mark.string[max(mark.start() - 4, 0) : mark.start()]
    isotope = before[-1:] in ("", " ") and re.match(
        "[A-Z]", mark.string[mark.end() : mark.end() + 1]
    )
    return bool(isotope or re.search(_POWER_OF, before))


def _is_index(mark: re.Match[str]) -> bool:
    """A subscript in code, as in sys.argv[1], rather than a mark glued to a word."""
    if not re.fullmatch(r"\[\d+\]", mark[0]):
        return False
    name = re.search(
        r"(?a)[A-Za-z_][\w.]*(?<!\.)$", mark.string[max(mark.start() - 40, 0) : mark.start()]
    )
    if not name:
        return False
    code = mark[0] == "[0]" or len(name[0]) == 1 or re.search("[_.]", name[0])
    return bool(code) or name[0] in ("args", "argv", "items", "row", "arr")


def _close_gaps(text: str) -> str:
    text = re.sub(r"\0(?:[ ,;，、]{0,3}\0)+", _GONE, " ".join(text.split()))
    lead = r"(?:(?i:see|see also|sources?|at|via|from|doi|url|link|来源|参见|见)[:：]? ?)?"
    text = re.sub(rf"[(（\[<]{lead} ?\0 ?[)）\]>]", _GONE, text)
    text = re.sub(r"[,;:，；：] ?\0 ?(?=[.,;!?)。，；！？）]|$)", "", text)
    text = re.sub(r"(^|[(（])\0[ ,;:，；：]*", r"\1", text)
    text = re.sub(r"([.!?。！？]) ?\0 ?[.。](?!\w)", r"\1", text)
    text = re.sub(r" ?\0 ?(?=[.,;:!?)。，；：！？）、](?![A-Za-z0-9]))", "", text)
    text = re.sub(r"(?<=\d)\0(?=\d)", " ", text)
    return " ".join(text.replace(_GONE, "").split())
