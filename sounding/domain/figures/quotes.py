"""Checks that phrases in quotation marks are the source's words, and keep its meaning."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

from sounding.domain.figures.figure import Support

_QUOTED = (
    r"„([^„“”]+)[“”]|“([^“”]+)”|«([^«»]+)»|»([^«»]+)«|「([^「」]+)」|『([^『』]+)』|＂([^＂]+)＂"
    r'|(?<![0-9A-Za-z])"([^"]+)"'
    r"|(?<![^\s(:\u2e80-\uffff])['‘](?![\d\s])((?:[^'‘’]|(?<=\w)['’](?=[a-z])){1,400})(?<!\s)['’]"
    r"(?![0-9A-Za-z])"
)
_OMISSION = re.compile(r"(\[?(?:…+|\.\.\.|\. \. \.)\]?|\[[^\[\]]{0,20}\])")
_NEGATIONS = (
    r"(?i)\b(?:not?|never|neither|nor|none|nobody|nothing|cannot|without|hardly|scarcely|barely"
    r"|rarely|seldom|un(?:likely|able)|(?:fail|refus|den[iy])\w*|nicht|kein\w*|nie|ohne|pas|jamais"
    r"|sans|aucune?|nunca|não|не|нет)\b|n['’]t\b|\bnon-|[不没沒未无無非勿]|ない|ません"
)
_NEGATION = re.compile(_NEGATIONS)
_QUALIFIER = re.compile(
    rf"{_NEGATIONS}|\b(?:only|if|unless|except|until|may|might|could|sometimes|almost|nearly|less"
    r"|least|partly|partially|allegedly|supposedly|possibly|nur|wenn|sauf|seulement|solo)\b"
    r"|[仅只]|如果|可能"
)
_SPACED_LETTER = re.compile(r"[0-9A-Za-z\u00c0-\u052f]{2}")
_MAX_PLACES = 50


def check_quotes(text: str, sources: Sequence[str]) -> Iterator[tuple[int, int, Support]]:
    """The spans, inside their marks, of the quoted phrases that no source confirms.

    Case, spacing and punctuation are ignored. An ellipsis or a bracketed insertion may stand for
    words left out, but not for a negation or a condition. One that joins sentences is doubtful.
    """
    for match in re.finditer(_QUOTED, text):
        parts = _OMISSION.split(match[0][1:-1])
        support = max(_find_phrase(parts, source) for source in sources or [""])
        if support is not Support.HELD:
            yield match.start() + 1, match.end() - 1, support


def _find_phrase(parts: list[str], source: str) -> Support:
    """`parts` are the phrase's runs of words, with the marks of omission between them."""
    runs = [(at, letters) for at in range(0, len(parts), 2) if (letters := _fold(parts[at])[0])]
    whole = _fold("".join(parts))[0]
    is_verbatim = not any(mark.strip("[] .…") == "" for mark in parts[1::2])
    if not whole or (is_verbatim and next(_find_run(whole, source, 0, True), None)):
        return Support.HELD
    if not runs or any(map(_QUALIFIER.search, parts[1::2])):
        return Support.MISSING
    # "[T]he" and "run[s]" alter a word, so the runs beside them need not be whole words.
    whole_words = not any(mark[0] == "[" and mark[1].isalpha() for mark in parts[1::2])
    best = Support.MISSING
    for start, end in islice(_find_run(runs[0][1], source, 0, whole_words), _MAX_PLACES):
        before = re.split(r"[.,;:。，；]", source[max(start - 24, 0) : start])[-1]
        if runs[0][0] and _NEGATION.search(before):
            continue
        support = Support.HELD
        for _, letters in runs[1:]:
            found = next(_find_run(letters, source, end, whole_words), None)
            support = min(support, _judge_gap(source[end : found[0]]) if found else Support.MISSING)
            end = found[1] if found else end
        rest = re.split(r"[.;。；]", source[end : end + 200])[0]
        if runs[-1][0] < len(parts) - 1 and _QUALIFIER.search(rest):
            support = min(support, Support.DOUBTFUL)
        best = max(best, support)
    return best


def _judge_gap(omitted: str) -> Support:
    if _QUALIFIER.search(omitted):
        return Support.MISSING
    joins = re.search(r"[.!?]\s+\w|[。！？]\w|\b(?:but|although|whereas)\b|但", omitted)
    return Support.DOUBTFUL if joins else Support.HELD


def _find_run(
    letters: str, source: str, start: int, whole_words: bool
) -> Iterator[tuple[int, int]]:
    """The spans of `source`, from `start` on, that hold these letters."""
    folded, offsets = _fold(source)
    at = folded.find(letters, bisect_left(offsets, start))
    while at >= 0:
        first, last = offsets[at], offsets[at + len(letters) - 1] + 1
        # An ending may be left off, but "safe" is not in "unsafe", nor "can" in "cannot".
        cut = _SPACED_LETTER.match(source, first - 1) if first else None
        if not (whole_words and cut) and not re.match("not|n?['’]t|less", source[last : last + 4]):
            yield first, last
        at = folded.find(letters, at + 1)


@lru_cache(maxsize=64)
def _fold(text: str) -> tuple[str, list[int]]:
    """The letters and digits of `text` without case or accents, and where each one stands."""
    letters = [
        (letter, at)
        for at, char in enumerate(text)
        for letter in unicodedata.normalize("NFKD", char).casefold()
        if letter.isalnum()
    ]
    return "".join(letter for letter, _ in letters), [at for _, at in letters]
