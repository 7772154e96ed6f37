"""Records the model's poses as a program. A point is kept only if the arm can make the move."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._errors import InputError, ScarakitError, Unreachable
from scarakit._geometry import Array, Vector, show
from scarakit._motion.moves import DEFAULT_SPEED
from scarakit._motion.planner import plan
from scarakit._motion.trajectory import Trajectory
from scarakit._programs.load import parse_program
from scarakit._view.lines import INK
from scarakit._view.readout import Readout, digits
from scarakit._view.saving import Saver
from scarakit._view.stage import Stage

MAX_POINTS = 1000

_KINDS = ("go", "line", "jump", "joints")
_SAME_POSE = 5e-3  # rad or m; near full stretch, rounding a point moves the joints this much


class Point(NamedTuple):
    kind: str
    q: Array
    tool: bool  # the tool output once the arm is there
    text: str  # its lines in the program


class Lesson:
    """The points so far. The program has no `start`, so it runs from wherever an arm stands."""

    def __init__(self, arm: Arm):
        self._arm = arm
        self.points: list[Point] = []

    def record(self, q: Array, kind: str, speed: float, height: float, tool: bool) -> None:
        """The first point is always reached in joint space, which works from anywhere."""
        arm, last = self._arm, self.points[-1] if self.points else None
        if len(self.points) >= MAX_POINTS:
            raise InputError(f"a taught program has at most {MAX_POINTS} points")
        if kind not in _KINDS or (last is None and kind != "joints"):
            kind = "go"
        start = last.q if last else arm.home
        text = self._move(q, kind, speed, height)
        try:
            self._check(text, start, q)
        except Unreachable:
            if kind != "go":
                raise
            # A point alone does not say which of a joint's turns is meant, nor survive rounding
            # at the very edge of the reach.
            kind, text = "joints", self._move(q, "joints", speed, height)
            self._check(text, start, q)
        if tool != bool(last and last.tool):
            text += f"  - tool: {str(tool).lower()}\n"
        self.points.append(Point(kind, q.copy(), tool, text))

    def text(self) -> str:
        if not self.points:
            raise InputError("record a point first")
        return "moves:\n" + "".join(point.text for point in self.points)

    def plan(self) -> Trajectory:
        return plan(self._arm, parse_program(self.text(), self._arm))

    def _move(self, q: Array, kind: str, speed: float, height: float) -> str:
        arm = self._arm
        target = _list(q, 9) if kind == "joints" else _list(arm.forward(q)[: 3 + arm.has_yaw], 6)
        keys = [f"to: {target}", f"speed: {speed:.6g}"]
        keys += [f"height: {height:.6g}"] if kind == "jump" else []
        keys += [f"elbow: {arm.elbow(q)}"] if kind in ("go", "jump") and arm.elbow(q) else []
        return f"  - {kind}: {{{', '.join(keys)}}}\n"

    def _check(self, text: str, start: Array, q: Array) -> None:
        program = parse_program("moves:\n" + text, self._arm, source="the move")
        try:
            trajectory = plan(self._arm, program, start=start)
        except Unreachable as error:
            raise Unreachable(str(error).partition(": ")[2]) from error
        end = trajectory.sample([trajectory.duration]).positions[0]
        if np.abs(end - q).max() > _SAME_POSE:
            raise Unreachable(
                f"that move would end with the joints at {show(end, 3)}, as it cannot change the "
                "elbow's side or add a turn; choose go"
            )


class Teacher:
    """A lesson's controls. `pose` gives the model's q, and `play` takes the planned program."""

    def __init__(
        self,
        stage: Stage,
        arm: Arm,
        parent: str,
        folder: Path,
        pose: Callable[[], Array],
        play: Callable[[Trajectory], None],
    ):
        self._stage, self._arm, self._pose = stage, arm, pose
        self._lesson = lesson = Lesson(arm)
        self._parent, self._marks = parent, stage.frame(parent)
        gui = stage.gui
        self._kind = gui.add_dropdown("move", _KINDS, hint="how the tool comes to the point")
        self._speed = gui.add_number("speed", DEFAULT_SPEED, min=0.001, step=0.001, hint="m/s")
        self._height = gui.add_number("height", 0.02, min=0.0, step=0.001, hint="m", visible=False)
        self._tool = gui.add_checkbox("tool on", False, hint="from this point onward")
        stage.on_change(self._kind, lambda kind: stage.update(self._height, visible=kind == "jump"))
        for label, action in (
            ("Record point", self._record),
            ("Remove last point", lambda: lesson.points and lesson.points.pop()),
            ("Try the program", lambda: play(lesson.plan())),
        ):
            stage.on_click(gui.add_button(label), partial(self._do, action))
        self._problem, self._list = Readout(gui), Readout(gui)
        Saver(stage, folder, "program", ("moves",), self._contents)

    def _record(self) -> None:
        settings = self._kind.value, self._speed.value, self._height.value, self._tool.value
        self._lesson.record(self._pose(), *settings)

    def _do(self, action: Callable[[], object]) -> None:
        try:
            action()
        except ScarakitError as error:
            self._problem.say(str(error), bad=True)
        else:
            self._problem.say("")
            self._show(self._lesson.points)

    def _show(self, points: Sequence[Point]) -> None:
        places = [self._arm.forward(point.q)[:3] for point in points]
        self._list.table(
            (f"{number}. {point.kind}", show(place) + (" tool on" if point.tool else ""))
            for number, (point, place) in enumerate(zip(points, places, strict=True), 1)
        )
        self._marks.remove()
        self._marks = self._stage.frame(self._parent)
        if places:
            self._stage.scene.add_point_cloud(
                self._stage.name(self._marks.name),
                np.array(places),
                INK,
                point_size=self._arm.reach / 25,
                point_shape="circle",
                precision="float32",
            )

    def _contents(self, path: Path) -> dict[Path, str]:
        self._lesson.plan()
        return {path: self._lesson.text()}


def _list(values: Vector, places: int) -> str:
    return f"[{', '.join(digits(value, places).rstrip('0').rstrip('.') for value in values)}]"
