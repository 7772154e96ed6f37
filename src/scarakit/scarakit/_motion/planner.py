"""Plans a whole program, and checks all of it, before anything moves."""

from __future__ import annotations

import cmath
import contextlib
import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._errors import InputError, Unreachable
from scarakit._geometry import TURN, Array, Indices, Vector, show
from scarakit._limits.constraints import Rates
from scarakit._limits.validity import Validity
from scarakit._motion.blends import round_corners
from scarakit._motion.checks import checked_number, checked_point
from scarakit._motion.fitting import Impassable, JointPath
from scarakit._motion.jumps import jump_legs
from scarakit._motion.legs import Leg, fit_course, joint_leg, still, timed_legs
from scarakit._motion.moves import (
    MAX_MOVES,
    Go,
    Joints,
    Jump,
    Line,
    Move,
    PathMove,
    Program,
    Spline,
    Tool,
    Wait,
    place_of,
)
from scarakit._motion.shapes import Pen
from scarakit._motion.speeds import Speeds, speeds_of
from scarakit._motion.trajectory import Trajectory

MAX_DURATION = 100 * 3600.0
_ROUNDING = 1e-9  # rad or m by which a typed joint value may pass its limit
_LEVEL = 1e-5  # m by which a jump's crossing may leave its height
_CROSSING_SAMPLES = 129
_LEAST_PACE = 1e-3  # a pace below this is a turn on the spot, which has no speed to lose


def plan(
    arm: Arm,
    program: Program | Iterable[Move],
    *,
    start: Vector | None = None,
    reserve: float = 0.0,
    progress: Callable[[float], None] | None = None,
) -> Trajectory:
    """Time a program within the arm's limits, or raise Unreachable, naming the place.

    `start` is where the arm stands, and overrides the program's. `reserve` is the share of each
    joint's speed, acceleration and jerk to leave unused. `progress` is called with 0 to 1.
    """
    if not isinstance(program, Program | Iterable):
        raise InputError(f"a plan needs a Program or a list of moves, got {program!r:.60}")
    if not isinstance(program, Program):
        program = Program(list(program))
    if len(program.moves) > MAX_MOVES:
        raise InputError(f"the program has more than the limit of {MAX_MOVES:,} moves")
    if start is None and program.start is not None:
        start = _within_limits(arm, arm._joint_values(program.start, "the start"), "the start: ")
    first = arm.home if start is None else arm._joint_values(start, "the start")
    rates = Rates.of(arm, checked_number(reserve, "the reserve", 0, 0.9))
    return _Planner(arm, program, first, rates, progress or (lambda _: None)).run()


def _within_limits(arm: Arm, q: Array, prefix: str = "") -> Array:
    outside = np.flatnonzero((q < arm.lower - _ROUNDING) | (q > arm.upper + _ROUNDING))
    if len(outside):
        raise Unreachable(prefix + arm._limit_passed(int(outside[0]), q[outside[0]]))
    return np.clip(q, arm.lower, arm.upper)


def _round_the_base(
    arm: Arm, q: Array, start: Array, end: Array, to: Sequence[float]
) -> list[Spline]:
    """Level curves about the first turning joint: the short way round, and the long way."""
    first = next((joint for joint in arm._chain.joints.values() if joint.turns), None)
    pivot = complex(
        *(arm._chain.forward(q, first.child if first else arm.base)[:3, 3] @ arm.plane)[:2]
    )
    a, b = complex(*start[:2]) - pivot, complex(*end[:2]) - pivot
    short, shares = cmath.phase(b * a.conjugate()), np.linspace(0, 1, 9)[1:-1]
    curves = []
    for angle in (short, short - math.copysign(TURN, short)):
        radii = abs(a) + (abs(b) - abs(a)) * shares
        flat = pivot + radii * np.exp(1j * (cmath.phase(a) + angle * shares))
        points = np.column_stack([flat.real, flat.imag, start[2] + 0 * shares]) @ arm.plane.T
        curves.append(Spline([*points.tolist(), to]))
    return curves


class _Planner:
    def __init__(
        self, arm: Arm, program: Program, q: Array, rates: Rates, progress: Callable[[float], None]
    ):
        self._arm, self._program, self._rates, self._progress = arm, program, rates, progress
        self._start = self._q = q
        self._outside = Validity(arm, q).violation
        self._moves = program.moves
        self._legs: list[Leg] = []
        self._time = 0.0
        self._ends = np.zeros(len(self._moves))  # when each move is over
        self._slowed: list[tuple[float, int, Array]] = []
        self._remarks: dict[str, str] = {}  # the first note on each topic
        self._pen: Pen | None = None
        self._index = 0  # of the move that an error is about

    def run(self) -> Trajectory:
        speeds_of(Move(), self._program)  # a fault in these is the program's, and no move's
        try:
            for index, move in enumerate(self._moves):
                if not isinstance(move, PathMove | Tool):
                    self._finish_stroke()
                    self._report(index)
                self._index = index
                self._add(move, speeds_of(move, self._program))
            self._finish_stroke()
        except (InputError, Unreachable) as error:
            kind = InputError if isinstance(error, InputError) else Unreachable
            raise kind(f"{place_of(self._moves, self._index)}: {error}") from error
        self._progress(1.0)
        times = np.maximum.accumulate(np.append(0.0, self._ends))
        legs = self._legs or [still(self._start, 0.0)]
        return Trajectory(self._arm, self._program, legs, times, self._notes())

    def _report(self, moves_done: float) -> None:
        self._progress(float(moves_done) / len(self._moves))

    def _add(self, move: Move, speed: Speeds) -> None:
        arm = self._arm
        if isinstance(move, PathMove):
            self._pen = self._pen or Pen(arm, arm.forward(self._q))
            self._pen.draw(move, self._index, speed)
        elif isinstance(move, Wait):
            seconds = checked_number(move.seconds, "a wait", 0, MAX_DURATION)
            self._append([still(self._q, seconds)] if seconds else [])
        elif isinstance(move, Joints):
            goal = arm._joint_values(move.to, "the target") + (self._q if move.relative else 0)
            self._append(joint_leg(arm, self._q, _within_limits(arm, goal), speed, self._rates))
        elif isinstance(move, Go):
            goal = self._goal(move)
            self._append(joint_leg(arm, self._q, goal, speed, self._rates))
        elif isinstance(move, Jump):
            self._jump(move, speed)
        elif not isinstance(move, Tool):
            raise InputError(f"{move!r:.60} is no move")

    def _append(self, legs: Sequence[Leg]) -> None:
        for leg in legs:
            self._legs.append(leg)
            if leg.slowed_to:
                self._slowed.append((leg.slowed_to, self._index, self._q))
            self._time += leg.duration
            self._q = leg.end
            if leg.length and self._outside:
                self._outside = Validity(self._arm, self._q).violation
                if self._outside:
                    raise Unreachable(f"the arm must first move back inside: {self._outside}")
        self._ends[self._index] = self._time
        if self._time > MAX_DURATION:
            raise InputError(
                f"the program lasts longer than the limit of {MAX_DURATION / 3600:g} h"
            )

    def _target(self, move: Go | Jump) -> Array:
        here = np.array(self._arm.forward(self._q))
        given = np.array(checked_point(move.to, "the target", 3, 4))
        here[: len(given)] = given + (here[: len(given)] if move.relative else 0)
        return here

    def _goal(self, move: Go | Jump) -> Array:
        """A relative yaw is turned in full, not the short way round."""
        arm, target = self._arm, self._target(move)
        goal = self._solve(target, move.elbow)
        if move.relative and len(move.to) == 4 and arm._wrist is not None:
            step = np.eye(len(goal))[arm._wrist]
            now, turned = arm.forward_many([goal, goal + TURN * step])[:, 3]
            goal = _within_limits(
                arm, goal + TURN * step * round((target[3] - now) / (turned - now))
            )
        return goal

    def _solve(self, pose: Array, elbow: str | None, seed: Array | None = None) -> Array:
        arm, seed = self._arm, self._q if seed is None else seed
        try:
            return arm.inverse(pose, seed, elbow or arm.elbow(seed) or None)
        except Unreachable as refusal:
            others = [] if elbow else arm.inverse_all(pose, seed)
            hint = f"; 'elbow: {others[0].elbow}' would reach it" if others else ""
            raise Unreachable(f"{refusal}{hint}") from refusal

    def _jump(self, move: Jump, speed: Speeds) -> None:
        arm = self._arm
        height = checked_number(move.height, "height", 0)
        clear = height if move.clear is None else checked_number(move.clear, "clear", 0, height)
        ends = np.array([arm.forward(self._q), self._target(move)])
        goal = self._goal(move)
        up = np.append(arm.plane[:, 2], 0.0)
        lifts = (ends @ up).max() + height - ends @ up
        tops = ends + lifts[:, None] * up
        if arm._slide is None:  # up and down are lines, with a stop at each corner
            self._stroke(Line(tops[0].tolist()), speed)
            self._cross(Go(tops[1].tolist(), elbow=move.elbow), speed)
            self._stroke(Line(ends[1].tolist()), speed)
            return
        corners = [self._q, self._q.copy(), goal.copy(), goal]
        for corner, top in zip(corners[1:3], tops, strict=True):
            corner[arm._slide] = self._solve(top, None, corner)[arm._slide]
        # A tilted axis leaves the two tops a hair apart; the crossing must not move the slide.
        corners[2][arm._slide] = corners[1][arm._slide]
        self._append(jump_legs(arm, corners, clear, speed, self._rates))

    def _cross(self, move: Go, speed: Speeds) -> None:
        """A jump's crossing on an arm without a slide, whose joint moves need not stay level."""
        arm, start, goal = self._arm, self._q, self._goal(move)
        way = arm.forward_many(np.linspace(start, goal, _CROSSING_SAMPLES))[:, :3] @ arm.plane
        dip, bulge = way[0, 2] - way[:, 2].min(), way[:, 2].max() - way[0, 2]
        if max(dip, bulge) > _LEVEL and arm.elbow(goal) == arm.elbow(start):
            for level in (Line(move.to), *_round_the_base(arm, start, way[0], way[-1], move.to)):
                with contextlib.suppress(Unreachable):
                    return self._stroke(level, speed)
        if dip > _LEVEL:
            raise Unreachable(
                f"the arm cannot cross at the jump's height, and in joint space it would dip by "
                f"{dip * 1000:.3g} mm; add a point on the way"
            )
        if bulge > _LEVEL:
            self._remarks.setdefault(
                "jump",
                f"{place_of(self._moves, self._index)} cannot cross at its height, and rises "
                f"{bulge * 1000:.0f} mm above it",
            )
        return self._add(move, speed)

    def _stroke(self, move: PathMove, speed: Speeds) -> None:
        self._add(move, speed)
        self._finish_stroke()

    def _finish_stroke(self) -> None:
        stroke, self._pen = self._pen.stroke() if self._pen else None, None
        if stroke is None:
            return
        course = round_corners(stroke, float((self._rates.jerk * self._arm._levers).min()))
        del stroke
        first, last = course.move[[0, -1]].tolist()
        try:
            path = fit_course(
                self._arm,
                course,
                self._q,
                lambda share: self._report(first + share * (last - first) / 2),
            )
        except Impassable as refusal:
            place = np.array([refusal.place])
            self._index = int(course.move[course.span_at(place)[0]])
            raise Unreachable(f"at {show(course.poses(place)[0, :3])}, {refusal}") from refusal
        last_spans = np.flatnonzero(np.diff(course.move, append=-1))
        ends = np.interp(course.marks[last_spans + 1], path.places, path.spline.breaks)
        moves = course.move[last_spans]
        ceiling = path.ceiling(*course.speeds_between(path.places))
        del course  # of a long drawing, it is large
        self._time_stroke(path, ceiling, moves, ends)

    def _time_stroke(self, path: JointPath, ceiling: Array, moves: Indices, ends: Array) -> None:
        """`ceiling` is each piece's speed along the path, on which the `moves` have `ends`."""
        for leg, top, own in timed_legs(path, ceiling, self._rates):
            first, last = np.searchsorted(ends, leg.path.breaks[[0, -1]], side="right")
            began = self._time
            self._index = int(moves[max(last - 1, first)])
            self._append([leg])
            inner = first + np.flatnonzero(ends[first:last] < leg.path.end)
            if len(inner):
                self._ends[moves[inner]] = began + leg.timing.place_of(ends[inner])
            allowed = top * path.pace[own]
            slow = np.flatnonzero((np.isfinite(ceiling[own])) & (top < 0.99 * ceiling[own]))
            slow = slow[path.pace[own][slow] > _LEAST_PACE]
            if len(slow):
                worst = slow[np.argmin(allowed[slow])]
                move = moves[np.searchsorted(ends, leg.path.breaks[worst], side="right")]
                self._slowed.append((allowed[worst], int(move), leg.path.coefficients[0, :, worst]))
            self._report((self._index + int(moves[-1])) / 2)  # fitting counted as the first half

    def _notes(self) -> list[str]:
        notes = [*self._program.notes, *self._remarks.values()]
        switches = [move.on for move in self._moves if isinstance(move, Tool)]
        if switches and switches[-1]:
            notes.append("the program ends with the tool on, and it stays on")
        if self._slowed:
            speed, index, q = min(self._slowed, key=lambda found: found[:2])
            notes.append(
                "slowed below the set speed where the joints need it; "
                f"most at {show(self._arm.forward(q)[:3])} in {place_of(self._moves, index)}, "
                f"to {speed:.3g} m/s"
            )
        return notes
