"""Blocking savers and stores run in threads, so that they serve any event loop and none."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.store.base import BaseStore, Op, Result


class ThreadedSaver(BaseCheckpointSaver[str]):
    async def aget_tuple(self, *args: Any, **kwargs: Any) -> CheckpointTuple | None:
        return await asyncio.to_thread(self.get_tuple, *args, **kwargs)

    async def alist(self, *args: Any, **kwargs: Any) -> AsyncIterator[CheckpointTuple]:
        for each in await asyncio.to_thread(lambda: [*self.list(*args, **kwargs)]):
            yield each

    async def aput(self, *args: Any, **kwargs: Any) -> Any:
        return await asyncio.to_thread(self.put, *args, **kwargs)

    async def aput_writes(self, *args: Any, **kwargs: Any) -> None:
        await asyncio.to_thread(self.put_writes, *args, **kwargs)

    async def adelete_thread(self, thread_id: str) -> None:
        await asyncio.to_thread(self.delete_thread, thread_id)


class ThreadedStore(BaseStore):
    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, ops)


class _StoreInThreads(ThreadedStore):
    def __init__(self, store: BaseStore) -> None:
        self._store = store

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        return self._store.batch(ops)


async def with_async_store(store: BaseStore) -> BaseStore:
    """A caller's store, with async methods even if it has only blocking ones."""
    try:
        await store.aget(("sounding",), "probe")
    except NotImplementedError:
        return _StoreInThreads(store)
    return store


async def with_async_saver(
    saver: BaseCheckpointSaver[Any], thread: str
) -> BaseCheckpointSaver[Any]:
    """A caller's saver or, if it only blocks as SqliteSaver does, a twin on the same connection."""
    try:
        await saver.aget_tuple({"configurable": {"thread_id": thread}})
    except NotImplementedError:
        twin: Any = object.__new__(type("Threaded", (ThreadedSaver, type(saver)), {}))
        vars(twin).update(vars(saver))
        saver = twin
    return saver
