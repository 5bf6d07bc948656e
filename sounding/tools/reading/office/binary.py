"""Rewriting DOC and PPT files in place, by the structures of [MS-DOC] and [MS-PPT]."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from itertools import pairwise
from struct import iter_unpack, unpack_from

from olefile import OleFileIO

from sounding.tools.reading.draft import Draft
from sounding.tools.reading.runs import decode_symbols

_WIDE = "utf-16-le"
_RAISED = str.maketrans("0123456789-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻⁻")
_UNSPELLED = "a raised figure or a symbol is marked as ^ or ?; save the file as {} to read it"

_STYLES, _RUNS, _FONTS, _PIECES = 1, 12, 15, 33
_UNSEEN = re.compile(rb"(?:\x3c\x08|\x53\x2a)(?=[\x01\x81])")
"""Hidden or doubly struck, in a style."""
_DELETED, _HIDDEN, _DOUBLY_STRUCK, _POSITION, _FONT = 0x0800, 0x083C, 0x2A53, 0x2A48, 0x4A4F
_STRUCK = b"\x37\x08"

_SLIDE, _NOTES, _NOTES_ATOM, _SLIDE_ENTRY, _SHOW = 0x03EE, 0x03F0, 0x03F1, 0x03F3, 0x03F9
_OUTLINE, _DIRECTORY, _TEXT_STYLE = 0x0FF0, 0x1772, 0x0FA1
_TEXTS = {0x0FA0: _WIDE, 0x0FA8: "latin-1"}
_BEFORE_TABS = (0xF, 0x80, 0x10, 0x40, 0x20, 0x20, 0x800, 0x1000, 0x2000, 0x4000, 0x100, 0x400)
"""A flag for each two bytes that a paragraph's style may have before its tab stops."""
_TAB_SIZE, _TAB_STOPS, _AFTER_TABS = 0x8000, 0x100000, (0x10000, 0xE0000, 0x200000)
_BEFORE_POSITION = (0xFFFF, 0x10000, 0x200000, 0x400000, 0x800000, 0x20000, 0x40000, 0x40000)
_HAS_POSITION = 0x80000

Record = tuple[int, int, int]
"""A type, and where the content starts and ends."""


def prepare_doc(data: bytes, draft: Draft) -> bytes:
    """Unseen text is struck out, and raised figures and symbols are spelled."""
    file = OleFileIO(saved := BytesIO(data))
    text = bytearray(file.openstream("WordDocument").read())
    if _number(text, 2) < 0xC0 or _number(text, 10) & 0x100:  # before Word 97, or encrypted
        return data
    name = "1Table" if _number(text, 10) & 0x200 else "0Table"
    table = bytearray(file.openstream(name).read())

    def part(index: int) -> slice:
        start, size = unpack_from("<II", text, 154 + 8 * index)
        return slice(start, start + size)

    table[part(_STYLES)] = _UNSEEN.sub(_STRUCK, table[part(_STYLES)])
    fonts, pieces = list(_name_fonts(table[part(_FONTS)])), list(_pieces(table[part(_PIECES)]))
    spelled = []
    for start, end, properties in _runs(text, table[part(_RUNS)]):
        for code, at in properties:
            spell: Callable[[str], str] | None = None
            if code in (_DELETED, _HIDDEN, _DOUBLY_STRUCK) and text[at] & 1:
                text[at - 2 : at] = _STRUCK
            elif code == _POSITION and text[at] == 1:
                spell = _raise
            elif code == _FONT and _number(text, at) < len(fonts):
                spell = partial(decode_symbols, font=fonts[_number(text, at)])
            for first, last, encoding in pieces if spell else ():
                if spell and (span := slice(max(start, first), min(end, last))).start < span.stop:
                    spelled.append(_respell(text, span, encoding, spell))
    if not all(spelled):
        draft.unread(_UNSPELLED.format("DOCX"))
    file.write_stream("WordDocument", bytes(text))
    file.write_stream(name, bytes(table))
    return saved.getvalue()


def prepare_ppt(data: bytes, draft: Draft) -> bytes:
    """Hidden slides are blanked, and raised figures are spelled. The format strikes nothing out."""
    file = OleFileIO(saved := BytesIO(data))
    deck = bytearray(file.openstream("PowerPoint Document").read())
    records = list(_records(deck, 0, len(deck)))
    spelled = []
    for (kind, start, end), (following, style, _) in pairwise(records):
        if (encoding := _TEXTS.get(kind)) and following == _TEXT_STYLE:
            width = len(" ".encode(encoding))
            for first, last in _find_raised(deck, style, (end - start) // width):
                span = slice(start + first * width, min(start + last * width, end))
                spelled.append(_respell(deck, span, encoding, _raise))
    if not all(spelled):
        draft.unread(_UNSPELLED.format("PPTX"))
    if hidden := list(_hidden_texts(deck, records)):
        draft.unread("hidden slides are left out")
    for kind, start, end in hidden:
        _respell(deck, slice(start, end), _TEXTS[kind], _blank)
    file.write_stream("PowerPoint Document", bytes(deck))
    return saved.getvalue()


def _number(data: bytearray, at: int, size: int = 2) -> int:
    return int.from_bytes(data[at : at + size], "little")


def _raise(text: str) -> str:
    return text.translate(_RAISED)


def _blank(text: str) -> str:
    return " " * (len(text.encode(_WIDE, "replace")) // 2)


def _respell(data: bytearray, span: slice, encoding: str, spell: Callable[[str], str]) -> bool:
    """Whether the run's encoding has the new signs. If not, no false figure is left either."""
    text = spell(data[span].decode(encoding, "replace"))
    spelled = text.encode(encoding, "replace")
    is_whole = spelled.decode(encoding) == text
    if not is_whole and spell is _raise:
        spelled = b"^" * len(spelled)
    if text != data[span].decode(encoding, "replace") and len(spelled) == len(data[span]):
        data[span] = spelled
        return is_whole
    return True


def _name_fonts(table: bytearray) -> Iterator[str]:
    at = 4
    while at < len(table):
        yield table[at + 40 : (at := at + 1 + table[at])].decode(_WIDE, "replace").split("\0")[0]


def _pieces(table: bytearray) -> Iterator[tuple[int, int, str]]:
    """Where the text lies, and in which encoding."""
    at = 0
    while table[at : at + 1] == b"\x01":
        at += 3 + _number(table, at + 1)
    count = (_number(table, at + 1, 4) - 4) // 12
    for n, (first, last) in enumerate(pairwise(unpack_from(f"<{count + 1}I", table, at + 5))):
        place = _number(table, at + 11 + 4 * count + 8 * n, 4)
        if place & 0x40000000:
            yield (start := (place & 0x3FFFFFFF) // 2), start + last - first, "cp1252"
        else:
            yield place, place + 2 * (last - first), _WIDE


def _runs(text: bytearray, index: bytearray) -> Iterator[tuple[int, int, list[tuple[int, int]]]]:
    """Each formatted run, with the code of each property and the place of its value."""
    for (number,) in iter_unpack("<I", index[(len(index) + 4) // 2 :]):
        page = 512 * (number & 0x3FFFFF)
        count = text[page + 511]
        for n, (start, end) in enumerate(pairwise(unpack_from(f"<{count + 1}I", text, page))):
            if offset := 2 * text[page + 4 * (count + 1) + n]:
                at, last, properties = page + offset + 1, page + offset + text[page + offset], []
                while at + 2 <= last:
                    properties.append((code := _number(text, at), at + 2))
                    at += 2 + (1, 1, 2, 4, 2, 2, 1 + text[at + 2], 3)[code >> 13]
                yield start, end, properties


def _records(deck: bytearray, at: int, end: int) -> Iterator[Record]:
    """A container is followed by what it holds."""
    while at + 8 <= end:
        version, kind, size = unpack_from("<HHI", deck, at)
        yield kind, at + 8, min(at + 8 + size, end)
        at += 8 if version & 0xF == 0xF else 8 + size


def _find_raised(deck: bytearray, at: int, length: int) -> Iterator[tuple[int, int]]:
    """The raised characters of a text. The styles of its paragraphs come first."""

    def size(flags: int, fields: tuple[int, ...]) -> int:
        return 2 * sum(bool(flags & field) for field in fields)

    reached = 0
    while reached <= length and (count := _number(deck, at, 4)):
        reached, flags = reached + count, _number(deck, at + 6, 4)
        at += 10 + size(flags, (*_BEFORE_TABS, _TAB_SIZE))
        at += (2 + 4 * _number(deck, at) if flags & _TAB_STOPS else 0) + size(flags, _AFTER_TABS)
    reached = 0
    while reached < length and (count := _number(deck, at, 4)):
        flags = _number(deck, at + 4, 4)
        position = at + 8 + size(flags, _BEFORE_POSITION)
        if flags & _HAS_POSITION and 0 < _number(deck, position) <= 100:
            yield reached, reached + count
        reached, at = reached + count, position + size(flags, (_HAS_POSITION,))


def _hidden_texts(deck: bytearray, records: list[Record]) -> Iterator[Record]:
    """A slide's text lies in the slide, in the deck's outline and in its notes."""

    def held(start: int, end: int, *kinds: int) -> list[Record]:
        return [each for each in _records(deck, start, end) if each[0] in kinds]

    hidden: set[int] = set()
    places: dict[int, int] = {}
    for kind, start, end in records:
        if kind == _SLIDE and any(deck[at + 10] & 4 for _, at, _ in held(start, end, _SHOW)):
            hidden.add(start - 8)
            yield from held(start, end, *_TEXTS)
        while kind == _DIRECTORY and start < end:
            count, first = divmod(_number(deck, start, 4), 1 << 20)
            places.update(enumerate(unpack_from(f"<{count}I", deck, start + 4), first))
            start += 4 + 4 * count
    slides: set[int] = set()
    for _, start, end in held(0, len(deck), _OUTLINE):
        is_hidden = False
        for record in held(start, end, _SLIDE_ENTRY, *_TEXTS):
            if record[0] != _SLIDE_ENTRY:
                yield from [record] * is_hidden
            elif is_hidden := places.get(_number(deck, record[1], 4)) in hidden:
                slides.add(_number(deck, record[1] + 12, 4))
    for _, start, end in held(0, len(deck), _NOTES):
        if any(_number(deck, at, 4) in slides for _, at, _ in held(start, end, _NOTES_ATOM)):
            yield from held(start, end, *_TEXTS)
