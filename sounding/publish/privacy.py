"""Redaction for exports: file names without paths, and only the cited words of private sources."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import TypeVar
from urllib.parse import unquote

from sounding.domain.base import Data
from sounding.domain.evidence import Evidence
from sounding.domain.report import Report

T = TypeVar("T", bound=Data)

_ABSOLUTE = re.compile(r"(?:file://)?(?:[A-Za-z]:)?[\\/]")
_SEPARATOR = re.compile(r"[\\/]")


def redact(report: Report) -> Report:
    """The report as it may be handed on. Web pages and calculations count as public."""
    public = {source.id for source in report.sources if source.kind in ("web", "calculation")}
    context = {each.id for each in report.evidence if each.source in public}
    cited = {id_ for _, claim in report.claims() for id_ in claim.evidence}
    names = name_files(report)
    folders = _match_folders(report)
    is_private = bool(report.roots) or any(s.kind in ("file", "other") for s in report.sources)

    def strip(text: str) -> str:
        return folders.sub("", text)

    def strip_fields(data: T, *fields: str, **update: object) -> T:
        return data.model_copy(update={f: strip(getattr(data, f)) for f in fields} | update)

    return strip_fields(
        report,
        "question",
        "title",
        roots=(),
        parent=report.parent and strip_fields(report.parent, "title", folder=""),
        judge=", ".join(map(_drop_folder, report.judge.split(", "))),
        sources=tuple(
            strip_fields(source, "title", uri=names.get(source.uri, source.uri))
            for source in report.sources
        ),
        evidence=tuple(
            each if each.source in public else _keep_cited(each, each.id in cited)
            for each in report.evidence
        ),
        context={id_: around for id_, around in report.context.items() if id_ in context},
        gaps=tuple(strip_fields(gap, "what", "why") for gap in report.gaps),
        assumptions=tuple(map(strip, report.assumptions)),
        searches=tuple(map(strip, report.searches)),
        tasks=tuple(
            strip_fields(
                task,
                "goal",
                queries=tuple(map(strip, task.queries)),
                finding="" if is_private else task.finding,
            )
            for task in report.tasks
        ),
    )


def name_files(report: Report) -> dict[str, str]:
    """Each local source's name, under as many of its folders as tell it from the others."""
    paths = {
        source.uri: _SEPARATOR.split(_decode(source.uri))
        for source in report.sources
        if _ABSOLUTE.match(source.uri)
    }
    names: dict[str, str] = {}
    for depth in range(1, max(map(len, paths.values()), default=0) + 1):
        tails = {uri: "/".join(parts[-depth:]) for uri, parts in paths.items()}
        uses = Counter(tails.values())
        names = {uri: tail for uri, tail in tails.items() if uses[tail] == 1} | names
    return {uri: names.get(uri, paths[uri][-1]) for uri in paths}


def _keep_cited(evidence: Evidence, is_cited: bool) -> Evidence:
    """A private passage without its heading. One that only a calculation read loses its text."""
    emptied = {} if is_cited else {"quote": "", "end": evidence.start}
    return evidence.model_copy(update={"heading": "", **emptied})


def _decode(uri: str) -> str:
    return unquote(uri) if uri.startswith("file://") else uri


def _drop_folder(name: str) -> str:
    return _SEPARATOR.split(name)[-1] if _ABSOLUTE.match(name) else name


def _match_folders(report: Report) -> re.Pattern[str]:
    """A pattern for the folders of the run's paths, and for the folders above them."""
    paths: Iterable[str] = (
        *report.roots,
        *(source.uri for source in report.sources),
        *(gap.what for gap in report.gaps),
    )
    folders = {
        path[: separator.end()]
        for path in paths
        if (root := _ABSOLUTE.match(path))
        for separator in _SEPARATOR.finditer(path, root.end() + 1)
    }
    longest_first = "|".join(map(re.escape, sorted(folders, key=len, reverse=True)))
    return re.compile(rf"(?<![\w.-])(?:file://)?(?:{longest_first or '(?!)'})", re.ASCII)
