"""Fits the joints' values along a path with a cubic spline, to well within a micrometre.

The timing knows a path only as this spline q(s), so a new shape never touches it. A shape comes as
a *sampler*, which solves the inverse kinematics at *places*, the values of its parameter. From a
first set of knots, the fit goes in rounds:

1. Sample at each knot and halfway between, and check the samples against the arm's bounds.
2. Measure each piece's length, which gives s. That is the tool's way in m, but turning the tool
   counts too, and so does the joints' motion near a singularity (`_measure`).
3. Pass a cubic spline through the knots, with continuous q' and q'' except at the stops.
4. Compare it with the samples halfway. Cut the pieces that miss in two or three, and repeat.

An error of the joints counts as the sum of each one's error times its *lever*, the most that the
tool moves for one unit of that joint. A cubic's error falls with the fourth power of its width, so
a few rounds do. A piece that still misses when it is tiny has a joint that jumps: the path crosses
a singularity, and is refused. Last, the finished spline is checked between its knots, against the
joints' ranges, the box and the obstacles.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from scarakit._arm.arm import Arm, OffPath
from scarakit._errors import InputError, Unreachable
from scarakit._geometry import Array, Mask, norms, show, steps
from scarakit._limits.validity import OVERSHOOT, Validity
from scarakit._motion.chords import first_collision
from scarakit._motion.curves import YAW_RADIUS
from scarakit._motion.piecewise import Piecewise, spline_slopes, subdivide

MAX_KNOTS = 5_000_000  # of one path, so that a mistaken program cannot use up the memory
_TOLERANCE = 5e-7  # m at the middle of each piece, with every joint at its longest lever
RIPPLE = OVERSHOOT + _TOLERANCE  # m or rad: the most by which a planned path passes a bound
_CLOSE_LOOK = 33  # samples in a piece near a bound; they miss a thousandth of its bend at most
_BLOCK = 2048  # pieces that are refined together, which bounds the memory of a long path
_ROUNDS = 40  # of refinement, at most; 40 halvings take a metre down to a picometre
# Near a singularity the joints move much and the tool little. The path's length counts their motion
# with this weight, so that the spline's slopes stay finite; elsewhere it changes nothing.
_JOINT_WEIGHT = 0.02
_MOST_GROWTH = 400  # times its size that a block may grow to before the fit gives up
_NARROWEST = 1e-11  # on the sampler's scale; a piece this narrow that still misses holds a jump
_START_MISS = 100  # tolerances by which the first sample may differ from where the arm is
_HALVE_ABOVE = 0.7  # tolerances; below 1, so that a near miss does not cost a round later
_THIRDS_ABOVE = 12  # tolerances; halving gains a factor of 16, which would barely do
_LOPSIDED = 0.4  # of a piece's length, by which its middle sample may lie off the middle
_LOPSIDED_ERROR = 2.0  # tolerances that a piece beyond that counts for, so that it is cut
_SLIVER = 0.2  # of the narrower neighbour's width, below which a piece is merged
_LEAST_LENGTH = 1e-15  # m; keeps a divisor from 0 where two samples are the same
_LEAST_PACE = 1e-9  # keeps a ceiling finite where the tool does not travel, or does not turn

# From places along a path, and the joint values at the first, to poses and joint values.
Sampler: TypeAlias = Callable[[Array, Array], tuple[Array, Array]]


class Impassable(Unreachable):
    """The refusal of a path that the arm cannot follow past `place`, on the sampler's scale."""

    def __init__(self, place: float, reason: str):
        super().__init__(reason)
        self.place = place


@dataclass(frozen=True, eq=False)
class JointPath:
    """A path as the joint values q(s), with what relates s to the tool's motion."""

    spline: Piecewise  # (joints, pieces), against the length of the path
    places: Array  # of the knots, on the sampler's scale
    stop: Mask  # at each knot
    pace: Array  # for each piece, the tool's speed for a unit of speed along the path
    turning: Array  # the same for the speed at which it turns
    length: float  # of the tool's way

    def ceiling(self, travel: Array | float, turning: Array | float) -> Array:
        """For each piece, the speed along the path at which the tool has one of these speeds.

        `travel` is in m/s and `turning` in rad/s. The one that is reached first counts.
        """
        by_travel = travel / np.maximum(self.pace, _LEAST_PACE)
        return np.minimum(by_travel, turning / np.maximum(self.turning, _LEAST_PACE))


@dataclass(frozen=True, eq=False)
class _Pieces:
    """The knots of a fit in progress, and what was measured on the pieces between them."""

    places: Array
    stop: Mask
    values: Array  # (joints, knots)
    widths: Array
    leaving: Array  # the slopes of a parabola through each piece's ends and middle
    arriving: Array
    travel: Array
    pace: Array
    turning: Array

    def slopes(self) -> tuple[Array, Array]:
        """The spline's dq/ds at the start and at the end of each piece, each (joints, pieces)."""
        chords = steps(self.values) / self.widths
        cut = self.stop.copy()
        cut[[0, -1]] = True
        return spline_slopes(self.widths, chords, cut, self.leaving, self.arriving)

    def thinned(self) -> _Pieces:
        """A smaller copy. The parabolas' slopes are only estimates, for the spline's ends."""
        leaving, arriving = (each.astype("f4") for each in (self.leaving, self.arriving))
        travel = self.travel.sum(keepdims=True)
        return replace(self, leaving=leaving, arriving=arriving, travel=travel)

    def path(self, slopes: tuple[Array, Array]) -> JointPath:
        """The finished path through these knots, with these slopes."""
        spline = Piecewise.hermite(np.append(0.0, np.cumsum(self.widths)), self.values, *slopes)
        length = float(self.travel.sum())
        return JointPath(spline, self.places, self.stop, self.pace, self.turning, length)


def fit(arm: Arm, sampler: Sampler, start: Array, places: Array, stop: Mask) -> JointPath:
    """Refine the knots at `places` until the spline is on the path, or raise Impassable.

    `start` is the joint values at the first place, and `stop` marks the knots at which the arm
    rests.
    """
    validity = Validity(arm, start)
    blocks: list[_Pieces] = []
    knots = 0
    for first in range(0, len(places) - 1, _BLOCK):
        block = slice(first, first + _BLOCK + 1)
        pieces, slopes = _refine(arm, sampler, validity, start, places[block], stop[block])
        blocks.append(pieces.thinned() if len(places) > _BLOCK + 1 else pieces)
        start = pieces.values[:, -1]
        knots += len(pieces.widths)
        check_size(knots)
    path = _joined(blocks) if len(blocks) > 1 else pieces.path(slopes)
    _check_between_knots(arm, path.spline, path.places, validity)
    if found := first_collision(arm, path.spline, validity):
        place = float(np.interp(found[0], path.spline.breaks, path.places))
        raise Impassable(place, str(found[1])) from found[1]
    return path


def fit_joint_curve(arm: Arm, curve: Piecewise, places: Array, stop: Mask) -> JointPath:
    """Fit a curve in joint space as `fit` does, which gives it the tool's way as parameter."""

    def sampler(places: Array, _: Array) -> tuple[Array, Array]:
        qs = curve(places)[0].T
        poses = arm.forward_many(qs)
        poses[1:, 3] = poses[0, 3] + np.cumsum(arm._turns(qs, poses))
        return poses, qs

    try:
        return fit(arm, sampler, curve(places[:1])[0][:, 0], places, stop)
    except Impassable as refusal:
        point = arm.forward(curve(np.array([refusal.place]))[0][:, 0])[:3]
        raise Impassable(refusal.place, f"at {show(point)}, {refusal}") from refusal


def without_slivers(places: Array, stop: Mask) -> tuple[Array, Mask]:
    """Drop the knots that begin a piece much narrower than its neighbours, except by a stop.

    A sliver between two pieces would act as a kink in the spline's curvature.
    """
    widths = steps(places)
    kept = np.ones(len(places), bool)
    kept[1:-2] = widths[1:-1] >= _SLIVER * np.minimum(widths[:-2], widths[2:])
    kept[:-1] |= stop[:-1] | stop[1:]
    return places[kept], stop[kept]


def check_size(knots: float) -> None:
    """Raise InputError if a path would need more than `MAX_KNOTS`."""
    if knots > MAX_KNOTS:
        raise InputError(f"the path is too long: it needs more than {MAX_KNOTS:,} knots")


def _refine(
    arm: Arm, sampler: Sampler, validity: Validity, start: Array, places: Array, stop: Mask
) -> tuple[_Pieces, tuple[Array, Array]]:
    """The rounds of the fit, for one block: its pieces, and the spline's slopes on them."""
    for round_ in range(_ROUNDS):
        samples = np.empty(2 * len(places) - 1)
        samples[::2], samples[1::2] = places, (places[:-1] + places[1:]) / 2
        poses, qs = _sample(sampler, validity, samples, start)
        if np.abs(qs[0] - start) @ arm._levers > _START_MISS * _TOLERANCE:
            raise Impassable(samples[0], "the arm is at a singularity; leave it with a joint move")
        qs[0] = start
        pieces, share = _measure(arm, places, stop, poses, qs)
        leaving, arriving = pieces.slopes()
        # Hermite's cubic at the middle samples: the chord, plus a swerve due to the end slopes.
        rises = steps(pieces.values)
        swerve = (1 - share) * (leaving * pieces.widths - rises)
        swerve -= share * (arriving * pieces.widths - rises)
        middles = pieces.values[:, :-1] + share * (rises + (1 - share) * swerve)
        errors = arm._levers @ np.abs(middles - qs[1::2].T) / _TOLERANCE
        # A joint that jumps within a piece leaves the middle sample at one end, telling nothing.
        blind = (np.abs(share - 0.5) > _LOPSIDED) & (pieces.widths > _TOLERANCE)
        errors[blind] = np.maximum(errors[blind], _LOPSIDED_ERROR)
        if errors.max() <= 1:
            return pieces, (leaving, arriving)
        stuck = (errors > 1) & (steps(places) < _NARROWEST)
        if stuck.any() or round_ == _ROUNDS - 1 or len(places) > _MOST_GROWTH * _BLOCK:
            break
        counts = 1 + (errors > _HALVE_ABOVE).astype(np.intp) + (errors > _THIRDS_ABOVE)
        places, parents = subdivide(places, counts)
        stop = np.append(stop[parents] & (np.diff(parents, prepend=-1) > 0), stop[-1])
    worst = pieces.places[np.argmax(errors)]
    raise Impassable(worst, "the path crosses a singularity, where a joint would have to jump")


def _sample(
    sampler: Sampler, validity: Validity, places: Array, start: Array
) -> tuple[Array, Array]:
    """The poses and joint values at these places, or Impassable at the first that is invalid."""
    try:
        try:
            poses, qs = sampler(places, start)
        except OffPath as lost:
            if lost.index:  # a limit may come first
                validity.check(*sampler(places[: lost.index], start)[::-1])
            raise
        validity.check(qs, poses)
    except OffPath as refusal:
        raise Impassable(places[refusal.index], str(refusal)) from refusal
    return poses, qs


def _measure(arm: Arm, places: Array, stop: Mask, poses: Array, qs: Array) -> tuple[_Pieces, Array]:
    """The pieces between every other sample, and how far along each its middle sample is.

    The length between two samples is (tool^4 + joints^4)^(1/4). Here `tool` is the tool's distance,
    with its turn counted at `YAW_RADIUS`, and `joints` is the joints' distance at their levers,
    times `_JOINT_WEIGHT`. The fourth powers let the larger of the two decide almost alone.
    """

    def lengths(step: int) -> tuple[Array, Array, Array]:
        moved, q = poses[step::step] - poses[:-step:step], qs[::step]
        travel, turn = norms(moved[:, :3]), norms(moved[:, 3:]) * (YAW_RADIUS * arm.has_yaw)
        joints = norms((q[1:] - q[:-1]) * (_JOINT_WEIGHT * arm._levers))
        tool, joints = travel * travel + turn * turn, joints * joints
        return (
            np.maximum(np.sqrt(np.sqrt(tool * tool + joints * joints)), _LEAST_LENGTH),
            travel,
            turn,
        )

    def arcs(halves: Array, chords: Array) -> Array:
        """Richardson's extrapolation from chords to the arc."""
        return (4 * (halves[::2] + halves[1::2]) - chords) / 3

    (halves, half_travel, half_turn), (chords, travel, _) = lengths(1), lengths(2)
    widths = arcs(halves, chords)
    share = halves[::2] / (halves[::2] + halves[1::2])
    slopes = steps(qs.T)
    early, late = slopes[:, ::2] / (share * widths), slopes[:, 1::2] / ((1 - share) * widths)
    pace, turning = half_travel / halves, half_turn / (YAW_RADIUS * halves)
    pieces = _Pieces(
        places,
        stop,
        np.ascontiguousarray(qs[::2].T),
        widths,
        early - share * (late - early),
        late + (1 - share) * (late - early),
        arcs(half_travel, travel),
        np.maximum(pace[::2], pace[1::2]),
        np.maximum(turning[::2], turning[1::2]),
    )
    return pieces, share


def _joined(blocks: list[_Pieces]) -> JointPath:
    """One spline. It empties `blocks` as it grows, so that a long path is never held twice."""
    end = count = sum(len(block.widths) for block in blocks)
    breaks, places = np.zeros((2, count + 1))
    pace, turning = np.empty((2, count))
    coefficients, stop = np.empty((4, len(blocks[0].values), count)), np.empty(count + 1, bool)
    length, after = 0.0, list[_Pieces]()
    while blocks:
        block = blocks.pop()
        start, skip = end - len(block.widths), len(blocks[-1].widths) if blocks else 0
        # A knot's influence dies away within 32 others, so the neighbours settle a block's slopes.
        leaving, arriving = _in_a_row([*blocks[-1:], block, *after]).slopes()
        inner = slice(skip, skip + len(block.widths))
        part = block.path((leaving[:, inner], arriving[:, inner]))
        coefficients[..., start:end] = part.spline.coefficients
        breaks[start + 1 : end + 1] = block.widths
        places[start : end + 1], stop[start : end + 1] = block.places, block.stop
        pace[start:end], turning[start:end] = block.pace, block.turning
        length, after, end = length + part.length, [block], start
    spline = Piecewise(np.cumsum(breaks, out=breaks), coefficients)
    return JointPath(spline, places, stop, pace, turning, length)


def _in_a_row(blocks: list[_Pieces]) -> _Pieces:
    """Successive blocks as one, with the knot that two of them share kept once."""
    joined = {}
    for name in _Pieces.__dataclass_fields__:
        parts = [getattr(block, name) for block in blocks]
        if name in ("places", "stop", "values"):
            parts[1:] = [part[..., 1:] for part in parts[1:]]
        joined[name] = np.concatenate(parts, axis=-1)
    return _Pieces(**joined)


def _check_between_knots(arm: Arm, spline: Piecewise, places: Array, validity: Validity) -> None:
    """Look closely at the pieces near a bound, and raise Impassable if one passes it.

    A joint or the tool may turn round beyond its bound between two samples.
    """
    widths = steps(spline.breaks)
    for first in range(0, spline.count, _BLOCK):
        block = spline.part(first, first + _BLOCK)
        near = _near_range(block, validity) | _near_box(arm, block, validity)
        suspects = first + np.flatnonzero(near)
        if not len(suspects):
            continue
        inside = spline.breaks[suspects, None] + widths[suspects, None] * np.linspace(
            0, 1, _CLOSE_LOOK
        )
        try:  # the spline's ripple is no fault of the path
            validity.check(spline(inside.ravel())[0].T, tolerance=RIPPLE)
        except OffPath as refusal:
            raise Impassable(
                places[suspects[refusal.index // _CLOSE_LOOK]], str(refusal)
            ) from refusal


def _near_range(spline: Piecewise, validity: Validity) -> Mask:
    """The pieces in which a joint could reach an end of its range."""
    start, (c1, c2, c3) = spline.coefficients[0], np.abs(spline.coefficients[1:])
    width = steps(spline.breaks)
    room = np.minimum(start - validity.lower[:, None], validity.upper[:, None] - start)
    near: Mask = ((c1 + (c2 + c3 * width) * width) * width > room + OVERSHOOT).any(axis=0)
    return near


def _near_box(arm: Arm, spline: Piecewise, validity: Validity) -> Mask:
    """The pieces that are nearer to a side of the box than their bend could make up."""
    if validity.box is None:
        return np.zeros(spline.count, bool)
    places = spline.breaks[:-1] + steps(spline.breaks) * np.array([[0.0], [0.5], [1.0]])
    points = arm.forward_many(spline(places.ravel())[0].T)[:, :3].reshape(3, -1, 3)
    bend = np.abs(points[0] - 2 * points[1] + points[2])
    room = np.minimum(points - validity.box[0], validity.box[1] - points).min(axis=0)
    near: Mask = (bend > room + OVERSHOOT).any(axis=1)
    return near
