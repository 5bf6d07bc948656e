"""Per-host rate limiter, and single-flight for repeated fetches."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class RateLimiter:
    """Keeps the starts of requests `interval` seconds apart."""

    def __init__(self, interval: float) -> None:
        self.interval = interval
        self._next = 0.0

    @property
    def wait(self) -> float:
        return max(self._next - time.monotonic(), 0.0)

    def pause(self, seconds: float) -> None:
        self._next = max(self._next, time.monotonic() + seconds)

    async def acquire(self) -> None:
        wait = self.wait
        self.pause(wait + self.interval)
        await asyncio.sleep(wait)


class SingleFlight(Generic[T]):
    """Runs the work for a key once. A caller that is cancelled leaves it to the others."""

    def __init__(self) -> None:
        self._tasks: dict[str, asyncio.Task[T]] = {}

    async def get(self, key: str, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        if key not in self._tasks:
            self._tasks[key] = asyncio.create_task(work())
        return await asyncio.shield(self._tasks[key])

    def forget(self, key: str) -> None:
        if key in self._tasks and self._tasks[key].done():
            del self._tasks[key]

    async def aclose(self) -> None:
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)
        self._tasks.clear()
