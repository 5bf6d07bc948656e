"""reStructuredText, by a light scanner: docutils is too slow for a folder of it."""

import re

from sounding.domain.documents import Document
from sounding.domain.errors import UnreadableError
from sounding.tools.reading import rst_inline, rst_tables
from sounding.tools.reading.draft import Draft, Kind
from sounding.tools.reading.limits import MAX_NESTING

_RULE = re.compile(r"([!-/:-@\[-`{-~])\1+")
_HEADER = re.compile(r"([A-Z][\w-]*):(?: +(.*))?")
_FIELD = re.compile(r":([^:`]+):(?: +(.*))?")
_ITEM = re.compile(
    r"(?:[-*+•]|\(?(?:\d{1,3}|#|[a-zA-Z]|[ivx]{2,4})\)|(?:\d{1,3}|#|[a-zA-Z])\.)(?: +|$)"
)
_DIRECTIVE = re.compile(r"\.\. +([\w:+.-]+?) ?::(?: +(.*))?")
_NOTE = re.compile(r"\.\. +\[[^\]]+\] *")
_SUBSTITUTION = re.compile(r"^ *\.\. \|([^|\n]+)\| +([\w-]+):: *(.{0,200})", re.MULTILINE)
_CODE = re.compile(r"code|code-block|sourcecode|math|productionlist|parsed-literal|doctest|test\w+")
_UNSEEN = re.compile(
    r"image|highlight|(literal)?include|raw|contents|toctree|index|meta|sectnum|(default-)?role"
    r"|(current)?module|tabularcolumns|graphviz|mermaid|auto\w+|canonical-.*"
)
_UNSEEN_ARGUMENT = {"figure", "class", "container", "only", "rst-class"}
_VERSIONED = {
    "versionadded": "Added in version",
    "versionchanged": "Changed in version",
    "deprecated": "Deprecated since version",
    "superseded": "Superseded by",
}


def read(text: str, uri: str) -> Document:
    scanner = _Scanner(Draft(uri), text)
    lines = [line.rstrip() for line in text.replace("\f", " ").expandtabs().split("\n")]
    start = scanner.header(lines)
    scanner.body(lines[start:], start + 1, "prose", 0)
    return scanner.draft.finish()


def _indented_end(lines: list[str], at: int) -> int:
    while at < len(lines) and lines[at][:1] in ("", " "):
        at += 1
    return at


def _paragraph_end(lines: list[str], at: int) -> int:
    while at < len(lines) and lines[at]:
        at += 1
    return at


def _dedent(lines: list[str]) -> list[str]:
    margin = min((len(line) - len(line.lstrip(" ")) for line in lines if line), default=0)
    return [line[margin:] for line in lines]


class _Scanner:
    """Each method reads the block at `lines[at]` and returns the index after it."""

    def __init__(self, draft: Draft, text: str) -> None:
        self.draft = draft
        self.item_number = ""
        self.styles: list[tuple[str, bool]] = []
        self.substitutions = {
            name: rst_inline.plain(value, {}) if directive == "replace" else ""
            for name, directive, value in _SUBSTITUTION.findall(text)
        }

    def plain(self, *lines: str) -> str:
        return rst_inline.plain(" ".join(lines), self.substitutions)

    def header(self, lines: list[str]) -> int:
        """Read RFC 822 fields at the top. With a "PEP: 8" field, the title says so too."""
        first = next((at for at, line in enumerate(lines) if line), 0)
        end = _paragraph_end(lines, first)
        starts = [at for at in range(first, end) if lines[at][0] != " "]
        fields = [found for at in starts if (found := _HEADER.fullmatch(lines[at]))]
        if len(starts) < 2 or len(fields) < len(starts):
            return 0
        for field, at, stop in zip(fields, starts, [*starts[1:], end], strict=True):
            value = self.plain(field[2] or "", *lines[at + 1 : stop])
            self.draft.field(field[1], value, f"line {at + 1}")
        series, number = fields[0].groups("")
        if self.draft.title and series.isupper() and number.isdigit():
            self.draft.title = f"{series} {number}: {self.draft.title}"
        return end

    def body(self, lines: list[str], first: int, kind: Kind, depth: int) -> None:
        """Read a run of blocks whose first line has the number `first` in the file."""
        if depth > MAX_NESTING:
            raise UnreadableError(self.draft.uri, f"nested more than {MAX_NESTING} levels deep")
        at = 0
        while at < len(lines):
            at = self.block(lines, at, first, kind, depth) if lines[at] else at + 1

    def block(self, lines: list[str], at: int, first: int, kind: Kind, depth: int) -> int:
        line, number = lines[at], first + at
        if line[0] == " ":
            end = _indented_end(lines, at)
            self.body(_dedent(lines[at:end]), number, kind, depth + 1)
        elif line == ".." or line.startswith((".. ", "__ ")):
            end = _indented_end(lines, at + 1)
            self.explicit(line, _dedent(lines[at + 1 : end]), number, kind, depth)
        elif end := self.heading(lines, at, number) or self.drawn_table(lines, at, number):
            pass
        elif item := _ITEM.match(line):
            end = _indented_end(lines, at + 1)
            inner = [" " * item.end() + line[item.end() :], *lines[at + 1 : end]]
            if line[0] not in "-*+•" and end == at + 1 < len(lines) and not _ITEM.match(lines[end]):
                return self.paragraph(lines, at, first, kind)
            self.item_number = "" if line[0] in "-*+•#" else f"{item[0].strip()} "
            self.body(_dedent([each.rstrip() for each in inner]), number, "item", depth + 1)
            self.item_number = ""
        elif field := _FIELD.fullmatch(line):
            end = _indented_end(lines, at + 1)
            value = self.plain(field[2] or "", *lines[at + 1 : end])
            if depth == 0 and len(self.styles) < 2:
                self.draft.field(field[1], value, f"line {number}")
            else:
                self.draft.add(f"{field[1]}: {value}", "item", f"line {number}")
        elif line.startswith(">>>"):
            end = _paragraph_end(lines, at)
            self.draft.add("\n".join(lines[at:end]), "code", f"line {number}")
        else:
            end = self.paragraph(lines, at, first, kind)
        return end

    def heading(self, lines: list[str], at: int, number: int) -> int:
        line, second, third = (*lines[at : at + 3], "", "")[:3]
        if _RULE.fullmatch(line) and second and third == line:
            text, style, end = second, (line[0], True), at + 3
        elif _RULE.fullmatch(line) and len(line) > 3:
            return at + 1
        elif _RULE.fullmatch(second) and len(second) >= min(len(line), 4):
            text, style, end = line, (second[0], False), at + 2
        else:
            return 0
        if style not in self.styles:
            self.styles.append(style)
        self.draft.heading(self.styles.index(style) + 1, self.plain(text), f"line {number}")
        return end

    def paragraph(self, lines: list[str], at: int, first: int, kind: Kind) -> int:
        end = at + 1
        if lines[at].startswith("| "):
            end = _paragraph_end(lines, at)
            text = " ".join(line.removeprefix("|") for line in lines[at:end])
        else:
            while end < len(lines) and lines[end][:1] not in ("", " "):
                end += 1
            text = " ".join(lines[at:end])
        text, self.item_number = self.item_number + text, ""
        if not text.endswith("::"):
            self.draft.add(self.plain(text), kind, f"line {first + at}")
            return end
        text = text[:-2] if text[-3:-2] in ("", " ") else text[:-1]
        self.draft.add(self.plain(text), kind, f"line {first + at}")
        stop = _indented_end(lines, end)
        if not any(lines[end:stop]) and stop < len(lines) and lines[stop][0] in ">$#%":
            stop = _paragraph_end(lines, stop)
        self.code(_dedent(lines[end:stop]), first + end)
        return stop

    def code(self, lines: list[str], number: int) -> None:
        blank = next((at for at, line in enumerate(lines) if line), 0)
        self.draft.add("\n".join(lines), "code", f"line {number + blank}")

    def explicit(self, line: str, rest: list[str], number: int, kind: Kind, depth: int) -> None:
        """Read a footnote or a directive. Comments and link targets show nothing."""
        if note := _NOTE.match(line):
            self.body([line[note.end() :], *rest], number, "item", depth + 1)
        directive = _DIRECTIVE.fullmatch(line)
        if not directive or _UNSEEN.fullmatch(name := directive[1].lower()):
            return
        argument, options = directive[2] or "", {}
        if rest and _FIELD.fullmatch(rest[0]):
            end = _paragraph_end(rest, 0)
            options = {found[1]: found[2] for found in map(_FIELD.fullmatch, rest[:end]) if found}
            rest = [""] * end + _dedent(rest[end:])
        if _CODE.fullmatch(name):
            self.code([argument if name == "math" else "", *rest], number)
        elif name in ("list-table", "csv-table"):
            self.draft.add(self.plain(argument), kind, f"line {number}")
            if name == "list-table":
                self.table(rst_tables.listed(rest), number + 1, "header-rows" in options)
            else:
                rows = rst_tables.separated([options.get("header") or "", *rest])
                self.table(rows, number, bool({"header", "header-rows"} & options.keys()))
        elif ":" in name or name in ("function", "method", "attribute", "data"):
            self.code([argument], number)
            self.body(rest, number + 1, kind, depth + 1)
        else:
            if name in _VERSIONED:
                argument = f"{_VERSIONED[name]} {argument}."
            shown = "" if name in _UNSEEN_ARGUMENT else argument
            self.body([shown, *rest], number, kind, depth + 1)

    def drawn_table(self, lines: list[str], at: int, number: int) -> int:
        if rst_tables.GRID_RULE.fullmatch(lines[at]):
            end = _paragraph_end(lines, at)
            has_header = any(line.startswith("+=") for line in lines[at + 1 : end])
            self.table(rst_tables.grid(lines[at:end]), number, has_header)
            return end
        if not rst_tables.SIMPLE_RULE.fullmatch(lines[at]):
            return 0
        rules = 0
        for end in range(at + 1, len(lines) + 1):
            if rst_tables.SIMPLE_RULE.fullmatch(lines[end - 1]):
                rules += 1
                if end == len(lines) or not lines[end]:
                    break
        self.table(rst_tables.simple(lines[at:end]), number, rules > 2)
        return end

    def table(self, rows: rst_tables.Rows, number: int, has_header: bool) -> None:
        self.draft.table(
            (([self.plain(cell) for cell in cells], f"line {number + at}") for cells, at in rows),
            has_header,
        )
