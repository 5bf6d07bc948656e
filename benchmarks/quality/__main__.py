"""Sounding beside open_deep_research, with the model at OPENAI_BASE_URL, judged blind.

Results are kept in OUT, and what is already there is not done again.
"""

import argparse
import os
import re
import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import httpx
import openai
from filelock import FileLock

from benchmarks.quality import peers, systems
from benchmarks.quality.citations import check_citations
from benchmarks.quality.marking import load_rounds, mark_reports
from benchmarks.quality.planting import plant_claims
from benchmarks.quality.proxy import Endpoint
from benchmarks.quality.rejections import check_rejections
from benchmarks.quality.results import PEER, SYSTEMS, Run, StepError, read_questions
from benchmarks.quality.tables import format_tables
from benchmarks.quality.web import MANUALS, serve_web
from sounding.domain.errors import SoundingError

_STEPS = ("run", "marks", "citations", "rejections", "planted")
_QUESTIONS = Path(__file__).parents[1] / "questions" / "quality.jsonl"

Job = tuple[str, Callable[[], None]]


def parse_arguments(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality", description=__doc__)
    add, env = parser.add_argument, os.environ.get
    add("out", type=Path, metavar="OUT", help="the folder for runs and results")
    add("--steps", nargs="+", choices=(*_STEPS, "table"), default=_STEPS, help="default: all")
    add("--systems", nargs="+", choices=SYSTEMS, default=(PEER, "standard", "quick"))
    add("--questions", nargs="+", type=Path, default=[_QUESTIONS], help=".jsonl, or text files")
    add("--only", nargs="+", metavar="ID", help="only these questions")
    add("--again", action="store_true", help="replace what these steps produced before")
    add("--model", default=env("SOUNDING_MODEL"), help="for both systems; default: SOUNDING_MODEL")
    add("--judge-model", help="default: the same model")
    add("--judge-url", help="default: the same server; another gets JUDGE_API_KEY")
    add("--web", metavar="URL", help="a loopback web that is already running")
    add("--site", action="append", metavar="NAME=FOLDER", help="HTML in place of the manuals")
    add("--statements", type=int, default=30, metavar="N", help="checked per report; default: 30")
    add("--planted", type=int, default=60, metavar="N", help="at most, per report; default: 60")
    add("--options", type=shlex.split, default=[], help="more options for `sounding research`")
    add("--jobs", type=int, default=12, metavar="N", help="runs or checks at once; default: 12")
    add("--peers", type=Path, default=peers.FOLDER, help="the folder for the peer's environment")
    args = parser.parse_args(arguments)
    try:
        questions = {each.id: each for each in read_questions(args.questions)}
        args.questions = [questions[id_] for id_ in args.only or questions]
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"Cannot read the questions: {error!r}")
    if not all(re.fullmatch(r"\w[\w. -]*", id_) for id_ in questions):
        parser.error("A question's id names its folder, so it must be a plain name.")
    if set(args.steps) != {"table"} and not args.model:
        parser.error("Name the model with --model or SOUNDING_MODEL.")
    if min(args.jobs, args.statements, args.planted) < 1:
        parser.error("--jobs, --statements and --planted must be 1 or more.")
    pairs = (each.partition("=") for each in args.site or ())
    args.site = {name: Path(folder or name) for name, _, folder in pairs} or MANUALS
    args.serves_web = not args.web and bool({"run", "citations"} & set(args.steps))
    if args.serves_web and (absent := [f for f in args.site.values() if not any(f.glob("*.html"))]):
        packages = "sqlite3-doc, postgresql-doc-15 and python3-doc"
        parser.error(f"{absent[0]} holds no HTML. The manuals come with Debian's {packages}.")
    args.out, args.peers = args.out.absolute(), args.peers.absolute()
    return args


def research(run: Run, args: argparse.Namespace, model: Endpoint) -> None:
    """Make the run, unless it is finished. If another process is making it, wait for that."""
    run.folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(run.folder.with_suffix(".lock")):
        if run.is_finished and not args.again:
            return
        if run.system == PEER:
            with FileLock(args.peers / "install.lock"):
                peers.install(args.peers, [systems.PEER_PACKAGE])
            systems.run_peer(run.question.prompt, run.folder, model, args.web, args.peers)
        else:
            options = ["--depth", run.system, *args.options]
            systems.run_sounding(run.question.prompt, run.folder, model, args.web, options)


def plan_checks(runs: Sequence[Run], args: argparse.Namespace, judge: Endpoint) -> Iterator[Job]:
    """The chosen steps that remain to be done on finished runs."""
    ours = [run for run in runs if run.system != PEER]
    for question in args.questions if "marks" in args.steps else ():
        panel = [run for run in ours if run.question == question]
        if panel and not panel[0].peer.is_finished:
            print(f"{question.id} marks: skipped, as the peer has no report", file=sys.stderr)
        elif panel and (args.again or not all(map(load_rounds, panel))):
            yield f"{question.id} marks", partial(mark_reports, panel, judge)
    checks = {
        "citations": (runs, partial(check_citations, web=args.web, count=args.statements)),
        "rejections": (ours, check_rejections),
        "planted": (ours, partial(plant_claims, model=args.model, count=args.planted)),
    }
    for step, (subjects, check) in checks.items():
        for run in subjects if step in args.steps else ():
            if args.again or run.load(step) is None:
                yield f"{run.question.id}/{run.system} {step}", partial(check, run, judge)


def run_jobs(jobs: Sequence[Job], workers: int) -> bool:
    """Whether all succeeded. One that fails costs no other."""

    def attempt(job: Job) -> bool:
        name, work = job
        try:
            work()
        except (StepError, SoundingError, openai.OpenAIError, httpx.HTTPError) as error:
            print(f"{name}: failed. {error}", file=sys.stderr)
            return False
        print(f"{name}: done", file=sys.stderr)
        return True

    with ThreadPoolExecutor(workers) as pool:
        outcomes = list(pool.map(attempt, jobs))
    return all(outcomes)


def main(arguments: Sequence[str] | None = None) -> int:
    args, env = parse_arguments(arguments), os.environ.get
    url = env("OPENAI_BASE_URL") or "https://api.openai.com/v1"
    model = Endpoint(url, args.model, env("OPENAI_API_KEY") or "none")
    judge_key = env("JUDGE_API_KEY") or (model.key if args.judge_url in (None, url) else "none")
    judge = Endpoint(args.judge_url or url, args.judge_model or args.model, judge_key)
    runs = [Run(args.out, each, name) for each in args.questions for name in args.systems]
    with ExitStack() as stack:
        web = stack.enter_context(serve_web(args.site)) if args.serves_web else args.web or ""
        args.web = web.rstrip("/")
        wanted = runs if "run" in args.steps else []
        jobs = [(f"{r.question.id}/{r.system}", partial(research, r, args, model)) for r in wanted]
        ran = run_jobs(jobs, args.jobs)
        finished = [run for run in runs if run.is_finished]
        checked = run_jobs(list(plan_checks(finished, args, judge)), args.jobs)
    for run in runs:
        if not run.is_finished:
            print(f"{run.question.id}/{run.system}: no report yet", file=sys.stderr)
    print(format_tables([Run(args.out, q, name) for q in args.questions for name in SYSTEMS]))
    return 0 if ran and checked else 1


if __name__ == "__main__":
    sys.exit(main())
