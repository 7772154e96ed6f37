"""The picture of a motion: the workspace, the path, the speeds and the error."""

from __future__ import annotations

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._errors import InputError, require
from scarakit._files.text import PathLike, whole_file
from scarakit._geometry import Array, Mask, norms
from scarakit._limits.validity import Collision
from scarakit._motion.trajectory import Samples, Trajectory
from scarakit._plots.obstacles import FROM_ABOVE, draw_collision, draw_obstacles
from scarakit._scara.scara import Scara

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
_MOST_SAMPLES = 200_000  # in one curve; it bounds the time and memory for a long motion
_TITLE_WIDTH = 150  # characters
_INSTANT = 1e-6  # s: the step of the finite difference that gives the tool's speed
_BLUE, _ORANGE, _GREY, _RED = "#1a59a6", "#e8710a", "#8a9099", "#c5221f"
_STYLE = {
    "text.parse_math": False,  # users' names are text
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e8eaed",
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "font.size": 9,
    "legend.frameon": False,
    "agg.path.chunksize": 20000,
}
_SAMPLE_RATE = 500  # Hz; a higher rate shows shorter ramps, but takes longer to draw
_LEAST_SAMPLES = 1000  # so that the curves of a brief motion are smooth too
_LEAST_DURATION = 1e-3  # s; it gives a motion of no duration a time axis
_LONG_MOTION = 30  # s, from which the path is likely so dense that wide lines would merge
_FLAT = 1e-3  # in a curve's unit; one that varies by less is drawn as level


class Measured(NamedTuple):
    """What an arm really did: times (s), joint positions and velocities, and errors (m)."""

    times: Array
    positions: Array
    velocities: Array
    errors: Array
    error_label: str = "Distance from the planned position"


def check_picture(path: PathLike) -> None:
    """Raise InputError for a suffix that cannot be drawn, or MissingDependency for matplotlib."""
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise InputError(f"cannot draw {path}: its suffix must be one of {', '.join(_SUFFIXES)}")
    require("matplotlib", "a plot")


def plot_motion(
    path: PathLike, title: str, trajectory: Trajectory, measured: Measured | None = None
) -> None:
    """Save a picture of a planned motion, with the measured one over it if that is given."""
    check_picture(path)
    import matplotlib
    from matplotlib.figure import Figure

    arm = trajectory.arm
    count = int(np.clip(trajectory.duration * _SAMPLE_RATE, _LEAST_SAMPLES, _MOST_SAMPLES))
    planned = trajectory.sample(np.linspace(0, max(trajectory.duration, _LEAST_DURATION), count))
    points = _in_plane(trajectory, planned.times, planned.positions)
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(13, 8), layout="constrained")
        rows = figure.add_gridspec(2, height_ratios=(1.9, 1))
        top, bottom = figure.add_subfigure(rows[0]), figure.add_subfigure(rows[1])
        overview, closeup = top.subplots(1, 2)
        speeds, tool, last = bottom.subplots(1, 3)
        name = Path(title).name
        figure.suptitle(
            f"{name}: {trajectory.length:.3f} m in {trajectory.duration:.3f} s", fontsize=13
        )
        _draw_workspace(overview, arm, planned.positions[0], points, _working(planned))
        _draw_path(closeup, trajectory, planned, points, measured)
        _draw_joint_speeds(speeds, arm, measured or planned)
        soon = planned.positions + _INSTANT * planned.velocities  # with the same tool
        speed = norms(_in_plane(trajectory, planned.times, soon) - points) / 1000 / _INSTANT
        _draw_curve(tool, planned.times, speed, "Planned tool speed", "m/s", _BLUE)
        if measured:
            _draw_curve(
                last, measured.times, measured.errors * 1000, measured.error_label, "mm", _ORANGE
            )
        else:
            _draw_curve(last, planned.times, points[:, 2], "Tool height", "mm", _BLUE)
        with whole_file(path) as draft:
            figure.savefig(draft, dpi=110)


def plot_refusal(
    path: PathLike, message: str, collision: Collision, wanted: Trajectory | None
) -> None:
    """Save a picture of the collision that refused a move, from above and from the side.

    `wanted` is the motion with nothing in its way.
    """
    import matplotlib
    from matplotlib.figure import Figure

    arm = collision.arm
    tool = np.array(arm.forward(collision.hit.q)[:3]) @ arm.plane
    outward = np.append(tool[:2], 0.0) / np.hypot(*tool[:2]) if tool[:2].any() else np.eye(3)[0]
    views = {
        "From above": (FROM_ABOVE, "x (mm)", "y (mm)"),
        "From the side": (
            np.column_stack([outward, [0, 0, 1]]),
            "towards the tool (mm)",
            "height (mm)",
        ),
    }
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(13, 6.5), layout="constrained")
        figure.suptitle(textwrap.fill(message, _TITLE_WIDTH), fontsize=11, color=_RED)
        for axes, (title, (view, across, up)) in zip(
            figure.subplots(1, 2), views.items(), strict=True
        ):
            draw_collision(axes, collision, view)
            if wanted:
                times = np.linspace(
                    0,
                    wanted.duration,
                    int(np.clip(wanted.duration * _SAMPLE_RATE, _LEAST_SAMPLES, _MOST_SAMPLES)),
                )
                points = _in_plane(wanted, times, wanted.sample(times).positions) @ view
                axes.plot(
                    *points.T,
                    color=_BLUE,
                    linewidth=0.9,
                    linestyle="--",
                    label="the tool's way, as asked",
                )
            axes.plot(*1000 * tool @ view, "x", color="black", label="where it is refused")
            _finish_map(axes, title)
            axes.set(xlabel=across, ylabel=up)
        with whole_file(path) as draft:
            figure.savefig(draft, dpi=110)


def _working(planned: Samples) -> Mask:
    """Where the tool is on; everywhere, if it never is."""
    return planned.tool if planned.tool.any() else ~planned.tool


def _only(points: Array, shown: Mask) -> Array:
    """The points' x and y where they are `shown`; elsewhere NaN, which leaves a gap in a line."""
    return np.where(shown[:, None], points[:, :2], np.nan)


def _in_plane(trajectory: Trajectory, times: Array, positions: Array) -> Array:
    """The tool's positions (n, 3) along the columns of the arm's plane, in millimetres."""
    return 1000 * trajectory._poses(times, positions)[:, :3] @ trajectory.arm.plane


def _draw_workspace(axes: Axes, arm: Arm, start: Array, points: Array, working: Mask) -> None:
    for index, outline in enumerate(arm.workspace() if isinstance(arm, Scara) else []):
        flat = 1000 * outline @ arm.plane[:, :2]
        axes.fill(
            *flat.T, color=_BLUE, alpha=0.07, linewidth=0, label=None if index else "workspace"
        )
        axes.plot(*flat.T, color=_BLUE, alpha=0.25, linewidth=0.7)
    draw_obstacles(axes, arm)
    poses = arm._chain.forward_all(start)
    links = [*(arm._chain.joints[name].child for name in arm.joint_names), arm._setup.tip]
    skeleton = 1000 * np.array([poses[link][:3, 3] for link in links]) @ arm.plane[:, :2]
    axes.plot(
        *skeleton.T, color=_GREY, linewidth=9, solid_capstyle="round", label="arm, at the start"
    )
    axes.plot(*skeleton.T, "o", color="white", markeredgecolor="#3c4043", markersize=6)
    axes.plot(*points[:, :2].T, color=_BLUE, linewidth=0.6, alpha=0.35)
    axes.plot(*_only(points, working).T, color=_BLUE, linewidth=1.4, label="path")
    _finish_map(axes, "From above")


def _draw_path(
    axes: Axes, trajectory: Trajectory, planned: Samples, points: Array, measured: Measured | None
) -> None:
    working = _working(planned)
    draw_obstacles(axes, trajectory.arm)
    width = 3.5 if measured and planned.times[-1] < _LONG_MOTION else 1.4
    if not working.all():
        idle = ~(working & np.roll(working, 1) & np.roll(working, -1))
        travel = _only(points, idle)
        axes.plot(*travel.T, color=_GREY, linewidth=0.9, linestyle="--", label="planned, tool off")
    label = "planned, tool on" if planned.tool.any() else "planned"
    axes.plot(
        *_only(points, working).T,
        color=_BLUE,
        linewidth=width,
        label=label,
    )
    if measured:
        every = slice(None, None, 1 + len(measured.times) // _MOST_SAMPLES)
        seen = _in_plane(trajectory, measured.times[every], measured.positions[every])
        cutting = np.interp(measured.times[every], planned.times, working) > 0.5
        axes.plot(*seen[:, :2].T, color=_ORANGE, linewidth=width / 3, alpha=0.25)
        axes.plot(*_only(seen, cutting).T, color=_ORANGE, linewidth=width / 3, label="measured")
    axes.plot(*points[0, :2], "o", color="#3c4043", markersize=5, label="start")
    if (
        planned.tool.any()
        and np.ptp(points[working, :2], axis=0).max() < np.ptp(points[:, :2], axis=0).max() / 2
    ):
        # A small drawing would be lost beside the way to it.
        low, high = points[working, :2].min(axis=0), points[working, :2].max(axis=0)
        margin = 0.1 * (high - low).max() + 0.05
        axes.ignore_existing_data_limits = True
        axes.update_datalim([low - margin, high + margin])
        axes.autoscale_view()
    _finish_map(axes, "The tool's path")


def _finish_map(axes: Axes, title: str) -> None:
    axes.set_aspect("equal", adjustable="datalim")
    axes.set(title=title, xlabel="x (mm)", ylabel="y (mm)")
    axes.legend(loc="upper left")


def _draw_joint_speeds(axes: Axes, arm: Arm, run: Measured | Samples) -> None:
    every = 1 + len(run.times) // _MOST_SAMPLES
    lines = axes.plot(
        run.times[::every], 100 * run.velocities[::every] / arm.max_speed, linewidth=1.1
    )
    for limit in (-100, 100):
        axes.axhline(limit, color=_RED, linewidth=0.9, linestyle="--")
    axes.set(title="Joint speeds", xlabel="time (s)", ylabel="% of each limit", ylim=(-110, 145))
    axes.legend(
        lines,
        arm.joint_names,
        loc="upper center",
        ncols=4,
        fontsize=8,
        borderaxespad=0,
        columnspacing=1,
    )


def _draw_curve(axes: Axes, times: Array, values: Array, title: str, unit: str, color: str) -> None:
    axes.plot(times, values, color=color, linewidth=1.1)
    axes.set(title=title, xlabel="time (s)", ylabel=unit)
    axes.ticklabel_format(axis="y", useOffset=False)
    if np.ptp(values) < _FLAT:  # rounding errors are not worth a whole axis
        axes.set_ylim(values.min() - 1e-4, values.min() + 1.1e-3)
