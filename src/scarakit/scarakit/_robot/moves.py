"""The calls that make one move each. They build the move, and leave running it to a subclass."""

from __future__ import annotations

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, TypeAlias

from scarakit._errors import InputError, unknown_name
from scarakit._geometry import Vector
from scarakit._motion.logic import Probe
from scarakit._motion.moves import Carry, Go, Joints, Jump, Move, Payload, UseTool
from scarakit._motion.shapes.arc import Arc
from scarakit._motion.shapes.circle import Circle
from scarakit._motion.shapes.line import Line
from scarakit._motion.shapes.spline import Spline
from scarakit._robot.handles import MoveHandle, MoveResult

_Handle: TypeAlias = MoveHandle | MoveResult


class Moves(ABC):
    """One call for each kind of move. Points are in the base frame, in m and rad.

    Each call takes its move's fields as keywords, such as `speed`, `blend` and `relative`. With
    `wait=False` it queues the move, and returns a `MoveHandle`. With `until`, an input's name or a
    `Condition`, the move is a `Probe`, and `required` may say whether contact must be made.
    """

    @abstractmethod
    def _move(self, move: Move, *, wait: bool) -> _Handle:
        """Plan the move, and run or queue it."""

    def line(self, to: Vector, *, wait: bool = True, **fields: Any) -> _Handle:
        """Move the tool along a straight line.

        Args:
            to: The target (x, y, z[, yaw]) in the base frame, in m and rad.
            wait: Whether to wait for the arm to arrive. If false, the move is queued.
            **fields: The fields of `Line`, such as `speed` (m/s), `blend` (m) and `relative`. With
                `until`, an input's name or a `Condition`, the move is a `Probe`: it brakes when
                that holds, and fails if it never does, unless `required` is false.

        Returns:
            A `MoveResult`, or a `MoveHandle` if `wait` is false.

        Raises:
            RequestFailed: The move was refused or aborted.
            InputError: A keyword is unknown.

        Example:
            Two queued lines, with the corner between them rounded:

            >>> robot = scarakit.Robot(scarakit.Scara.load())
            >>> _ = robot.go([0.3, -0.1, 0.12])
            >>> first = robot.line([0.3, 0.0, 0.12], blend=0.02, wait=False)
            >>> second = robot.line([0.24, 0.04, 0.12], wait=False)
            >>> robot.wait()
            >>> first.done, round(robot.pose().y, 2)
            (True, 0.04)
        """
        return self._one(Line, wait, to, **fields)

    def joints(self, to: Vector, *, wait: bool = True, **fields: Any) -> _Handle:
        """Move to the joint values `to`, in rad or m, with all joints arriving together.

        The keywords are the fields of `Joints`. For `wait`, the result and the errors, see `line`.
        """
        return self._one(Joints, wait, to, **fields)

    def go(self, to: Vector, *, wait: bool = True, **fields: Any) -> _Handle:
        """Move the tool to (x, y, z[, yaw]), in m and rad, along a straight line in joint space.

        The tool's path is then a curve. The keywords are the fields of `Go`, such as `elbow`. For
        `wait`, the result and the errors, see `line`.
        """
        return self._one(Go, wait, to, **fields)

    def jump(self, to: Vector, height: float, *, wait: bool = True, **fields: Any) -> _Handle:
        """Move the tool up, across, and down to (x, y, z[, yaw]), in m and rad.

        It rises to `height` m above the higher end. The keywords are the fields of `Jump`. For
        `wait`, the result and the errors, see `line`.
        """
        return self._one(Jump, wait, to, height, **fields)

    def arc(self, via: Vector, to: Vector, *, wait: bool = True, **fields: Any) -> _Handle:
        """Move the tool along a circular arc, through the point `via` to the point `to`, in m.

        The keywords are the fields of `Arc`. For `wait`, the result and the errors, see `line`.
        """
        return self._one(Arc, wait, via, to, **fields)

    def circle(self, center: Vector, *, wait: bool = True, **fields: Any) -> _Handle:
        """Move the tool from where it is round a circle about `center`, (x, y) in m.

        The keywords are the fields of `Circle`, such as `turns` and `clockwise`. For `wait`, the
        result and the errors, see `line`.
        """
        return self._one(Circle, wait, center, **fields)

    def spline(self, through: Sequence[Vector], *, wait: bool = True, **fields: Any) -> _Handle:
        """Move the tool along a smooth curve through points, each (x, y, z[, yaw]) in m and rad.

        The keywords are the fields of `Spline`. For `wait`, the result and the errors, see `line`.
        """
        return self._one(Spline, wait, through, **fields)

    def use_tool(self, name: str, *, wait: bool = True) -> _Handle:
        """Change to the cell's tool of this name, or to none for "".

        The arm stops, and later moves guide that tool's point. For `wait`, the result and the
        errors, see `line`.
        """
        return self._one(UseTool, wait, name)

    def payload(self, mass: float, *, wait: bool = True) -> _Handle:
        """Declare the mass at the tool, in kg, for the moves that follow.

        The arm stops for it. For `wait`, the result and the errors, see `line`.
        """
        return self._one(Payload, wait, mass)

    def carry(self, name: str, *, wait: bool = True) -> _Handle:
        """Declare that the tool holds the cell's part of this name, or none for "".

        The arm stops, and later moves keep that part clear of obstacles too. For `wait`, the result
        and the errors, see `line`.
        """
        return self._one(Carry, wait, name)

    def _one(self, kind: type[Move], wait: bool, *values: Any, **fields: Any) -> _Handle:
        """Build a move of this kind, make it a `Probe` if `until` is given, and run it."""
        valid = [*(field.name for field in dataclasses.fields(kind)), "until", "required"]
        for name in fields.keys() - valid:
            raise InputError(unknown_name(f"keyword of {kind.__name__.lower()}", name, valid))
        until, required = fields.pop("until", None), fields.pop("required", True)
        move = kind(*values, **fields)
        return self._move(
            move if until is None else Probe(move, until, required=required), wait=wait
        )
