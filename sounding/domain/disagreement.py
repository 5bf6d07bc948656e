"""Telling, without a model, that two sentences give different figures for one thing."""

import re
from collections.abc import Set
from dataclasses import dataclass
from functools import cached_property, lru_cache

from sounding.domain.figures import Figure, figures, ungrounded

_ALIKE = 0.65
_RELATED = 0.3
"""Shares of the shorter and of the longer sentence's terms that both must have."""
_NAMED = re.compile(r"[A-Z][\w-]*[ -]\Z|[#§=]\Z")
_IDENTIFIER = re.compile(r"\b(?:[a-z0-9]+_\w+|[a-z]+-?\d\w*(?:\.\d\w*)*)", re.ASCII | re.IGNORECASE)
"""A name such as read_short, GPT-4.1 or H100."""
_VERSIONED = re.compile(r"\b(?:version|release|v)s? \Z", re.IGNORECASE)
_UNIT = re.compile(r"\s?(?!(?:in|on|at|by|as|for|and|to|of)\b)([^\W\d_]+)")
_MEASURES = (
    r"long|length|spans?|stretch(?:es)?",
    r"high|height|tall|rises?",
    r"wide|width",
    r"deep|depth",
    r"weighs?|weight|mass",
    r"costs?|priced?",
    r"revenues?|sales|turnover",
    r"profits?|earnings",
    r"minimum|lowest|least",
    r"maximum|highest|peak",
    r"began|begun|started",
    r"opened|finished|completed|ended",
)
"""Words that say which of a thing's figures is meant."""
_SYNONYMS = (
    r"m|metres?|meters?",
    r"km|kilometres?|kilometers?",
    r"kg|kilograms?",
    r"day|daily",
    r"year|yearly|annual(?:ly)?",
    r"employs?|employed|employees|staff|workers|people|inhabitants|residents|population",
)
_YEAR = re.compile(r"(?:1[5-9]|20)\d\d年?")
_DATE = "a date"


@dataclass(frozen=True)
class _Traits:
    terms: set[str]
    names: set[str]
    words: set[str]
    measures: set[str]
    frame: list[str]
    kinds: set[str]
    """The units of its amounts, and whether it has a date."""
    only_names: bool


@dataclass(frozen=True)
class Statement:
    text: str
    terms: Set[str]
    """Its content terms, without numbers."""
    setting: str
    """Its source's title and its heading."""

    @cached_property
    def traits(self) -> "_Traits":
        """Worked out once, since each statement is held to all the others."""
        text, stated = self.text, figures(self.text)
        kinds = {_unit(text, figure) for figure in stated if _is_amount(text, figure)}
        return _Traits(
            terms=_terms(self),
            names=_names(self),
            words=_words(self),
            measures=_measures(text),
            frame=_frame(text),
            kinds=kinds | {_DATE for figure in stated if _is_date(figure)},
            only_names=all(_is_name(text, figure) for figure in stated),
        )


def disagree(one: Statement, other: Statement) -> bool:
    """Nearly the same words about the same subject and period, and one figure that differs."""
    if not one.traits.kinds & other.traits.kinds:
        return False
    if one.traits.only_names and other.traits.only_names:
        return False
    first, second = one.traits.terms, other.traits.terms
    shared, fewest = len(first & second), min(len(first), len(second))
    if shared < 2 or shared < (fewest if shared == 2 else _ALIKE * fewest):
        return False
    most = max(len(first), len(second))
    if shared < _RELATED * most or _other_subjects(one, other):
        return False
    mine, theirs = _unmatched(one.text, other.text), _unmatched(other.text, one.text)
    if any(_is_name(one.text, f) for f in mine) and any(_is_name(other.text, f) for f in theirs):
        return False  # Python 3.9 and Python 3.10
    units = [
        [_unit(side.text, figure) for figure in stated if _is_amount(side.text, figure)]
        for side, stated in ((one, mine), (other, theirs))
    ]
    if any(map(_is_date, mine)) and any(map(_is_date, theirs)):
        return not any(units) and shared >= _ALIKE * most
    counted = [unit for unit in units[0] if unit or shared >= _ALIKE * most]
    return any(units[0].count(unit) == units[1].count(unit) == 1 for unit in counted)


def _terms(statement: Statement) -> set[str]:
    """Its terms without those of its figures, and with one term for words that mean the same."""
    text = statement.text.lower()
    same = {words: re.findall(rf"\b(?:{words})\b", text) for words in (*_MEASURES, *_SYNONYMS)}
    spelled = [word for found in same.values() for word in found]
    spelled += [word for figure in figures(statement.text) for word in figure.text.lower().split()]
    own = {term for term in statement.terms if not any(_stems(term, word) for word in spelled)}
    return own | {words for words, found in same.items() if found}


def _stems(term: str, word: str) -> bool:
    return word == term or (len(term) > 3 and word.startswith(term.removesuffix("i")))


def _other_subjects(one: Statement, other: Statement) -> bool:
    first, second = one.traits, other.traits
    if first.names - second.words and second.names - first.words:
        return True
    if first.measures - second.measures and second.measures - first.measures:
        return True
    if _other_versions(one.setting, other.setting):
        return True
    # One word swapped in the same frame names another subject, unless it is the figure's verb.
    frames = first.frame, second.frame
    swapped = [at for at, pair in enumerate(zip(*frames, strict=False)) if pair[0] != pair[1]]
    if len(frames[0]) != len(frames[1]) or len(swapped) != 1:
        return False
    is_verb = frames[0][swapped[0] + 1 : swapped[0] + 2] == ["0"]
    return not is_verb and bool(first.terms - second.terms and second.terms - first.terms)


@lru_cache(maxsize=1024)
def _other_versions(one: str, other: str) -> bool:
    numbered = _unmatched(one, other), _unmatched(other, one)
    return all(any(f.label and not _is_date(f) and "." in f.text for f in s) for s in numbered)


def _frame(text: str) -> list[str]:
    """Its words, with 0 for each figure."""
    for figure in reversed(figures(text)):
        text = f"{text[: figure.start]} 0 {text[figure.end :]}"
    return re.findall(r"[a-z0-9]+", text.lower())


def _unmatched(text: str, other: str) -> list[Figure]:
    missing = set(ungrounded(text, [other]))
    return [figure for figure in figures(text) if figure.text.strip() in missing]


def _is_date(figure: Figure) -> bool:
    return bool(figure.days) or bool(_YEAR.fullmatch(figure.text))


def _is_amount(text: str, figure: Figure) -> bool:
    """A quantity, as against a date, a version, a setting or part of an identifier."""
    before, after = text[: figure.start][-2:], text[figure.end :][:2]
    is_joined = re.search(r"[A-Za-z][-_.]?$|[=(+]$", before) or re.match(r"[._]\w|\(", after)
    return bool(figure.amounts) and not (is_joined or _is_date(figure) or _is_version(text, figure))


def _is_version(text: str, figure: Figure) -> bool:
    named = _NAMED.search(text, max(figure.start - 30, 0), figure.start)
    return bool(named and named.start()) or bool(_VERSIONED.search(text, 0, figure.start))


def _is_name(text: str, figure: Figure) -> bool:
    return not _is_date(figure) and bool(
        _NAMED.search(text, max(figure.start - 30, 0), figure.start)
    )


def _unit(text: str, figure: Figure) -> str:
    if figure.amounts and figure.amounts[0].percent:
        return "%"
    if (currency := text[max(figure.start - 1, 0) : figure.start + 1].strip()[:1]) in "$€£¥":
        return currency
    match = _UNIT.match(text, figure.end)
    unit = match[1].lower() if match else ""
    same = (words for words in _SYNONYMS if re.fullmatch(words, unit))
    return next(same, unit[:4] if unit.isascii() else unit[:1])


def _measures(text: str) -> set[str]:
    return {words for words in _MEASURES if re.search(rf"(?i)\b(?:{words})\b", text)}


def _names(statement: Statement) -> set[str]:
    """Capitalised words, which tell one subject from another. The first must be in the title."""
    dates = " ".join(figure.text for figure in figures(statement.text))
    names = [w for w in re.findall(r"(?<=[\w,] )[A-Z][a-z]{2,}", statement.text) if w not in dates]
    names += _IDENTIFIER.findall(statement.text)
    first = re.findall(r"\A[A-Z][a-z]{3,}", statement.text)
    return {word.lower() for word in (*names, *(w for w in first if w in statement.setting))}


def _words(statement: Statement) -> set[str]:
    text = f"{statement.text} {statement.setting}".lower()
    return {*re.findall(r"\w+", text), *_IDENTIFIER.findall(text)}
