"""How fast a jog may go: its joint rates, scaled as a whole so that its direction holds.

A request is capped, and resolved into joint rates W = J^-1 V. One factor then scales them all. It
is the least of what these allow:

- Each joint's speed limit.
- The acceleration that a steady twist takes, which grows near a singularity.
- The room to stop before the nearest thing ahead: the edge of the reach, a joint's end, a side of
  the box or an obstacle. Each distance is given as the seconds that it would take at the full
  rates, so that all can be compared, and the stopping speed comes out as a factor.

A twist is the tool's linear and angular velocity, six numbers in m/s and rad/s. This module only
makes the approach smooth; `jog.py` checks that each step is valid.
"""

from __future__ import annotations

import math
from operator import mul
from typing import NamedTuple

import numpy as np

from scarakit._arm.arm import Arm, Jog
from scarakit._arm.setup import offset_pose
from scarakit._errors import InputError, unknown_name
from scarakit._geometry import Vector, invert
from scarakit._limits.limits import LIVE_RESERVE, Rates
from scarakit._limits.validity import checker_in

FRAMES = ("base", "tool", "joints")
# m that a jog leaves before a joint's end, the box or the clearance, so that it has come to rest
# before the check of its steps has to stop it
_MARGIN = 3e-4
_GRAZING = 0.02  # the slope towards a wall, below which a jog counts as going along it
_GRAZING_MARGIN = 2e-5  # m, so that a tool that has stopped at a wall can still do that
_PARALLEL = 1e-5  # a slope this small is rounding
_SOFTNESS = 0.03  # s; the last of an approach is exponential, with about this time constant
_BRAKING = 0.5  # of the jog's acceleration that an approach plans with; the rest is in reserve
_BENDING = 0.45  # of the jog's acceleration that a steady twist may take; the rest changes speed
_LEAST_SCALE = 1e-3  # of the wanted speed; an approach that is slower than this has ended
_PROBE = 1e-6  # rad or m; ten of these are the step of the finite difference for a bend
# m beyond the clearance, from which an obstacle may slow a jog. More brakes sooner, but has more
# pairs to measure.
_NOTICED = 0.08
_OBSTACLE_PROBE = 2e-4  # m at the longest lever, the step of that finite difference
_LEAST_SLOPE = 0.002  # less than this, over that step, is the bend of a path along a wall
_LARGEST = 1e100  # of a request's size, and 1 / the least rate that is divided by, against overflow
_NO_RATE = 1e-9  # rad/s or m/s; a smaller rate is rounding


class JogRequest(NamedTuple):
    """A jog's wanted velocity: a twist along the axes of `frame`, or the joints' rates."""

    values: list[float]
    frame: str


class JogCaps(NamedTuple):
    """The settings that bound a jog."""

    speed: float  # m/s
    turn_speed: float  # rad/s
    scale: float


def jog_request(arm: Arm, velocity: Vector, frame: str) -> JogRequest | None:
    """Make a request from a user's numbers; None for zeros, which ask for nothing.

    A twist in a frame or tool of the cell is converted to "base" or "tool". Raises InputError for
    an unknown frame or malformed numbers.
    """
    equipment = arm._setup.equipment
    if frame not in FRAMES and frame not in (
        named := [*equipment.frames, *filter(None, equipment.tools)]
    ):
        raise InputError(unknown_name("frame", str(frame), [*FRAMES, *named]))
    counts = (len(arm.joint_names),) if frame == "joints" else (3, 4, 6)
    try:
        values = [] if isinstance(velocity, str) else list(map(float, velocity))
    except (TypeError, ValueError, OverflowError):
        values = []
    if len(values) not in counts or not math.hypot(*values) < _LARGEST:
        needed = " or ".join(map(str, counts))
        raise InputError(f"a jog needs {needed} finite numbers, got {velocity!r:.100}")
    if frame != "joints" and len(values) < 6:
        yaw_rate = values[3] if len(values) == 4 else 0.0
        axis = arm.plane[:, 2].tolist() if frame == "base" else [0.0, 0.0, 1.0]
        values = [*values[:3], *(yaw_rate * x for x in axis)]
    if not any(values):
        return None
    if frame in FRAMES:
        return JogRequest(values, frame)
    if frame in equipment.frames:
        turned = np.reshape(values, (2, 3)) @ equipment.frames[frame][:3, :3].T
        return JogRequest(turned.ravel().tolist(), "base")
    # The twist of another tool's point, as that of the tool in use.
    ours, theirs = (
        offset_pose(each.offset) for each in (arm._setup.end_effector, equipment.tools[frame])
    )
    other = invert(ours) @ theirs
    linear, angular = np.reshape(values, (2, 3)) @ other[:3, :3].T
    return JogRequest(
        [*(linear + np.cross(other[:3, 3], angular)).tolist(), *angular.tolist()], "tool"
    )


class Governor:
    """The speed control of a jog, which slows it towards what is ahead. `message` names that."""

    def __init__(self, arm: Arm, rates: Rates, acceleration: list[float], period: float):
        self._arm, self._acceleration, self._delay = arm, acceleration, period + _SOFTNESS
        self._speed: list[float] = ((1 - LIVE_RESERVE) * rates.speed).tolist()
        self._margins: list[float] = (_MARGIN / arm._levers).tolist()
        self._ranges: list[list[float]] = np.transpose([arm.lower, arm.upper]).tolist()
        self._walls = None if arm.box is None else np.transpose(arm.box).tolist()
        self.take_obstacles(arm)
        self.message = ""

    def take_obstacles(self, arm: Arm) -> None:
        """Slow down for this arm's obstacles from now on."""
        self._checker = checker = checker_in(arm)
        self._levers: list[float] = checker.levers.tolist() if checker else []

    def rates(self, request: JogRequest, q: list[float], caps: JogCaps) -> list[float]:
        """The joint rates that the jog should have at `q`."""
        jog = self._resolve(request, q, caps)
        self.message = jog.ignored and (
            f"the arm cannot make {jog.ignored}; that part of the twist is ignored"
        )
        rates = [w if abs(w) > _NO_RATE else 0.0 for w in jog.rates]
        if not any(rates):
            return rates
        sizes = [max(abs(w), 1 / _LARGEST) for w in rates]
        top = min(v / w for v, w in zip(self._speed, sizes, strict=True))
        scale = caps.scale * min(1.0, top, self._top_scale_on_bend(request, q, rates, caps))
        edge = jog.seconds_left, "the tool is at the edge of its reach, a singularity"
        seconds, obstacle = min(
            edge, *self._ends(q, rates), *self._sides(q, rates), *self._obstacles(q, rates)
        )
        braking = _BRAKING * min(a / w for a, w in zip(self._acceleration, sizes, strict=True))
        allowed = _stopping_speed(seconds, braking, self._delay)
        if allowed < scale:
            self.message = obstacle
            scale = allowed if allowed > _LEAST_SCALE * scale else 0.0
        return [w * scale for w in rates]

    def _resolve(self, request: JogRequest, q: list[float], caps: JogCaps) -> Jog:
        """The rates for a request, once it is capped."""
        arm, values = self._arm, request.values
        if request.frame == "joints":
            linear = math.hypot(*arm._task_velocity(q, values)[:3])
            angular = max(
                abs(w) * (unit == "rad") for w, unit in zip(values, arm._units, strict=True)
            )
        else:
            linear, angular = math.hypot(*values[:3]), math.hypot(*values[3:])
        excess = max(1.0, linear / caps.speed, angular / caps.turn_speed)
        values = [value / excess for value in values]
        if request.frame == "joints":
            return Jog(values)
        if request.frame == "tool":
            values = (np.reshape(values, (2, 3)) @ arm.matrix(q)[:3, :3].T).ravel().tolist()
        return arm._jog(q, values)

    def _top_scale_on_bend(
        self, request: JogRequest, q: list[float], rates: list[float], caps: JogCaps
    ) -> float:
        """The largest factor at which a steady twist keeps within its share of the acceleration.

        As J changes along the way, the rates W change too, most of all near a singularity. That
        acceleration, found by a finite difference, grows with the square of the factor.
        """
        step = 10 * _PROBE / max(map(abs, rates))
        ahead = [x + w * step for x, w in zip(q, rates, strict=True)]
        triples = zip(
            self._resolve(request, ahead, caps).rates, rates, self._acceleration, strict=True
        )
        bend = max(abs(after - now) / (step * a) for after, now, a in triples)
        return math.sqrt(_BENDING / bend) if bend else math.inf

    def _ends(self, q: list[float], rates: list[float]) -> list[tuple[float, str]]:
        """For each joint's end, the seconds until it at these rates, and what to say there."""
        found, outside, returning = [], "", False
        rows = zip(self._arm.joint_names, q, rates, self._ranges, self._margins, strict=True)
        for name, x, rate, (lower, upper), margin in rows:
            if rate:
                room, end = (upper - x, "upper") if rate > 0 else (x - lower, "lower")
                found.append(((room - margin) / abs(rate), f"{name} is at its {end} limit"))
            if not lower - 2 * margin <= x <= upper + 2 * margin:
                outside = outside or name
            if not lower + margin <= x <= upper - margin:
                returning = returning or rate * (lower + margin - x) > 0
        if outside and not returning:
            found.append((-math.inf, f"{outside} is outside its limits, and may only move back in"))
        return found

    def _sides(self, q: list[float], rates: list[float]) -> list[tuple[float, str]]:
        """For each side of the box ahead, the seconds until it, and what to say there."""
        if self._walls is None:
            return []
        velocity = self._arm._twist(q, rates)[:3]
        found, speed = [], math.hypot(*velocity)
        rows = zip("xyz", self._arm.forward(q), velocity, self._walls, strict=False)
        for axis, x, rate, (lowest, highest) in rows:
            if abs(rate) > _PARALLEL * speed + _NO_RATE:
                room = highest - x if rate > 0 else x - lowest
                room -= _MARGIN if abs(rate) > _GRAZING * speed else _GRAZING_MARGIN
                found.append((room / abs(rate), f"the tool is at the side of its box in {axis}"))
        return found

    def _obstacles(self, q: list[float], rates: list[float]) -> list[tuple[float, str]]:
        """The seconds until the first pair comes to the clearance, and what to say there."""
        checker = self._checker
        if checker is None or not (speed := sum(map(mul, map(abs, rates), self._levers))):
            return []
        step, far = np.multiply(rates, _OBSTACLE_PROBE / speed), checker.clearance + _NOTICED
        way, first = math.inf, 0
        for pair, now, soon in checker.approaches(np.array(q), step, far):
            if (slope := (now - soon) / _OBSTACLE_PROBE) > _LEAST_SLOPE:
                room = now - checker.clearance - (_MARGIN if slope > _GRAZING else _MARGIN / 2)
                if room / slope < way:
                    way, first = room / slope, pair
        if way == math.inf:
            return []
        link, other = checker.names_of(first)
        return [(way / speed, f"{link} is at its clearance from {other}")]


def _stopping_speed(room: float, braking: float, delay: float) -> float:
    """The highest speed that stops within `room`, when the braking starts after `delay`.

    It is the positive root v of room = v delay + v^2 / (2 braking).
    """
    if room == math.inf:
        return math.inf
    return math.sqrt((braking * delay) ** 2 + 2 * braking * max(room, 0.0)) - braking * delay
