"""Any body, with a handle for each goal, solved as it moves."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scarakit._errors import InputError
from scarakit._files.yaml import parse_yaml
from scarakit._geometry import Array
from scarakit._ik.body import TOLERANCE
from scarakit._ik.goals import Goal, LinkGoal, PostureGoal, WeightedGoal
from scarakit._ik.results import IKResult
from scarakit._poses.reader import read_poses
from scarakit._poses.writer import poses_text
from scarakit._view.controls import Buttons, Listing, Message, Row
from scarakit._view.figure import Figure, moved
from scarakit._view.goal_fields import GoalFields
from scarakit._view.goals import (
    HANDLED_KINDS,
    ground_under,
    handle_pose,
    label_of,
    met_by,
    new_goal,
    with_handle_at,
)
from scarakit._view.handles import GoalHandle
from scarakit._view.history import History
from scarakit._view.keeping import Keeper
from scarakit._view.meshes import Meshes
from scarakit._view.player import Player
from scarakit._view.saving import Document, Saver
from scarakit._view.sliders import JointSliders
from scarakit._view.stage import Stage
from scarakit._view.subject import Subject

MAX_GOALS = 100  # each has a handle, and is solved for at every event of a drag

_TRACKING_STEPS = 8  # solves for one event at most; more follow more closely, and answer later
_AT_REST = 1e-5  # rad or m in a step; a posture may still pull when the goals are met
_RESTARTS = 50  # other seeds to try when a drag ends with a goal missed; more take longer
_LISTED = 8  # goals that the list shows at a time
_LEAST_SIZE = 1e-3  # m; a body that is only a point still gets handles with a size
_MOST_OPEN_SLIDERS = 12  # with more, their folder starts closed, as they would fill the panel


class _State(NamedTuple):
    """What an undo brings back."""

    goals: list[Goal]
    result: IKResult
    chosen: int
    edited_goals: list[Goal]


class BodyView:
    """The page for any body: its model, a handle for each goal, joint sliders and a player.

    When a slider or the player moves the body, the goals go with it.
    """

    def __init__(self, stage: Stage, subject: Subject, meshes: Meshes, folder: Path, origin: str):
        """Build the page.

        `origin` names what was opened, so that unsaved work comes back only to that.
        """
        self._stage, self._subject, self._body = stage, subject, subject.body
        self.q = subject.q
        self._root = stage.frame("", subject.mounting).name
        self.figure = Figure(stage, self._body, meshes, self._root)
        if subject.stand:
            self.figure.add(self._body.root, subject.stand)
        self._poses = self.figure.show(self.q)
        self._size = max(math.hypot(*np.ptp(self.figure.extent(self.q), axis=0)), _LEAST_SIZE)
        self._postures = [goal for goal in subject.goals if isinstance(goal, PostureGoal)]
        self.handles = [
            self._handle(goal) for goal in subject.goals if isinstance(goal, WeightedGoal)
        ]
        self._chosen = 0  # the index of a handle
        self._before_drag: _State | None = None
        self._edited_goals = self.goals  # as the user left them; to play a motion is no edit
        self.history = History(self._state, self._restore)
        stage.offer_units()
        self.player = Player(stage, self._root, self.show)
        self._frame()
        self._solve(settle=False)  # compiles the solver now, and not under the user's hand
        if subject.motion:
            self.player.load(subject.motion)
            self.player.seek(0.0)
        with stage.gui.add_folder("Goals", expand_by_default=subject.motion is None):
            self._add_goal_inputs()
            self.saver = Saver(stage, folder, self._document(origin))
        with stage.gui.add_folder("Joints", expand_by_default=self._body.nv <= _MOST_OPEN_SLIDERS):
            self._sliders = JointSliders(stage, self._body, lambda: self.q, self._slid)
        Keeper(stage, folder, [self.saver], self._recover).recover()

    @property
    def goals(self) -> list[Goal]:
        """All goals: first those with a handle, and then the postures."""
        return [*(handle.goal for handle in self.handles), *self._postures]

    def show(self, q: Array) -> None:
        """Put the body here, and each goal where that meets it."""
        poses = self._body.forward_all(q)
        for handle in self.handles:
            handle.goal = met_by(handle.goal, self._body, poses)
        self._postures = [replace(posture, rest=q) for posture in self._postures]
        self._stand(IKResult(q, True, np.zeros((len(self.handles), 2))))

    def drag(self, handle: GoalHandle, pose: Array, done: bool = True) -> None:
        """Move a goal's handle. The whole of one drag is one change to undo."""
        if handle in self.handles:
            self._chosen = self.handles.index(handle)
            self._change(with_handle_at(handle.goal, pose, self._poses), done=done)

    def _change(self, goal: WeightedGoal, *, done: bool = True) -> None:
        """Put this in the place of the chosen goal."""
        self.player.pause()
        before = self._before_drag or self._state()
        self._before_drag = None if done else before
        self.handles[self._chosen].goal = goal
        met = [i for i, error in enumerate(before.result.errors) if self._is_met(error)]
        self._solve(settle=done, held=set(met) - {self._chosen})
        if done:
            self._edited(before)

    def _handle(self, goal: WeightedGoal) -> GoalHandle:
        return GoalHandle(self._stage, self._root, goal, self._size / 13, self.drag)

    def _add_goal_inputs(self) -> None:
        stage = self._stage
        lines = min(len(self.handles) + 2, _LISTED)
        Listing(stage, "goals", self._rows, lambda: self._chosen, self._choose, lines)
        GoalFields(stage, self._chosen_goal, lambda: self._poses, self._change)
        Message(stage, self._verdict)
        with stage.gui.add_folder("Add or remove", expand_by_default=False):
            links = list(self._body.links)
            kind = stage.choice("kind", HANDLED_KINDS)
            first = next((g.link for g in self.goals if isinstance(g, LinkGoal)), links[-1])
            link = stage.choice("link", links, initial_value=first)
            actions = {"Add goal": lambda: self._add(kind.value, link.value)}
            Buttons(stage, {**actions, "Remove the chosen goal": self._remove})
        self.history.add_buttons(stage)

    def _rows(self) -> list[Row]:
        found = zip(self.handles, self._result.errors, strict=False)
        return [
            (f"{number}. {label_of(handle.goal)}: {self._error_text(e)}", not self._is_met(e))
            for number, (handle, e) in enumerate(found, 1)
        ]

    def _verdict(self) -> Row:
        return (
            "" if self._result.reached else "not every goal can be met; this is the closest pose",
            True,
        )

    def _is_met(self, error: Array) -> bool:
        return bool(error.max() <= self._subject.options.get("tolerance", TOLERANCE))

    def _error_text(self, error: Array) -> str:
        units = zip(error, map(self._stage.unit, ("m", "rad")), strict=True)
        misses = [f"{e * unit.factor:.3g} {unit.name}" for e, unit in units if not self._is_met(e)]
        return f"off by {', '.join(misses)}" if misses else "met"

    def _choose(self, index: int) -> None:
        self._chosen = index

    def _chosen_goal(self) -> WeightedGoal | None:
        return self.handles[self._chosen].goal if self.handles else None

    def _add(self, kind: str, link: str) -> None:
        if len(self.handles) >= MAX_GOALS:
            raise InputError(f"the view takes at most {MAX_GOALS} goals")
        if kind in HANDLED_KINDS and link in self._poses:
            goal = new_goal(kind, link, self._body, self._poses, self._size / 4)
            self._body.solve([*self.goals, goal], self.q, track=True)  # it may refuse this one
            before = self._state()
            self.handles.append(self._handle(goal))
            self._chosen = len(self.handles) - 1
            self._solve(settle=False)
            self._edited(before)

    def _remove(self) -> None:
        if self.handles:
            before = self._state()
            self.handles.pop(self._chosen).remove()
            self._chosen = max(self._chosen - 1, 0)
            self._solve(settle=False)
            self._edited(before)

    def _edited(self, before: _State) -> None:
        self.history.keep(before)
        self._edited_goals = self.goals

    def _state(self) -> _State:
        return _State(self.goals, self._result, self._chosen, self._edited_goals)

    def _restore(self, state: _State) -> None:
        self.player.pause()
        for handle in self.handles:
            handle.remove()
        self.handles = [
            self._handle(goal) for goal in state.goals if isinstance(goal, WeightedGoal)
        ]
        self._postures = [goal for goal in state.goals if isinstance(goal, PostureGoal)]
        self._chosen, self._before_drag = state.chosen, None
        self._edited_goals = state.edited_goals
        self._stand(state.result)

    def _slid(self, q: Array) -> None:
        self.player.pause()
        self.show(q)
        self._edited_goals = self.goals

    def _solve(self, *, settle: bool, held: Collection[int] = ()) -> None:
        """Solve for the goals from the present pose, so that the body follows without a jump.

        To `settle`, it may jump, if that meets every goal. If not all can be met, the goals whose
        indices are `held` give nothing up for the others.
        """
        result = self._follow(self.goals)
        if settle and not result.reached:
            options = self._subject.options
            other = self._body.solve(self.goals, result.q, restarts=_RESTARTS, **options)
            result = other if other.reached else result
        if held and not result.reached:
            goals = [replace(h.goal, strict=i in held) for i, h in enumerate(self.handles)]
            result = self._follow([*goals, *self._postures])
        self._stand(result)

    def _follow(self, goals: list[Goal]) -> IKResult:
        """Repeat the solver's tracking step until the body is at rest, or the steps run out."""
        result = IKResult(self.q, True, np.zeros((0, 2)))
        for _ in range(_TRACKING_STEPS if self.handles else 0):
            before = result.q
            result = self._body.solve(goals, before, track=True, **self._subject.options)
            if np.abs(result.q - before).max(initial=0.0) < _AT_REST:
                break
        return result

    def _stand(self, result: IKResult) -> None:
        self.q, self._result = result.q, result
        self._poses = self.figure.show(self.q)
        for handle in self.handles:
            handle.show(self._body, self._poses, movable=not self.player.playing)

    def _frame(self) -> None:
        """Aim the camera at the body, its goals and its motion."""
        subject, goals = self._subject, [handle.goal for handle in self.handles]
        qs = [self.q]
        if motion := subject.motion:
            qs += map(motion.q_at, np.linspace(0, motion.duration, 5))
        targets = [handle_pose(goal, self._poses)[:3, 3] for goal in goals]
        points = np.vstack([*map(self.figure.extent, qs), *targets])
        if len(goals) == 1 and isinstance(goals[0], LinkGoal) and not motion:
            # An arm, which may be raised in any direction.
            points = np.vstack([points, self.figure.sweep(self.q, goals[0].link)])
        ground = ground_under(goals, self._poses)
        self._stage.look_at(
            moved(points, subject.mounting), None if ground is None else subject.mounting @ ground
        )

    def _document(self, origin: str) -> Document:
        return Document(
            "pose",
            lambda keys: "goals" in keys,
            self._contents,
            lambda: self._edited_goals,
            lambda: poses_text(self._body, self.goals, self.q),
            origin,
        )

    def _recover(self, text: str) -> None:
        poses, before = read_poses(parse_yaml(text, "it"), Path(), self._body), self._state()
        self._restore(_State(poses.goals, before.result._replace(q=poses.seed), 0, poses.goals))
        self._solve(settle=False)
        self._edited(before)

    def _contents(self, path: Path) -> dict[Path, str]:
        if not self.goals:
            raise InputError("add a goal first")
        return self._subject.files(path, self.goals, self.q)
