"""Making a run from a question and settings, and changing its settings when it resumes."""

import os
from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from sounding.domain.errors import InputError
from sounding.domain.policy import parse_date
from sounding.domain.run import Run, checked_question, checked_run_id, new_run_id
from sounding.domain.settings import ROLES, Settings
from sounding.models import prices
from sounding.models.choice import LOCAL, choose, is_hosted
from sounding.models.client import name_of
from sounding.models.sizing import scale_to_budget
from sounding.runtime.session import RunDeps

_CHANGEABLE = (
    *("model", "models", "context_window", "reasoning_effort", "concurrency", "call_timeout"),
    *("max_tokens", "max_cost", "max_minutes", "max_searches", "price"),
)


def in_use(run_id: str) -> str:
    return f"The run id {run_id} is in use. Choose another, or run: sounding resume {run_id}"


def new_run(question: object, values: Mapping[str, Any], supplied: RunDeps) -> Run:
    """A run that is not yet stored. Blocks, and raises InputError."""
    run_id = checked_run_id(str(values.get("run_id") or new_run_id()))
    settings = resolved(values, supplied)
    return Run(
        id=run_id,
        thread=str(values.get("thread_id") or run_id),
        question=checked_question(question),
        started=supplied.started or datetime.now(UTC).isoformat(timespec="milliseconds"),
        settings=settings,
        lowered=scale_to_budget(settings),
        supplied=supplied.names,
    )


def with_sources_of(before: Run | None, values: Mapping[str, Any]) -> dict[str, Any]:
    """A chat message that names no documents has the sources of the one before it.

    It does so even if it turns the web on, so that the documents' words are still held back.
    """
    if not before or values.get("docs"):
        return dict(values)
    kept = before.settings.model_dump(include={"allow", "exclude", "since", "until"})
    kept = {name: values.get(name) or value for name, value in kept.items()}
    web = before.settings.web if values.get("web") is None else values["web"]
    return {**values, **kept, "docs": list(before.settings.docs), "web": web}


def amended(run: Run, changes: Mapping[str, Any], supplied: RunDeps) -> Run:
    """A stored run with the settings that may change when it resumes. Blocks."""
    changes = {name: value for name, value in changes.items() if value is not None}
    if fixed := sorted(set(changes) - set(_CHANGEABLE)):
        raise InputError(f"The setting {fixed[0]} cannot change once a run has started.")
    require_objects(run, changes, supplied)
    kept = run.settings.model_dump()
    fresh = resolved({**kept, **changes, "docs": (), "mcp_file": None}, supplied)
    if fresh.profile == "strong" and _embedded_roles(fresh) - _embedded_roles(run.settings):
        raise InputError(
            f"Run {run.id} writes and judges prose, which the embedded model cannot be trusted "
            f"with. Resume it with another model, or start a new run with --model {LOCAL}."
        )
    settings = run.settings.model_copy(update={name: getattr(fresh, name) for name in _CHANGEABLE})
    return run.model_copy(update={"settings": settings, "supplied": supplied.names})


def _embedded_roles(settings: Settings) -> set[str]:
    return {role for role in ROLES if settings.models.get(role, settings.model) == LOCAL}


def require_objects(run: Run, changes: Mapping[str, Any], supplied: RunDeps) -> None:
    if missing := [n for n in run.supplied if n not in supplied.names and n not in changes]:
        raise InputError(
            f"Run {run.id} was given `{missing[0]}` as a Python object, which cannot be stored. "
            f"Pass it again: sounding.resume({run.id!r}, {missing[0]}=…)"
        )


def resolved(values: Mapping[str, Any], supplied: RunDeps) -> Settings:
    """Settings that mean the same from any folder and in any later environment."""
    given = {k: v for k, v in values.items() if k in Settings.model_fields and v is not None}
    for name in ("docs", "allow", "exclude"):
        entries = given.get(name, ())
        entries = [entries] if isinstance(entries, str | os.PathLike) else entries
        if isinstance(entries, Iterator) and not (entries := list(entries)) and name == "docs":
            raise InputError("No file was given in docs.")  # rather than turn to the web
        if isinstance(entries, list | tuple | set | frozenset):
            paths = [os.fspath(e) if isinstance(e, os.PathLike) else e for e in entries]
            given[name] = paths if isinstance(entries, list | tuple) else sorted(paths, key=str)
    for name in ("since", "until"):
        if isinstance(given.get(name), int | date):
            given[name] = str(given[name])[:10]
    if supplied.model:
        given["model"] = name_of(supplied.model)
    if supplied.models and "models" in given:
        given["models"] = {r: m for r, m in given["models"].items() if r not in supplied.models}
    settings = Settings.parse(given)
    model = settings.model if supplied.model else choose(settings.model)
    models = {role: choose(name) for role, name in settings.models.items()}
    is_embedded = LOCAL in models.values() or (model == LOCAL and not supplied.model)
    settings = settings.model_copy(
        update={
            "docs": tuple(map(_existing, settings.docs)),
            "mcp_file": settings.mcp_file and _existing(settings.mcp_file),
            "model": model,
            "models": models,
            "profile": settings.profile or ("cautious" if is_embedded else "strong"),
            "since": settings.since and parse_date(settings.since),
            "until": settings.until and parse_date(settings.until),
        }
    )
    if settings.since and settings.until and settings.since[: len(settings.until)] > settings.until:
        raise InputError(f"No date is both since {settings.since} and until {settings.until}.")
    if settings.max_cost:
        _require_prices(settings, supplied)
    return settings


def confine(values: dict[str, Any]) -> dict[str, Any]:
    """Under SOUNDING_DOCS_ROOT, a server's client reads only those folders and starts nothing."""
    roots = [_existing(r) for r in os.environ.get("SOUNDING_DOCS_ROOT", "").split(os.pathsep) if r]
    if not roots:
        return values
    if named := [name for name in ("mcp_file", "model", "models") if values.get(name)]:
        raise InputError(f"This server does not let a request set {named[0]}.")
    docs = values.get("docs") or []
    paths = [Path(roots[0], str(d)).resolve() for d in ([docs] if isinstance(docs, str) else docs)]
    if not all(any(map(path.is_relative_to, roots)) for path in paths):
        raise InputError("This server reads only the folders in SOUNDING_DOCS_ROOT.")
    return {**values, "docs": paths}


def _existing(path: str) -> str:
    try:
        if not path.strip():
            raise InputError("An empty path was given.")
        return str(Path(path).expanduser().resolve(strict=True))
    except FileNotFoundError:
        raise InputError(f"There is no file or folder at {path}.") from None
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(f"Cannot open {path}: {error}") from None


def _require_prices(settings: Settings, supplied: RunDeps) -> None:
    named = [*settings.models.values(), *([] if supplied.model else [settings.model or ""])]
    objects = [*supplied.models.values(), *filter(None, [supplied.model])]
    for name in [*filter(is_hosted, named), *map(name_of, objects)]:
        if prices.cost(name, 0, 0, settings.price) is None:
            raise InputError(
                f"A cost limit needs a price, and none is known for {name}. "
                "Give one with --price INPUT,OUTPUT in US dollars per million tokens."
            )
