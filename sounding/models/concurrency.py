"""Adaptive limit on the calls in flight, for servers that queue what they cannot serve at once."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass


@dataclass(frozen=True)
class Slot:
    """How things stood when a call was sent."""

    began: float
    limit: int
    ahead: int
    answered: int


class ConcurrencyLimit:
    """Only a time-out lowers the limit. A server that is slow but answers keeps all of it."""

    def __init__(self, most: int, timeout: float) -> None:
        self.most = self.limit = most
        self._timeout = timeout
        self._active = self._answered = 0
        self._queue = asyncio.Lock()
        self._freed = asyncio.Event()
        self._resume_at = 0.0

    def cap(self, most: int) -> None:
        self.most, self.limit = min(self.most, most), min(self.limit, most)

    def pause(self, seconds: float) -> None:
        """Hold back every branch that uses this model."""
        self._resume_at = max(self._resume_at, time.monotonic() + seconds)

    @asynccontextmanager
    async def acquire(self) -> AsyncIterator[None]:
        async with self._queue:  # first come, first served
            while self._active >= self.limit:
                self._freed.clear()
                await self._freed.wait()
            self._active += 1
        try:
            yield
        finally:
            self._active -= 1
            self._freed.set()

    async def start(self) -> Slot:
        """Wait out any pause, just before sending."""
        while (wait := self._resume_at - time.monotonic()) > 0:
            await asyncio.sleep(wait)
        return Slot(time.monotonic(), self.limit, self._active - 1, self._answered)

    def record_answer(self, slot: Slot) -> None:
        """Allow one more call if even a strictly serial server would answer it in good time."""
        self._answered += 1
        each = (time.monotonic() - slot.began) / (slot.ahead + 1)
        if self.limit < self.most and each * (self.limit + 1) < self._timeout / 2:
            self.limit += 1

    def record_timeout(self, slot: Slot) -> bool:
        """Lower the limit to half of what the server got through. True if a queue is to blame."""
        if slot.ahead:
            served = self._answered - slot.answered or slot.limit
            self.limit = min(self.limit, max(served // 2, 1))
        return bool(slot.ahead) and self.limit < slot.limit
