"""A program's points in the scene. A click on one chooses its move."""

from __future__ import annotations

import re
from collections.abc import Callable

import numpy as np
import trimesh
import viser

from scarakit._geometry import Array
from scarakit._motion.moves import Joints, Travel
from scarakit._programs.draft import Draft
from scarakit._view.lines import INK, MISS, Lines, segments
from scarakit._view.stage import Stage

_SIZE = 1 / 70  # of a point's ball, as a share of the arm's reach
_PLACE = re.compile(r"\): at \(([-+.\de]+), ([-+.\de]+), ([-+.\de]+)\)")  # in a planner's refusal


class ProgramMarks:
    """A ball where each step first ends, and a larger red one where a step fails."""

    def __init__(self, stage: Stage, parent: str, choose: Callable[[int], None]):
        self._stage, self._parent, self._choose = stage, parent, choose
        self._root = stage.frame(parent)
        self.end_times: dict[int, float] = {}  # by the step's index

    def show(self, draft: Draft) -> None:
        """Draw the marks of this draft, in place of the last one's."""
        stage, (trajectory, problem, failed) = self._stage, draft.outcome
        self._root.remove()
        self._root, self.end_times = stage.frame(self._parent), {}
        radius = _SIZE * draft.arm.reach
        if failed is not None:
            self._mark_failure(draft, failed, problem, 2 * radius)
        if trajectory is None:
            return
        ends = [*trajectory.start_times[1:].tolist(), trajectory.duration]
        travelling = {}
        for move, end in zip(trajectory.program.moves, ends, strict=False):
            index = draft.index_at(move.place)
            if index is not None and index not in self.end_times:
                self.end_times[index] = end
                if isinstance(move, Travel):
                    travelling[index] = end
        if travelling:
            times = np.array([*travelling.values()])
            points = trajectory._poses(times, trajectory._positions(times))[:, :3]
            self._add_balls(points, radius, [*travelling])

    def _mark_failure(self, draft: Draft, index: int, problem: str, radius: float) -> None:
        """A line from where the arm gets to, by the place that the reason names, to the point."""
        stage, before = self._stage, draft.outcome.trajectory
        named, target = _PLACE.search(problem), _target(draft, index)
        points = [np.array(named.groups(), float)] if named else []
        points += [] if target is None else [target]
        if points:
            stage.scene.add_icosphere(stage.name(self._root.name), radius, MISS, position=points[0])
        if before:
            points.insert(0, np.array(before._arms[-1].forward(before._end)[:3]))
        if len(points) > 1:
            Lines(stage, self._root.name, MISS, 2.5).draw(segments(np.array(points)))

    def _add_balls(self, points: Array, radius: float, steps: list[int]) -> None:
        ball = trimesh.creation.icosphere(subdivisions=1, radius=radius)
        balls = self._stage.scene.add_batched_meshes_simple(
            self._stage.name(self._root.name),
            np.asarray(ball.vertices),
            np.asarray(ball.faces),
            np.tile([1.0, 0.0, 0.0, 0.0], (len(points), 1)),
            points,
            batched_colors=INK,
            lod="off",
            cast_shadow=False,
        )

        async def clicked(event: viser.SceneNodePointerEvent[viser.BatchedMeshHandle]) -> None:
            for step in steps[event.instance_index or 0 :][:1]:
                self._stage.post(lambda: self._choose(step) if step in self.end_times else None)  # noqa: B023

        balls.on_click(clicked)


def _target(draft: Draft, index: int) -> Array | None:
    """Return where a step wants to go, in the base frame, if its numbers alone say so."""
    program = draft.up_to(draft.steps[index])
    move = program.moves[-1] if program else None
    target = getattr(move, "to", None)
    if target is None or getattr(move, "relative", False):
        return None
    return np.array((draft.arm.forward(target) if isinstance(move, Joints) else target)[:3])
