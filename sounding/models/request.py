"""What a role asks of a model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic

from sounding import prompts
from sounding.models.budget import CHECKING
from sounding.models.schema import Choices, R, strict_schema
from sounding.models.window import TruncatableList


@dataclass(frozen=True)
class Request(Generic[R]):
    role: str
    path: str
    template: str
    variables: Mapping[str, object]
    reply: type[R]
    choices: Choices = field(default_factory=dict)
    check: Callable[[R], list[str]] | None = None
    """Finds faults in a reply that parsed. Any fault is sent back for repair."""
    share: float = CHECKING

    @cached_property
    def schema(self) -> dict[str, Any]:
        return strict_schema(self.reply, self.choices)

    def as_recorded(self) -> dict[str, object]:
        """What identifies the call in a record: the whole prompt and the schema."""
        return {"messages": prompts.render(self.template, self.variables), "schema": self.schema}

    def read(self, result: Mapping[str, Any]) -> R:
        """The reply in a call's result. Each truncatable variable learns how much was shown."""
        for name, value in self.variables.items():
            if isinstance(value, TruncatableList):
                value.shown = result["shown"][name]
        return self.reply.model_validate(result["value"])
