"""A text's words, how each is written, and whether it is common in a language."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from sounding.domain.text import IDEOGRAPHS, UNSPACED_ALPHABETS

UNSPACED = f"{IDEOGRAPHS}{UNSPACED_ALPHABETS}\uac00-\ud7a3"
_HAN, _KATAKANA = "\u3400-\u4dbf\u4e00-\u9fff", "\u30a1-\u30fa\u30fc"
_WORD = re.compile(
    rf"(?P<han>[{_HAN}]+)|[{_KATAKANA}]+|(?:(?![{_HAN}{_KATAKANA}])[{UNSPACED}])+"
    rf"|\d+(?:[.,]\d+)+|(?:[^\W_{UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])+"
)
_ADDRESS = re.compile(r"(?<![!-~])[!-~]{0,200}?(?:@|://)[!-~]+")
_QUOTED = re.compile(rf"(?<=[“「『《\"])[{_HAN}]{{2,6}}(?=[”」』》\"])")
_IN_SENTENCE = re.compile(r"[^\W_],? $")
_NAME_TAGS = ("nr", "ns", "nt", "nz")
"""jieba's tags for people, places, organisations and other proper nouns."""
_NAME_PART_TAGS = ("n", "x", "a", "z", "g")
_LEAST_FREQUENCY, _LEAST_HAN_FREQUENCY = 1e-6, 3e-6
"""Han has no capitals to tell a code name by, so more of its words count as rare."""


class Word(NamedTuple):
    text: str
    start: int
    end: int
    form: Literal["plain", "capital", "name"]
    """A capital may only start a sentence, a heading or a cell. Within a sentence it is a name."""

    @property
    def is_unspaced(self) -> bool:
        return bool(re.match(f"[{UNSPACED}]", self.text))


def words(text: str) -> Iterator[Word]:
    marked = [found.span() for each in (_ADDRESS, _QUOTED) for found in each.finditer(text)]
    for found in _WORD.finditer(text):
        start, end = found.span()
        is_marked = any(first <= start < last for first, last in marked)
        if found["han"] and not is_marked:
            yield from _segmented(found[0], start)
        elif is_marked:
            yield Word(found[0], start, end, "name")
        elif found[0] == found[0].lower():
            yield Word(found[0], start, end, "plain")
        else:
            is_within = _IN_SENTENCE.search(text, max(start - 3, 0), start)
            yield Word(found[0], start, end, "name" if is_within else "capital")


def _segmented(run: str, at: int) -> Iterator[Word]:
    """Neighbouring single characters that could make a name are one word."""
    import rjieba

    parts: list[tuple[str, str]] = []
    is_open = False
    for text, tag in rjieba.tag(run):
        is_part = len(text) == 1 and tag.startswith(_NAME_PART_TAGS)
        parts.append((parts.pop()[0] + text, "") if is_part and is_open else (text, tag))
        is_open = is_part
    for text, tag in parts:
        yield Word(
            text, at, at := at + len(text), "name" if tag.startswith(_NAME_TAGS) else "plain"
        )


def is_common(word: str, languages: Sequence[str]) -> bool:
    is_han = re.match(f"[{_HAN}]", word)
    least = _LEAST_HAN_FREQUENCY if is_han else _LEAST_FREQUENCY
    folded = unicodedata.normalize("NFKC", word).casefold()
    codes = dict.fromkeys(code[:2] for code in (*languages, "zh" if is_han else "en"))
    return any(_frequencies(code).get(folded, 0) >= least for code in codes)


@lru_cache(maxsize=8)
def _frequencies(language: str) -> dict[str, float]:
    """In a language that wordfreq lacks, every word is rare."""
    import wordfreq

    if language not in wordfreq.available_languages("small"):
        return {}
    return wordfreq.get_frequency_dict(language, "small")
