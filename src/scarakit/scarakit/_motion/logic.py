"""The steps of a program that depend on an input. They are data: nothing in them is evaluated."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from scarakit._arm.wiring import Wiring, as_level
from scarakit._errors import InputError
from scarakit._motion.moves import Move

DEFAULT_TIMEOUT = 60.0  # s; a wait for an input that never comes must end


@dataclass(frozen=True, slots=True)
class Condition:
    """A test of one of the cell's inputs.

    Wherever a condition is taken, an input's name alone means that it is on.

    Args:
        input: The input's name in the cell.
        value: The value that a digital input must have.
        above: The number that an analog input must be above.
        below: The number that it must be below. An analog input needs one bound, or both.

    Example:
        >>> condition = scarakit.Condition("pressure", below=0.4)
        >>> print(condition, condition.holds(0.3), sep=": ")
        pressure is below 0.4: True
    """

    input: str
    value: bool = True
    _: KW_ONLY
    above: float | None = None
    below: float | None = None

    def holds(self, reading: float) -> bool:
        """Test a value of the input.

        Args:
            reading: The input's value, which is 0 or 1 for a digital one.

        Returns:
            Whether the condition is true of it. A value on a bound is neither above nor below it.
        """
        if self.above is None and self.below is None:
            return bool(reading) == self.value
        above = -math.inf if self.above is None else self.above
        return above < reading < (math.inf if self.below is None else self.below)

    def __str__(self) -> str:
        sides = ("above", self.above), ("below", self.below)
        bounds = [f"{side} {bound:g}" for side, bound in sides if bound is not None]
        return f"{self.input} is {' and '.join(bounds) or ('on' if self.value else 'off')}"


@dataclass(frozen=True, slots=True)
class WaitFor(Move):
    """Stand until a condition holds.

    Args:
        condition: What to wait for.
        timeout: The longest wait, in s. It may be infinite.
        required: Whether the run fails when that time is over. Otherwise it goes on.
    """

    condition: Condition | str
    timeout: float = DEFAULT_TIMEOUT
    _: KW_ONLY
    required: bool = True


@dataclass(frozen=True, slots=True)
class Probe(Move):
    """Make a move until a condition holds, and then brake on its path.

    The run fails if the condition holds already at the start.

    Args:
        move: A move that travels, such as a ``Line``.
        until: The condition that ends it.
        required: Whether the run fails if the move ends and the condition has never held.
    """

    move: Move
    until: Condition | str
    _: KW_ONLY
    required: bool = True


@dataclass(frozen=True, slots=True)
class If(Move):
    """Stand, read an input, and make one of two lists of moves.

    Args:
        condition: What to test.
        then: The moves to make if it holds.
        otherwise: The moves to make if it does not.
    """

    condition: Condition | str
    then: Sequence[Move]
    otherwise: Sequence[Move] = ()


@dataclass(frozen=True, slots=True)
class Retry(Move):
    """Make some moves again and again, until a condition holds after them.

    Args:
        moves: The moves of one try.
        until: The condition that shows success.
        times: The most tries in all, from 1 to 1000. If the last one fails, so does the run.
        timeout: How long to wait for the condition after each try, in s.
        recover: The moves to make between two tries.
    """

    moves: Sequence[Move]
    until: Condition | str
    times: int
    _: KW_ONLY
    timeout: float = 0.0
    recover: Sequence[Move] = ()


LOGIC = (WaitFor, Probe, If, Retry)  # the steps that read an input


def checked_condition(given: Condition | str, wiring: Wiring) -> Condition:
    """Return a condition or a name as a Condition. Raises InputError unless it fits an input."""
    condition = given if isinstance(given, Condition) else Condition(given)
    name, analog = condition.input, wiring.input(condition.input).analog
    bounds = [as_level(each) for each in (condition.above, condition.below) if each is not None]
    if analog and not (bounds and condition.value is True):
        raise InputError(f"{name} is analog; say what it must be 'above' or 'below'")
    if not analog and (bounds or as_level(condition.value) not in (0, 1)):
        raise InputError(f"{name} is digital, and is either true or false")
    if None in bounds or (len(bounds) == 2 and not bounds[0] < bounds[1]):  # type: ignore[operator]
        raise InputError(
            f"no value of {name} is above {condition.above} and below {condition.below}"
        )
    return condition
