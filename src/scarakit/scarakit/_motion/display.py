"""How a notebook shows a trajectory: a table of its moves, its path and its joints' speeds."""

from __future__ import annotations

from html import escape
from itertools import islice, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from scarakit._files import html
from scarakit._motion.moves import place_of

if TYPE_CHECKING:
    from scarakit._motion.trajectory import Trajectory

FIGURE_SIZE = (10.0, 3.2)  # inches

_MOST_ROWS = 20  # a drawing has thousands of moves
_SAMPLES = 5000  # in a curve; several for each pixel, so that short moves show


def trajectory_html(trajectory: Trajectory) -> str:
    """The table of its first moves, its notes, and the plots."""
    moves, times = trajectory.program.moves, [*trajectory.start_times, trajectory.duration]
    rows = [
        (place_of(moves, index), start, end - start)
        for index, (start, end) in enumerate(islice(pairwise(times), min(_MOST_ROWS, len(moves))))
    ]
    caption = f"{len(moves)} moves: {trajectory.length:.3f} m in {trajectory.duration:.3f} s"
    caption += f". The first {_MOST_ROWS}:" if len(moves) > _MOST_ROWS else ""
    notes = "".join(f"<p>Note: {escape(note)}</p>" for note in trajectory.notes)
    plots = html.picture(lambda figure: draw_trajectory(figure, trajectory), FIGURE_SIZE)
    return html.table(caption, ("move", "starts, s", "takes, s"), rows) + notes + plots


def draw_trajectory(figure: Any, trajectory: Trajectory) -> None:
    """Three plots: the tool's path from above, the joints' values, and their speeds."""
    arm, samples = trajectory.arm, trajectory.sample(np.linspace(0, trajectory.duration, _SAMPLES))
    path, values, speeds = figure.subplots(1, 3)
    points = trajectory._poses(samples.times, samples.positions)[:, :3] @ arm.plane[:, :2]
    path.plot(*points.T)
    path.plot(*points[0], "o", color="black")
    path.set(title="The tool, from above", xlabel="x (m)", ylabel="y (m)")
    path.set_aspect("equal", adjustable="datalim")
    curves = values.plot(samples.times, samples.positions)
    values.set(title="Joint values", xlabel="time (s)", ylabel="rad or m")
    speeds.plot(samples.times, samples.velocities)
    speeds.set(title="Joint speeds", xlabel="time (s)", ylabel="rad/s or m/s")
    for text in figure.legend(curves, arm.joint_names, loc="outside right").get_texts():
        text.set_parse_math(False)  # a joint's name is text
