"""A planned trajectory, cut into the pieces of a reference."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from scarakit._arm.arm import Arm, OffPath
from scarakit._errors import InputError, Unreachable
from scarakit._geometry import Array
from scarakit._limits.constraints import check_rates
from scarakit._limits.limits import Rates, constraints_of
from scarakit._limits.validity import OVERSHOOT, Validity
from scarakit._motion.trajectory import Trajectory
from scarakit._sources.reference import Piece, Reference

SPACING = 0.001  # s between points; the curve then cuts a bend at 1 g by less than 2 um
PIECE = 250  # points at most, and
_LEGS = 2  # legs at most, so that sampling one piece takes a fraction of a millisecond
# A plan was judged when it was made. This second look is only for what cannot be that plan, and is
# so much laxer that it never gives a second answer.
_GROSS_RATE, _GROSS_DISTANCE = 1.05, 1e-4
_CHECKED_AT_ONCE = 50_000  # points


def pieces(trajectory: Trajectory, size: int = PIECE, legs: int = _LEGS) -> Iterator[Piece]:
    """The points after the start, one piece at a time."""
    final = max(math.ceil(trajectory.duration / SPACING), 1)
    begins, switch_times, waits = trajectory._begins, trajectory._switch_times, trajectory._waits
    first, switched, waited = 1, 0, 0
    while first <= final:
        beyond = int(np.searchsorted(begins, first * SPACING, side="right")) + legs - 1
        last = min(first + size - 1, final)
        if beyond < len(begins) - 1:
            last = min(last, max(int(begins[beyond] / SPACING), first))
        phase = int(np.searchsorted(trajectory._load_times, first * SPACING, side="right"))
        if phase < len(trajectory._load_times):  # a piece has one load
            last = min(last, max(math.ceil(trajectory._load_times[phase] / SPACING) - 1, first))
        until = math.inf if last == final else last * SPACING
        switches = slice(switched, switched := int(np.searchsorted(switch_times, until, "right")))
        own_waits = slice(waited, waited := int(np.searchsorted(waits[0], until, "right")))
        times, states = switch_times[switches], trajectory._switch_states[switches]
        lasting = np.diff(times, append=math.inf) > 0  # of switches at one place, the last counts
        yield Piece(
            first,
            trajectory._positions(np.arange(first, last + 1, dtype=np.float64) * SPACING),
            last == final,
            list(zip(times[lasting].tolist(), states[lasting].tolist(), strict=True)),
            list(zip(*waits[:, own_waits].tolist(), strict=True)),
            trajectory._arms[phase]._setup.load,
        )
        first = last + 1


def reference_of(arm: Arm, trajectory: Trajectory) -> Reference:
    """A reference that samples the trajectory as the clock comes to it.

    A plan for other limits is checked in full first, and may raise Unreachable.
    """
    arm = arm._carrying(trajectory.arm._setup.load)
    if trajectory._fingerprint != arm._fingerprint:
        start, other = trajectory._start, trajectory.arm
        same_joints = len(other.joint_names) == len(arm.joint_names)
        if not (same_joints and np.allclose(other.jacobian(start), arm.jacobian(start))):
            raise InputError("the trajectory was planned for an arm of another shape")
        check = PieceCheck(arm, trajectory._start, OVERSHOOT + 1e-6)
        for piece in pieces(trajectory, _CHECKED_AT_ONCE, _CHECKED_AT_ONCE):
            check(piece)
    reference = Reference(arm, trajectory._start.tolist(), SPACING)
    reference.supply_from(pieces(trajectory))
    return reference


def braking_time(rates: Rates) -> float:
    """A generous bound on how many seconds of a reference it takes to stop along it."""
    # From full acceleration to full braking and back, twice over.
    ramps = 8 * (rates.acceleration / rates.jerk).max()
    return 0.1 + float((2 * rates.speed / rates.acceleration).max() + ramps)


class PieceCheck:
    """Call it with each piece of a plan that comes from elsewhere. It raises for a bad one."""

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

    def __call__(self, piece: Piece) -> None:
        """Raise InputError for a malformed piece, and Unreachable for one beyond the limits."""
        points = piece.points
        if points.shape[1:] != self._before.shape[1:] or not np.isfinite(points).all():
            raise InputError("a piece of the reference is malformed")
        if piece.first != self._next or not len(points):
            raise InputError("a piece of the reference is missing or out of order")
        if piece.load and piece.load != self._arm._setup.load:
            self._arm = arm = self._arm._carrying(piece.load)
            self._validity, self._constraints = Validity(arm, self._before[-1]), constraints_of(arm)
        times = (piece.first + np.arange(len(points), dtype=np.float64)) * SPACING
        try:
            self._validity.check(points, tolerance=self._tolerance)
        except OffPath as refusal:
            raise Unreachable(f"at {times[refusal.index]:.3f} s, {refusal}") from refusal
        joined = np.vstack([self._before, points])
        velocities = np.diff(joined, axis=0) / SPACING
        derivatives = points, velocities[1:], np.diff(velocities, axis=0) / SPACING
        check_rates(self._constraints, times, derivatives, _GROSS_RATE)
        self._before, self._next = joined[-2:], piece.first + len(points)
