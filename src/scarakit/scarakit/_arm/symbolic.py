"""An arm's kinematics as SymPy expressions, to hold against a derivation by hand."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from types import ModuleType
from typing import Any

from scarakit._body.model import Model
from scarakit._body.segments import path_to
from scarakit._errors import ModelError, require
from scarakit._geometry import Array, Vector, as_vector

_DECIMALS = 12  # beyond these, a number of the model holds only rounding errors
_MOST_SIMPLIFIED = 150  # operations in a determinant; with more, SymPy takes minutes
_FRACTIONS_OF_PI = 12  # an angle that is a multiple of pi / 12 is written as one


class SymbolicArm:
    """An arm's kinematics as SymPy expressions, from ``Arm.symbolic``. Lengths are in m.

    Attributes:
        q: A symbol for each joint, named like it.
        lengths: The value of each other symbol: a SCARA's ``a1`` and ``a2``.
        transform: The tool's 4x4 pose in the base frame, which is the forward kinematics.
        jacobian: The matrix of ``Arm.jacobian``, with the shape (6, joints): three rows for the
            tool's linear velocity, and then three for its angular velocity.

    Example:
        >>> formulas = scarakit.Scara.load().symbolic()
        >>> formulas.position[0]
        a1*cos(theta1) + a2*cos(theta1 + theta2)
        >>> formulas.determinant
        -a1*a2*sin(theta2)
    """

    def __init__(
        self,
        q: Sequence[Any],
        lengths: Mapping[Any, float],
        transform: Any,
        turning: Any,
        rows: Any,
    ):
        self.q, self.lengths, self.transform = tuple(q), dict(lengths), transform
        self.jacobian = self.position.jacobian(self.q).col_join(turning)
        self._rows = rows  # picks the task's rows from the Jacobian

    @property
    def position(self) -> Any:
        """The tool's x, y and z in the base frame, in m, as a 3x1 matrix."""
        return self.transform[:3, 3]

    @property
    def task_jacobian(self) -> Any:
        """The rows of the Jacobian that the arm controls.

        For a SCARA these are those of ``Scara.task_jacobian``. Another arm has the three of the
        position if it has up to three joints, and else all six.
        """
        return self._rows * self.jacobian

    @cached_property
    def determinant(self) -> Any:
        """The determinant of the task Jacobian. It is zero at a singularity.

        A SCARA's is in its simplest form. Another arm's is simplified only if it is short.

        Raises:
            ModelError: The task Jacobian is not square.
        """
        square = self.task_jacobian
        if not square.is_square:
            raise ModelError(
                f"the Jacobian is {square.rows} x {square.cols}, and has no determinant; "
                "its singular values tell the same"
            )
        s = sympy()
        # Placeholders stand for the long entries while the determinant is expanded.
        entries = s.Matrix(
            *square.shape, lambda *at: square[at] if square[at].is_number else s.Dummy()
        )
        found = entries.det(method="laplace").xreplace(dict(zip(entries, square, strict=True)))
        is_short = square.rows <= 3 and s.count_ops(found) <= _MOST_SIMPLIFIED
        return s.factor(s.trigsimp(found.expand())) if is_short else found

    def values_at(self, q: Vector) -> dict[Any, float]:
        """Give every symbol its value, so that an expression can be evaluated.

        Args:
            q: The joint values, in rad and m.

        Returns:
            The value of each joint's symbol and each length's, for an expression's ``subs``.

        Raises:
            InputError: ``q`` is not one finite number for each joint.
        """
        values = as_vector(q, "q", len(self.q)).tolist()
        return self.lengths | dict(zip(self.q, values, strict=True))


def sympy() -> ModuleType:
    """Return the SymPy package, or raise MissingDependency."""
    return require("sympy", "writing an arm's formulas", "notebook")


def number(value: float) -> Any:
    """The value as a SymPy number: a short decimal, or an integer where it is whole.

    Integers make the zeros and ones drop out of a formula.
    """
    value = round(float(value), _DECIMALS)
    return sympy().Integer(value) if value.is_integer() else sympy().Float(value)


def angle(value: float) -> Any:
    """Like `number`, but as a fraction of pi where it is one."""
    count = round(value * _FRACTIONS_OF_PI / math.pi, _DECIMALS - 2)
    return int(count) * sympy().pi / _FRACTIONS_OF_PI if count.is_integer() else number(value)


def matrix(values: Array) -> Any:
    """The array as a SymPy matrix or column, with `number` applied to each entry."""
    return sympy().Matrix(values.tolist()).applyfunc(number)


def symbols(names: Sequence[str]) -> list[Any]:
    """A real symbol for each name, whatever characters it has."""
    return [sympy().Symbol(name, real=True) for name in names]


def chain_formulas(chain: Model, tip: str) -> SymbolicArm:
    """The product of the joints' transforms, from the root to the link `tip`.

    A turn by t about the unit axis k is Rodrigues' cos(t) I + sin(t) [k]x + (1 - cos(t)) k k^T.
    """
    s, q = sympy(), dict(zip(chain.joint_names, symbols(chain.joint_names), strict=True))
    pose, turning, (last, mount) = s.eye(4), s.zeros(3, len(q)), chain._mount(tip)
    for joint, _, origin, driver, *_ in (
        chain._segments[i] for i in path_to(chain._segments, last)
    ):
        pose, motion = pose * matrix(origin), s.eye(4)
        axis, gain = s.Matrix([*map(number, joint.axis)]), number(driver.multiplier)
        value = gain * q[driver.joint] + angle(driver.offset)
        if joint.turns:
            cosine = s.cos(value)
            along = (1 - cosine) * axis * axis.T
            motion[:3, :3] = cosine * s.eye(3) + s.sin(value) * axis.hat() + along
            turning[:, [*q].index(driver.joint)] += gain * pose[:3, :3] * axis
        else:
            motion[:3, 3] = value * axis
        pose = pose * motion
    rows = s.eye(6)[: 3 if len(q) <= 3 else 6, :]
    return SymbolicArm([*q.values()], {}, pose * matrix(mount), turning, rows)
