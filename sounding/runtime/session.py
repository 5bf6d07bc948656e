"""The live objects that the steps of one run share. All of it can be rebuilt from the store."""

import asyncio
from collections.abc import (
    AsyncIterator,
    Awaitable,
    Callable,
    Hashable,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable, RunnableConfig
from langgraph.config import get_config, get_store
from pydantic import BaseModel

from sounding import prompts
from sounding.domain.documents import Document
from sounding.domain.errors import SoundingError
from sounding.domain.run import Run
from sounding.domain.settings import Role
from sounding.models.budget import Budget
from sounding.models.client import Client
from sounding.models.gateway import Gateway
from sounding.models.profiles import profile_of
from sounding.storage.record import AFTER_REPORT, Call, Record, find_run, save_run
from sounding.tools.library import Library

T = TypeVar("T", bound=BaseModel)
V = TypeVar("V")


@dataclass(frozen=True)
class RunDeps:
    """What a Python caller hands to a run. No JSON request can forge it."""

    model: BaseChatModel | None = None
    models: Mapping[str, BaseChatModel] = field(default_factory=dict)
    sources: Sequence[object] = ()
    mcp: Mapping[str, Any] | None = None
    run: Run | None = None
    """A run that is already stored, to be started or gone through again."""
    replay: bool = False
    started: str = ""
    """When a new run was asked for, if it has waited in a queue since."""

    @classmethod
    def of(cls, config: RunnableConfig) -> "RunDeps":
        values = config.get("configurable", {})
        if isinstance(supplied := values.get("supplied"), RunDeps):
            return supplied
        model, models = values.get("model"), values.get("models")
        by_role = models.items() if isinstance(models, dict) else ()
        sources = values.get("sources") or ()
        if isinstance(sources, Runnable) or not isinstance(sources, Iterable):
            sources = [sources]  # a retriever or tool would iterate over its own fields
        return cls(
            model=model if isinstance(model, BaseChatModel) else None,
            models={role: m for role, m in by_role if isinstance(m, BaseChatModel)},
            sources=tuple(sources),
        )

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for name in ("model", "models", "sources", "mcp") if getattr(self, name))

    def __repr__(self) -> str:
        return f"RunDeps{self.names}"  # these objects hold keys


class Session:
    def __init__(
        self, run: Run, record: Record, earlier: Sequence[Call], supplied: RunDeps
    ) -> None:
        self.run, self.record, self.supplied = run, record, supplied
        self.settings = run.settings
        self.profile = profile_of(run.settings)
        self.limits = run.ceilings()
        spent = (call.spent for call in earlier)
        self.budget = Budget(run.settings, spent, lambda: record.elapsed, self.limits)
        self.write: Callable[[Any], None] = lambda _: None
        self.active = 0
        self.finished = False
        self._callers: set[asyncio.Task[Any]] = set()
        self._closed = False
        self.gateway = Gateway(
            run.settings,
            self.budget,
            model=supplied.model,
            models=supplied.models,
            progress=self.progress,
        )
        self._library: asyncio.Future[Library] | None = None
        self._loaded: dict[str, BaseModel] = {}
        self._shared: dict[Hashable, asyncio.Future[Any]] = {}
        self._documents: dict[tuple[str, str], str] = {}

    def progress(self, **news: object) -> None:
        usage = self.budget.usage
        self.write({"tokens": usage.input_tokens + usage.output_tokens, **news})

    async def client(self, role: Role) -> Client:
        return await self.gateway.client(role)

    async def library(self) -> Library:
        def progress(done: int, total: int) -> None:
            self.progress(indexed=done, files=total)

        if not self._library:
            own, mcp = self.supplied.sources, self.supplied.mcp
            self._library = asyncio.ensure_future(
                asyncio.to_thread(Library, self.settings, self.run.date, progress, own, mcp)
            )
        return await asyncio.shield(self._library)

    async def shared(self, key: Hashable, make: Callable[[], Awaitable[V]]) -> V:
        """Single-flight: branches that need the same result wait for one. Failure is not kept."""
        while earlier := self._shared.get(key):
            await asyncio.wait([earlier])
            if not earlier.cancelled():
                return cast(V, earlier.result())
        future = self._shared[key] = asyncio.get_running_loop().create_future()
        try:
            future.set_result(value := await make())
        except BaseException:
            self._shared.pop(key).cancel()
            raise
        return value

    async def save(self, value: BaseModel) -> str:
        key = await self.record.save(value)
        self._loaded[key] = value
        return key

    async def load(self, kind: type[T], key: str) -> T:
        if not isinstance(self._loaded.get(key), kind):
            self._loaded[key] = await self.record.load(kind, key)
        return cast(T, self._loaded[key])

    async def keep(self, document: Document) -> str:
        """Store a document, however often it is found."""
        name = (document.uri, document.sha256)
        if name not in self._documents:
            self._documents[name] = await self.save(document)
        return self._documents[name]

    async def copy_final_state(self, state: Mapping[str, Any]) -> None:
        """Whoever invokes the graph itself may keep its checkpoints out of the audit's reach."""
        if not self.supplied.run:
            key = await self.record.put({k: v for k, v in state.items() if k != "messages"})
            await save_run(self.record.store, self.run.model_copy(update={"final_state": key}))

    @contextmanager
    def calling(self) -> Iterator[None]:
        """A call that ends with the session, so that no branch goes on spending after a stop."""
        task = asyncio.current_task()
        if self._closed or not task:
            raise asyncio.CancelledError
        self._callers.add(task)
        try:
            yield
        finally:
            self._callers.discard(task)

    async def aclose(self) -> None:
        self._closed = True
        for task in self._callers:
            task.cancel()
        await self.gateway.aclose()
        library = self._library
        if library and library.done() and not library.cancelled() and not library.exception():
            await library.result().aclose()


_Key = tuple[str, str, bool]
_sessions: WeakKeyDictionary[asyncio.AbstractEventLoop, dict[_Key, asyncio.Future[Session]]] = (
    WeakKeyDictionary()
)


@asynccontextmanager
async def session_of(run_id: str) -> AsyncIterator[Session]:
    """The run's session. It closes with the last step to leave a finished or stopped run."""
    config = get_config()
    supplied = RunDeps.of(config)
    sessions = _sessions.setdefault(asyncio.get_running_loop(), {})
    key = (str(config["configurable"].get("thread_id")), run_id, supplied.replay)
    opening = sessions.get(key) or asyncio.ensure_future(_open(run_id, supplied))
    sessions[key] = opening
    try:
        session = await asyncio.shield(opening)
    except BaseException:
        sessions.pop(key, None)
        opening.cancel()
        raise
    session.active += 1
    try:
        yield session
    except BaseException:
        session.finished = True
        raise
    finally:
        session.active -= 1
        if session.finished and not session.active:
            sessions.pop(key, None)
            await session.aclose()


async def close_sessions(run_id: str) -> None:
    """Let go of a run that was stopped between two steps."""
    sessions = _sessions.get(asyncio.get_running_loop(), {})
    for key in [key for key in sessions if key[1] == run_id]:
        opening = sessions[key]
        if opening.done() and not opening.exception() and not opening.result().active:
            await sessions.pop(key).result().aclose()


async def _open(run_id: str, supplied: RunDeps) -> Session:
    store = get_store()
    if not (run := await find_run(store, run_id)):
        raise SoundingError(f"The store does not hold run {run_id}.")
    await asyncio.to_thread(prompts.load)
    record = Record(store, run_id, replay=supplied.replay)
    earlier = [call for call in (await record.open()).values() if call.path != AFTER_REPORT]
    return await asyncio.to_thread(Session, run, record, earlier, supplied)  # may load prices
