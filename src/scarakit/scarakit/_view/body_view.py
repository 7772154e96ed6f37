"""Any body, with a handle for each goal, solved as it moves."""

from __future__ import annotations

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from scarakit._errors import InputError
from scarakit._geometry import Array, Vector, as_vector, transform
from scarakit._ik.body import TOLERANCE
from scarakit._ik.goals import Goal, LinkGoal, PostureGoal
from scarakit._ik.results import IKResult
from scarakit._view.figure import Figure, moved
from scarakit._view.goals import (
    LINK_KINDS,
    ground_under,
    handle_pose,
    label_of,
    met_by,
    new_goal,
    slides,
    with_handle_at,
)
from scarakit._view.handles import GoalHandle
from scarakit._view.meshes import Meshes
from scarakit._view.player import Player
from scarakit._view.readout import Readout
from scarakit._view.saving import Saver
from scarakit._view.sliders import JointSliders
from scarakit._view.stage import Stage
from scarakit._view.subject import Subject

MAX_GOALS = 100

_TRACKING_STEPS = 8
_AT_REST = 1e-5  # rad or m in a step; a posture may still pull when the goals are met
_RESTARTS = 50
_NO_GOAL = "none"


class BodyView:
    """When a slider or the player moves the body, the goals go with it."""

    def __init__(self, stage: Stage, subject: Subject, meshes: Meshes, folder: Path):
        self._stage, self._subject, self._body = stage, subject, subject.body
        self.q = subject.q
        self._root = stage.frame("", subject.mounting).name
        self.figure = Figure(stage, self._body, meshes, self._root)
        if subject.stand:
            self.figure.add(self._body.root, subject.stand)
        self._poses = self.figure.show(self.q)
        self._size = max(math.hypot(*np.ptp(self.figure.extent(self.q), axis=0)), 1e-3)
        self._postures = [goal for goal in subject.goals if isinstance(goal, PostureGoal)]
        self.handles = [self._handle(goal) for goal in subject.goals if isinstance(goal, LinkGoal)]
        self.player = Player(stage, self._root, self.show)
        gui = stage.gui
        with gui.add_folder("Goals", expand_by_default=subject.motion is None):
            self._add_goal_inputs()
            Saver(stage, folder, "pose", ("goals",), self._contents)
        with gui.add_folder("Joints", expand_by_default=self._body.nv <= 12):
            self._sliders = JointSliders(stage, self._body, self._slid)
        self._list_goals()
        self._frame()
        self._solve(settle=False)  # compiles the solver now, and not under the user's hand
        if subject.motion:
            self.player.load(subject.motion)

    @property
    def goals(self) -> list[Goal]:
        return [*(handle.goal for handle in self.handles), *self._postures]

    def show(self, q: Array) -> None:
        """Put the body here, and each goal where that meets it."""
        poses = self._body.forward_all(q)
        for handle in self.handles:
            handle.goal = met_by(handle.goal, self._body, poses)
        self._postures = [replace(posture, rest=q) for posture in self._postures]
        self._stand(IKResult(q, True, np.zeros((len(self.handles), 2))))

    def drag(self, handle: GoalHandle, pose: Array, done: bool = True) -> None:
        if handle in self.handles:
            self.player.pause()
            handle.goal = with_handle_at(handle.goal, pose)
            self._stage.update(self._chosen, value=self._labels()[self.handles.index(handle)])
            self._solve(settle=done)

    def _handle(self, goal: LinkGoal) -> GoalHandle:
        return GoalHandle(self._stage, self._root, goal, self._size / 13, self.drag)

    def _add_goal_inputs(self) -> None:
        stage, gui = self._stage, self._stage.gui
        self._errors = Readout(gui)
        self._chosen = gui.add_dropdown("goal", [_NO_GOAL])
        self._position = gui.add_vector3("x, y, z", (0.0, 0.0, 0.0), step=0.0001, hint="m")
        stage.on_change(self._chosen, lambda _: self._show_position())
        stage.on_change(self._position, self._typed)
        with gui.add_folder("Add or remove", expand_by_default=False):
            kind = gui.add_dropdown("kind", LINK_KINDS)
            links = list(self._body.links)
            link = gui.add_dropdown("link", links, initial_value=links[-1])
            stage.on_click(gui.add_button("Add goal"), lambda: self._add(kind.value, link.value))
            stage.on_click(gui.add_button("Remove the chosen goal"), self._remove)

    def _labels(self) -> list[str]:
        return [f"{i}. {label_of(handle.goal)}" for i, handle in enumerate(self.handles, 1)]

    def _list_goals(self) -> None:
        self._chosen.options = self._labels() or [_NO_GOAL]

    def _chosen_handle(self) -> GoalHandle | None:
        return dict(zip(self._labels(), self.handles, strict=True)).get(self._chosen.value)

    def _add(self, kind: str, link: str) -> None:
        if len(self.handles) >= MAX_GOALS:
            raise InputError(f"the view takes at most {MAX_GOALS} goals")
        if kind in LINK_KINDS and link in self._poses:
            goal = new_goal(kind, link, self._body, self._poses, self._size / 4)
            self.handles.append(self._handle(goal))
            self._list_goals()
            self._stage.update(self._chosen, value=self._labels()[-1])
            self._solve(settle=False)

    def _remove(self) -> None:
        if handle := self._chosen_handle():
            self.handles.remove(handle)
            handle.remove()
            self._list_goals()
            self._solve(settle=False)

    def _typed(self, position: Vector) -> None:
        if handle := self._chosen_handle():
            rotation = handle_pose(handle.goal, self._poses)[:3, :3]
            self.drag(handle, transform(rotation, as_vector(position, "the target", 3)))

    def _slid(self, q: Array) -> None:
        self.player.pause()
        self.show(q)

    def _solve(self, *, settle: bool) -> None:
        """The body follows without a jump. To `settle`, it may jump, if that meets every goal."""
        result = IKResult(self.q, True, np.zeros((0, 2)))
        options = self._subject.options
        for _ in range(_TRACKING_STEPS if self.handles else 0):
            before = result.q
            result = self._body.solve(self.goals, before, track=True, **options)
            if np.abs(result.q - before).max(initial=0.0) < _AT_REST:
                break
        if settle and not result.reached:
            other = self._body.solve(self.goals, result.q, restarts=_RESTARTS, **options)
            result = other if other.reached else result
        self._stand(result)

    def _stand(self, result: IKResult) -> None:
        self.q = result.q
        self._poses = self.figure.show(self.q)
        self._sliders.show(self.q)
        for handle in self.handles:
            handle.show(self._poses, movable=not self.player.playing)
        tolerance = self._subject.options.get("tolerance", TOLERANCE)
        texts = [_error_text(error, tolerance) for error in result.errors]
        self._errors.table(zip(self._labels(), texts, strict=False))
        missed = "" if result.reached else "not every goal can be met; this is the closest pose"
        self._stage.status.say(missed, bad=True)
        self._show_position()

    def _show_position(self) -> None:
        handle = self._chosen_handle()
        self._stage.update(self._position, disabled=not (handle and slides(handle.goal)))
        if handle:
            position = handle_pose(handle.goal, self._poses)[:3, 3].round(4) + 0.0
            self._stage.update(self._position, value=tuple(position.tolist()))

    def _frame(self) -> None:
        subject, goals = self._subject, [handle.goal for handle in self.handles]
        qs = [self.q]
        if motion := subject.motion:
            qs += map(motion.q_at, np.linspace(0, motion.duration, 5))
        targets = [handle_pose(goal, self._poses)[:3, 3] for goal in goals]
        points = np.vstack([*map(self.figure.extent, qs), *targets])
        ground = ground_under(goals, self._poses)
        self._stage.look_at(
            moved(points, subject.mounting), None if ground is None else subject.mounting @ ground
        )

    def _contents(self, path: Path) -> dict[Path, str]:
        if not self.goals:
            raise InputError("add a goal first")
        return self._subject.files(path, self.goals, self.q)


def _error_text(error: Array, tolerance: float) -> str:
    units = zip(error, ("m", "rad"), strict=True)
    misses = [f"{value:.3g} {unit}" for value, unit in units if value > tolerance]
    return f"off by {', '.join(misses)}" if misses else "met"
