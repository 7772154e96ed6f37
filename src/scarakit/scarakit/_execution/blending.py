"""Carries a blend from a move that is under way into one that has only now been asked for.

Every plan ends at rest. So the last moves are planned again with the new one after them. Before the
corner, the two plans run along one path at nearly one speed; there the track fades from the old to
the new. If the arm has passed all such places, it stops at the corner as it was going to.

1. `_window` chooses the last moves, and they are planned again with the new part.
2. If the arm has not begun them, the new plan simply replaces the old.
3. Otherwise `_matches` finds points of the track that the new plan passes too, and when it does.
4. `_fade` mixes the two plans around such a point, and checks the mix against the limits. The mixed
   points are called a *bridge*.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._errors import Unreachable
from scarakit._execution.parts import Part
from scarakit._geometry import Array
from scarakit._limits.limits import constraints_of
from scarakit._motion.moves import JointMove, Move, PathMove, Program, SetOutput, Tool, Travel
from scarakit._motion.planner import plan_block
from scarakit._motion.recorded import recorded
from scarakit._motion.trajectory import Trajectory
from scarakit._sources.track import SPACING, Span, Track, point_of, times_of

# How far back to plan again, in turn: at least so many moves, and seconds.
_WINDOWS = (2, 0.3), (5, 1.5)
_MOST_MOVES = 1000  # that are planned again, which bounds the time that a blend takes to plan
# The points of the track that are compared with the new plan, and the best of them at which a fade
# is tried. More find a blend more often, but take time while the arm moves on.
_PLACES, _BEST_PLACES = 48, 3
_HALF_FADES = 15, 50  # points, tried in turn; a short fade fits later, and a long one is gentler
_NEWTON_STEPS = 3  # few are needed, as the guess is close
_LONGEST_STEP = 0.02  # s, of one Newton step, which would be huge where the plan nearly stands
_SAME_PATH = 5e-6  # m between the plans at the fade's middle, within which they share a path
_WIDEST = 3e-4  # m between them at its ends; the chord is then within a micrometre of the path
_SAME_SPEED = 1e-3  # m/s, within which the later of two places is the better
_PLAN_EXCESS = 0.005  # the share of a limit by which a plan itself may pass it
_MARGIN = 3  # points on either side of a bridge, for its third differences
_POINT_ROUNDING = 1e-6  # of a point, so that rounding does not put a time at the point before
_SAME_TIME = 1e-9  # s by which two times may differ through rounding alone
_TINY = 1e-30  # (m/s)^2; keeps a quotient finite where the plan stands


class Seam(NamedTuple):
    """The new end of a track: after the point `keep`, it has these spans, and these parts."""

    keep: int
    spans: tuple[Span, ...]
    parts: tuple[Part, ...]


class _Tail(NamedTuple):
    """A part's moves since its last stop, and the joint values at which they start."""

    part: Part
    first: int
    q: Array

    @property
    def moves(self) -> Sequence[Move]:
        """The part's moves, from number `first` on."""
        return self.part.block.program.moves[self.first :]


def blended(track: Track, parts: Sequence[Part], new: Part, earliest: int) -> Seam | None:
    """Return the seam that blends the track's last moves into the part `new`.

    Nothing up to the point `earliest` changes. Returns None where no blend is asked for, the blend
    would pass a limit, or it is too late for one.
    """
    leading = next(_acting(new.block.program.moves), None)
    if not (new.planned and isinstance(leading, PathMove | JointMove)):
        return None
    for least_moves, seconds in _WINDOWS:
        tails, from_rest = _window(parts, least_moves, seconds)
        if not tails:
            return None
        moves = [_with_program_speeds(m, t.part.block.program) for t in tails for m in t.moves]
        program = replace(new.block.program, moves=[*moves, *new.block.program.moves])
        try:
            plan = plan_block(new.plan.arm, program, tails[0].q, new.reserve, whole=False)
        except Unreachable:  # the rounded corner passes a limit, where the sharp one does not
            return None
        old = np.concatenate([tail.part.times[tail.first : -1] for tail in tails])
        if from_rest and int(old[0] / SPACING + _POINT_ROUNDING) >= earliest:
            keep = int(old[0] / SPACING + _POINT_ROUNDING)
            spans: tuple[Span, ...] = (_span(plan, old[0]),)
        elif fade := _fade(track, plan, old, earliest, new.reserve, from_rest=from_rest):
            keep, spans = fade
        elif from_rest:
            return None
        else:
            continue
        return Seam(keep, spans, _with_times(parts, tails, new, keep, spans[-1]))
    return None


def keeps_limits(arm: Arm, points: Array, reserve: float) -> bool:
    """Return whether these points, (n, joints), leave the feedback half of its reserve.

    Velocity, acceleration and jerk are the finite differences of the points, `SPACING` apart.
    """
    velocity, acceleration, jerk = (np.diff(points, n, axis=0) / SPACING**n for n in (1, 2, 3))
    derivatives = points[1:-1], (velocity[:-1] + velocity[1:]) / 2, acceleration, jerk
    most = 1 - reserve / 2 if reserve else 1 + _PLAN_EXCESS
    return all(each.shares(derivatives).max() <= most for each in constraints_of(arm))


def bridge(arm: Arm, first: int, points: Array) -> Span:
    """Make a span of explicit points, (n, joints), the first of which has the number `first`."""
    plan = recorded(arm, times_of(0, len(points)), points)
    return Span(plan, first * SPACING, first + len(points) - 1)


def _acting(moves: Sequence[Move]) -> Iterator[Move]:
    """Leave out the moves that only switch an output, as they do not break a blend."""
    return (move for move in moves if not isinstance(move, Tool | SetOutput))


def _with_program_speeds(move: Move, program: Program) -> Move:
    """The move with its program's speeds, as it is to run among those of another."""
    if not isinstance(move, Travel):
        return move
    speed, turning = move.speed or program.speed, move.yaw_speed or program.yaw_speed
    return replace(move, speed=speed, yaw_speed=turning)


def _window(parts: Sequence[Part], least_moves: int, seconds: float) -> tuple[list[_Tail], bool]:
    """The last moves that blend into each other, and whether the arm stands before the first."""
    tails: list[_Tail] = []
    travels = count = 0
    for part in reversed(parts):
        last = next(_acting(part.block.program.moves[::-1]), None)
        blends = getattr(last, "blend", 0) or getattr(last, "tolerance", 0)
        if part.clock or not part.planned or (last and not blends):
            break
        tails.insert(0, tail := _tail(part))
        travels, count = travels + len([*_acting(tail.moves)]), count + len(tail.moves)
        if count > _MOST_MOVES:
            break
        if last and (tail.first or not part.blended):
            return tails, True
        if last and travels >= least_moves and parts[-1].ends - part.times[0] >= seconds:
            return tails, False
    return tails * (travels > 1 and count <= _MOST_MOVES), False


def _tail(part: Part) -> _Tail:
    """Return a part's moves from the last one that starts at rest."""
    plan = part.plan
    for stop in plan._begins[-2:0:-1].tolist():
        index = int(plan.start_times.searchsorted(stop - _SAME_TIME))
        if index < len(plan.start_times) and plan.start_times[index] < stop + _SAME_TIME:
            return _Tail(part, index, plan._positions(np.array([stop]))[0])
    return _Tail(part, 0, plan._start)


def _span(plan: Trajectory, shift: float) -> Span:
    return Span(plan, float(shift), point_of(plan.duration + shift))


def _fade(
    track: Track, plan: Trajectory, old: Array, earliest: int, reserve: float, *, from_rest: bool
) -> tuple[int, tuple[Span, ...]] | None:
    """Return the point at which the track leaves its old plan for this one, and the new spans.

    `old` are the times on the track at which the plan's first moves start. As u goes from 0 to 1:

        q = q_old + (q_new - q_old) (10 u^3 - 15 u^4 + 6 u^5)

    That weight is the minimum-jerk quintic. Its first two derivatives are 0 at both ends, so
    velocity and acceleration stay continuous. Returns None if no fade keeps the limits.
    """
    arm, new = plan.arm, plan.start_times[: len(old)]
    # A plan that starts at rest in the middle of a stroke has no true times until its second move.
    trusted = old[0] if from_rest else old[min(np.searchsorted(old, old[0], "right"), len(old) - 1)]
    for half in _HALF_FADES:
        lowest = max(earliest + _MARGIN, point_of(trusted)) + half
        if lowest >= track.rest:
            return None
        middles = np.unique(np.linspace(lowest, track.rest, _PLACES).astype(int))
        moves = np.searchsorted(old, middles * SPACING, side="right") - 1
        guesses = new[moves] + middles * SPACING - old[moves]
        for middle, shift in _matches(track, plan, middles, guesses):
            times = times_of(middle - half - _MARGIN, 2 * (half + _MARGIN) + 1)
            before, after = track.positions(times), plan._positions(times - shift)
            u = np.clip((np.arange(len(times)) - _MARGIN) / (2 * half), 0, 1)[:, None]
            points = before + (after - before) * u**3 * (10 - 15 * u + 6 * u * u)
            near = (np.abs(after - before) @ arm._levers).max() < _WIDEST
            if near and times[-1] - shift < plan.duration and keeps_limits(arm, points, reserve):
                keep = middle - half
                return keep, (bridge(arm, keep, points[_MARGIN:-_MARGIN]), _span(plan, shift))
    return None


def _matches(
    track: Track, plan: Trajectory, middles: Array, times: Array
) -> Iterator[tuple[int, float]]:
    """Yield the best of these points that the plan passes too, each with the plan's shift in s.

    `times` are guesses of when the plan p passes each point's joint values q. Gauss-Newton steps on
    |q - p(t)|^2 improve them, with each joint scaled by its lever to metres at the tool:

        t <- t + p'(t) . (q - p(t)) / |p'(t)|^2

    The best points are those at which the two velocities differ least.
    """
    levers, track_times = plan.arm._levers, middles * SPACING
    q = track.positions(track_times)
    velocity = (track.positions(track_times + SPACING) - track.positions(track_times - SPACING)) / (
        2 * SPACING
    )
    for _ in range(_NEWTON_STEPS):
        there = plan.sample(times)
        slope, gap = there.velocities * levers, (q - there.positions) * levers
        step = (slope * gap).sum(axis=1) / ((slope * slope).sum(axis=1) + _TINY)
        times = times + step.clip(-_LONGEST_STEP, _LONGEST_STEP)
    there = plan.sample(times)
    mismatch = np.maximum(np.abs(there.velocities - velocity) @ levers, _SAME_SPEED)
    found = np.flatnonzero(np.abs(q - there.positions) @ levers < _SAME_PATH)[::-1]
    for place in found[np.argsort(mismatch[found], kind="stable")[:_BEST_PLACES]]:
        yield int(middles[place]), float(track_times[place] - times[place])


def _with_times(
    parts: Sequence[Part], tails: Sequence[_Tail], new: Part, keep: int, span: Span
) -> tuple[Part, ...]:
    """The parts, with the new plan's times for all that comes after the point `keep`."""
    plan, since = span.trajectory, keep * SPACING
    times = np.maximum(np.append(plan.start_times, plan.duration) + span.shift, since)
    retimed = []
    for part, first, _ in tails:
        count, starts = len(part.times) - first, part.times.copy()
        starts[first:] = np.where(starts[first:] <= since, starts[first:], times[:count])
        retimed.append(replace(part, times=starts))
        times = times[count - 1 :]
    return (*parts[: -len(tails)], *retimed, replace(new, times=times, blended=True))
