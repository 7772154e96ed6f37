"""A motion's torques over time."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from scarakit._dynamics.duty import Axis, Demand, Duty, Torques
from scarakit._files.text import PathLike, whole_file
from scarakit._geometry import Array
from scarakit._plots.motion import _BLUE, _ORANGE, _RED, _STYLE, check_picture

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ACTUATORS = 8  # rows in one picture; more would make it too tall to read
_MOST_POINTS = 200_000  # in one curve; it bounds the time and memory for a long motion
_COLORS = {"x": _RED, "y": "#188038", "z": _BLUE, "total": _BLUE}
# The share of the greatest peak below which a torque is drawn as 0, or an empty panel would magnify
# rounding.
_ROUNDING = 1e-13
# The share of a limit that a torque must pass for that limit to be drawn. A far limit would leave
# the curves no room.
_NEAR_LIMIT = 0.4


def plot_torques(path: PathLike, title: str, demand: Demand, duty: Duty, method: str) -> None:
    """Save a plot of torques: a row for each actuator, or for the most loaded of many."""
    check_picture(path)
    import matplotlib
    from matplotlib.figure import Figure

    by_actuator = itertools.groupby(range(len(demand.axes)), lambda i: demand.axes[i].actuator)
    groups = [list(group) for _, group in by_actuator]
    if len(groups) > _MOST_ACTUATORS:
        title += f"; the {_MOST_ACTUATORS} most loaded of {len(groups)} actuators"
        groups = sorted(sorted(groups, key=lambda group: -duty.peak[group].max())[:_MOST_ACTUATORS])
    times, curves = _curves(demand, method, [index for group in groups for index in group])
    curves[np.abs(curves) < _ROUNDING * duty.peak.max()] = 0.0
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(12, 1.2 + 1.8 * len(groups)), layout="constrained")
        figure.suptitle(title, fontsize=13)
        panels = figure.subplots(len(groups), 2, sharex=True, squeeze=False)
        for row, group, parts in zip(panels, groups, np.split(curves, len(groups), 2), strict=True):
            _draw_actuator(row, [demand.axes[index] for index in group], times, Torques(*parts))
        panels[0, 0].set_title("Total")
        panels[0, 1].set_title("Kinetic part")
        for panel in panels[-1]:
            panel.set_xlabel("time (s)")
        lines = {str(line.get_label()): line for panel in panels[:, 0] for line in panel.lines}
        figure.legend(lines.values(), lines, loc="outside lower center", ncols=len(lines))
        with whole_file(path) as draft:
            figure.savefig(draft, dpi=110)


def _curves(demand: Demand, method: str, shown: list[int]) -> tuple[Array, Array]:
    """The times, and the potential, kinetic and total torques (3, times, shown axes)."""
    times = demand.instants()
    times = times[:: math.ceil(len(times) / _MOST_POINTS)]
    batches = (np.stack(demand.torques(times[rows], method)) for rows in demand.batches(times))
    return times, np.concatenate([batch[:, :, shown] for batch in batches], axis=1)


def _draw_actuator(row: Sequence[Axes], axes: list[Axis], times: Array, torques: Torques) -> None:
    whole, kinetic = row
    first, marker = axes[0], "o" if len(times) == 1 else ""
    for column, axis in enumerate(axes):
        label = axis.name if len(axes) > 1 else "total"
        for panel, part in ((whole, torques.total), (kinetic, torques.kinetic)):
            panel.plot(times, part[:, column], color=_COLORS[label], marker=marker, label=label)
            panel.ticklabel_format(axis="y", scilimits=(-3, 4), useOffset=False)
    whole.plot(times, torques.potential, "k--", linewidth=0.7, label="potential part")
    name = f"actuator {first.actuator}" if len(axes) > 1 else first.name
    whole.set_ylabel(f"{name} ({first.unit})")
    for limit in (-first.limit, first.limit):
        if (torques.total / limit).max() > _NEAR_LIMIT:
            whole.axhline(limit, color=_ORANGE, linestyle=":", label="limit")
