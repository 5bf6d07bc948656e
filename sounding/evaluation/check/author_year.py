"""Author-year citations, such as "(Lind 2001)" and "Ek et al. (2003)", and their entries."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_YEAR = r"(?:1[6-9]|20)\d\d[a-z]?(?!\w)"
_WORD = r"(?:(?:van|von|de|der|den|da|di|la|le) ){0,2}[^\W\d_a-z][\w'’-]{0,30}"
_NAME = rf"{_WORD}(?: (?:of |for )?{_WORD}){{0,4}}"
_AUTHORS = (
    rf"(?P<first>{_NAME})(?P<others>(?:,? (?:and|&|und) {_NAME}|, {_NAME}){{0,5}}(?: et al\.?|等)?)"
)
_DATED = (
    rf"(?P<years>{_YEAR}(?:, ?{_YEAR}){{0,5}})(?:[,:] ?(?P<place>(?:pp?\. ?)?\d[\d–-]{{0,12}}))?"
)
_BRACKETS = re.compile(r"[(\[（]([^()\[\]（）]{6,400})[)\]）]")
_ITEM = re.compile(rf"(?i:(?:see(?: also)?|e\.g\.,?|cf\.) )?{_AUTHORS}(?P<comma>[,，])? ?{_DATED}")
_NARRATIVE = re.compile(rf"(?<![\w'’-]){_AUTHORS} ?(?P<date>[(（]{_DATED}[)）])")
_MONTH = re.compile(
    r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:\w*(?:ry|er|st)|ch|il|e|y|t)?"
)
BIBLIOGRAPHIC = re.compile(
    rf"\s*{_WORD}[^()]{{0,300}}?(?:\({_YEAR}[^()]{{0,20}}\)|[.,] {_YEAR}[.,;])"
)
"""The start of an entry in a bibliography: names, and then a year."""


class Mention(NamedTuple):
    label: str
    entry: int | None
    """The position of its entry, if it has one."""
    locator: str


class Bibliography:
    def __init__(self, entries: Sequence[str]) -> None:
        self._by_year: dict[str, list[tuple[int, list[str]]]] = {}
        for at, text in enumerate(entries):
            if year := re.search(rf"(?<![\w/.-]){_YEAR}", text[:400]):
                self._by_year.setdefault(year[0], []).append((at, _fold(text[: year.start()])))

    def find(self, text: str) -> Iterator[tuple[int, int, list[Mention]]]:
        """Each citation's span. "(Paris 2015)" is one only if an entry says so."""
        if not self._by_year or not re.search(_YEAR, text):
            return
        for group in _BRACKETS.finditer(text):
            items = [_ITEM.fullmatch(each.strip()) for each in re.split("[;；]", group[1])]
            cited = [item for item in items if item and not _MONTH.fullmatch(item["first"])]
            mentions = [each for item in cited for each in self._resolve(item, item["first"])]
            is_sure = any("et al" in item["others"] for item in cited)
            is_known = any(each.entry is not None for each in mentions)
            if len(cited) == len(items) and (is_known or is_sure):
                yield *group.span(), mentions
        for item in _NARRATIVE.finditer(text):
            names = re.split(r",? (?:and|&|und) |, ", item["first"] + item["others"])
            for name in (item["first"], *(each.split(" et al")[0].split()[-1] for each in names)):
                mentions = list(self._resolve(item, name))
                if any(each.entry is not None for each in mentions):
                    yield *item.span("date"), mentions
                    break

    def _resolve(self, item: re.Match[str], name: str) -> Iterator[Mention]:
        """The entry of that year that opens with the name, and has the most of the other names."""
        wanted, others = _fold(name), set(_fold(item["others"])) - {"and", "und"}
        for year in re.findall(_YEAR, item["years"]):
            ranked = sorted(
                (-len(others & set(words)), len(words) * (not others), at)
                for at, words in self._by_year.get(year, ())
                if wanted and set(wanted) <= set(words[: len(wanted) + 2]) and _leads(wanted, words)
            )
            yield Mention(f"{name} {year}", ranked[0][2] if ranked else None, item["place"] or "")


def _leads(name: list[str], words: list[str]) -> bool:
    """Whether it is the first author's: in "Ek, A., Lind, B." an initial ends the first name."""
    before = words[: words.index(name[0])]
    return not (
        len(before) > 1
        and len(before[0]) > 1
        and len(before[-1]) == 1
        and len(words) > len(before) + 1
    )


def _fold(text: str) -> list[str]:
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return re.findall(r"\w+", plain.casefold())
