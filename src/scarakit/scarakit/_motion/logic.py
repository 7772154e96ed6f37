"""The steps of a program that depend on an input. They are data: nothing in them is evaluated."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from scarakit._arm.wiring import Wiring, as_level
from scarakit._errors import InputError
from scarakit._motion.moves import Move

DEFAULT_TIMEOUT = 60.0  # s


@dataclass(frozen=True, slots=True)
class Condition:
    """That a digital input has this value, or that an analog one is above or below a number.

    Wherever one is taken, an input's name alone means that it is on.
    """

    input: str
    value: bool = True
    _: KW_ONLY
    above: float | None = None
    below: float | None = None

    def holds(self, reading: float) -> bool:
        """Whether it is true of this value of the input."""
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
    """Stand until the condition holds. After `timeout` s the run fails, if it is `required`."""

    condition: Condition | str
    timeout: float = DEFAULT_TIMEOUT
    _: KW_ONLY
    required: bool = True


@dataclass(frozen=True, slots=True)
class Probe(Move):
    """Make this move until the condition holds, and then brake on its path.

    The run fails if the condition holds at the start; or never does, and is `required`.
    """

    move: Move
    until: Condition | str
    _: KW_ONLY
    required: bool = True


@dataclass(frozen=True, slots=True)
class If(Move):
    """Stand, read the input, and make one of two lists of moves."""

    condition: Condition | str
    then: Sequence[Move]
    otherwise: Sequence[Move] = ()


@dataclass(frozen=True, slots=True)
class Retry(Move):
    """Make the moves, and wait up to `timeout` s for the condition; at most `times` in all.

    `recover` is made between two tries. After the last, the run fails.
    """

    moves: Sequence[Move]
    until: Condition | str
    times: int
    _: KW_ONLY
    timeout: float = 0.0
    recover: Sequence[Move] = ()


LOGIC = (WaitFor, Probe, If, Retry)


def checked_condition(given: Condition | str, wiring: Wiring) -> Condition:
    """Raises InputError unless it fits one of the cell's inputs."""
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
