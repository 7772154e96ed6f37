"""A program's points in the scene. A click on one chooses its move."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import trimesh
import viser

from scarakit._geometry import Array
from scarakit._motion.moves import Joints, Travel, lines_of
from scarakit._programs.draft import Draft
from scarakit._view.lines import INK, MISS
from scarakit._view.stage import Stage

_SIZE = 1 / 70  # of a point's ball, as a share of the arm's reach


class ProgramMarks:
    """A ball where each step first ends, and a larger red one at the point of a step that fails."""

    def __init__(self, stage: Stage, parent: str, choose: Callable[[int], None]):
        self._stage, self._parent, self._choose = stage, parent, choose
        self._root = stage.frame(parent)
        self.end_times: dict[int, float] = {}  # by the step's index

    def show(self, draft: Draft) -> None:
        """In place of the last draft's."""
        stage, (trajectory, _, failed) = self._stage, draft.outcome
        self._root.remove()
        self._root, self.end_times = stage.frame(self._parent), {}
        radius = _SIZE * draft.arm.reach
        if failed is not None and (point := _target(draft, failed)) is not None:
            stage.scene.add_icosphere(stage.name(self._root.name), 2 * radius, MISS, position=point)
        if trajectory is None:
            return
        by_line = {step.body.line: index for index, step in enumerate(draft.steps)}
        ends = [*trajectory.start_times[1:].tolist(), trajectory.duration]
        travelling = {}
        for move, end in zip(trajectory.program.moves, ends, strict=False):
            for line in lines_of(move.place)[:1]:
                if line in by_line and by_line[line] not in self.end_times:
                    self.end_times[by_line[line]] = end
                    if isinstance(move, Travel):
                        travelling[by_line[line]] = end
        if travelling:
            times = np.array([*travelling.values()])
            points = trajectory._poses(times, trajectory.sample(times).positions)[:, :3]
            self._add_balls(points, radius, [*travelling])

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
    """Where a step wants to go, in the base frame, if its own numbers say so."""
    program = draft.up_to(draft.steps[index])
    move = program.moves[-1] if program else None
    target = getattr(move, "to", None)
    if target is None or getattr(move, "relative", False):
        return None
    return np.array((draft.arm.forward(target) if isinstance(move, Joints) else target)[:3])
