"""The node context: recorded calls, and the events that say what a node did and why."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from typing import Any, Literal

from langchain_core.runnables import Runnable
from langgraph.config import get_config, get_stream_writer
from langgraph.types import interrupt
from pydantic_core import to_jsonable_python

from sounding.domain import events
from sounding.domain.brief import Brief
from sounding.domain.errors import BudgetError, CallError
from sounding.domain.events import Batch, Event, RetrievedEvidence, Shortfall
from sounding.domain.figures import ungrounded
from sounding.domain.labels import fill
from sounding.domain.sanitize import sanitize
from sounding.domain.settings import Ablation, Role
from sounding.models.budget import RESEARCH, is_planned_stop
from sounding.models.gateway import Request, call
from sounding.models.schema import Choices, R
from sounding.models.window import TruncatableList
from sounding.prompts import render
from sounding.runtime.pool import load_pool
from sounding.runtime.session import Session, session_of
from sounding.runtime.state import Collected
from sounding.storage.record import CallUsage

Update = dict[str, Any]
"""A node's changes to the state. Domain objects in it are turned to JSON."""
About = Literal["question", "search", "other"]

_LISTS = ("pool", "gaps", "conflicts", "queries", "quotations")


class Step:
    """A place in the run. Events keep the order in which steps were made, not finished."""

    def __init__(
        self,
        session: Session,
        brief: Brief,
        state: Mapping[str, Any],
        path: str = "",
        cause: str = "",
    ) -> None:
        self.session, self.brief, self.state = session, brief, state
        self.path, self.cause = path, cause
        self.limits = session.limits
        self.save, self.load, self.progress = session.save, session.load, session.progress
        self.last_model = ""
        self.has_waited = False
        self._entries: list[Event | Step] = []
        self._nested: list[Mapping[str, Any]] = []

    def at(self, name: str, cause: str = "") -> "Step":
        """A step within this one. Calls are recorded by path, so each branch needs its own."""
        path = f"{self.path}/{name}".lstrip("/")
        child = Step(self.session, self.brief, self.state, path, cause or self.path)
        self._entries.append(child)
        return child

    def emit(self, event: Event) -> None:
        self._entries.append(event.model_copy(update={"path": self.path, "cause": self.cause}))

    def found(self, evidence: Iterable[RetrievedEvidence]) -> None:
        """Add evidence to the pool that later nodes see."""
        for each in evidence:
            self.emit(events.EvidenceFound(found=each))

    async def run_subgraph(self, graph: Runnable[Any, Any], state: Mapping[str, Any]) -> Any:
        """Run a subgraph that has no checkpoints of its own: its recorded calls are enough."""
        config = get_config()
        # With the parent's "sync" durability, LangGraph would wait for a checkpoint and fail.
        values = {**config["configurable"], "__pregel_durability": "async"}
        return await graph.ainvoke(state, {**config, "configurable": values})

    def absorb(self, collected: Mapping[str, Any]) -> None:
        """Take over what a subgraph or a concurrent task collected."""
        batches = tuple(entry["events"] for entry in collected.get("journal", ()))
        self.emit(events.NestedSteps(batches=batches))
        self._nested.append(collected)

    async def pool(self, *more: str) -> dict[str, RetrievedEvidence]:
        """The evidence of earlier nodes by id, oldest first, and that under `more` hashes."""
        return await load_pool([*self.state.get("pool", ()), *more], self.load)

    def ablates(self, part: Ablation) -> bool:
        return part in self.session.settings.ablate

    def translate(self, key: str, **values: object) -> str:
        """Fixed wording, in the report's language."""
        return fill(self.brief.labels, key, **values)

    def printable(self, text: str, evidence: Iterable[RetrievedEvidence] = ()) -> str:
        """A model's unjudged words without markup, or "" if they hold a figure of their own."""
        grounds = self.grounds(evidence)
        text = sanitize(text, grounds)
        return "" if ungrounded(text, grounds) else text

    def grounds(self, evidence: Iterable[RetrievedEvidence]) -> list[str]:
        """The texts that a figure, date or quoted phrase may come from."""
        texts = (text for each in evidence for text in each.grounds)
        return list(dict.fromkeys([self.brief.own_words, *filter(None, texts)]))

    def gap(self, what: str, why: str, about: About = "other") -> None:
        self.emit(events.GapFound(gap=Shortfall(what=what, why=why, about=about)))

    @property
    def gaps(self) -> list[Shortfall]:
        """Those of earlier nodes, and those met so far in this step."""
        met = [entry.gap for entry in self._walk() if isinstance(entry, events.GapFound)]
        return [*map(Shortfall.model_validate, self.state.get("gaps", ())), *met]

    def record_failure(self, what: str, error: CallError, about: About = "other") -> Shortfall:
        """Name work that a fault or a budget cut short."""
        is_budget = isinstance(error, BudgetError)
        why = self.translate(
            "why_budget" if is_budget else "why_failed", cause=sanitize(str(error))
        )
        lost = not is_planned_stop(error)
        gap = Shortfall(what=what, why=why, lost=lost, about=about, over_budget=is_budget)
        self.emit(events.GapFound(gap=gap))
        self.progress(warning=f"{what}: {error}")
        return gap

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
        """A model's reply. Each truncatable variable learns how much of it was shown."""
        session = self.session
        variables = {"brief": self.brief, "today": session.run.date, **variables}
        request = Request(role, self.path, template, variables, reply, choices or {}, check, share)

        async def make(usage: CallUsage) -> object:
            return await call(await session.client(role), session.budget, request, usage)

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
        """The recorded result of a call, which is made only if the record lacks it."""
        record = self.session.record
        with self.session.calling():
            key, made = await record.once(self.path, actor, request, make, afresh=afresh)
        self.emit(events.CallMade(key=key, actor=actor, request=made.request, reply=made.reply))
        return await record.reply(made)

    async def ask_user(self, request: Mapping[str, Any], *, subject: str) -> Any:
        """The user's answer. Only a run that is gone through again reuses an earlier one.

        There, a plan that the user wrote also answers an outline that has changed.
        """
        retrace = self.state.get("retrace", {})
        is_retraced = self.state["reviews"] < retrace.get("reviews", 0)

        async def make(_: CallUsage) -> object:
            if is_retraced and retrace["plan"] and request["kind"] == "plan":
                return {"answer": retrace["plan"]}
            answer = interrupt(request)
            self.has_waited = True
            return {"answer": answer}

        afresh = self.session.supplied.run is None and not is_retraced
        return (await self.tool("user", subject, make, afresh=afresh))["answer"]

    async def close(self, summary: str = "") -> Collected:
        """Store this step's events, and return what they add to the state."""
        emitted = tuple(entry for entry in self._walk() if not isinstance(entry, Step))
        key = await self.save(Batch(events=emitted))
        name = next((entry.path for entry in self._entries if entry.path), self.path)
        collected: dict[str, Any] = {key: [] for key in _LISTS}
        verdicts: dict[str, Any] = {}
        for step in (self, *(entry for entry in self._walk() if isinstance(entry, Step))):
            for nested in step._nested:
                verdicts |= nested.get("verdicts", {})
                for field, values in collected.items():
                    values += nested.get(field, ())
        for event in emitted:
            match event:
                case events.EvidenceFound():
                    collected["pool"].append(key)
                case events.GapFound():
                    collected["gaps"].append(event.gap)
                case events.ConflictFound():
                    collected["conflicts"].append(event.conflict)
                case events.QueryRun():
                    collected["queries"].append(event.model_dump(include={"query", "refused"}))
                case events.QuotationsChosen():
                    collected["quotations"].append(event)
                case events.ClaimJudged() if event.is_claim:
                    shown = {"verdict", "judge", "fault", "first_text"}
                    verdicts[event.claim] = event.model_dump(include=shown, exclude_defaults=True)
        if collected["pool"]:  # one hash for all: every checkpoint and branch copies the list
            collected["pool"] = [key]
        collected["verdicts"] = verdicts
        collected["journal"] = [{"step": name, "summary": summary, "events": key}]
        result: Collected = to_jsonable_python({k: v for k, v in collected.items() if v})
        return result

    def _walk(self) -> Iterator["Event | Step"]:
        for entry in self._entries:
            yield entry
            if isinstance(entry, Step):
                yield from entry._walk()


def node(
    work: Callable[[Any, Step], Awaitable[Update]], *, stage: str = ""
) -> Callable[..., Awaitable[Any]]:
    """Make a graph node of a function of the state and a step.

    The "summary" that it returns becomes its line in the journal. A `stage` is shown as progress.
    """

    async def run(state: Any) -> Any:
        async with session_of(state["run_id"]) as session:
            if stage:
                session.write = get_stream_writer()
                session.progress(stage=stage, run_id=session.run.id)
            step = Step(session, Brief.model_validate(state["brief"]), state)
            update = await work(state, step)
            messages = {"messages": update.pop("messages")} if "messages" in update else {}
            collected = await step.close(update.pop("summary", ""))
            for entry in collected["journal"]:
                entry["step"] = entry["step"] or stage
            changes = to_jsonable_python(update)
            if changes.get("report"):
                journal = [*state["journal"], *collected["journal"]]
                await session.copy_final_state({**state, **changes, "journal": journal})
            return {**changes, **collected, **messages}

    run.__name__, run.__doc__ = work.__name__, work.__doc__
    return run
