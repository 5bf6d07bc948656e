"""Compares one figure of a text with one figure of a source."""

import re
from collections.abc import Iterator
from decimal import Decimal

from sounding.domain.figures.figure import Amount, Figure, Support
from sounding.domain.figures.units import POINTS, convert

_ERROR = Decimal("0.05")
"""The most that rounding may change a value: what two significant digits can cost."""
_HEDGED_ERROR = Decimal("0.15")
_UNSTATED_SCALES = tuple(10**power for power in (3, 4, 6, 8, 9, 12))


def compare(figure: Figure, source: Figure) -> Support:
    """Held: the same value, an honest rounding or a close bound. Doubtful: the same digits
    with another scale or sign, or a coarse rounding.
    """
    if source.name:
        same = any(a.value == b.value for a in figure.amounts for b in source.amounts)
        return Support.DOUBTFUL if same and not figure.unit else Support.MISSING
    if (same_version := _compare_versions(figure, source)) is not None:
        return Support.HELD if same_version else Support.MISSING
    best = Support.MISSING
    for amount in figure.amounts:
        for known in source.amounts:
            if amount.percent == known.percent:
                for value in _in_unit_of(figure, source, known):
                    best = max(best, _compare_values(figure, amount, source, value))
    if best is Support.MISSING and _has_same_digits(figure, source):
        return Support.DOUBTFUL
    return best


def rounds_result(figure: Figure, result: Decimal) -> bool:
    """Whether the figure is a computed `result`, however coarsely rounded, at any usual scale."""
    for amount in figure.amounts:
        scales = (1, 100) if amount.percent else (1, *_UNSTATED_SCALES) if figure.scaled else (1,)
        place = _last_place(amount) if amount.step >= 1 else amount.step
        for value in (abs(result) * scale for scale in scales):
            error = abs(value - abs(amount.value))
            if error <= amount.step / 2 or error <= min(place / 2, value * _HEDGED_ERROR):
                return not figure.bound
    return False


def _compare_versions(figure: Figure, source: Figure) -> bool | None:
    """Versions are compared as spelled. None if the two should be compared as numbers."""
    if source.label and f"{source.label}.".startswith(f"{figure.label or figure.text}."):
        return True
    if figure.label:
        spelled = source.text.replace(",", ".")
        if figure.label == spelled:
            return True
        if source.label or "." not in spelled or spelled.rstrip("0") == figure.label.rstrip("0"):
            return False
    if source.label and not figure.hedged and re.fullmatch(r"\d+\.\d+", figure.text):
        return False
    return None


def _in_unit_of(figure: Figure, source: Figure, known: Amount) -> list[Decimal]:
    if known.percent and (figure.unit == POINTS) != (source.unit == POINTS):
        # A bare number, in a cell or under a "%" header, may be of either kind.
        both_say = figure.amounts[0].percent and (source.amounts[0].percent or source.unit)
        return [] if both_say else [known.value]
    if figure.unit and source.unit and not known.percent:
        return convert(known.value, source.unit, figure.unit)
    return [known.value]


def _compare_values(figure: Figure, amount: Amount, source: Figure, value: Decimal) -> Support:
    unsigned = figure if value < 0 else source
    if unsigned.falling and amount.value * value < 0:
        value = -value
    if amount.value == value:
        return Support.HELD
    if figure.label or source.days:
        return Support.MISSING
    if value < 0 < amount.value:  # the wording may carry the sign: "came in 1.3% low"
        return min(Support.DOUBTFUL, _compare_values(figure, amount, source, -value))
    if figure.bound:
        return _compare_bound(figure, amount, source, value)
    if _rounds(value, amount, figure.hedged):
        return Support.HELD
    is_coarse = abs(value - amount.value) <= min(amount.step / 2, abs(value) * _HEDGED_ERROR)
    return Support.DOUBTFUL if is_coarse else Support.MISSING


def _compare_bound(figure: Figure, amount: Amount, source: Figure, value: Decimal) -> Support:
    """A bound is held by a value on its side and short of the next round number."""
    if not (source.is_quantity and figure.is_quantity) or source.bound == -figure.bound:
        return Support.MISSING
    margin = (value - amount.value) * figure.bound
    if margin < 0 or margin >= min(abs(value), abs(amount.value)):
        return Support.MISSING
    digits = amount.value.normalize().as_tuple().digits
    place = _last_place(amount)
    if margin < (5 * place if len(digits) > 1 and digits[-1] == 5 else place):
        return Support.HELD
    is_round = len(digits) == 1 or digits[1:] == (5,)
    return Support.DOUBTFUL if is_round and margin <= abs(amount.value) / 2 else Support.MISSING


def _has_same_digits(figure: Figure, source: Figure) -> bool:
    """One side states a scale or a percent sign, and the other leaves it unsaid."""
    if not (figure.is_quantity and source.is_quantity) or figure.label:
        return False
    if figure.unit and source.unit and figure.unit != source.unit:
        return False
    return any(
        _compare_values(figure, amount, source, value) is Support.HELD
        for amount in figure.amounts
        for value in _guess_readings(figure, amount, source)
    )


def _guess_readings(figure: Figure, amount: Amount, source: Figure) -> Iterator[Decimal]:
    known = source.amounts[0]
    if amount.percent:
        if not (known.percent or source.scaled or source.unit):
            yield known.value
            if abs(known.value) < 1 and not source.counts:
                yield known.value * 100
    elif known.percent:
        if not (figure.scaled or figure.unit):
            yield from (known.value, known.value / 100)
    elif figure.scaled and not source.scaled:
        yield from (known.value * scale for scale in _UNSTATED_SCALES)
    elif source.scaled and not figure.scaled:
        yield from (known.value / scale for scale in _UNSTATED_SCALES if known.step * 1000 >= scale)


def _last_place(amount: Amount) -> Decimal:
    """The place of its last digit that is not a trailing zero."""
    return max(amount.step, Decimal(10) ** int(amount.value.normalize().as_tuple().exponent))


def _rounds(value: Decimal, to: Amount, hedged: bool) -> bool:
    zeros_may_be_rounding = to.step >= 1 and (hedged or abs(to.value) >= 10_000)
    step = _last_place(to) if zeros_may_be_rounding else to.step
    error = abs(value - to.value)
    return error <= step / 2 and error <= abs(value) * (_HEDGED_ERROR if hedged else _ERROR)
