"""The calls that make one move each. They only build the move; `run` does the rest."""

from __future__ import annotations

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Generic, TypeVar

from scarakit._errors import InputError, unknown_name
from scarakit._geometry import Vector
from scarakit._motion.moves import (
    Arc,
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

_Handle = TypeVar("_Handle")


class Moving(ABC, Generic[_Handle]):
    """Each call takes its move's own fields, such as `speed` and `relative`, and `wait`."""

    @abstractmethod
    def run(self, program: Sequence[Move], *, wait: bool = True) -> _Handle:
        """Plan and run these moves."""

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

    def _one(self, kind: type[Move], wait: bool, *values: Any, **fields: Any) -> _Handle:
        valid = [field.name for field in dataclasses.fields(kind)]
        for name in fields.keys() - valid:
            raise InputError(unknown_name(f"keyword of {kind.__name__.lower()}", name, valid))
        return self.run([kind(*values, **fields)], wait=wait)
