"""Building a dataset: draft tasks, put each through the gate, and write what became of them."""

import asyncio
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import aclosing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sounding.domain.base import digest
from sounding.domain.constraints import policy_of
from sounding.domain.errors import InputError
from sounding.domain.settings import Settings
from sounding.evaluation.asking import Asker, together
from sounding.evaluation.dataset.author import Author
from sounding.evaluation.dataset.cautious import CautiousAuthor
from sounding.evaluation.dataset.gate import Gate, Writing, without_repeats
from sounding.evaluation.dataset.items import Draft, Profile
from sounding.evaluation.dataset.manifest import MANIFEST, SOURCES, TASKS, Manifest, hash_tasks
from sounding.evaluation.dataset.material import (
    Material,
    frozen,
    licence_of,
    names_of,
    read_article,
)
from sounding.evaluation.dataset.search import Searcher, is_copy
from sounding.evaluation.folder import occupied, save, write_jsonl
from sounding.evaluation.runner import Say
from sounding.runtime.runs import resolved
from sounding.runtime.session import RunDeps
from sounding.tools.index import Index
from sounding.tools.language import language_of
from sounding.tools.library import Library
from sounding.tools.privacy import Screen

MAX_TASKS = 50
_WRITES = (
    *(MANIFEST, TASKS, "rejected.jsonl", "runs", "trajectories"),
    *("chats.jsonl", "filtered.jsonl", "attempts.jsonl"),
)


async def build(
    out: Path,
    profile: Profile,
    count: int,
    values: Mapping[str, Any],
    article_at: str = "",
    say: Say = lambda _: None,
    licence: str = "",
) -> list[Draft]:
    settings = resolved(values, RunDeps())
    profile = profile.model_copy(update={"since": settings.since, "until": settings.until})
    _validate(profile, count, settings, article_at)
    today = datetime.now(UTC).date().isoformat()
    hashes, problems = await asyncio.to_thread(frozen, settings.docs)
    for problem in problems:
        say(f"Left out {problem.subject}: {problem.cause}")
    async with occupied(out, _WRITES) as record:
        asker = await Asker.open(record, settings)
        article = await read_article(article_at, asker, today) if article_at else None
        manifest = Manifest(
            profile=profile,
            article=article.uri if article else "",
            article_sha256=article.sha256 if article else "",
            sources=settings.model_dump(mode="json", include=SOURCES),
            frozen=hashes,
            labelled_by=asker.model,
        )
        manifest.require_same(out)
        index = Index([Path(path) for path in settings.docs]) if settings.docs else None
        exclude = names_of(article) if article else ()
        if article and index:
            copies = [uri for uri in hashes if is_copy(index.document(uri), article)]
            exclude = tuple(dict.fromkeys([*exclude, *copies]))
        policy = policy_of(settings.model_copy(update={"exclude": (*settings.exclude, *exclude)}))
        material = Material(article, index, policy)
        is_strong = settings.profile != "cautious"
        await asyncio.to_thread(_require_material, material, profile, is_strong)
        matching = await asyncio.to_thread(material.documents, profile.topic)
        spans = is_strong and len({each.sha256 for each in matching}) > 1
        library = await asyncio.to_thread(Library, settings, today, lambda *_: None)
        async with aclosing(library):
            if not (sources := (await library.holdings()).sources):
                raise InputError("There is nothing to search in. Give --docs, or allow the web.")
            screen = (
                Screen(library.mentions, [profile.topic], [profile.language]) if index else None
            )
            searcher = Searcher(asker, library, sources, policy, article, digest(hashes), screen)
            author: Writing = (
                Author(asker, profile, material, searcher, spans)
                if is_strong
                else CautiousAuthor(asker, profile, material, searcher)
            )
            drafts = await _examined(Gate(author, profile, article, spans), count, is_strong, say)
        shared = {"language": profile.language, "exclude": exclude, "released": profile.topic}
        shared |= profile.model_dump(include={"since", "until"})
        write_jsonl(out / TASKS, ({**d.row(), **shared} for d in drafts if not d.reasons))
        write_jsonl(out / "rejected.jsonl", _rejections(drafts))
        used = {p.uri for draft in drafts for each in draft.retained for p in each.passages}
        drawn_on = (
            [article] if article else [index.document(u) for u in hashes if index and u in used]
        )
        licences = {each.uri: licence or licence_of(each) for each in drawn_on}
        written = {"licences": licences, "tasks_sha256": hash_tasks(out)}
        save(out / MANIFEST, manifest.model_copy(update=written))
    return drafts


async def _examined(gate: Gate, count: int, at_once: bool, say: Say) -> list[Draft]:
    slots = asyncio.Semaphore(8 if at_once else 1)

    async def examine(draft: Draft) -> Draft:
        async with slots:
            draft = await gate.examine(draft)
        say(f"{draft.id}: {len(draft.retained)} of {len(draft.rubrics)} criteria retained")
        return draft

    return without_repeats(await together(map(examine, await gate.author.outlines(count))))


def _rejections(drafts: Sequence[Draft]) -> Iterator[dict[str, Any]]:
    for draft in drafts:
        if draft.reasons:
            yield {"item": "task", **draft.row(), "reasons": draft.reasons}
        for each in draft.rubrics:
            if each.rejected:
                rubric = each.model_dump(mode="json", exclude={"rejected"}, exclude_defaults=True)
                yield {"item": "criterion", "id": draft.id, **rubric, "reasons": [each.rejected]}


def _validate(profile: Profile, count: int, settings: Settings, article_at: str) -> None:
    if not any(map(str.isalnum, profile.topic)):
        raise InputError("The topic is empty.")
    if not re.fullmatch(r"[a-z]{2}(?:-[a-z]{2,4})?", profile.language):
        raise InputError(f"{profile.language!r} is not a language code such as en or zh.")
    if not 1 <= count <= MAX_TASKS:
        raise InputError(f"One dataset has 1 to {MAX_TASKS} tasks.")
    if not article_at and not settings.docs:
        raise InputError("Give a review article with --article, or a set of sources with --docs.")


def _require_material(material: Material, profile: Profile, is_strong: bool) -> None:
    if not (found := material.passages(profile.topic)):
        raise InputError(
            f"No usable passage matches the topic {profile.topic!r}. Use the sources' own words."
        )
    language = language_of(" ".join(each.evidence.quote for each in found[:8]))
    if not is_strong and language[:2] != profile.language[:2]:
        raise InputError(
            f"The material is in {language}, and a cautious model cannot set tasks in "
            f"{profile.language} from it. Give --language {language}, or a stronger model."
        )
