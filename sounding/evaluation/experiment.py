"""An experiment: run a task file under one or more settings, write the files, and score them."""

import asyncio
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

from sounding.domain.errors import InputError
from sounding.domain.settings import Ablation, Settings
from sounding.evaluation import upload
from sounding.evaluation.allowance import Allowance
from sounding.evaluation.asking import Asker, together
from sounding.evaluation.dataset.manifest import manifest_beside
from sounding.evaluation.folder import occupied, save, write_jsonl, write_lines
from sounding.evaluation.runner import Job, Pace, Say, run_jobs
from sounding.evaluation.scoring.race import Criteria, Reference, read_for
from sounding.evaluation.scoring.scorer import Scored, Scorer
from sounding.evaluation.submission import write_submission
from sounding.evaluation.summary import FULL, Summary, Variant
from sounding.evaluation.tasks import FILE_NAME, Task, chosen, read_tasks
from sounding.models import prices
from sounding.models.budget import usage_of
from sounding.models.choice import LOCAL, choose, is_hosted
from sounding.runtime.runs import resolved
from sounding.runtime.session import RunDeps
from sounding.tools.index import Index

_SCORED_AT_ONCE = 8
_WRITES = (
    *("summary.md", "summary.json", "scores.jsonl", "runs", "ablations"),
    *("raw_data", "report", "agent_responses"),
)
_UNLIMITED = 10**15


@dataclass(frozen=True)
class Experiment:
    tasks: Path
    out: Path
    settings: Mapping[str, Any] = field(default_factory=dict)
    pace: Pace = field(default_factory=Pace)
    only: Sequence[str] = ()
    first: int | None = None
    words: int | None = None
    compare: Sequence[str] = ()
    """Ablations to run beside the full system, or "all"."""
    name: str = "sounding"
    judge: str | None = None
    judge_window: int | None = None
    criteria: Path | None = None
    references: Path | None = None
    langsmith: str | None = None


async def evaluate(experiment: Experiment, say: Say = lambda _: None) -> Summary:
    """Whatever is wrong with the input is refused before anything is spent."""
    out, pace = experiment.out.expanduser().absolute(), experiment.pace
    every = read_tasks(experiment.tasks)
    tasks = chosen(every, experiment.only, experiment.first)
    if manifest := manifest_beside(experiment.tasks, every):
        settings = await asyncio.to_thread(manifest.settings, experiment.settings)
    else:
        settings = resolved(experiment.settings, RunDeps())
    allowance = Allowance(pace.total_tokens, pace.total_cost, settings)
    judging = _judging(experiment, settings)
    criteria, references = _race_files(experiment, tasks)
    if not FILE_NAME.fullmatch(experiment.name):
        raise InputError("--name takes up to 80 letters, digits, '.', '_' and '-'.")
    if experiment.langsmith:
        upload.require_key()
    variants = _variants(experiment, settings, out)

    def job(task: Task, variant: str) -> Job:
        return Job.of(task, *variants[variant], experiment.words)

    jobs = [job(task, variant) for task in tasks for variant in variants]
    index = Index([Path(path) for path in settings.docs]) if settings.docs else None
    if index:
        await asyncio.to_thread(index.update)
    async with occupied(out, _WRITES) as record:
        judged = usage_of(call.spent for call in (await record.open()).values())
        allowance.charge(judged)
        await run_jobs(jobs, out, pace, allowance, say)
        for variant, (_, folder) in variants.items():
            reports = ((task, r) for task in every if (r := job(task, variant).report()))
            path = write_submission(every[0].format, reports, folder, experiment.name)
            if path.exists():
                say(f"For the official scorer: {path}")
        allowance.charge(usage_of([]), less=judged)  # the judge's own budget counts it
        judge = await Asker.open(record, _within(judging, allowance)) if judging else None
        scorer = Scorer(judge, index, criteria, references)
        scores = {}
        for variant, (_, folder) in variants.items():
            scores[variant] = await _score(scorer, [(t, job(t, variant)) for t in tasks], say)
            write_jsonl(folder / "scores.jsonl", (each.model_dump() for each in scores[variant]))
        summary = Summary(
            tasks=experiment.tasks.name,
            model=settings.model or "",
            depth=settings.depth,
            judge=judge.model if judge else "",
            variants={
                name: Variant.of(each, () if name == FULL else scores[FULL])
                for name, each in scores.items()
            },
        )
        save(out / "summary.json", summary)
        write_lines(out / "summary.md", [summary.as_text()])
        if dataset := experiment.langsmith:
            for variant, (_, folder) in variants.items():
                rows = [
                    (t, job(t, variant), s) for t, s in zip(tasks, scores[variant], strict=True)
                ]
                about = {**summary.model_dump(exclude={"variants"}), "variant": variant}
                name = f"{experiment.name}-{variant}"
                if sent := await upload.upload(dataset, name, rows, about, folder):
                    say(f"In LangSmith: {sent}")
    return summary


def _variants(
    experiment: Experiment, settings: Settings, out: Path
) -> dict[str, tuple[Settings, Path]]:
    known: tuple[Ablation, ...] = get_args(Ablation)
    wanted = [name.replace("-", "_") for name in experiment.compare]
    if unknown := sorted(set(wanted) - {*known, "all"}):
        raise InputError(
            f"There is no ablation {unknown[0]}. Choose from: {', '.join(known)}, all."
        )
    variants = {FULL: (settings, out)}
    for name in known:
        if name in wanted or "all" in wanted:
            ablated = settings.model_copy(update={"ablate": (*settings.ablate, name)})
            variants[name] = (ablated, out / "ablations" / name)
    return variants


def _judging(experiment: Experiment, settings: Settings) -> Settings | None:
    if experiment.judge is None:
        return None
    if (judge := choose(experiment.judge)) == LOCAL:
        raise InputError("The embedded model cannot judge. Fact patterns need no --judge.")
    price = None
    if is_hosted(judge) and (judge == settings.model or prices.cost(judge, 0, 0, None) is None):
        price = settings.price
        if experiment.pace.total_cost and prices.cost(judge, 0, 0, price) is None:
            raise InputError(f"--total-cost needs a price for {judge}. Give one with --price.")
    shared = settings.model_dump(include={"concurrency", "call_timeout"})
    return Settings.parse(
        {**shared, "model": judge, "price": price, "context_window": experiment.judge_window}
    )


def _within(judging: Settings, allowance: Allowance) -> Settings:
    """The judge may spend what the runs have left."""
    limits = {
        "max_tokens": int(max(1, min(allowance.tokens, _UNLIMITED))),
        "max_cost": max(1e-9, allowance.cost) if math.isfinite(allowance.cost) else None,
    }
    return judging.model_copy(update=limits)


def _race_files(
    experiment: Experiment, tasks: Sequence[Task]
) -> tuple[dict[str, Criteria], dict[str, Reference]]:
    criteria, references = experiment.criteria, experiment.references
    if not criteria and not references:
        return {}, {}
    if not (criteria and references and experiment.judge):
        raise InputError("RACE needs all of --criteria, --references and --judge.")
    return read_for(tasks, Criteria, criteria), read_for(tasks, Reference, references)


async def _score(scorer: Scorer, pairs: Sequence[tuple[Task, Job]], say: Say) -> list[Scored]:
    slots = asyncio.Semaphore(_SCORED_AT_ONCE)

    async def score(task: Task, job: Job) -> Scored:
        async with slots:
            scored = await scorer.score(task, job)
        for name, cause in scored.unscored.items():
            say(f"{job.name}: no score for {name}: {cause}")
        return scored

    if scorer.judge:
        say(f"Judging with {scorer.judge.model}")
    return await together(score(*pair) for pair in pairs)
