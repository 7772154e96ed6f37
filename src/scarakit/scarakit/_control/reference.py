"""The timed reference that the controller follows, and the pieces in which it arrives."""

from __future__ import annotations

import itertools
import math
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from scarakit._arm.arm import Arm, OffPath
from scarakit._errors import InputError, Unreachable
from scarakit._geometry import Array
from scarakit._motion.checks import Bounds
from scarakit._motion.piecewise import Piecewise
from scarakit._motion.trajectory import Trajectory

ALLOWED_EXCESS = 1.01  # of a speed or an acceleration limit
_SPACING = 0.002  # s between a piece's samples
_PIECE = 250  # samples


class Piece(NamedTuple):
    """Part of a planned motion. It starts on the last sample of the piece before."""

    times: Array
    positions: Array  # (n, joints)
    velocities: Array
    switches: Sequence[tuple[float, bool]]
    duration: float  # of the whole motion


def pieces(trajectory: Trajectory) -> Iterator[Piece]:
    duration = max(trajectory.duration, _SPACING)
    count = math.ceil(duration / _SPACING)
    switched = 0
    # The first piece alone lets the controller start, and still brake in time.
    lead = math.ceil(braking_time(trajectory.arm) / _SPACING) + _PIECE
    edges = [0, *range(lead, count, _PIECE), count]
    for first, end in itertools.pairwise(edges):
        times = np.arange(first, end + 1) / count * duration
        samples = trajectory.sample(times)
        last = int(np.searchsorted(trajectory._switch_times, times[-1], side="right"))
        own = slice(switched, last)
        switches = zip(
            trajectory._switch_times[own].tolist(),
            trajectory._switch_states[own].tolist(),
            strict=True,
        )
        switched = last
        yield Piece(times, samples.positions, samples.velocities, list(switches), duration)


def braking_time(arm: Arm) -> float:
    """A generous bound on how much of a reference it takes to stop along it."""
    ramps = arm.max_acceleration / arm.max_jerk
    return 0.3 + float((2 * arm.max_speed / arm.max_acceleration + 10 * ramps).max())


def check_form(piece: Piece, arm: Arm) -> None:
    shape = len(piece.times), len(arm.joint_names)
    sound = shape[0] > 1 and piece.positions.shape == piece.velocities.shape == shape
    if not sound or not all(np.isfinite(part).all() for part in (*piece[:3], piece.duration)):
        raise InputError("a piece of the reference is malformed")


def check_samples(
    arm: Arm,
    bounds: Bounds,
    times: Array,
    positions: Array,
    velocities: Array,
    accelerations: Array,
) -> None:
    """Raise Unreachable, naming the time, where rows of samples pass a limit."""
    try:
        bounds.check(positions)
    except OffPath as refusal:
        raise Unreachable(f"at {times[refusal.index]:.3f} s, {refusal}") from refusal
    rates = (velocities, arm.max_speed, "/s"), (accelerations, arm.max_acceleration, "/s^2")
    for values, limits, per in rates:
        shares = np.abs(values) / limits
        if shares.max() > ALLOWED_EXCESS:
            row, joint = np.unravel_index(np.argmax(shares), shares.shape)
            raise Unreachable(
                f"at {times[row]:.3f} s, {arm.joint_names[joint]} would need "
                f"{abs(values[row, joint]):.4g} {arm._units[joint]}{per}; "
                f"its limit is {limits[joint]:.4g}"
            )


class Reference:
    """The joints against the motion's own time. Parts that are long past are let go."""

    def __init__(self, duration: float):
        self.duration = duration
        self.available = 0.0
        self.switches: deque[tuple[float, bool]] = deque()
        self._parts: deque[tuple[list[float], Array, Piecewise]] = deque()

    def add(self, part: Piecewise) -> None:
        by_piece = np.ascontiguousarray(part.coefficients.transpose(2, 1, 0))
        self._parts.append((part.breaks.tolist(), by_piece, part))
        self.available = part.end

    def add_checked(self, piece: Piece, arm: Arm, bounds: Bounds) -> None:
        times, positions, velocities = piece[:3]
        check_form(piece, arm)
        steps = np.diff(times)[:, None]
        if times[0] != self.available or steps.min() <= 0 or not times[-1] <= self.duration:
            raise InputError("a piece of the reference is missing or out of order")
        if self._parts and np.abs(positions[0] - self.at(self.available)).max() > 1e-9:
            raise InputError("a piece of the reference does not join the one before")
        means, pushes = np.diff(positions, axis=0) / steps, np.diff(velocities, axis=0) / steps
        check_samples(arm, bounds, times, positions, means, pushes)
        self.add(Piecewise.hermite(times, positions.T, velocities[:-1].T, velocities[1:].T))
        self.switches += piece.switches

    def at(self, time: float) -> list[float]:
        for breaks, coefficients, _ in self._parts:  # noqa: B007
            if time <= breaks[-1]:
                break
        if not breaks[0] <= time <= breaks[-1]:
            time = min(max(time, breaks[0]), breaks[-1])
        piece = bisect_right(breaks, time, 1, len(breaks) - 1) - 1
        x = time - breaks[piece]
        rows = coefficients[piece].tolist()
        if len(rows[0]) == 4:
            return [a + x * (b + x * (c + x * d)) for a, b, c, d in rows]
        values: list[float] = (coefficients[piece] @ x ** np.arange(len(rows[0]))).tolist()
        return values

    def over(self, times: Array) -> Array:
        """(joints, n) at rising times."""
        values = self._parts[0][2](times)[0]
        for breaks, _, part in list(self._parts)[1:]:
            if breaks[0] < times[-1]:
                values = np.where(times > breaks[0], part(times)[0], values)
        return values

    def forget_before(self, time: float) -> None:
        while len(self._parts) > 1 and self._parts[0][0][-1] < time:
            self._parts.popleft()
