"""Which words of a query are private to the user's documents."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote

from sounding.domain.base import Data
from sounding.domain.figures import Figure, figures, ungrounded
from sounding.domain.figures.units import unit_end
from sounding.domain.text import sentence_spans, squeeze
from sounding.tools.privacy.words import UNSPACED, Word, is_common, words
from sounding.tools.terms import content_terms, terms

_YEAR = re.compile(r"19\d\d|20[0-4]\d")
_COPIED, _COPIED_UNSPACED = 5, 9
"""A run of this many terms is quoted from a document. A term of Chinese adds one character."""
_SHORTEST_PART = 4
_PARTS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_JOINED = rf"[^\s{UNSPACED}，。；、]*"
_FORBIDS = re.compile(
    r"(?i)\b(?:do(?: not|n['’]?t)|never|must(?: not|n['’]t)|should(?: not|n['’]t)|without)"
    r" (?:\w+ )?(?:send|search|googl|look|mention|nam|shar|reveal|disclos|leak|us[ei]|includ|put)"
    r"|\bkeep\b.*\b(?:private|secret|confidential|out of)\b|\b(?:is|are) (?:confidential|secret)\b"
    r"|(?:不要|不得|请勿|别).{0,30}(?:搜索|发送|提|透露|泄露|使用)|保密"
)


class Clearance(Data):
    sent: str
    """What may leave: the query without its private words, or "" if that leaves no query."""
    held: tuple[str, ...] = ()


def released_by(own_words: str) -> str:
    """The user's words, without the sentences that name something in order to keep it in."""
    lines = own_words.splitlines()
    sentences = (line[start:end] for line in lines for start, end in sentence_spans(line))
    return "\n".join(s for s in sentences if s.endswith(("?", "？")) or not _FORBIDS.search(s))


@dataclass(frozen=True)
class Screen:
    """Blocks. A word is private if the documents have it, it tells something, and it is not known.

    It tells something if it is a number, a name or rare.
    """

    mentions: Callable[[str], Sequence[str]]
    """The texts among the user's documents that best match some words."""
    known: Sequence[str]
    """What the user has released, and what the run has read on the web."""
    languages: Sequence[str] = ()
    derived: Sequence[str] = ()
    """Private texts that are in no document as it is now, such as calculations."""
    titles: str = ""
    """Text of which every word tells something."""

    def query(self, text: str) -> Clearance:
        plain = _normal(text)
        spans = self._private_spans(plain)
        if not spans and not self._is_copied(plain):
            return Clearance(sent=text)
        rest = plain
        for start, end in spans:
            rest = f"{rest[:start]}{' ' * (end - start)}{rest[end:]}"
        rest = " ".join(part for part in rest.split() if any(map(str.isalnum, part)))
        held = _spelled(plain, spans)
        if self._is_copied(rest) or not held:
            return Clearance(sent="", held=(*held, rest))
        return Clearance(sent=rest if len(set(content_terms(rest))) > 1 else "", held=held)

    def held(self, text: str) -> tuple[str, ...]:
        """The private words of any text."""
        plain = _normal(text)
        return _spelled(plain, self._private_spans(plain))

    def _private_spans(self, text: str) -> list[tuple[int, int]]:
        """Each reaches over what is joined to it, so that no part of an address or code stays."""
        spans = [(word.start, word.end) for word in self._private_words(text)]
        spans += [
            (figure.start, unit_end(text, figure.end) if figure.unit else figure.end)
            for figure in figures(text)
            if self._is_private_figure(figure, text)
        ]
        joined = [found.span() for found in re.finditer(_JOINED, text) if found[0]]
        merged: list[tuple[int, int]] = []
        for start, end in sorted([*spans, *(j for j in joined if _overlaps(j, spans))]):
            if merged and start <= merged[-1][1]:
                start, end = merged[-1][0], max(end, merged.pop()[1])
            merged.append((start, end))
        return merged

    def _private_words(self, text: str) -> list[Word]:
        tests = (self._is_private, self._joins, self._is_respelled)
        return [word for word in words(text) if any(test(word) for test in tests)]

    def _is_respelled(self, word: Word) -> bool:
        """Whether it is a private word without its umlaut, or without the signs between parts."""
        if word.is_unspaced or self._is_known(word.text):
            return False
        plain = re.sub(r"(?i)(?<=[aou])e", "", word.text)
        if plain != word.text and not plain.islower():
            umlauts = re.sub(r"(?i)(?<=[aou])e", "\u0308", word.text)
            spelled = unicodedata.normalize("NFC", umlauts).casefold()
            if any(spelled in each.casefold() for each in self._texts(plain)):
                return self._is_private(word._replace(text=plain))
        parts = _PARTS.findall(word.text)
        if len(parts) < 2 or self._is_known(" ".join(parts)):
            return False
        apart = re.compile(r"(?i)(?<!\w)" + r"\W".join(parts) + r"(?!\w)")
        texts = self._texts(" ".join(parts))
        return any(map(apart.search, texts)) and not is_common(word.text, self.languages)

    def _is_private(self, word: Word) -> bool:
        text = word.text
        if len(text) < 2 or _YEAR.fullmatch(text) or self._is_known(text):
            return False
        if set(terms(text)) <= set(terms(self.titles)) and content_terms(text):
            return True
        uses = [use for each in self._texts(text) for use in _uses(word, each)]
        if not uses:
            return False
        if any(map(str.isdigit, text)) or not is_common(text, self.languages):
            return True
        if word.is_unspaced:
            return word.form == "name" or all(use.form == "name" for use in uses)
        plain = sum(use.form == "plain" for use in uses)
        forms = Counter(use.form for use in uses if _bare(use.text) == _bare(text))
        if not content_terms(text):  # Will, May
            return word.form != "plain" and forms["name"] >= max(plain, 1)
        return bool(forms) and forms["name"] >= plain

    def _joins(self, word: Word) -> bool:
        """Whether it is a private word run together with another, as in a domain or a tag."""
        text = word.text
        if word.is_unspaced or text.isdigit() or len(text) > 40 or self._is_known(text):
            return False
        if is_common(text, self.languages):
            return False
        cuts = [(text[:at], text[at:]) for at in range(1, len(text))]
        return any(
            len(part) >= _SHORTEST_PART
            and (other.isdigit() or (len(other) > 1 and is_common(other, self.languages)))
            and self._is_private(Word(part, 0, 0, "plain"))
            for pair in cuts
            for part, other in (pair, pair[::-1])
        )

    def _is_private_figure(self, figure: Figure, text: str) -> bool:
        """An amount may have been rounded, converted or added up, so it must be known to leave."""
        if not figure.is_quantity:
            return False
        value = figure.amounts[0].value
        is_round = abs(value) >= 10_000 and value % 100 == 0
        if figure.unit or figure.scaled or figure.amounts[0].percent or is_round:
            spelled = text[figure.start : unit_end(text, figure.end)]
            holders = [each for each in self.known if set(terms(figure.text)[:1]) <= {*terms(each)}]
            return not holders or bool(ungrounded(spelled, holders))
        digits = f"{value.normalize():f}"
        return not self._is_known(figure.text) and self._is_private(Word(digits, 0, 0, "plain"))

    def _is_copied(self, text: str) -> bool:
        length = _COPIED_UNSPACED if re.search(f"[{UNSPACED}]", text) else _COPIED
        said = terms(text)
        runs = [_run(said[at : at + length]) for at in range(len(said) - length + 1)]
        runs = [run for run in runs if run not in self._known_run]
        sources = [_run(terms(each)) for each in self._texts(text)] if runs else []
        return any(run in source for run in runs for source in sources)

    def _texts(self, text: str) -> list[str]:
        wanted = set(terms(text))
        derived = (each for each in self.derived if wanted.intersection(terms(each)))
        return [unicodedata.normalize("NFKC", each) for each in (*self.mentions(text), *derived)]

    def _is_known(self, text: str) -> bool:
        return _run(terms(text)) in self._known_run

    @cached_property
    def _known_run(self) -> str:
        return "|".join(_run(terms(each)) for each in self.known)


def _uses(word: Word, text: str) -> Iterator[Word]:
    """The words of a text that are this one in any inflection or, without spaces, hold it."""
    if not word.is_unspaced:
        stem = terms(word.text)
        yield from (each for each in words(text) if terms(each.text) == stem)
    elif spans := [found.span() for found in re.finditer(re.escape(word.text), text)]:
        yield from (each for each in words(text) if _overlaps((each.start, each.end), spans))


def _bare(word: str) -> str:
    """Without case and accents."""
    letters = unicodedata.normalize("NFKD", word).casefold()
    return "".join(each for each in letters if not unicodedata.combining(each))


def _overlaps(span: tuple[int, int], others: Sequence[tuple[int, int]]) -> bool:
    return any(start < span[1] and span[0] < end for start, end in others)


def _spelled(text: str, spans: Sequence[tuple[int, int]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(text[start:end].strip(",;:.?!\"'()") for start, end in spans))


def _run(said: Sequence[str]) -> str:
    return f" {' '.join(said)} "


def _normal(text: str) -> str:
    """Without the escapes and invisible characters that would hide a word from the check."""
    text = unicodedata.normalize("NFKC", unquote(text))
    return squeeze("".join(each for each in text if unicodedata.category(each) != "Cf"))
