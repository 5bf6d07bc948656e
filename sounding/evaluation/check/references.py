"""Tells a report's list of references from its body."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from sounding.domain.base import Data
from sounding.domain.text import squeeze
from sounding.evaluation.check.addresses import identifier, urls
from sounding.evaluation.check.author_year import BIBLIOGRAPHIC
from sounding.evaluation.check.blocks import Block

NUMERAL = re.compile(r"\s*[\[(【]?\^?(\d{1,3})(?:\s*[,，:†][^\[\]]{0,60})?[\])】]?\s*")
"""The text of a link that is only a citation mark."""

_TITLE = re.compile(
    r"(?i)[\W\d]{0,8}(?:(?:key |cited |list of )?(?:references?|sources?|citations)(?: \w+){0,2}"
    r"|bibliograph(?:y|ie)|(?:works|literature) cited|(?:foot|end)notes|notes and \w+|literatur"
    r"|quellen|(?:quellen|literatur)verzeichnis|références|fuentes|referencias|bibliografía|fontes"
    r"|fonti|bronnen|источники|литература|참고 ?문헌|출처|出典|引用"
    r"|[参參]考(?:文[献獻]|[资資]料|[来來]源)?"
    r"|(?:[资資]料|信息)?[来來]源)[\s:：]{0,4}"
)
_LABEL = re.compile(r"\s*[\[【［](?:\^([^\[\]\s]{1,40})|(\d{1,3}))[\]】］][:：.]?\s*(?=\S)")
_MARKER = re.compile(r"[\[【［](?:\^[^\[\]\s]{1,40}|\d[\d, –-]{0,40})[\]】］]")
_NUMBER = re.compile(r"\s*\(?(\d{1,3})(?:[.)](?!\d)|、|\s)\s*(?=\S)")


class Entry(Data):
    label: str
    """The number or footnote name that markers use; "" in an unnumbered list."""
    text: str
    address: str
    anchors: tuple[str, ...] = ()
    note: bool = False
    """A footnote, which may cite the same source as another."""


def split_references(blocks: list[Block]) -> tuple[list[Block], list[Entry]]:
    blocks = [line for block in blocks for line in _lines(block)]
    listed = _listed(blocks) or _closing_list(blocks)
    body: list[Block] = []
    entries: list[Entry] = []
    wanted: dict[str, str] = {}
    last = -2
    bracketed: set[int] = set()
    for at, block in enumerate(blocks):
        linked = next((wanted[name] for name in block.ids if name in wanted), "")
        entry = _entry(block, at in listed, linked)
        if entry and not entry.label and last == at - 1 and entries[-1].label:
            before = entries[-1]  # a second line of the entry above
            entries[-1] = before.model_copy(update={"address": before.address or entry.address})
        elif entry:
            bracketed |= {len(entries)} if _LABEL.match(block.text) else set()
            entries.append(entry)
        elif at not in listed:
            body.append(block)
            wanted |= _targets(block)
        if entry:
            last = at
    return body, _settle_numbers(entries, bracketed)


def _settle_numbers(entries: list[Entry], bracketed: set[int]) -> list[Entry]:
    """Of two lists with the same numbers, markers mean the one with addresses, or in brackets."""
    lists = [
        [at for at, entry in enumerate(entries) if entry.label and (at in bracketed) == wanted]
        for wanted in (True, False)
    ]
    if not any(entries[at].address for at in lists[0]) and any(
        entries[at].address for at in lists[1]
    ):
        lists.reverse()
    taken = {entries[at].label for at in lists[0]}
    outranked = {at for at in lists[1] if entries[at].label in taken}
    return [
        entry.model_copy(update={"label": ""}) if at in outranked else entry
        for at, entry in enumerate(entries)
    ]


def _targets(block: Block) -> dict[str, str]:
    marks = ((span.href, NUMERAL.fullmatch(block.text, *span[:2])) for span in block.spans)
    return {href[1:]: mark[1] for href, mark in marks if mark and href.startswith("#")}


def _lines(block: Block) -> Iterator[Block]:
    """A paragraph of references, one on each line, as a block for each."""
    first = block.text.lstrip().partition("\n")[0]
    titled = _TITLE.fullmatch(first)
    if block.kind != "prose" or not (titled or _LABEL.match(first) or _NUMBER.match(first)):
        yield block
        return
    starts = [
        line.end()
        for line in re.finditer(r"\n(?=[^\n])", block.text)
        if _LABEL.match(block.text, line.end()) or _NUMBER.match(block.text, line.end())
    ]
    for start, end in pairwise([0, *starts, len(block.text)]):
        if block.text[start:end].strip():
            yield replace(block.part(start, end), ids=[] if start else block.ids)


def _listed(blocks: list[Block]) -> set[int]:
    """The blocks below a title such as "References", when they are not mostly prose."""
    sections: list[list[int]] = []
    level = 0
    for at, block in enumerate(blocks):
        if block.kind in ("heading", "prose") and _TITLE.fullmatch(squeeze(block.text)):
            level = block.level or 7
            sections.append([])
        elif block.kind == "heading" and block.level <= level:
            level = 0
        elif level and block.kind != "heading":
            sections[-1].append(at)
    return {
        at
        for section in sections
        if sum(_is_reference(blocks[at]) for at in section) * 2 >= len(section)
        for at in section
    }


def _is_reference(block: Block) -> bool:
    if _holds_only_markers(block):
        return False
    if _LABEL.match(block.text):
        return True
    if re.search(r"\S.{0,2}\[\^?\d{1,3}[\],]", block.text) and not _address(block):
        return False  # a claim under a heading such as "Sources of error"
    return bool(
        block.kind != "prose"
        or _NUMBER.match(block.text)
        or _address(block)
        or BIBLIOGRAPHIC.match(block.text)
    )


def _closing_list(blocks: list[Block]) -> set[int]:
    """The last numbered list, below markers, if it is mostly addresses or all they can mean."""
    end = max((at for at, block in enumerate(blocks) if block.number), default=-1)
    start = end + 1
    while start and blocks[start - 1].number:
        start -= 1
    addressed = sum(bool(_address(block)) for block in blocks[start : end + 1])
    marked = [bool(re.search(r"\[\d{1,3}[\],]", block.text)) for block in blocks]
    labelled = any(_LABEL.match(block.text) for block in blocks)
    only = end == len(blocks) - 1 and not labelled and not any(marked[start:])
    is_listing = any(marked[:start]) and (only or addressed * 2 > end + 1 - start)
    return set(range(start, end + 1)) if is_listing else set()


def _entry(block: Block, listed: bool, linked: str) -> Entry | None:
    if _holds_only_markers(block):
        return None
    label = _LABEL.match(block.text) or (_NUMBER.match(block.text) if listed else None)
    if block.number and label and label.re is _NUMBER:
        label = None  # a title that starts with a number
    if label:
        name = label[label.lastindex or 0]
    elif linked or (listed and not block.header and _is_reference(block)):
        name = block.number or linked
    else:
        return None
    return Entry(
        label=name.lstrip("0") or name,
        text=squeeze(block.text[label.end() if label else 0 :]),
        address=_address(block),
        anchors=tuple(block.ids),
        note=block.text.lstrip().startswith("[^")
        or any(re.search("^fn|footnote|endnote", name) for name in block.ids),
    )


def _holds_only_markers(block: Block) -> bool:
    """A line such as "[1][2]" cites. It is no entry."""
    if not _LABEL.match(block.text) or any(map(str.isalnum, _MARKER.sub("", block.text))):
        return False
    return not _address(block) or len(_MARKER.findall(block.text)) > 1


def _address(block: Block) -> str:
    links = (span.href for span in block.spans if span.href and not span.href.startswith("#"))
    bare = (url for _, _, url in urls(block.text))
    return next(links, "") or next(bare, "") or identifier(block.text)
