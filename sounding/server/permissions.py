"""What a request may set. It can narrow what the operator allowed, and never widen it."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from sounding.domain.errors import InputError
from sounding.domain.policy import parse_date
from sounding.domain.settings import Depth, Settings
from sounding.home import uploads_root
from sounding.runtime.runs import resolved
from sounding.runtime.session import RunDeps

SPENDING = ("concurrency", "max_tokens", "max_cost", "max_minutes", "max_searches")
REQUESTABLE = (
    *("docs", "web", "depth", "interactive", "limits", *SPENDING),
    *("allow", "exclude", "since", "until", "instructions", "language", "words"),
)
_MODELS = ("model", "models", "context_window", "reasoning_effort", "price")
_DEPTHS: tuple[str, ...] = get_args(Depth)


class Permissions:
    """Its methods block, and raise InputError."""

    def __init__(self, operator: Mapping[str, Any]) -> None:
        self.defaults = resolved(operator, RunDeps())
        self.folders = tuple(map(Path, self.defaults.docs))
        deepest = operator.get("depth") or _DEPTHS[-1]
        self.depths = _DEPTHS[: _DEPTHS.index(deepest) + 1]
        self._ceilings = self.defaults.model_copy(update={"depth": deepest}).ceilings()

    def grant(self, requested: Mapping[str, Any], *, has_uploads: bool = False) -> Settings:
        """The settings of a new run."""
        ours, asked = self.defaults, self._requested(requested, REQUESTABLE)
        values = ours.model_dump() | asked
        if "docs" in asked:
            values["docs"] = [self._inside(path) for path in asked["docs"]]
        values["limits"] = ours.limits | asked.get("limits", {})
        values["exclude"] = list(dict.fromkeys([*ours.exclude, *asked.get("exclude", ())]))
        values["allow"] = asked.get("allow") or ours.allow
        for name in ("since", "until"):
            values[name] = parse_date(asked[name]) if asked.get(name) else getattr(ours, name)
        has_documents = bool(values["docs"]) or has_uploads
        if values["web"] is None:
            values["web"] = ours.uses_web and not has_documents
        settings = resolved(values, RunDeps())
        self._require_scope(settings)
        for name, value in settings.ceilings():
            _require_at_most(name, value, getattr(self._ceilings, name))
        if not (has_documents or settings.web or settings.mcp_file):
            raise InputError("There is nothing to research in. Give documents, or allow the web.")
        return settings

    def regrant(self, earlier: Settings, requested: Mapping[str, Any]) -> dict[str, Any]:
        """What to change in a stored run's settings so that this server may go on with them."""
        self._require_scope(earlier)
        changes = {name: getattr(self.defaults, name) for name in _MODELS}
        for name in SPENDING:
            limits = (getattr(earlier, name), getattr(self.defaults, name))
            changes[name] = min(filter(None, limits), default=None)
        changes |= self._requested(requested, SPENDING)
        return {name: value for name, value in changes.items() if value is not None}

    def covers(self, settings: Settings) -> bool:
        """Whether a stored run read only what this server may read."""
        roots = (*self.folders, uploads_root())
        is_inside = all(any(map(Path(path).is_relative_to, roots)) for path in settings.docs)
        return is_inside and settings.mcp_file in (None, self.defaults.mcp_file)

    def _requested(self, requested: Mapping[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
        """The request's values with their types checked. Repeating the server's own is harmless."""
        ours = self.defaults.model_dump(mode="json")
        given = {name: value for name, value in requested.items() if value is not None}
        for name in given.keys() - names:
            if given[name] != ours.get(name):
                raise InputError(
                    f"A request cannot set {name[:60]!r}. It can set: {', '.join(names)}."
                )
        for name in ("docs", "allow", "exclude"):
            if isinstance(given.get(name), str):
                given[name] = [given[name]]
        asked = Settings.parse(given).model_dump(include=given.keys() & names)
        for name in asked.keys() & SPENDING:
            most = self._ceilings.max_tokens if name == "max_tokens" else ours[name]
            _require_at_most(name, asked[name], most)
        return asked

    def _require_scope(self, settings: Settings) -> None:
        ours = self.defaults
        if settings.uses_web and not ours.uses_web:
            raise InputError("This server does not search the web. Its operator can pass --web.")
        if settings.depth not in self.depths:
            raise InputError(f"This server allows no depth beyond {self.depths[-1]}.")
        if ours.allow and not (settings.allow and set(settings.allow) <= set(ours.allow)):
            raise InputError(f"`allow` can name only these: {', '.join(ours.allow)}.")
        if not set(ours.exclude) <= set(settings.exclude):
            raise InputError("The run may use sources that this server excludes.")
        if _first_day(settings.since) < _first_day(ours.since):
            raise InputError(f"This server uses nothing published before {ours.since}.")
        if _last_day(settings.until) > _last_day(ours.until):
            raise InputError(f"This server uses nothing published after {ours.until}.")

    def _inside(self, name: str) -> str:
        """The path that a name means. The refusal is the same whether or not it exists outside."""
        if name.strip() and name.isprintable():
            for base in (*self.folders, *(folder.parent for folder in self.folders), Path.cwd()):
                path = Path(os.path.realpath(base / name))
                if self._is_offered(path) and os.access(path, os.F_OK):
                    return str(path)
        raise InputError(f"{name[:200]!r} is not in the folders that this server was given.")

    def _is_offered(self, path: Path) -> bool:
        """Hidden files are left out when a folder is read, so they cannot be named either."""
        below = (path.relative_to(each) for each in self.folders if path.is_relative_to(each))
        return any(not any(part.startswith(".") for part in each.parts) for each in below)


def _require_at_most(name: str, value: float, most: float | None) -> None:
    if most is not None and value > most:
        raise InputError(f"This server limits {name} to {most:,}. A request can only lower it.")


def _first_day(date: str) -> str:
    return date and f"{date}-01-01"[:10]


def _last_day(date: str) -> str:
    return f"{date or 9999}-12-31"[:10] if len(date) != 7 else f"{date}-31"
