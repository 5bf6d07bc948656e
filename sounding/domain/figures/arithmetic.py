"""Evaluates a model's simple arithmetic over figures that its sources hold."""

import ast
import operator
import re
from collections.abc import Callable, Sequence
from decimal import Context, Decimal, DecimalException, localcontext

from sounding.domain.figures.grounding import occurs

_MAX_LENGTH = 300
_MAX_POWER = 1000
_PRECISION = Context(prec=40, Emax=30, Emin=-30)
_CONSTANTS = {*range(13), 24, 52, 60, 365, 1024, 3600}
_SIGNS = str.maketrans("×·÷−–（）", "**/--()")
_OPERATORS: dict[type[ast.operator], Callable[[Decimal, Decimal], Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}
_MALFORMED = (
    "Write the expression with numbers, + - * / ** and parentheses only: no units, names, "
    "percent signs or result."
)


def evaluate(expression: str, sources: Sequence[str] | None) -> str:
    """The value of `expression` as a plain decimal, which can be added to `sources`.

    Each operand must be in `sources`, or be a small count or a conversion constant. With
    `sources=None` any operand will do. The message of a ValueError is written for the model.
    """
    if len(expression) > _MAX_LENGTH:
        raise ValueError(f"The expression is longer than {_MAX_LENGTH} characters.")
    text = " ".join(expression.translate(_SIGNS).replace("^", "**").split())
    text = re.sub(
        r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?!\d)", lambda m: m[0].replace(",", ""), text
    )
    if not re.fullmatch(r"(?:[0-9.+\-*/() ]|(?<=[0-9])[eE])+", text):
        raise ValueError(_MALFORMED)
    operands: list[Decimal] = []
    try:
        with localcontext(_PRECISION):
            result = _compute(ast.parse(text, mode="eval").body, text, operands)
    except SyntaxError:
        raise ValueError(_MALFORMED) from None
    except DecimalException:
        raise ValueError("The expression divides by zero, or its value is out of range.") from None
    if not result.is_finite() or (result and result.adjusted() < _PRECISION.Emin):
        raise ValueError("The expression divides by zero, or its value is out of range.")
    if sources is not None:
        _check_operands(operands, sources)
    return _spell(result)


def _compute(node: ast.expr, text: str, operands: list[Decimal]) -> Decimal:
    match node:
        case ast.Constant(value=int() | float()):
            operands.append(+Decimal(text[node.col_offset : node.end_col_offset]))
            return operands[-1]
        case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
            value = _compute(node.operand, text, operands)
            return -value if isinstance(node.op, ast.USub) else value
        case ast.BinOp() if type(node.op) in _OPERATORS:
            left, right = (_compute(side, text, operands) for side in (node.left, node.right))
            if isinstance(node.op, ast.Pow) and abs(right) > _MAX_POWER:
                raise ValueError(f"An exponent may be {_MAX_POWER} at most.")
            return _OPERATORS[type(node.op)](left, right)
    raise ValueError(_MALFORMED)


def _check_operands(operands: list[Decimal], sources: Sequence[str]) -> None:
    held = {n for n in operands if occurs(float(n), sources) or occurs(-float(n), sources)}
    if unknown := [f"{n:f}" for n in operands if n not in held and not _is_constant(n)]:
        raise ValueError(
            f"The cited passages do not hold {', '.join(dict.fromkeys(unknown))}. Use each figure "
            "as its passage gives it, and write out every step: (1 + 5 / 100), not 1.05."
        )
    if not held:
        raise ValueError("The expression uses no figure from the cited passages.")


def _is_constant(number: Decimal) -> bool:
    return number in _CONSTANTS or number.normalize().as_tuple().digits == (1,)


def _spell(value: Decimal) -> str:
    """Twelve significant digits or two decimals, whichever is finer."""
    digits = Context(prec=max(12, value.adjusted() + 3))
    spelled = f"{value.normalize(digits):f}" if value else "0"
    # "1.234" could be read as a thousand and more, so it gets a fourth decimal.
    return spelled + "0" if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", spelled) else spelled
