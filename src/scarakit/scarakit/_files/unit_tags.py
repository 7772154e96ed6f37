"""The unit tags of xacro's YAML files, as in `!degrees 90` or `!radians pi/2`."""

from __future__ import annotations

import ast
import math
import operator
from typing import TypeVar

from scarakit._errors import InputError, unknown_name
from scarakit._files.text import parse_number

_FACTORS = {
    "!radians": 1.0,
    "!degrees": math.pi / 180,
    "!meters": 1.0,
    "!millimeters": 0.001,
    "!foot": 0.3048,
    "!inches": 0.0254,
}
_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_LONGEST = 100  # characters of a sum, which bounds its depth too
_Value = TypeVar("_Value")


def in_si_units(tag: str, value: _Value) -> _Value | str:
    """A tagged number as the text of its SI value. An unknown tag matters only on a number."""
    if tag not in _FACTORS:
        if isinstance(value, str) and parse_number(value) is not None:
            raise InputError(unknown_name("unit tag", tag, _FACTORS))
        return value
    try:
        if not isinstance(value, str) or len(value) > _LONGEST:
            raise ValueError
        number = parse_number(value)
        if number is None:
            number = _arithmetic(ast.parse(value.strip(), mode="eval").body)
    except (ArithmeticError, SyntaxError, ValueError):
        raise InputError(f"{tag} takes one number, or arithmetic on numbers and pi") from None
    return repr(number * _FACTORS[tag])


def _arithmetic(node: ast.expr) -> float:
    """Evaluate numbers, pi and + - * /. Anything else raises ValueError, so no code can run."""
    if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        return float(node.value)
    if isinstance(node, ast.Name) and node.id == "pi":
        return math.pi
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub | ast.UAdd):
        return _arithmetic(node.operand) * (-1 if isinstance(node.op, ast.USub) else 1)
    if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
        return float(_OPERATORS[type(node.op)](_arithmetic(node.left), _arithmetic(node.right)))
    raise ValueError
