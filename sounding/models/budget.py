"""Limits on tokens, cost, time and searches, checked before each call."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from functools import cache, partial

from sounding.domain.errors import BudgetError, CallError
from sounding.domain.report import Usage
from sounding.domain.settings import Limits, Settings
from sounding.models.sizing import (
    CHECKING,
    OUTLINING,
    RESEARCH,
    WRITING,
    Amount,
    estimate_stages,
    fits,
)
from sounding.storage.record import CallUsage

__all__ = ["CHECKING", "OUTLINING", "RESEARCH", "WRITING", "Budget", "is_planned_stop", "usage_of"]

_PLANNED_STOP = "the share for research in "
_LEAST_RESEARCH = 0.3
"""The share that research keeps even if the later stages are expected to need more."""
_USUAL_ANSWER = 400
"""What replies average beyond this many tokens is taken for thinking."""
_SMALLEST_REPLY = 1000

Price = Callable[[int, int], float | None]


class Budget:
    """One per run, shared by its branches and rebuilt from the record on resume.

    A stage leaves what the stages after it are still expected to need, by the run's `limits`.
    """

    def __init__(
        self,
        settings: Settings,
        earlier: Iterable[CallUsage],
        elapsed: Callable[[], float],
        limits: Limits | None = None,
    ) -> None:
        limits = limits or settings.ceilings()
        self._estimate = cache(partial(estimate_stages, settings, limits))
        self._fits = fits(settings, limits)
        self._by_stage = dict.fromkeys(self._estimate(0), Amount())
        self._settings = settings
        self._max_tokens = limits.max_tokens
        self._elapsed = elapsed
        self._total = CallUsage()
        self._held: list[tuple[int, float]] = []
        self._settled = asyncio.Event()
        for spent in earlier:
            _add(self._total, spent)

    @property
    def usage(self) -> Usage:
        return usage_of([self._total])

    def charge(self, call: CallUsage, amount: CallUsage, share: float = RESEARCH) -> None:
        self._by_stage[share] += Amount(amount.input_tokens + amount.output_tokens, amount.cost)
        _add(call, amount)
        _add(self._total, amount)

    def seconds_left(self, share: float) -> float | None:
        """The time that a stage still has. Raises when it has none."""
        if not (minutes := self._settings.max_minutes):
            return None
        if (left := minutes * 60 * share - self._elapsed()) <= 0:
            raise self.out_of_time()
        return left

    def out_of_time(self) -> BudgetError:
        return BudgetError(f"the limit of {self._settings.max_minutes:g} minutes")

    def require(self, share: float) -> None:
        """Raise if a stage has no time, searches, tokens or money left."""
        self.seconds_left(share)
        self._require_search()
        if not self._held and (limit := self._passed(share, 0, 0.0)):
            raise BudgetError(limit)

    def take_search(self, call: CallUsage) -> None:
        self._require_search()
        self.charge(call, CallUsage(searches=1))

    def _require_search(self) -> None:
        limit = self._settings.max_searches
        if limit and self._total.searches >= limit:
            raise BudgetError(f"the limit of {limit} searches")

    @asynccontextmanager
    async def reserve(
        self, share: float, prompt: int, reply: int, price: Price, *, least: int = 0
    ) -> AsyncIterator[int]:
        """Hold the worst case of one call, and yield how many tokens its reply may have.

        A call that does not fit waits for those in flight, which mostly use far less than they
        hold. Only then is its reply shortened, or the call refused.
        """
        smallest = min(reply, max(_SMALLEST_REPLY, prompt // 3, least))
        while limit := self._passed(share, prompt + reply, price(prompt, reply) or 0.0):
            if self._held:
                await self._settled.wait()
            elif reply > smallest:
                reply = max(smallest, reply * 3 // 4)
            else:
                raise BudgetError(limit)
        hold = (prompt + reply, price(prompt, reply) or 0.0)
        self._held.append(hold)
        try:
            yield reply
        finally:
            self._held.remove(hold)
            self._settled.set()
            self._settled = asyncio.Event()

    def _passed(self, share: float, tokens: int, cost: float) -> str:
        """The limit that a stage would pass by spending this much more, or ""."""
        usual_reply = self._total.output_tokens // max(self._total.calls, 1)
        estimate = self._estimate(round(max(usual_reply - _USUAL_ANSWER, 0), -2))
        later = [stage for stage in estimate if stage > share]
        expected = sum((estimate[stage] for stage in later), Amount())
        spent = sum((self._by_stage[stage] for stage in later), Amount())
        is_research = share == RESEARCH and self._settings.profile == "strong"
        planned = _PLANNED_STOP if is_research else ""
        own = _LEAST_RESEARCH if is_research and self._fits else share

        def allowed(limit: float, expected: float, spent: float) -> float:
            return limit - max(min(expected, limit * (1 - own)) - spent, 0)

        tokens += self._total.input_tokens + self._total.output_tokens
        tokens += sum(held for held, _ in self._held)
        if tokens > allowed(self._max_tokens, expected.tokens, spent.tokens):
            return f"{planned}the limit of {self._max_tokens:,} tokens"
        cost += self._total.cost + sum(held for _, held in self._held)
        max_cost = self._settings.max_cost
        if max_cost and cost > allowed(max_cost, expected.cost, spent.cost):
            return f"{planned}the limit of ${max_cost:g}"
        return ""


def is_planned_stop(error: CallError) -> bool:
    """Whether research only ended early to leave room for the report, which can still be whole.

    The message says so, since that is what the record keeps of an error.
    """
    return isinstance(error, BudgetError) and str(error).startswith(_PLANNED_STOP)


def usage_of(amounts: Iterable[CallUsage]) -> Usage:
    total = CallUsage()
    for amount in amounts:
        _add(total, amount)
    cost = None if total.unpriced else round(total.cost, 6)
    return Usage(**total.model_dump(exclude={"cost", "unpriced"}), cost=cost)


def _add(total: CallUsage, amount: CallUsage) -> None:
    total.calls += amount.calls
    total.input_tokens += amount.input_tokens
    total.output_tokens += amount.output_tokens
    total.searches += amount.searches
    total.cost += amount.cost
    total.unpriced |= amount.unpriced
