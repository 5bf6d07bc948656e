"""The compiled graph with what a library caller expects: blocking calls, and safe defaults."""

from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing
from queue import SimpleQueue
from typing import Any, cast

from anyio.from_thread import start_blocking_portal
from langchain_core.runnables import RunnableConfig
from langgraph.graph.state import CompiledStateGraph

from sounding.domain.run import new_run_id
from sounding.domain.settings import Settings
from sounding.graph.builder import Graph
from sounding.runtime.state import Input, Output, State


class ResearchGraph(CompiledStateGraph[State, Settings, Input, Output]):
    """The nodes are async, so `stream` and `invoke` drive them on a loop in another thread."""

    @classmethod
    def of(cls, graph: Graph) -> "ResearchGraph":
        return cls(**{k: v for k, v in vars(graph).items() if k != "__orig_class__"})

    async def astream(
        self, input: Any, config: RunnableConfig | None = None, **options: Any
    ) -> AsyncIterator[Any]:
        values = {
            **(self.config or {}).get("configurable", {}),
            **(config or {}).get("configurable", {}),
        }
        if self.checkpointer and not values.get("thread_id"):
            run_id = values.get("run_id") or new_run_id()
            config = {
                **(config or {}),
                "configurable": {**values, "run_id": run_id, "thread_id": run_id},
            }
        if self.checkpointer:
            options["durability"] = options.get("durability") or "sync"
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
