"""The calls that make one move each. They only build it."""

from __future__ import annotations

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, TypeAlias

from scarakit._errors import InputError, unknown_name
from scarakit._geometry import Vector
from scarakit._motion.logic import Probe
from scarakit._motion.moves import (
    Arc,
    Carry,
    Circle,
    Go,
    Joints,
    Jump,
    Line,
    Move,
    Payload,
    Spline,
    UseTool,
)
from scarakit._robot.handles import MoveHandle, MoveResult

_Handle: TypeAlias = MoveHandle | MoveResult


class Moves(ABC):
    """Each call takes its move's own fields, such as `speed`, `blend` and `relative`.

    With `wait=False` it queues the move, and returns a `MoveHandle`. With `until`, an input's name
    or a `Condition`, it is a `Probe`, and may also say whether contact is `required`.
    """

    @abstractmethod
    def _move(self, move: Move, *, wait: bool) -> _Handle:
        """Plan and run it."""

    def line(self, to: Vector, *, wait: bool = True, **fields: Any) -> _Handle:
        """Straight to (x, y, z[, yaw])."""
        return self._one(Line, wait, to, **fields)

    def joints(self, to: Vector, *, wait: bool = True, **fields: Any) -> _Handle:
        """To these joint values."""
        return self._one(Joints, wait, to, **fields)

    def go(self, to: Vector, *, wait: bool = True, **fields: Any) -> _Handle:
        """To (x, y, z[, yaw]) in joint space."""
        return self._one(Go, wait, to, **fields)

    def jump(self, to: Vector, height: float, *, wait: bool = True, **fields: Any) -> _Handle:
        """Up by `height`, across, and down to (x, y, z[, yaw])."""
        return self._one(Jump, wait, to, height, **fields)

    def arc(self, via: Vector, to: Vector, *, wait: bool = True, **fields: Any) -> _Handle:
        """Along the circle through the tool, `via` and `to`."""
        return self._one(Arc, wait, via, to, **fields)

    def circle(self, center: Vector, *, wait: bool = True, **fields: Any) -> _Handle:
        """From where the tool is, about (x, y)."""
        return self._one(Circle, wait, center, **fields)

    def spline(self, through: Sequence[Vector], *, wait: bool = True, **fields: Any) -> _Handle:
        """A smooth curve from the tool through these points."""
        return self._one(Spline, wait, through, **fields)

    def use_tool(self, name: str, *, wait: bool = True) -> _Handle:
        """Go on with this tool of the cell, or with none for ""."""
        return self._one(UseTool, wait, name)

    def payload(self, mass: float, *, wait: bool = True) -> _Handle:
        """Go on with this many kg at the tool."""
        return self._one(Payload, wait, mass)

    def carry(self, name: str, *, wait: bool = True) -> _Handle:
        """Go on with this part of the cell at the tool, or with none for ""."""
        return self._one(Carry, wait, name)

    def _one(self, kind: type[Move], wait: bool, *values: Any, **fields: Any) -> _Handle:
        valid = [*(field.name for field in dataclasses.fields(kind)), "until", "required"]
        for name in fields.keys() - valid:
            raise InputError(unknown_name(f"keyword of {kind.__name__.lower()}", name, valid))
        until, required = fields.pop("until", None), fields.pop("required", True)
        move = kind(*values, **fields)
        return self._move(
            move if until is None else Probe(move, until, required=required), wait=wait
        )
