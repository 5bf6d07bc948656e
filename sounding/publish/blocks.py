"""Lays out a section's blocks: styled runs, labels, markers, tables and chart data."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from sounding.domain.citations import EvidenceIds, Placement
from sounding.domain.report import Block, Sentence
from sounding.publish.page import Body, Chart, Marker, Run, Series, Span
from sounding.publish.typography import one_line, printable, quotation_marks, space_between

_LABELLED = ("illustration", "user")
_LARGEST = 1e100
_BLANK = Sentence(id="", text="", kind="link")
_FIGURE = re.compile(r"[^\w\s]{0,3}\d[\d.,\s]*(?:[^\w\s]{1,2}|[a-zA-Z]{1,2})?")
_LANGUAGE = re.compile(r"[\w+#.-]{1,30}", re.ASCII)


class BlockLayout:
    def __init__(
        self,
        language: str,
        translate: Callable[[str], str],
        place: Callable[[Block], Placement],
        cite: Callable[[EvidenceIds], tuple[Marker, ...]],
    ) -> None:
        self._language, self._translate, self._place, self._cite = language, translate, place, cite
        self._has_example = False

    def lay_out(self, blocks: Sequence[Block]) -> Iterator[Body]:
        """The blocks that hold something. Steps go on counting after a code block."""
        step = 1
        for body in map(self._build_body, blocks):
            if not body.rows:
                continue
            yield replace(body, start=step)
            if body.kind != "code":
                step = step + len(body.rows) if body.kind == "steps" else 1

    def _build_body(self, block: Block) -> Body:
        placement = self._place(block)
        markers = self._cite(placement.block)
        caption = Span((Run(text),)) if (text := one_line(block.caption)) else None
        kinds = {sentence.kind for sentence in block.sentences} - {"link"}
        if block.kind == "code":
            return self._build_code(block, caption, markers)
        labelled_once = kinds == {"illustration"} and (len(block.rows) > 1 or block.kind == "chart")
        if labelled_once or (block.kind == "chart" and "illustration" in kinds):
            caption = self._add_label(caption or Span(), "illustration")
        note = None
        if markers and caption:
            caption = replace(caption, markers=markers)
        elif markers:
            note = self._build_note("source", markers)
        is_grid = block.kind in ("table", "chart")
        width = max(map(len, (block.header, *block.rows))) if is_grid else 0
        is_copied = is_grid and kinds == {"quote"}  # a source's table needs no marks in each cell
        rows = []
        for y, row in enumerate(block.rows):
            spans = [
                self._build_span(sentence, placement.sentences.get((y, x), ()), is_copied)
                for x, sentence in enumerate((*row, *[_BLANK] * (width - len(row))) if row else ())
            ]
            spans = spans if labelled_once else self._label_runs(spans, is_grid)
            rows.append(tuple(spans if is_grid else _join_sentences(spans)))
        body = Body(block.kind, tuple(filter(None, rows)), caption, note)
        if not is_grid:
            return body
        names = (*map(one_line, block.header), *[""] * (width - len(block.header)))
        chart = _build_chart(block, names, body.rows)
        return replace(
            body,
            kind="chart" if chart else "table",
            header=tuple(
                Span((Run(name),), self._cite(placement.columns.get(x, ())))
                for x, name in enumerate(names)
            ),
            numeric=tuple(x > 0 and _is_numeric([r[x] for r in body.rows]) for x in range(width)),
            chart=chart,
        )

    def _build_code(self, block: Block, caption: Span | None, markers: tuple[Marker, ...]) -> Body:
        rows = tuple(
            (replace(self._build_span(sentence, ()), runs=(Run(text, code=True),)),)
            for sentence in block.sentences
            if (text := printable(sentence.text).strip("\n").rstrip()) or sentence.is_claim
        )
        note = None
        if all(sentence.kind == "quote" for sentence in block.sentences):
            note = self._build_note("source", markers)
        elif rows and not self._has_example:  # its note speaks for the later ones
            note, self._has_example = self._build_note("example", ()), True
        language = block.language.strip().lower()
        language = language if _LANGUAGE.fullmatch(language) else ""
        return Body("code", rows, caption, note, language=language)

    def _build_note(self, key: str, markers: tuple[Marker, ...]) -> Span:
        return Span((Run(self._translate(key), italic=True),), markers)

    def _build_span(self, sentence: Sentence, marked: EvidenceIds, bare: bool = False) -> Span:
        runs = _split_runs(sentence)
        if sentence.kind == "quote" and not bare:
            opening, closing = quotation_marks(self._language)
            runs = [Run(opening), *runs, Run(closing)]
        span = Span(_merge_runs(runs), self._cite(marked), kind=sentence.kind)
        if not sentence.is_claim:
            return span
        if span.markers and not span.markers[0].is_number:
            span = _move_stop(span)
        return replace(
            span,
            id=one_line(sentence.id),
            verdict=sentence.verdict,
            evidence=sentence.evidence,
            premises=sentence.premises,
            arithmetic=tuple(map(one_line, sentence.arithmetic)),
        )

    def _label_runs(self, spans: Sequence[Span], each_cell: bool) -> list[Span]:
        """Label the first of consecutive illustrations, or of the user's sentences."""
        labelled, before = [], ""
        for span in spans:
            opens = span.kind in _LABELLED and span.text and (each_cell or span.kind != before)
            labelled.append(self._add_label(span, span.kind) if opens else span)
            before = span.kind if span.text and span.kind != "link" else before
        return labelled

    def _add_label(self, span: Span, key: str) -> Span:
        label = self._translate(key)
        if span.text.casefold().startswith(label.rstrip(":： ").casefold()):
            return span
        return replace(span, label=label + space_between(label, "") if span.text else label)


def _split_runs(sentence: Sentence) -> list[Run]:
    """Cut the text at the edges of its styles, and put it on one line."""
    text, styles = sentence.text, sentence.styles
    edges = {0, len(text), *(edge for style in styles for edge in (style.start, style.end))}
    runs: list[Run] = []
    spaced = False
    for start, end in pairwise(sorted(edge for edge in edges if 0 <= edge <= len(text))):
        kinds = {style.kind for style in styles if style.start <= start and end <= style.end}
        piece = text[start:end]
        if words := one_line(piece):
            run = Run(words, "bold" in kinds, "code" in kinds)
            if runs and (spaced or piece[0].isspace()):
                runs.append(Run(" ", run.bold and runs[-1].bold, run.code and runs[-1].code))
            runs.append(run)
        spaced = piece[-1].isspace() or (spaced and not words)
    return runs


def _merge_runs(runs: Sequence[Run]) -> tuple[Run, ...]:
    merged: list[Run] = []
    for run in runs:
        if merged and replace(merged[-1], text=run.text) == run:
            run = replace(run, text=merged.pop().text + run.text)
        merged.append(run)
    return tuple(merged)


def _move_stop(span: Span) -> Span:
    """An author-date citation stands inside its sentence."""
    if not span.text.endswith((".", "。")) or span.runs[-1].code:
        return span
    *runs, last = span.runs
    return replace(span, runs=(*runs, replace(last, text=last.text[:-1])), stop=last.text[-1])


def _join_sentences(spans: Sequence[Span]) -> Iterator[Span]:
    before = None
    for span in spans:
        if span.text or span.verdict:
            text = span.label + span.text + span.stop
            yield span if before is None else replace(span, lead=space_between(before, text))
            before = text


def _is_numeric(column: Sequence[Span]) -> bool:
    filled = [cell.text for cell in column if any(map(str.isalnum, cell.text))]
    return bool(filled) and all(map(_FIGURE.fullmatch, filled))


def _build_chart(
    block: Block, names: Sequence[str], rows: Sequence[Sequence[Span]]
) -> Chart | None:
    """None unless there is one finite value for each cell beside the labels."""
    count = len(names) - 1
    if block.kind != "chart" or not rows or count < (2 if block.plot == "scatter" else 1):
        return None
    if len(block.values) != count * len(rows) or not all(abs(v) < _LARGEST for v in block.values):
        return None
    series = tuple(
        Series(name, block.values[at::count], tuple(row[at + 1].text for row in rows))
        for at, name in enumerate(names[1:])
    )
    description = one_line(block.caption) or ", ".join(filter(None, names))
    return Chart(block.plot, tuple(row[0].text for row in rows), series, description)
