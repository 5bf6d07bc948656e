"""The rules of a revision: its parts, its length, and which words are the user's own."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

from sounding.domain.base import Data
from sounding.domain.constraints import stated
from sounding.domain.errors import InputError
from sounding.domain.length import shortened, words
from sounding.domain.report import Gap, Section
from sounding.domain.text import count_words

_TOKEN = re.compile(r"[-−+]?\d+(?:[.,]\d+)*%?|[\u3040-\u9fff]|\w+(?:['’]\w+)*|[$€£¥<>]")


class Part(Data):
    """One section of a revised report, and what is still to be done to it."""

    id: str
    origin: str = ""
    """The earlier section that it succeeds."""
    merged: tuple[str, ...] = ()
    """The other earlier sections whose blocks it holds."""
    instruction: str = ""
    """Empty if its text stays."""
    words: int = 0
    queries: tuple[str, ...] = ()
    source: str = ""
    """Where the queries are to be sent."""
    calculations: tuple[str, ...] = ()


def is_users_words(text: str, instruction: str, earlier: Iterable[str] = ()) -> bool:
    """Whether the instruction holds a text, or all that turns an `earlier` sentence into it."""
    said, new = f" {fold(instruction)} ", fold(text).split()

    def is_said(tokens: Sequence[str]) -> bool:
        return bool(tokens) and f" {' '.join(tokens)} " in said

    def is_amended(old: list[str]) -> bool:
        steps = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        put = [new[start:end] for tag, _, _, start, end in steps if tag != "equal"]
        return bool(put) and all(map(is_said, put)) and 2 * sum(map(len, put)) <= len(new)

    return is_said(new) or any(is_amended(fold(each).split()) for each in earlier)


def fold(text: str) -> str:
    """The words and figures alone, so that case and punctuation make no difference."""
    return " ".join(_TOKEN.findall(text.casefold().replace("’", "'")))


def printed_words(sections: Iterable[Section], limits: Iterable[Gap] = ()) -> int:
    """The length as a reader would count it: with headings, captions and limits."""
    texts = [f"{gap.what} {gap.why}" for gap in limits]
    for section in sections:
        texts.append(section.title)
        for block in section.blocks:
            texts += [block.caption, *block.header, *(s.text for s in block.sentences)]
    return sum(map(count_words, texts))


def cut_to(sections: Sequence[Section], limit: int) -> list[Section]:
    """Within a limit, by leaving out whole sentences and then whole sections from the end."""
    for count in range(len(sections), 0, -1):
        kept = sections[:count]
        kept = shortened(kept, limit - printed_words(kept) + sum(map(words, kept)))
        if printed_words(kept) <= limit:
            break
    return list(kept) if sections else []


def limit_to_cut_to(instruction: str, asked: int | None) -> int:
    """Without a strong model, a report can only be cut to a length. Raises InputError."""
    limits = [int(each.value) for each in stated(instruction) if each.kind == "max_words"]
    if not (limit := min(filter(None, [*limits, asked]), default=0)):
        raise InputError(
            "This model is trusted only to choose quotations, so it cannot reword, translate, "
            'restructure or correct a report. It can cut one to a length: "at most 300 words". '
            "For the rest, name a stronger model with --model, or set a provider's key."
        )
    return limit
