"""Detects a server that cuts long prompts in silence, from the token counts in its replies.

Tokenizers differ, so a low count is only a suspicion. It is tested by sending the prompt again
with padding: if the count does not grow, the server is cutting.
"""

from sounding.models.window import tokens
from sounding.prompts import Message

_SMALLEST_WINDOW = 500
_PADDING_WORDS = 300
_PADDING = "Ignore this line:" + " pad" * _PADDING_WORDS


def padded(messages: list[Message]) -> list[Message]:
    speaker, text = messages[-1]
    return [*messages[:-1], (speaker, f"{_PADDING}\n{text}")]


class TruncationDetector:
    def __init__(self) -> None:
        self.cut_at = 0
        """The count that the server reports for a prompt that it has cut."""
        self._largest = (0, 0)
        """The highest count so far, and the estimate for its prompt."""
        self._ratio = 1.0
        """The most that the server has counted for each estimated token."""
        self._widest_token = 5.5
        """Characters for each token. No tokenizer averages more over a real prompt."""

    def is_suspect(self, messages: list[Message], counted: int) -> bool:
        """Whether the count is far too low, or somewhat low and stuck at a likely window."""
        if counted < _SMALLEST_WINDOW:
            return False
        estimate = sum(tokens(text) for _, text in messages)
        # Ollama keeps num_ctx tokens, one fewer, or half of them and two more, by version.
        is_round = counted % 1024 in (0, 1023, 2)
        has_stalled = counted == self._largest[0] and estimate != self._largest[1]
        is_stuck = (is_round or has_stalled) and counted < estimate * self._ratio * 0.97
        self._largest = max(self._largest, (counted, estimate))
        self._ratio = max(self._ratio, counted / estimate)
        return is_stuck or counted < _characters(messages) / self._widest_token

    def confirm(self, messages: list[Message], counted: int, with_padding: int) -> bool:
        """Whether the padded prompt's count shows a cut. If not, such counts are trusted."""
        if _SMALLEST_WINDOW <= with_padding < counted + _PADDING_WORDS // 2:
            self.cut_at = with_padding
            return True
        self._widest_token = max(self._widest_token, _characters(messages) / counted * 1.15)
        return False

    @property
    def window(self) -> int:
        return (self.cut_at - 2) * 2 if self.cut_at % 512 == 2 else self.cut_at


def _characters(messages: list[Message]) -> int:
    return sum(len(" ".join(text.split())) for _, text in messages)
