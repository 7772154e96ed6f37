"""Checks of a plan that was made elsewhere, or for another arm."""

from __future__ import annotations

import copy

import numpy as np

from scarakit._arm.arm import Arm, OffPath
from scarakit._errors import InputError, Unreachable
from scarakit._geometry import Array
from scarakit._limits.constraints import check_rates
from scarakit._limits.limits import Rates, constraints_of
from scarakit._limits.validity import OVERSHOOT, SECOND_LOOK, Validity
from scarakit._motion.trajectory import Trajectory
from scarakit._sources.reference import Piece
from scarakit._sources.track import SPACING, Track

# A plan was judged when it was made. This second look is only for what cannot be that plan, and is
# so much laxer that it never gives a second answer.
_GROSS_RATE, _GROSS_DISTANCE = 1.05, 1e-4  # times a limit, and m
_CHECKED_AT_ONCE = 50_000  # points, which bounds the memory that a long plan takes
_SLACK = 1e-6  # m beyond the planner's tolerance, as other points are sampled than it checked
_BRAKING_MARGIN = 0.1  # s that are added to a stop, so that a very short one has a margin too


def check_plan(arm: Arm, trajectory: Trajectory) -> None:
    """Raise InputError or Unreachable unless this arm may follow the plan.

    One that was planned for other limits or obstacles is checked in full.
    """
    if trajectory._assumed_from:
        raise InputError(
            "this plan is one way through a program that reads inputs; run the program itself"
        )
    loaded = arm._carrying(trajectory.arm._setup.load)
    if trajectory._fingerprint != loaded._fingerprint or not _same_scene(trajectory.arm, loaded):
        start, other = trajectory._start, trajectory.arm
        same_joints = len(other.joint_names) == len(loaded.joint_names)
        if not (same_joints and np.allclose(other.jacobian(start), loaded.jacobian(start))):
            raise InputError("the trajectory was planned for an arm of another shape")
        check_points(loaded, trajectory)


def _same_scene(planned: Arm, loaded: Arm) -> bool:
    return loaded._scene.is_empty or planned._scene is loaded._scene


def check_points(arm: Arm, trajectory: Trajectory) -> None:
    """Raise Unreachable where the trajectory passes one of this arm's limits."""
    check = PieceCheck(arm, trajectory._start, OVERSHOOT + _SLACK)
    for piece in Track.of(trajectory).pieces(1, _CHECKED_AT_ONCE, _CHECKED_AT_ONCE):
        check(piece)


def braking_time(rates: Rates) -> float:
    """A generous bound on how many seconds of a reference it takes to stop along it.

    With the limits v, a and j, it is 2 v / a + 8 a / j and a margin, each term for its worst joint.
    """
    # From full acceleration to full braking and back, twice over.
    ramps = 8 * (rates.acceleration / rates.jerk).max()
    return _BRAKING_MARGIN + float((2 * rates.speed / rates.acceleration).max() + ramps)


class PieceCheck:
    """The check of a plan that comes from elsewhere. Call it with each piece, in order."""

    def __init__(self, arm: Arm, start: Array, tolerance: float = _GROSS_DISTANCE):
        if start.shape != (len(arm.joint_names),) or not np.isfinite(start).all():
            raise InputError("the start of the reference is malformed")
        self._arm, self._validity, self._constraints = (
            arm,
            Validity(arm, start),
            constraints_of(arm),
        )
        self._tolerance, self._next = tolerance, 1
        self._before = np.array([start, start])

    def after(self, last: int, points: Array) -> PieceCheck:
        """A check of the pieces that are to follow these two points, which end at number `last`."""
        check = copy.copy(self)
        check._before, check._next = points, last + 1
        return check

    def __call__(self, piece: Piece) -> None:
        """Raise InputError for a malformed piece, and Unreachable for one beyond the limits."""
        points = piece.points
        if points.shape[1:] != self._before.shape[1:] or not np.isfinite(points).all():
            raise InputError("a piece of the reference is malformed")
        if piece.first != self._next or not len(points):
            raise InputError("a piece of the reference is missing or out of order")
        for switch in piece.switches:
            self._arm._wiring.setting(switch.name, switch.value)
        if piece.load and piece.load != self._arm._setup.load:
            self._arm = arm = self._arm._carrying(piece.load)
            self._validity, self._constraints = Validity(arm, self._before[-1]), constraints_of(arm)
        times = (piece.first + np.arange(len(points), dtype=np.float64)) * SPACING
        try:
            self._validity.check(points, tolerance=self._tolerance)
            self._validity.check_way(np.vstack([self._before[-1], points]), SECOND_LOOK)
        except OffPath as refusal:
            raise Unreachable(
                f"at {times[min(refusal.index, len(times) - 1)]:.3f} s, {refusal}"
            ) from refusal
        joined = np.vstack([self._before, points])
        velocities = np.diff(joined, axis=0) / SPACING
        derivatives = points, velocities[1:], np.diff(velocities, axis=0) / SPACING
        check_rates(self._constraints, times, derivatives, _GROSS_RATE)
        self._before, self._next = joined[-2:], piece.first + len(points)
