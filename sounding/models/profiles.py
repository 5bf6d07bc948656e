"""What a model can be trusted with."""

from dataclasses import dataclass

from sounding.domain.settings import Settings


@dataclass(frozen=True)
class Profile:
    window: int
    max_output: int
    temperature: float | None


STRONG = Profile(window=128_000, max_output=16_000, temperature=None)
CAUTIOUS = Profile(window=4096, max_output=400, temperature=0.0)


def profile_of(settings: Settings) -> Profile:
    return CAUTIOUS if settings.profile == "cautious" else STRONG
