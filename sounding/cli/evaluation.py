"""`sounding eval` and `sounding dataset`."""

import argparse
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sounding.cli.research import add_settings, add_spending, settings_of

if TYPE_CHECKING:
    from sounding.evaluation.runner import Pace

_FAILED, _PARTIAL, _NOTHING = 1, 3, 4


def add_parser(commands: Any) -> None:
    _add_eval(commands.add_parser("eval", help="run a benchmark or a task file, and score it"))
    parser = commands.add_parser("dataset", help="build tasks with rubrics, and export their runs")
    steps = parser.add_subparsers(title="steps", metavar="STEP", required=True)
    _add_build(steps.add_parser("build", help="set tasks from an article or a set of sources"))
    _add_run(steps.add_parser("run", help="run the accepted tasks and export their trajectories"))


def _add_eval(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("tasks", metavar="TASKS.jsonl", type=Path, help="a benchmark's task file, or your own")
    add("--out", metavar="DIR", type=Path, required=True, help="the same folder resumes")
    add("--name", default="sounding", help="the system's name in the scorers' files")
    add("--words", metavar="N", type=_count, help="ask for reports of at most N words")
    add("--compare", metavar="LIST", type=_commas, default=[], help="ablations to run too, or all")
    _add_pace(parser)
    add = parser.add_argument_group("scoring").add_argument
    add("--judge", metavar="[PROVIDER:]NAME", help="the model that scores the reports")
    add("--judge-window", metavar="N", type=_count, help="the judge's window in tokens")
    add("--criteria", metavar="FILE", type=Path, help="RACE's criteria.jsonl")
    add("--references", metavar="FILE", type=Path, help="RACE's reference reports")
    add("--langsmith", metavar="DATASET", help="upload the results as an experiment")
    add_settings(parser)
    parser.set_defaults(run=_eval)


def _add_build(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", metavar="DIR", type=Path, required=True, help="the same folder resumes")
    add("--article", metavar="PATH_OR_URL", default="", help="default: draw on --docs")
    add("--licence", metavar="TEXT", default="", help="the material's; default: as it states")
    add("--tasks", metavar="N", type=_count, default=3, help="how many to draft; default: 3")
    add = parser.add_argument_group("target profile").add_argument
    add("--topic", required=True)
    add("--language", metavar="CODE", type=str.lower, default="en", help="default: en")
    add("--breadth", choices=("narrow", "moderate", "broad"), default="moderate")
    add("--kind", default="explanatory report", help="the kind of report, in your own words")
    add_settings(parser)
    parser.set_defaults(run=_build)


def _add_run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, help="a folder made by `build`")
    parser.add_argument("--depth", choices=("quick", "standard", "deep"), help="default: standard")
    parser.add_argument("--profile", choices=("strong", "cautious"))
    _add_pace(parser)
    add_spending(parser)
    parser.set_defaults(run=_run)


def _add_pace(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("many runs").add_argument
    add("--only", metavar="ID", action="append", default=[], help="one task; may be repeated")
    add("--first", metavar="N", type=_count, help="only the first N tasks")
    add("--jobs", metavar="N", type=_count, help="runs at once; default: 4, or 1 if embedded")
    add("--total-tokens", metavar="N", type=_count, help="limit for the whole folder")
    add("--total-cost", metavar="USD", type=_amount, help="the same in dollars; needs --max-cost")
    add("--retry", action="store_true", help="also go on with partial runs")


def _count(text: str) -> int:
    if not text.strip().isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above zero")
    return int(text)


def _amount(text: str) -> float:
    if not 0 < (amount := float(text)) < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not an amount above zero")
    return amount


def _commas(text: str) -> list[str]:
    return text.lower().replace(",", " ").split()


def _pace(args: argparse.Namespace) -> "Pace":
    from sounding.evaluation.runner import Pace

    return Pace(args.jobs, args.total_tokens, args.total_cost, args.retry)


def _say(line: str) -> None:
    from sounding.cli.progress import printable

    print(printable(line), file=sys.stderr, flush=True)


def _eval(args: argparse.Namespace) -> int:
    import asyncio
    from dataclasses import fields

    from sounding.evaluation.experiment import Experiment, evaluate

    given = {**vars(args), "settings": settings_of(args), "pace": _pace(args)}
    experiment = Experiment(**{each.name: given[each.name] for each in fields(Experiment)})
    summary = asyncio.run(evaluate(experiment, _say))
    print(summary.as_text())
    return 0 if summary.is_whole else _PARTIAL if summary.reports else _FAILED


def _build(args: argparse.Namespace) -> int:
    import asyncio

    from sounding.cli.progress import printable
    from sounding.evaluation.dataset.building import build
    from sounding.evaluation.dataset.items import Profile

    profile = Profile(
        topic=args.topic, language=args.language, breadth=args.breadth, kind=args.kind
    )
    drafts = asyncio.run(
        build(args.out, profile, args.tasks, settings_of(args), args.article, _say, args.licence)
    )
    for draft in drafts:
        verdict = f"rejected ({'; '.join(draft.reasons)})" if draft.reasons else "accepted"
        print(printable(f"{draft.id} {verdict}: {draft.prompt}"))
    accepted = sum(not draft.reasons for draft in drafts)
    _say(f"{accepted} of {len(drafts)} tasks accepted. The files are in {args.out}.")
    if any(draft.unfinished for draft in drafts):
        _say("The same command goes on with the unfinished ones.")
        return _PARTIAL
    return 0 if accepted else _NOTHING


def _run(args: argparse.Namespace) -> int:
    import asyncio

    from sounding.evaluation.dataset.attempts import attempt

    work = attempt(args.folder, settings_of(args), _pace(args), args.only, args.first, _say)
    attempts, waiting = asyncio.run(work)
    for each in attempts:
        chats = ", ".join(f"{count} {name}" for name, count in each.chats.items())
        print(f"{each.task} {each.attempt}: {chats or 'no chats'}")
    _say(f"The chats are in {args.folder / 'trajectories'}.")
    labels = {each.attempt for each in attempts}
    if labels <= {"failed"}:
        return _FAILED
    return _PARTIAL if waiting or labels != {"complete"} else 0
