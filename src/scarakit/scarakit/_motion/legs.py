"""Legs: motions from rest to rest, in joint space or along a course.

A course is a path whose corners have been rounded. A trajectory is a list of legs.

A joint move is a straight line with an S-curve (`joint_leg`). Any
other path is fitted (`fit_course`) and then timed (`timed_legs`).
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from scarakit._arm.arm import Arm, OffPath
from scarakit._errors import Unreachable
from scarakit._geometry import Array, Mask, norms, show, steps
from scarakit._limits.limits import Limits
from scarakit._limits.validity import Validity
from scarakit._motion.chords import first_collision
from scarakit._motion.curves import NO_LENGTH, Course
from scarakit._motion.fitting import JointPath, check_size, fit, without_slivers
from scarakit._motion.memory import remembered
from scarakit._motion.piecewise import Piecewise, subdivide
from scarakit._motion.scurve import s_curve
from scarakit._motion.shaping import shaped
from scarakit._motion.speeds import Speeds
from scarakit._motion.tilts import Tilts
from scarakit._motion.timing import keeps_limits, time_path

_LINE_PIECES = 24  # in which the torques along a joint move are looked at
_FAST = 1.5  # reaches per second; above it the joints set the timing, which then needs a fine grid
# Steps at which a path in joint space is sampled for its length and the tool's speeds.
_SURVEY_STEPS = 128
_SURVEY_STEPS_IN_BOX = 2048  # more, as the tool may leave the box between two samples
_TINY = 1e-200  # keeps a ceiling finite where the tool does not travel, or does not turn
# The ratio of the set speed to the joints' top from which a move counts as slowed.
_NOTICEABLE = 1.01
_PIECES_PER_REACH = 64  # with which a fit starts; more cost samples, and fewer cost rounds
_PIECES_PER_RADIAN = 5  # the same, by how far the path turns
_FINER_IF_FAST = 2.0  # times as many for each reach, above `_FAST`
_LONGEST_LINE = 8  # reaches; it bounds the knots of a path that is bound to be refused


@dataclass(frozen=True, eq=False)
class Leg:
    """A motion from rest to rest, q(s(t)): a path and its timing. It may have stops within it."""

    path: Piecewise  # the joints against the distance
    timing: Piecewise  # the distance against the time
    length: float  # of the tool's way
    slowed_to: float | None = None  # the top speed of a joint move that cannot reach its set speed

    @property
    def duration(self) -> float:
        """The time that the leg takes, in s."""
        return self.timing.end

    @property
    def is_wait(self) -> bool:
        """Whether the arm stands still throughout."""
        return len(self.path.coefficients) == 1

    @property
    def end(self) -> Array:
        """The joint values at the end."""
        return self.path.last

    def sample(self, times: Array) -> tuple[Array, Array, Array]:
        """The joints' positions, velocities and accelerations, each (joints, n).

        By the chain rule they are q, q' v and q' a + q'' v^2, where v and a are along the path.
        """
        place, speed, acceleration = self.timing(times, 3)
        q, slope, bend = self.path(place, 3)
        return q, slope * speed, slope * acceleration + bend * speed * speed


def still(q: Array, seconds: float) -> Leg:
    """A leg in which the arm waits at `q`."""
    return Leg(Piecewise.constant(q, 1.0), Piecewise.constant(0.0, seconds), 0.0)


def fastest_step(start: Array, step: Array, limits: Limits, speed: float = math.inf) -> Piecewise:
    """The timing of a straight step in joint space, from 0 to 1, at no more than `speed`.

    It is an S-curve, unless that would take too much torque.
    """
    top, acceleration, jerk = limits.along_line(step)
    timing = s_curve(min(top, speed), acceleration, jerk)
    if limits.resonance:
        timing = shaped(timing, np.zeros(1, np.intp), limits.resonance)[0]
    if not limits.torque:
        return timing
    places = np.linspace(0, 1, _LINE_PIECES + 1)
    slopes = np.repeat(step[:, None], _LINE_PIECES, axis=1)
    line = Piecewise.hermite(places, start[:, None] + step[:, None] * places, slopes, slopes)
    limits.torque.check_weight(line.coefficients[0].T)
    ceiling = np.full(_LINE_PIECES, speed)
    if keeps_limits(line, timing, ceiling, limits):
        return timing
    return next(time_path(line, (places == 0) | (places == 1), ceiling, limits)).timing


def survey(arm: Arm, path: Piecewise, start: Array) -> tuple[float, float, float]:
    """Check a path in joint space, and measure it. Raises Unreachable if it is invalid.

    Returns the tool's way, and its top speeds of travel and of turning for a unit of place.
    """
    count = _SURVEY_STEPS if arm.box is None else _SURVEY_STEPS_IN_BOX
    qs = path(np.linspace(0, path.end, count + 1))[0].T
    poses = arm.forward_many(qs)
    validity = Validity(arm, start)
    try:
        validity.check(qs, poses)
    except OffPath as refusal:
        raise Unreachable(f"at {show(poses[refusal.index, :3])}, {refusal}") from refusal
    if found := first_collision(arm, path, validity):
        collision = found[1]
        raise Unreachable(
            f"at {show(arm.forward(collision.hit.q)[:3])}, {collision}"
        ) from collision
    travel = norms(np.diff(poses[:, :3], axis=0))
    turn = float(arm._turns(qs, poses).max()) if arm.has_yaw else 0.0
    pace, turning = (max(each * count / path.end, _TINY) for each in (float(travel.max()), turn))
    return float(travel.sum()), pace, turning


@remembered
def joint_leg(arm: Arm, start: Array, end: Array, speed: Speeds, limits: Limits) -> list[Leg]:
    """A straight move in joint space as a list of one leg; of none if the arm is already there."""
    step = end - start
    if np.abs(step) @ arm._levers < NO_LENGTH:
        return []
    path = Piecewise(np.array([0.0, 1.0]), np.array([start, step])[..., None])
    length, pace, turning = survey(arm, path, start)
    ceiling = min(speed.travel / pace, speed.turning / turning)
    timing = fastest_step(start, step, limits, ceiling)
    by_joints = math.isfinite(ceiling) and ceiling > _NOTICEABLE * limits.along_line(step)[0]
    slowed = by_joints and length > NO_LENGTH
    return [
        Leg(path, timing, length, pace * float(timing.coefficients[1].max()) if slowed else None)
    ]


def fit_course(
    arm: Arm, course: Course, tilts: Tilts | None, start: Array, progress: Callable[[float], None]
) -> JointPath:
    """Fit the joints along a course from `start`, or raise Impassable. `progress` gets 0 to 1."""

    def sampler(places: Array, first: Array) -> tuple[Array, Array]:
        progress(places[0] / course.marks[-1])
        poses = course.poses(places)
        if tilts:
            return poses, arm._follow_tilted(
                poses[:, :4], tilts.rotations(poses[:, 4:]), first, start
            )
        return poses, arm._follow(poses, first, start)

    return fit(arm, sampler, start, *_first_knots(course, arm.reach))


def _first_knots(course: Course, reach: float) -> tuple[Array, Mask]:
    """The places with which the fit of a course starts, and which of them are stops."""
    fineness = np.where(course.speeds[0] > _FAST * reach, _FINER_IF_FAST, 1.0)
    # A line that is longer than any arm's reach needs no more knots to be refused.
    lengths = np.minimum(steps(course.marks), _LONGEST_LINE * reach * (1 + course.turning))
    counts = np.maximum(
        lengths * fineness * (_PIECES_PER_REACH / reach), course.turning * _PIECES_PER_RADIAN
    )
    counts = np.maximum(np.ceil(counts), np.where(course.stop[:-1] & course.stop[1:], 2, 1))
    check_size(counts.sum())
    if len(counts) == 1:
        shares = np.arange(counts[0] + 1) / counts[0]
        return course.marks[1] * shares, shares % 1 == 0
    places, spans = subdivide(course.marks, counts.astype(np.intp))
    stop = np.append(course.stop[spans] & (np.diff(spans, prepend=-1) > 0), True)
    return without_slivers(places, stop)


def timed_legs(
    path: JointPath, ceiling: Array, limits: Limits
) -> Iterator[tuple[Leg, Array, slice]]:
    """Time a fitted path, and yield its legs in order.

    With each come the top speeds along the path on its pieces, and the slice of those pieces.
    """
    if limits.torque:
        limits.torque.check_weight(path.spline.coefficients[0].T)
    for part in time_path(path.spline, path.stop, ceiling, limits):
        pieces = slice(part.first, part.last)
        spline = path.spline.part(part.first, part.last)
        length = path.length if part.first == 0 else 0.0
        yield Leg(spline, part.timing, length), part.top, pieces
