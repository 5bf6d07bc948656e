"""The compiled graph as callers expect it: blocking calls, a tool, and a node of any parent."""

from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing
from queue import SimpleQueue
from typing import Any, Self, cast

from anyio.from_thread import start_blocking_portal
from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.tools import BaseTool
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langgraph.store.base import BaseStore
from langgraph.types import Command, Overwrite
from pydantic import BaseModel, Field

from sounding.domain.errors import SoundingError
from sounding.domain.run import new_run_id
from sounding.domain.settings import Settings
from sounding.graph.builder import Graph
from sounding.nodes.start import initial_state
from sounding.runtime.state import Input, Output, State
from sounding.storage import upgrade
from sounding.storage.record import Record, find_run
from sounding.storage.threaded import with_async_saver, with_async_store

# Where LangGraph hands a parent's or a server's resources to a graph.
_CHECKPOINTER, _RUNTIME, _TASK = "__pregel_checkpointer", "__pregel_runtime", "__pregel_task_id"
_PARENTS_OWN = ("__pregel_", "checkpoint_", "thread_id")


class Question(BaseModel):
    question: str = Field(description="What to research, in full sentences.")


class ResearchGraph(CompiledStateGraph[State, Settings, Input, Output]):
    """The nodes are async, so `stream` and `invoke` drive them on a loop in another thread."""

    @classmethod
    def of(cls, graph: Graph) -> Self:
        return cls(**{k: v for k, v in vars(graph).items() if k != "__orig_class__"})

    def as_tool(self, args_schema: type[BaseModel] | None = None, **options: Any) -> BaseTool:
        """A tool that takes a question. Its output leaves out what would only repeat the text."""
        about = "Research a question in depth, and return a cited report. It takes minutes."
        brief_output = self.pick(["run_id", "status", "markdown", "request"])
        options = {"name": "research", "description": about, **options}
        return brief_output.as_tool(args_schema or Question, **options)

    async def astream(
        self, input: Any, config: RunnableConfig | None = None, **options: Any
    ) -> AsyncIterator[Any]:
        config = await self._with_resources(ensure_config(config) if config is None else config)
        values = config["configurable"]
        if values[_CHECKPOINTER]:
            options["durability"] = options.get("durability") or "sync"
            if _TASK not in values and (input is None or isinstance(input, Command)):
                await self._upgrade_thread(config)
        async with aclosing(cast(Any, super().astream(input, config, **options))) as chunks:
            async for chunk in chunks:
                yield chunk

    def stream(
        self, input: Any, config: RunnableConfig | None = None, **options: Any
    ) -> Iterator[Any]:
        chunks: SimpleQueue[list[Any]] = SimpleQueue()

        async def pump() -> None:
            try:
                async for chunk in self.astream(input, config, **options):
                    chunks.put([chunk])
            finally:
                chunks.put([])

        with start_blocking_portal() as portal:
            pumping = portal.start_task_soon(pump)
            while item := chunks.get():
                yield item[0]
            pumping.result()

    async def choose_store(self, given: BaseStore | None) -> BaseStore | None:
        return given or self.store

    async def _with_resources(self, config: RunnableConfig) -> RunnableConfig:
        """A parent's checkpointer and store where it has them, and otherwise this graph's own.

        Under a parent with no checkpointer the run stands alone, so that `resume` can answer it.
        """
        values = {**(self.config or {}).get("configurable", {}), **config.get("configurable", {})}
        runtime = values.get(_RUNTIME) or Runtime()
        if _TASK in values and not values.get(_CHECKPOINTER):
            values = {k: v for k, v in values.items() if not k.startswith(_PARENTS_OWN)}
            runtime = runtime.override(store=None)
        saver = values.get(_CHECKPOINTER) or self.checkpointer
        if isinstance(saver, BaseCheckpointSaver):
            if not values.get("thread_id"):
                values["thread_id"] = values["run_id"] = values.get("run_id") or new_run_id()
            saver = await with_async_saver(saver, values["thread_id"])
        if store := await self.choose_store(runtime.store):
            store = await with_async_store(store)
        values |= {_CHECKPOINTER: saver, _RUNTIME: runtime.override(store=store)}
        return {**config, "configurable": values}

    async def _upgrade_thread(self, config: RunnableConfig) -> None:
        """Before an unfinished run of an earlier format goes on, add a checkpoint in today's."""
        values = config["configurable"]
        latest = await values[_CHECKPOINTER].aget_tuple(config)
        stored = latest.checkpoint["channel_values"] if latest else {}
        if not upgrade.is_format_1(stored) or stored["report"] or "checkpoint_id" in values:
            return
        store = values[_RUNTIME].store
        if not (run := await find_run(store, stored["run_id"])):
            raise SoundingError(f"The store does not hold run {stored['run_id']}.")
        node, kept = await upgrade.restart_point(stored, Record(store, run.id).get)
        state = initial_state(run)
        state |= {
            k: Overwrite(v) if isinstance(state[k], Overwrite) else v for k, v in kept.items()
        }
        await self.aupdate_state(config, state, as_node=node)
