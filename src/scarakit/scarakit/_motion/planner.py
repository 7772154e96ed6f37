"""Plans a whole program, and checks all of it, before anything moves."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import islice, takewhile

import numpy as np

from scarakit._arm.arm import Arm, HasArm, checked_arm
from scarakit._arm.equipment import BARE, NO_TOOL
from scarakit._arm.wiring import TOOL
from scarakit._errors import InputError, Unreachable
from scarakit._geometry import Array, Vector, rpy_from_rotation, show, steps
from scarakit._limits.limits import Limits, limits_of
from scarakit._limits.validity import collision_in
from scarakit._motion.blends import round_corners
from scarakit._motion.branches import Branches, Standing
from scarakit._motion.checks import checked_number
from scarakit._motion.chords import is_blocked
from scarakit._motion.cues import check_setting
from scarakit._motion.curves import NO_LENGTH
from scarakit._motion.fitting import Impassable
from scarakit._motion.joining import Section, joined, joint_section, section_along
from scarakit._motion.jumps import LEVEL, jump_legs, level_ways
from scarakit._motion.legs import fit_course, joint_leg, still
from scarakit._motion.listing import Listing, has_logic
from scarakit._motion.memory import recaller
from scarakit._motion.moves import (
    MAX_MOVES,
    MOST_RESERVE,
    Carry,
    Go,
    JointMove,
    Joints,
    Jump,
    Move,
    PathMove,
    Payload,
    Program,
    SetOutput,
    Tool,
    UseTool,
    Wait,
    place_of,
)
from scarakit._motion.postures import Posture, other_postures
from scarakit._motion.shapes.line import Line
from scarakit._motion.shapes.pen import Pen
from scarakit._motion.speeds import Speeds, speeds_of
from scarakit._motion.targets import goal_of, solve, target_of, within_limits
from scarakit._motion.timeline import MAX_DURATION, Timeline
from scarakit._motion.trajectory import Trajectory

_CROSSING_SAMPLES = 129  # points of a jump's crossing at which the tool's height is checked
_MOVES_TRIED = 5000  # in all, in the search for one posture, which bounds the time that it takes


def plan(
    arm: Arm | HasArm,
    program: Program | Iterable[Move],
    *,
    start: Vector | None = None,
    reserve: float = 0.0,
    progress: Callable[[float], None] | None = None,
) -> Trajectory:
    """Turn a program into a motion that keeps within an arm's or a cell's limits.

    The whole path is checked before anything moves. Of a program that reads inputs, every branch is
    checked; the result is one way through it, and a note says which.

    Args:
        arm: The arm, or a cell or anything else that has one.
        program: A ``Program``, or just its moves.
        start: The joint values at which the arm stands, in rad and m. By default they are the
            program's ``start``, or else the arm's ``home``.
        reserve: The share of each limit to leave unused, from 0 to 0.9. A controller needs some to
            correct its errors with.
        progress: A function that is called with the share of the work that is done, from 0 to 1.

    Returns:
        The trajectory, which starts and ends at rest.

    Raises:
        InputError: A move or an argument is malformed, or the program is too long.
        Unreachable: The arm cannot make a move. The message names the move, and says why.

    Example:
        >>> arm = scarakit.Scara.load()
        >>> moves = [scarakit.Go([0.3, 0.0, 0.1]), scarakit.Line([0.3, 0.1, 0.1], speed=0.2)]
        >>> trajectory = scarakit.plan(arm, moves)
        >>> end = trajectory.sample([trajectory.duration]).positions[0]
        >>> round(arm.forward(end).y, 3)
        0.1
    """
    arm, program = checked_arm(arm), checked_program(program)
    if start is None and program.start is not None:
        start = within_limits(arm, arm._joint_values(program.start, "the start"), "the start: ")
    first = arm.home if start is None else arm._joint_values(start, "the start")
    reserve = checked_number(reserve, "the reserve", 0, MOST_RESERVE)
    if not has_logic(program):
        return plan_block(arm, program, first, reserve, progress)
    listing, starts = Listing(program, arm._wiring), [Standing(first, arm._setup.load)]
    branches = Branches(arm, listing, starts, partial(plan_block, reserve=reserve, whole=False))
    trajectory = plan_block(arm, branches.assumed_program(), first, reserve, progress)
    trajectory._assumed_from = program
    return trajectory


def checked_program(program: Program | Iterable[Move]) -> Program:
    """Return a program or a list of moves as a Program. Raises InputError for anything else."""
    if not isinstance(program, Program | Iterable):
        raise InputError(f"a plan needs a Program or a list of moves, got {program!r:.60}")
    if not isinstance(program, Program):
        program = Program(list(program))
    if len(program.moves) > MAX_MOVES:
        raise InputError(f"the program has more than the limit of {MAX_MOVES:,} moves")
    return program


def plan_block(
    arm: Arm,
    program: Program,
    start: Array,
    reserve: float,
    progress: Callable[[float], None] | None = None,
    *,
    whole: bool = True,
) -> Trajectory:
    """Plan moves that read no input. Unless they are a `whole` program, their end gets no notes."""
    limits = limits_of(arm, reserve)
    postures: dict[int, Posture] = {}
    while True:
        planner = _Planner(Timeline(arm, program, start, limits), progress, postures)
        try:
            return planner.run(whole=whole)
        except Unreachable:
            if not planner.find_posture():
                raise


class _Planner:
    """One attempt to plan a block of moves, in order.

    Consecutive moves along shapes gather in a `Pen`, as one *stroke*. A stroke or a joint move
    becomes a `Section`, which is a path in joint space. Sections that blend into each other gather
    until the arm must stop, and are then timed together.
    """

    def __init__(
        self,
        timeline: Timeline,
        progress: Callable[[float], None] | None,
        postures: dict[int, Posture],
    ):
        self._line, self._moves = timeline, timeline.program.moves
        self._progress = progress or (lambda _: None)
        self._postures = postures  # for the `go` of each index, in place of the nearest
        self._last_go: tuple[int, Go, Array, Arm, Limits] | None = None
        self._q = timeline.q  # where the moves so far end, but for those in the pen
        self._pen: Pen | None = None
        self._sections: list[Section] = []
        self._blend = 0.0  # m; that of the last move

    def run(self, *, whole: bool = True) -> Trajectory:
        """Plan every move. An error is raised again with the place of the move that caused it."""
        line = self._line
        speeds_of(Move(), line.program)  # a fault in these is the program's, and no move's
        try:
            for index, move in enumerate(self._moves):
                if not isinstance(move, PathMove | Tool | SetOutput) or self._board_stops(move):
                    self._finish_stroke()
                    if not self._blends_in(move):
                        self._stop()
                    self._report(index)
                line.index = index
                self._add(move, speeds_of(move, line.program))
            self._stop()
        except (InputError, Unreachable) as error:
            kind = InputError if isinstance(error, InputError) else Unreachable
            raise kind(f"{place_of(self._moves, line.index)}: {error}") from error
        self._progress(1.0)
        return line.trajectory(whole=whole)

    def find_posture(self) -> bool:
        """After a refusal: whether another posture at the last `go` lets the next moves pass."""
        if self._last_go is None or self._last_go[0] in self._postures:
            return False
        index, go, nearest, arm, limits = self._last_go
        after = list(
            takewhile(lambda move: not isinstance(move, JointMove), self._moves[index + 1 :])
        )
        if not index < self._line.index <= index + len(after):
            return False
        trial = replace(self._line.program, moves=after)
        for posture in islice(other_postures(arm, nearest, go), 1 + _MOVES_TRIED // len(after)):
            with contextlib.suppress(Unreachable):
                _Planner(Timeline(arm, trial, posture.q, limits), None, {}).run()
                self._postures[index] = posture
                return True
        return False

    def _report(self, moves_done: float) -> None:
        self._progress(float(moves_done) / len(self._moves))

    def _board_stops(self, move: Move) -> bool:
        """Whether it is a switch for which the cell's board brings the arm to rest."""
        board = self._line.arm._setup.equipment.board
        if board is None or not isinstance(move, Tool | SetOutput):
            return False
        if isinstance(move, Tool):
            return board.stops_for(TOOL)
        return board.stops_for(move.name) and not (move.time or move.distance)

    def _blends_in(self, move: Move) -> bool:
        """A blend leads into a joint move only if that, or the joint move before it, asks."""
        if not (isinstance(move, JointMove) and self._sections and self._sections[-1].blend):
            return False
        before = self._moves[self._sections[-1].moves[-1]]
        return move.blend is not None or isinstance(before, JointMove)

    def _add(self, move: Move, speeds: Speeds) -> None:
        """Plan one move, or add it to what has gathered."""
        line, arm = self._line, self._line.arm
        if isinstance(move, PathMove):
            if self._pen and self._pen.tilts and move.yaw == "tangent":
                self._stop()  # a heading counts from the tool's new direction
            self._pen = self._pen or Pen(arm, self._q)
            self._pen.draw(move, line.index, speeds)
            self._blend = move.blend
        elif isinstance(move, Wait):
            seconds = checked_number(move.seconds, "a wait", 0, MAX_DURATION)
            line.append([still(self._q, seconds)] if seconds else [])
        elif isinstance(move, Joints):
            goal = arm._joint_values(move.to, "the target") + (self._q if move.relative else 0)
            self._joint_move(within_limits(arm, goal), move.blend, speeds, avoid=move.avoid)
        elif isinstance(move, Go):
            goal = goal_of(arm, self._q, move)
            self._last_go = line.index, move, goal, arm, line.limits
            if line.index in self._postures:
                goal, note = self._postures[line.index]
                line.remark(note)
            self._joint_move(goal, move.blend, speeds, avoid=move.avoid)
        elif isinstance(move, Jump):
            self._jump(move, speeds)
        elif isinstance(move, UseTool):
            line.carry(tool=BARE if move.name == NO_TOOL else str(move.name))
        elif isinstance(move, Carry):
            line.carry(part="" if move.name == NO_TOOL else str(move.name))
        elif isinstance(move, Payload):
            line.carry(payload=checked_number(move.mass, "a payload", 0))
        elif isinstance(move, SetOutput):
            check_setting(move, arm._wiring)
        elif not isinstance(move, Tool):
            raise InputError(f"{move!r:.60} is no move")
        if (board := arm._setup.equipment.board) and board.switch_delay and self._board_stops(move):
            line.append([still(self._q, board.switch_delay)])

    def _joint_move(
        self, goal: Array, blend: float | None, speeds: Speeds, *, avoid: bool = False
    ) -> None:
        """Go to the joint values `goal`: straight in joint space, or with `avoid` by a route."""
        line, arm = self._line, self._line.arm
        blend = checked_number(blend or 0.0, "blend", 0)
        if avoid and is_blocked(arm, self._q, goal):
            from scarakit._motion.routes.route import route  # it brings the compiler with it

            to_a_pose = not isinstance(self._moves[line.index], Joints)
            path, goal = route(arm, self._q, goal, speeds, line.limits, any_solution=to_a_pose)
            self._sections.append(section_along(path, line.index, speeds, blend))
            self._q = goal
        elif not (blend or self._sections):
            line.append(joint_leg(arm, self._q, goal, speeds, line.limits))
            self._q = line.q
            return
        elif np.abs(goal - self._q) @ arm._levers >= NO_LENGTH:
            self._sections.append(joint_section(arm, self._q, goal, line.index, speeds, blend))
            self._q = goal
        if not blend:
            self._stop()

    def _jump(self, move: Jump, speeds: Speeds) -> None:
        """Plan a plain jump; or, if that collides and the move asks to `avoid`, a way round."""
        line, q = self._line, self._q
        if move.avoid and not line.arm._scene.is_empty:
            try:  # on a timeline of its own, as a jump may fail after its first part
                trial = Timeline(line.arm, replace(line.program, moves=[move]), q, line.limits)
                _Planner(trial, None, {})._plain_jump(move, speeds)
            except Unreachable as refusal:
                if collision_in(refusal):
                    return self._jump_round(move, speeds)
        return self._plain_jump(move, speeds)

    def _jump_round(self, move: Jump, speeds: Speeds) -> None:
        """Straight up by `clear`, round whatever is in the way, and straight down by as much."""
        line, goal = self._line, goal_of(self._line.arm, self._q, move)
        rise = (move.height if move.clear is None else move.clear) * line.arm.plane[:, 2]
        up, down = (Line((sense * rise).tolist(), relative=True) for sense in (1, -1))
        above = Timeline(
            line.arm._in(line.arm._scene.cleared()),
            replace(line.program, moves=[up]),
            goal,
            line.limits,
        )
        _Planner(above, None, {})._stroke(up, speeds)
        self._stroke(up, speeds)
        self._joint_move(above.q, None, speeds, avoid=True)
        self._stroke(down, speeds)

    def _plain_jump(self, move: Jump, speeds: Speeds) -> None:
        """Up, across and down, with no search for a way round obstacles."""
        line, arm, q = self._line, self._line.arm, self._q
        height = checked_number(move.height, "height", 0)
        clear = height if move.clear is None else checked_number(move.clear, "clear", 0, height)
        target, goal, up = target_of(arm, q, move), goal_of(arm, q, move), arm.plane[:, 2]
        if target.ndim == 2 and arm._slide is None:
            end = [*target[:3, 3], *rpy_from_rotation(target[:3, :3])]
        else:
            end = (target if target.ndim == 1 else np.array(arm.forward(goal))).tolist()
        ends = [list(arm.forward(q)), end]
        top = max(up @ pose[:3] for pose in ends) + height
        tops = [[*(pose[:3] + (top - up @ pose[:3]) * up), *pose[3:]] for pose in ends]
        if arm._slide is None:  # up and down are lines, with a stop at each corner
            self._stroke(Line(tops[0]), speeds)
            self._cross(Go(tops[1], elbow=move.elbow), speeds)
            self._stroke(Line(end), speeds)
            return
        corners = [q, q.copy(), goal.copy(), goal]
        for corner, pose in zip(corners[1:3], tops, strict=True):
            corner[arm._slide] = solve(arm, pose, corner)[arm._slide]
        # A tilted axis leaves the two tops a hair apart; the crossing must not move the slide.
        corners[2][arm._slide] = corners[1][arm._slide]
        line.append(jump_legs(arm, corners, clear, speeds, line.limits))
        self._q = line.q

    def _cross(self, move: Go, speeds: Speeds) -> None:
        """A jump's crossing on an arm without a slide, whose joint moves need not stay level."""
        arm, start = self._line.arm, self._q
        goal = goal_of(arm, start, move)
        way = arm.forward_many(np.linspace(start, goal, _CROSSING_SAMPLES))[:, :3] @ arm.plane
        dip, bulge = way[0, 2] - way[:, 2].min(), way[:, 2].max() - way[0, 2]
        if max(dip, bulge) > LEVEL and arm.elbow(goal) == arm.elbow(start):
            for level in level_ways(arm, start, move.to):
                with contextlib.suppress(Unreachable):
                    return self._stroke(level, speeds)
        if dip > LEVEL:
            raise Unreachable(
                f"the arm cannot cross at the jump's height, and in joint space it would dip by "
                f"{dip * 1000:.3g} mm; add a point on the way"
            )
        if bulge > LEVEL:
            self._line.remark(
                f"it cannot cross at its height, and rises {bulge * 1000:.0f} mm more"
            )
        return self._joint_move(goal, None, speeds)

    def _stroke(self, move: PathMove, speeds: Speeds) -> None:
        """Plan one move along a shape, and stop at its end."""
        self._add(move, speeds)
        self._stop()

    def _stop(self) -> None:
        """Time all that has gathered, so that the arm comes to rest at its end."""
        self._finish_stroke()
        sections, self._sections, line = self._sections, [], self._line
        if sections:
            section = sections.pop() if len(sections) == 1 else joined(line.arm, sections)
            line.time(section, partial(self._report_timing, int(section.moves[-1])))
            self._q = line.q

    def _report_timing(self, last: int, index: int) -> None:
        self._report((index + last) / 2)  # fitting counted as the first half

    def _finish_stroke(self) -> None:
        """Round the corners of the pen's stroke, and fit a path in joint space to it."""
        pen, self._pen, line = self._pen, None, self._line
        if pen is None or (stroke := pen.stroke()) is None:
            return
        tilts = pen.tilts
        recalled = recaller(line.arm, line.limits, self._q, pen.numbers())
        del pen  # of a long drawing, each of these is large
        course = round_corners(stroke, float((line.limits.joints.jerk * line.arm._levers).min()))
        del stroke
        first, last = course.move[[0, -1]].tolist()

        def report(share: float) -> None:
            """Report the progress of the fit, which counts as the first half of the work."""
            self._report(first + share * (last - first) / 2)

        try:
            path = recalled(lambda: fit_course(line.arm, course, tilts, self._q, report))
        except Impassable as refusal:
            place = np.array([refusal.place])
            line.index = int(course.move[course.span_at(place)[0]])
            raise Unreachable(f"at {show(course.poses(place)[0, :3])}, {refusal}") from refusal
        last_spans = np.append(steps(course.move), 1).nonzero()[0]
        ends = np.interp(course.marks[last_spans + 1], path.places, path.spline.breaks)
        speeds = course.speeds_between(path.places)
        self._sections.append(Section(path, speeds, course.move[last_spans], ends, self._blend))
        self._q = path.spline.last
