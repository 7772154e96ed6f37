"""A trajectory, a log, keyframes or a trunk's motion, in the one form that the player takes."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from scarakit._dynamics.body import EULER_LAGRANGE
from scarakit._execution.log import OUTPUT
from scarakit._geometry import Array, Mask, norms
from scarakit._ik.goals import PoseGoal, PositionGoal, WeightedGoal
from scarakit._view.goals import label_of, point_of

if TYPE_CHECKING:
    from scarakit._arm.arm import Arm
    from scarakit._dynamics.duty import Demand
    from scarakit._ik.results import Animation
    from scarakit._motion.trajectory import Trajectory
    from scarakit._poses.reader import PoseFile
    from scarakit._robot.log_reading import Logged
    from scarakit._trunk.trunk import Trunk

_TRACE_RATE = 200.0  # points of a drawn path in each second; more look smoother, and cost more
_MOST_TRACE_POINTS = 100_000  # bounds what a long motion sends to the browser
_MOST_BODY_POINTS = 600  # a body's forward kinematics is not vectorised
_INSTANT = 1e-4  # s, for the tool's speed by a central difference


class Chart(NamedTuple):
    """Quantities against time."""

    names: Sequence[str]
    units: Sequence[str]
    values: Callable[[Array], Array]  # times to (times, names)


class Motion(NamedTuple):
    """All that the player needs of a motion: the joint values against time, paths and charts."""

    duration: float  # s
    q_at: Callable[[float], Array]
    charts: dict[str, Chart]
    times: Array  # of the paths' points
    paths: list[Array]  # each (n, 3), in m
    inked: Mask  # for each step of a path, whether it is drawn in colour once it is passed
    captions: Sequence[tuple[float, str]] = ()  # each is shown from its time on
    arm_at: Callable[[float], Arm] | None = None  # with the load that it has then


def of_trajectory(trajectory: Trajectory, demand: Demand | None = None) -> Motion:
    """Return the motion of a planned trajectory, with a chart of torques if there is a `demand`.

    A program that never switches the tool on is inked all the way.
    """
    arm, duration = trajectory.arm, trajectory.duration
    count = min(math.ceil(duration * _TRACE_RATE), _MOST_TRACE_POINTS) + 1
    corners = np.minimum(trajectory.start_times[:_MOST_TRACE_POINTS], duration)
    times = np.union1d(np.linspace(0, duration, count), corners)
    tool = trajectory._tool_at((times[:-1] + times[1:]) / 2)

    def points(times: Array, late: float = 0.0) -> Array:
        return trajectory._poses(times, trajectory._positions(times + late))[:, :3]

    def tool_speed(times: Array) -> Array:
        return norms(points(times, _INSTANT) - points(times, -_INSTANT))[:, None] / (2 * _INSTANT)

    units = [f"{unit}/s" for unit in arm._units]
    charts = {
        "joint speeds": Chart(arm.joint_names, units, lambda t: trajectory.sample(t).velocities),
        "tool speed": Chart(["tool"], ["m/s"], tool_speed),
    }
    if demand is not None:
        torques, units = demand.torques, [axis.unit for axis in demand.axes]
        charts["torques"] = Chart(
            arm.joint_names, units, lambda t: torques(t, EULER_LAGRANGE).total
        )
    return Motion(
        duration,
        lambda time: trajectory.sample([time]).positions[0],
        charts,
        times,
        [points(times)],
        tool if tool.any() else ~tool,
        arm_at=lambda time: trajectory._arms[trajectory._load_times.searchsorted(time, "right")],
    )


def of_log(arm: Arm, log: Logged) -> Motion:
    """Return the motion that a log measured.

    Its path is inked where any output is on, or all the way if none ever is.
    """
    times, names = log.times, arm.joint_names

    def between(columns: Array, at: Array) -> Array:
        return np.column_stack([np.interp(at, times, column) for column in columns.T])

    def held(columns: Array, at: Array) -> Array:
        return columns[np.maximum(times.searchsorted(at, side="right") - 1, 0)]

    signals = np.column_stack([*log.signals.values(), times])[:, :-1]
    speeds, units = np.gradient(log.measured, times, axis=0), arm._units
    charts = {
        "outputs and inputs": Chart(
            [*log.signals], [""] * len(log.signals), partial(held, signals)
        ),
        "joint speeds": Chart(names, [f"{unit}/s" for unit in units], partial(between, speeds)),
        "commanded less measured": Chart(
            names, units, partial(between, log.commanded - log.measured)
        ),
    }
    shown = times[:: len(times) // _MOST_TRACE_POINTS + 1]
    on = held(signals, shown[:-1])[:, [name.startswith(OUTPUT) for name in log.signals]].any(axis=1)
    return Motion(
        float(times[-1]),
        lambda time: between(log.measured, np.array([time]))[0],
        {name: chart for name, chart in charts.items() if chart.names},
        shown,
        [arm.forward_many(between(log.measured, shown))[:, :3]],
        np.where(on.any(), on, True),
        log.captions,
    )


def of_trunk(trunk: Trunk) -> Motion:
    """Return a trunk's motion, with the path of its tip and charts of its torques and speeds."""
    names, body = trunk.body.joint_names, trunk.body

    def torques(axis: int, times: Array) -> Array:
        return trunk.torques(times).total[:, :, axis]

    def speeds(times: Array) -> Array:
        return norms(trunk.state(times)[1].reshape(len(times), -1, 3))

    charts = {
        f"torques about {axis}": Chart(names, ["N m"] * len(names), partial(torques, index))
        for index, axis in enumerate("xyz")
    }
    charts["joint speeds"] = Chart(names, ["rad/s"] * len(names), speeds)
    times = np.linspace(0, trunk.duration, _MOST_BODY_POINTS)
    path = np.array([body.forward(q, trunk.tip)[:3, 3] for q in trunk.state(times)[0]])
    inked = np.ones(len(times) - 1, bool)
    return Motion(trunk.duration, lambda time: trunk.state(time)[0], charts, times, [path], inked)


def of_keyframes(poses: PoseFile, frames: Animation) -> Motion:
    """Return the motion of solved keyframes, with charts of the joint speeds and goal errors.

    The time runs from the first keyframe, and shows the nearest frame.
    """
    body, times = poses.body, frames.times - frames.times[0]

    def nearest(rows: Array, at: Array) -> Array:
        return rows[np.searchsorted((times[:-1] + times[1:]) / 2, at)]

    charts = {}
    joints = [body.joints[name] for name in body.joint_names]
    if joints := [joint for joint in joints if joint.kind not in ("ball", "floating")]:
        columns = [body.q_slice(joint.name).start for joint in joints]
        charts["joint speeds"] = Chart(
            [joint.name for joint in joints],
            ["rad/s" if joint.turns else "m/s" for joint in joints],
            partial(nearest, np.gradient(frames.q[:, columns], times, axis=0)),
        )
    linked = {i: goal for i, goal in enumerate(poses.goals) if isinstance(goal, WeightedGoal)}
    if linked:
        charts["goal errors"] = Chart(
            [label_of(goal) for goal in linked.values()],
            ["m or rad"] * len(linked),
            partial(nearest, frames.errors.max(axis=2)[:, list(linked)]),
        )
    shown = np.unique(np.linspace(0, len(times) - 1, _MOST_BODY_POINTS).round().astype(int))
    paths = [
        np.array([point_of(goal, body.forward(q, goal.link)) for q in frames.q[shown]])
        for goal in linked.values()
        if isinstance(goal, PositionGoal | PoseGoal)
    ]
    inked = np.ones(len(shown) - 1, bool)
    return Motion(
        float(times[-1]),
        lambda time: nearest(frames.q, np.array(time)),
        charts,
        times[shown],
        paths,
        inked,
    )
