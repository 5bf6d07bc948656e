"""Secret detection and redaction, applied as the user's files are read.

Nothing downstream, from the index to a prompt, can then hold a key or a password. The providers'
key formats and the names of secret fields come from detect-secrets, whose checks against live
services are never called. Its bare entropy test is left out, since it takes every hash for a key.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate

from sounding.domain.documents import Document

WITHHELD = "(withheld)"

Span = tuple[int, int]

_PASSWORD = r"pass(?:word|wd|phrase|code|wort)|_pass|pwd|kennwort|mot de passe|contraseña|密码"
_OTHER_NAMES = r"(?:secret|access|signing|encryption|license)_?key|totp|otpauth|credentials?"
_VALUE = re.compile(
    r"""(?:["'\]]{0,2}[ \t]*(?P<sign>:=|=>|[:=：])|(?P<verb> is| was)(?= )|(?P<tag>>))[ \t]*"""
    r"""(?:"(?P<double>(?:[^"\\\n]|\\.){1,4000})"|'(?P<single>[^'\n]{1,4000})'"""
    r"""|(?(tag)(?P<element>[^<\s]{1,4000})</|(?P<bare>[^\s"']\S{0,4000})))"""
)
_PRIVATE_KEY = re.compile(
    r"(?:BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?[ -]*|Private-Lines: \d+)"
    r"(?:(?:\s|\\[rn])*(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{1,60}?(?=[\s\\]))*"
    r"(?:\s|\\[rn])*((?:[A-Za-z0-9+/=]{16,}+(?:\s|\\[rn/])*+)++(?:[A-Za-z0-9+/=]++(?:\s|\\[rn])*+(?=-))?)"
)
_PREFIXED_KEY = re.compile(
    r"""(?<![^\s"'=:(])(?:[a-z]{2,10}[-_]|AIza)[A-Za-z0-9_-]{30,300}+(?![/\w])"""
    r"|(?<=Bearer )[\w.~+/=-]{20,}"
)
_CANDIDATE = re.compile(r"[0-9](?:(?<=[\w+/-]{10})|(?=[\w+/-]{9}))|AKIA|://[^\s/@]{1,300}@")
_LONG_WORD = re.compile(r"[\w+/-]{20}|@")
_PLACEHOLDER = re.compile(
    r"(?i)[-_ a-z]*(?:pass|secret|pwd|your|example|xxx)[-_ a-z]*|\W*|[<{\[].*[>}\]]"
    r"|\$[{(]?[a-z_]+[})]?|%.?s|yes|no|true|false|none|null|n/a"
    r"|required|optional|str(?:ing)?|text|value|\(withheld\)"
)
_CODE = re.compile(r"[A-Za-z_][\w.]*[(\[].*|[a-z_]+(?:\.[a-z_]+)+")
_REACH = 300
_LONGEST_NAME = 80


def redact_document(document: Document) -> Document:
    """The document with each secret replaced, and its spans moved to match."""
    if not (spans := find_secrets(document.text)):
        return document
    starts = [start for start, _ in spans]
    shifts = [0, *accumulate(end - start - len(WITHHELD) for start, end in spans)]

    def move(offset: int) -> int:
        passed = bisect_right(starts, offset - 1)
        return max(offset, spans[passed - 1][1]) - shifts[passed] if passed else offset

    heading = cache(redact)
    segments = (
        s.model_copy(
            update={"start": move(s.start), "end": move(s.end), "heading": heading(s.heading)}
        )
        for s in document.segments
    )
    links = (
        link.model_copy(update={"start": move(link.start), "end": move(link.end)})
        for link in document.links
        if not find_secrets(link.url)
    )
    return document.model_copy(
        update={
            "title": redact(document.title),
            "text": _replace(document.text, spans),
            "segments": tuple(s for s in segments if s.start < s.end),
            "links": tuple(links),
        }
    )


def redact(text: str) -> str:
    return _replace(text, find_secrets(text))


def redact_cells(name: str, cells: Sequence[str]) -> Sequence[str]:
    """A column's cells, withheld if its name says that they are secrets."""
    is_secret = _test_for_column(name)
    return [WITHHELD if is_secret(cell) else cell for cell in cells] if is_secret else cells


def redact_beside(labels: Sequence[str], cells: Sequence[str]) -> Sequence[str]:
    """A column's cells, each withheld if the cell to its left names it as a secret, as in a form.

    A column may be named there too, as may a subject. So only what no word looks like is withheld.
    """
    text = "\n".join(labels).lower()
    if not any(stem in text for stem in _list_stems()):
        return cells
    return [
        WITHHELD if _is_code(cell) and (test := _test_for_column(label)) and test(cell) else cell
        for label, cell in zip(labels, cells, strict=True)
    ]


def redact_row(cells: Sequence[str]) -> list[str]:
    return [*cells[:1], *redact_beside(cells[:-1], cells[1:])]


@lru_cache(maxsize=1024)
def _test_for_column(name: str) -> Callable[[str], bool] | None:
    name = re.sub(r"[\W\d]*(?:\(.*\))?$", "", name[:_LONGEST_NAME].lower())
    field = next((each for each in _names().finditer(name) if each.end() == len(name)), None)
    return field and (_is_filled if re.fullmatch(_PASSWORD, field[0]) else _is_key)


def find_secrets(text: str) -> list[Span]:
    """Spans in order, none overlapping."""
    found = [match.span(1) for match in _PRIVATE_KEY.finditer(text)]
    merged: list[Span] = []
    for start, end in sorted([*found, *_find_assigned(text), *_find_known_formats(text)]):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _replace(text: str, spans: Iterable[Span]) -> str:
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return WITHHELD.join(text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))


def _find_assigned(text: str) -> Iterator[Span]:
    """Values that follow a secret's name. Prose and code follow such names too, and stay."""
    for name in _find_names(text.replace("İ", "I").lower()):
        if not (match := _VALUE.match(text, name.end())) or not match.lastgroup:
            continue
        start, end = match.span(match.lastgroup)
        if is_bare := match.lastgroup == "bare":
            end = start + len(text[start:end].rstrip(".,;\"'`)¶:"))
        value = text[start:end]
        if _PLACEHOLDER.fullmatch(value) or (is_bare and _CODE.fullmatch(match["bare"])):
            continue
        if match["verb"] and re.search(r"-[a-z]{3,}$", value):
            continue  # "the password is MD5-encrypted"
        ends_line = text[match.end() : match.end() + 1] in ("", "\n") and end == match.end()
        is_set_off = not match["verb"] and (not is_bare or ends_line)
        if _is_key(value) or (
            re.fullmatch(_PASSWORD, name[0]) and (is_set_off or _is_mixed(value))
        ):
            yield start, end


def _find_names(text: str) -> Iterator[re.Match[str]]:
    """The pattern is slow, so it sees only the surroundings of the words that names are made of."""
    stems = sorted(found.start() for stem in _list_stems() for found in re.finditer(stem, text))
    windows: list[list[int]] = []
    for at in stems:
        if not windows or at - _LONGEST_NAME > windows[-1][1]:
            windows.append([max(0, at - _LONGEST_NAME), 0])
        windows[-1][1] = at + _LONGEST_NAME
    for start, end in windows:
        yield from _names().finditer(text, start, end)


@cache
def _list_stems() -> set[str]:
    """A word from each alternative of the pattern of names."""
    alternatives = re.sub(r"\([^()]*\)|\[[^]]*\]|\\w|s\?", " ", _names().pattern[3:]).split("|")
    return {re.findall(r"[^\W\d_]{2,}", each)[-1] for each in alternatives}


def _find_known_formats(text: str) -> Iterator[Span]:
    """The detectors are slow, so they see only the surroundings of long words."""
    reached = 0
    while candidate := _CANDIDATE.search(text, reached):
        start = max(
            candidate.start() - _REACH,
            text.rfind("\n", max(0, candidate.start() - _REACH), candidate.start()) + 1,
        )
        line_end = text.find("\n", candidate.end(), candidate.end() + 10 * _REACH)
        end = line_end if line_end >= 0 else candidate.end() + 10 * _REACH
        reached = end if line_end >= 0 else end - _REACH
        line = text[start:end]
        if not _LONG_WORD.search(line):
            continue
        for match in _PREFIXED_KEY.finditer(line):
            if _is_random(match[0]):
                yield start + match.start(), start + match.end()
        for pattern in _formats():
            for match in pattern.finditer(line):
                group = max(
                    range(1, pattern.groups + 1), key=lambda n: len(match[n] or ""), default=0
                )
                group = group if "://" in match[0] or len(match[group] or "") >= 16 else 0
                if not _PLACEHOLDER.fullmatch(match[group] or ""):
                    yield start + match.start(group), start + match.end(group)


def _is_filled(value: str) -> bool:
    return value.strip().lower() not in ("", "-", "yes", "no", "true", "false", "n/a")


def _is_mixed(value: str) -> bool:
    return len(value) > 5 and bool(re.search(r"\d", value) and re.search(r"[^\W\d]", value))


def _is_code(value: str) -> bool:
    is_odd = _is_mixed(value) or re.search(r"^\d{6,}$|\w[!#$%&*+?@^]|[a-z][A-Z]", value)
    return " " not in value and bool(is_odd) and not _PLACEHOLDER.fullmatch(value)


def _is_key(value: str) -> bool:
    return len(value) >= 12 and " " not in value and _is_mixed(value) and "://" not in value


def _is_random(value: str) -> bool:
    """Whether letter case and digits alternate as they do in no name."""
    return len(re.findall(r"[a-z][A-Z0-9]|[A-Z][0-9]|[0-9][A-Za-z]", value)) > len(
        value
    ) / 6 and bool(re.search("[A-Z]", value) and re.search("[0-9]", value))


@cache
def _names() -> re.Pattern[str]:
    """Matches lower-case text. Without groups or flags, the search skips ahead quickly."""
    from detect_secrets.plugins.keyword import DENYLIST

    names = "|".join(name.replace(".*", r"\w{0,20}") for name in DENYLIST if "pass" not in name)
    others = f"{_OTHER_NAMES}|{names}".replace("_?", "[_ -]?").replace("api[", "api[ ")
    return re.compile(rf"(?:{_PASSWORD}|{others})(?![a-z])")


@cache
def _formats() -> list[re.Pattern[str]]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    skipped = ("Private Key", "Azure Storage Account access key")  # the latter is any 64-byte hash
    return [
        pattern
        for kind, detector in get_mapping_from_secret_type_to_class().items()
        if kind not in skipped
        for pattern in getattr(detector, "denylist", ())
    ]
