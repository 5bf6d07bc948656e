"""Fitting a prompt into a model's window by leaving out whole items, least important first."""

from collections.abc import Iterable, Mapping
from itertools import accumulate

from sounding.domain.errors import CallError
from sounding.prompts import Message, render

_MARGIN = 1.25


def tokens(text: str) -> int:
    """An estimate that needs no tokenizer: four ASCII characters to a token, or one other."""
    narrow = len(text.encode("ascii", "ignore"))
    return narrow // 4 + len(text) - narrow + 1


def prompt_tokens(messages: Iterable[Message]) -> int:
    """An estimate that errs on the high side."""
    return int(sum(tokens(text) + 8 for _, text in messages) * _MARGIN)


class Placed(str):
    """An item that is kept by its importance, and shown in the order of `place`."""

    place: int

    @classmethod
    def at(cls, place: int, text: str) -> "Placed":
        item = cls(text)
        item.place = place
        return item


class TruncatableList(list[str]):
    """A template variable whose last items may be left out. `shown` says how many were sent."""

    def __init__(self, items: Iterable[str] = (), *, least: int = 0) -> None:
        super().__init__(items)
        self.least = min(least, len(self))
        self.shown = len(self)


def fit(
    template: str, variables: Mapping[str, object], room: int
) -> tuple[list[Message], dict[str, int]]:
    """Render within `room` tokens. Also returns how many items of each elastic variable fit."""
    elastic = {
        name: value for name, value in variables.items() if isinstance(value, TruncatableList)
    }
    sizes = {name: [0, *accumulate(map(tokens, items))] for name, items in elastic.items()}
    shown = {name: len(items) for name, items in elastic.items()}
    while True:
        cut = {name: elastic[name][:count] for name, count in shown.items()}
        messages = render(template, {**variables, **cut})
        excess = (prompt_tokens(messages) - room) / _MARGIN
        if excess <= 0:
            return messages, shown
        while excess > 0:
            loose = [name for name in shown if shown[name] > elastic[name].least]
            if not loose:
                break
            name = max(loose, key=lambda name: sizes[name][shown[name]])
            excess -= sizes[name][shown[name]] - sizes[name][shown[name] - 1]
            shown[name] -= 1
        if all(shown[name] == len(items) for name, items in cut.items()):
            raise CallError("the prompt does not fit the model's context window")
