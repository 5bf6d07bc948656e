"""What a node works through: recorded calls, and the events that say what it did and why."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from langgraph.config import get_stream_writer
from langgraph.types import Command, interrupt

from sounding.domain.brief import Brief
from sounding.domain.errors import BudgetError, CallError
from sounding.domain.events import Batch, Event, EventKind, RetrievedEvidence
from sounding.domain.figures import mask
from sounding.domain.labels import fill
from sounding.domain.report import Gap
from sounding.domain.sanitize import sanitize
from sounding.domain.settings import Ablation, Role
from sounding.models.budget import RESEARCH
from sounding.models.gateway import Request, call
from sounding.models.schema import Choices, R
from sounding.models.window import TruncatableList
from sounding.prompts import render
from sounding.runtime.journal import events_in, pool_in
from sounding.runtime.session import Session, session_of
from sounding.storage.record import CallUsage

Next = Command[str]


class Step:
    """A place in the run. Events keep the order in which steps were made, not finished."""

    def __init__(
        self,
        session: Session,
        brief: Brief,
        journal: Sequence[str],
        path: str = "",
        cause: str = "",
    ) -> None:
        self.session, self.brief, self.journal = session, brief, journal
        self.path, self.cause = path, cause
        self.limits, self.writes = session.limits, session.profile.writes
        self.save, self.load, self.progress = session.save, session.load, session.progress
        self.last_model = ""
        self._skims = session.run.is_lean and session.settings.depth == "quick"
        self._entries: list[Event | Step] = []

    def at(self, name: str, cause: str = "") -> "Step":
        path = f"{self.path}/{name}".lstrip("/")
        child = Step(self.session, self.brief, self.journal, path, cause or self.path)
        self._entries.append(child)
        return child

    def emit(self, kind: EventKind, /, **data: Any) -> None:
        self._entries.append(Event(kind=kind, path=self.path, cause=self.cause, data=data))

    def found(self, evidence: Sequence[RetrievedEvidence]) -> None:
        for each in evidence:
            self.emit("evidence", **each.model_dump(mode="json"))

    def ablates(self, part: Ablation) -> bool:
        return part in self.session.settings.ablate

    def skim(self, topic: str = "") -> str:
        """What to abridge passages to, for a role that cites none. Only a quick run skims."""
        return f"{self.brief.query} {self.brief.translation} {topic}" if self._skims else ""

    def translate(self, key: str, **values: str) -> str:
        """Fixed wording, in the report's language."""
        return fill(self.brief.labels, key, **values)

    def printable(self, text: str, evidence: Iterable[RetrievedEvidence] = ()) -> str:
        """A model's words for a title, caption or gap: no markup, and no figure of its own."""
        grounds = self.grounds(evidence)
        return mask(sanitize(text, grounds), grounds)

    def grounds(self, evidence: Iterable[RetrievedEvidence]) -> list[str]:
        """The texts that a figure, date or quoted phrase may come from."""
        texts = (text for each in evidence for text in each.grounds)
        return list(dict.fromkeys([self.brief.own_words, *filter(None, texts)]))

    def gap(self, what: str, why: str) -> None:
        self.emit("gap", **Gap(what=what, why=why).model_dump())

    def record_failure(self, what: str, error: CallError) -> None:
        """Name work that a fault or a budget cut short."""
        why = "why_budget" if isinstance(error, BudgetError) else "why_failed"
        gap = Gap(what=what, why=self.translate(why, cause=sanitize(str(error))), lost=True)
        self.emit("gap", **gap.model_dump(), over_budget=isinstance(error, BudgetError))
        self.progress(warning=f"{what}: {error}")

    async def ask(
        self,
        role: Role,
        template: str,
        reply: type[R],
        variables: Mapping[str, object],
        *,
        choices: Choices | None = None,
        check: Callable[[R], list[str]] | None = None,
        share: float = RESEARCH,
    ) -> R:
        """A model's reply. Each elastic variable learns how much of it was shown."""
        session = self.session
        common = {"brief": self.brief, "today": session.run.date, "skims": self._skims}
        variables = {**common, **variables}
        request = Request(role, self.path, template, variables, reply, choices or {}, check, share)

        async def make(spent: CallUsage) -> object:
            return await call(await session.client(role), session.budget, request, spent)

        asked = {"messages": render(template, variables), "schema": request.schema}
        outcome = await self.tool(role, asked, make)
        for name, value in variables.items():
            if isinstance(value, TruncatableList):
                value.shown = outcome["shown"][name]
        self.last_model = outcome["model"]
        self.progress()
        return reply.model_validate(outcome["value"])

    async def tool(
        self,
        actor: str,
        request: object,
        make: Callable[[CallUsage], Awaitable[object]],
        *,
        afresh: bool = False,
    ) -> Any:
        record = self.session.record
        with self.session.calling():
            key, outcome = await record.once(self.path, actor, request, make, afresh=afresh)
        self.emit("call", key=key, actor=actor, request=outcome.request, reply=outcome.reply)
        return await record.reply(outcome)

    async def ask_user(self, request: Mapping[str, Any], *, subject: str) -> Any:
        """The user's answer. Only a run that is gone through again reuses an earlier one."""

        async def make(_: CallUsage) -> object:
            return {"answer": interrupt(request)}

        afresh = self.session.supplied.run is None
        return (await self.tool("user", subject, make, afresh=afresh))["answer"]

    async def history(self, kind: EventKind, journal: Sequence[str] | None = None) -> list[Event]:
        """Events of one kind from earlier steps, in order."""
        return await events_in(self.journal if journal is None else journal, kind, self.load)

    async def pool(self, journal: Sequence[str] | None = None) -> dict[str, RetrievedEvidence]:
        """The evidence so far by id, oldest first."""
        return await pool_in(self.journal if journal is None else journal, self.load)

    async def folded(self, journal: Sequence[str]) -> list[str]:
        """The same journal as one batch, so that each of many branches does not repeat it."""
        whole = Event(kind="steps", path=self.path, cause=self.cause, data={"journal": [*journal]})
        return [await self.save(Batch(events=(whole,)))]

    async def close(self) -> list[str]:
        """Store this step's events. Returns what to add to the journal."""
        events = tuple(self._events())
        return [await self.save(Batch(events=events))] if events else []

    def _events(self) -> Iterator[Event]:
        for entry in self._entries:
            yield from entry._events() if isinstance(entry, Step) else [entry]


def node(
    work: Callable[[Any, Step], Awaitable[Next]], *, stage: str = ""
) -> Callable[..., Awaitable[Any]]:
    """Make a graph node of a function of the state and a step."""

    async def run(state: Any) -> Any:
        async with session_of(state["run_id"]) as session:
            if stage:
                session.write = get_stream_writer()
                session.progress(stage=stage, run_id=session.run.id)
            brief = Brief(question=session.run.question, language="en")
            if state.get("brief"):
                brief = await session.load(Brief, state["brief"])
            step = Step(session, brief, state.get("journal", []))
            command = await work(state, step)
            update = {**(command.update or {}), "journal": await step.close()}
            return replace(command, update=update)

    run.__name__, run.__doc__ = work.__name__, work.__doc__
    return run
