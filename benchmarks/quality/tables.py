"""The results as Markdown tables. A step that has not been done shows as a dash."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from benchmarks.quality.calls import count_tokens, read_calls
from benchmarks.quality.markers import strip_citations
from benchmarks.quality.marking import load_rounds
from benchmarks.quality.results import PEER, SYSTEMS, Run
from benchmarks.quality.timeline import critical_path
from sounding.domain.text import count_words

_NONE = "–"


@dataclass(frozen=True)
class _Cost:
    words: int
    calls: int
    tokens: int
    chain: int


def format_tables(runs: Sequence[Run]) -> str:
    runs = [run for run in runs if run.is_finished]
    systems = {name: own for name in SYSTEMS if (own := [r for r in runs if r.system == name])}
    groups = [(run.question.id, run.system, [run]) for run in runs]
    groups += [("all", name, own) for name, own in systems.items() if len(own) > 1]
    head = "Question|System|Marks|Readability|Words|Calls|Input tokens|Chain"
    head += "|Mark − peer's|Readability − peer's|Mark ÷ peer's|Tokens ÷ peer's"
    checks = "System|Statements borne out|Cited pages that bear|Rejections that were true"
    checks += "|Planted claims stopped|Their originals rejected"
    tables = [
        _table(head, ([name, system, *_summarise(own)] for name, system, own in groups)),
        _table(checks, ([name, *_count_checks(own)] for name, own in systems.items())),
        _table(
            "System|Job|Calls|Input tokens",
            ([name, *row] for name, own in systems.items() for row in _count_jobs(own)),
        ),
    ]
    notes = (
        "Marks: without citations, then as delivered in the other order. Tokens: characters / 4.\n"
        "Jobs and rows of all questions are means per question."
    )
    return "\n\n".join([*tables, notes])


def _measure(run: Run) -> _Cost:
    calls = read_calls(run.folder / "calls.jsonl")
    words = count_words(strip_citations(run.read_report()))
    return _Cost(words, len(calls), sum(map(count_tokens, calls)), len(critical_path(calls)))


def _summarise(runs: Sequence[Run]) -> list[str]:
    """One system's row. It is compared with the peer on the questions that both answered."""
    system, costs = runs[0].system, {run: _measure(run) for run in runs}
    holders = runs
    if system == PEER:
        holders = [Run(r.out, r.question, name) for r in runs for name in SYSTEMS if name != PEER]
    markings = [rounds for run in holders if (rounds := load_rounds(run))]
    # Depths that were marked in one request hold the same result, which counts once.
    markings = [each for at, each in enumerate(markings) if each not in markings[:at]]

    def mean(who: str, score: str, orders: Sequence[int] = (0, 1)) -> float:
        return fmean(rounds[at]["scores"][who][score] for rounds in markings for at in orders)

    row = [
        ", ".join(f"{mean(system, score, [at]):.1f}" for at in (0, 1)) if markings else _NONE
        for score in ("mark", "readability")
    ]
    row += [
        f"{fmean(getattr(cost, name) for cost in costs.values()):,.0f}"
        for name in ("words", "calls", "tokens", "chain")
    ]
    if system == PEER:
        return [*row, "", "", "", ""]
    if markings:
        row += [f"{mean(system, s) - mean(PEER, s):+.2f}" for s in ("mark", "readability")]
        row.append(_ratio(mean(system, "mark"), mean(PEER, "mark")))
    else:
        row += [_NONE] * 3
    paired = [run for run in runs if run.peer.is_finished]
    ours, theirs = (costs[r].tokens for r in paired), (_measure(r.peer).tokens for r in paired)
    return [*row, _ratio(sum(ours), sum(theirs))]


def _count_checks(runs: Sequence[Run]) -> list[str]:
    def rows(step: str) -> list[dict[str, Any]]:
        return [row for run in runs for row in run.load(step) or ()]

    return [
        _share([row["borne_out"] for row in rows("citations")]),
        _share([bears for row in rows("citations") for bears in row["pages"].values()]),
        _share([row["true"] for row in rows("rejections")]),
        _share([row["stopped"] for row in rows("planted") if row["planted"]]),
        _share([row["stopped"] for row in rows("planted") if not row["planted"]]),
    ]


def _count_jobs(runs: Sequence[Run]) -> Iterator[list[str]]:
    jobs = defaultdict(list)
    for run in runs:
        for call in read_calls(run.folder / "calls.jsonl"):
            jobs[call.job].append(count_tokens(call))
    for job, tokens in sorted(jobs.items(), key=lambda item: -sum(item[1])):
        yield [job, f"{len(tokens) / len(runs):.1f}", f"{sum(tokens) / len(runs):,.0f}"]


def _ratio(ours: float, theirs: float) -> str:
    return f"{ours / theirs:.2f}" if theirs else _NONE


def _share(flags: Sequence[bool]) -> str:
    return f"{sum(flags)} of {len(flags)} ({fmean(flags):.0%})" if flags else _NONE


def _table(head: str, rows: Iterable[Sequence[str]]) -> str:
    lines = [head.split("|"), *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
