"""A motion's chart, with the time so far shaded, and a legend of the present values."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import viser

from scarakit._geometry import Array
from scarakit._view.motions import Chart
from scarakit._view.readout import Readout, digits
from scarakit._view.stage import Stage

_COLORS = ("#1a59a6", "#e8590c", "#2f9e6e", "#ae3ec9", "#c99700", "#0c8599", "#d6336c", "#5c6670")
_MOST_CURVES = 60  # all are sent again at each redrawing, and more could not be told apart
# The time is cut into columns about a pixel wide, each drawn by the extremes of its samples.
_COLUMNS, _SAMPLES_IN_COLUMN = 200, 20


class ChartPanel:
    """The plot and the legend of one chart, in a folder of the panel."""

    def __init__(self, stage: Stage, folder: viser.GuiFolderHandle):
        self._stage, self._folder = stage, folder
        self._plot: viser.GuiUplotHandle | None = None
        with folder:
            self._legend = Readout(stage.gui, order=2e9)

    def load(self, chart: Chart, duration: float) -> None:
        """Plot a chart from 0 to `duration` s, in the chosen units, in place of the last one."""
        units = [*map(self._stage.unit, chart.units)]
        self._chart = chart = Chart(
            chart.names,
            [unit.name for unit in units],
            partial(_scaled, chart.values, [unit.factor for unit in units]),
        )
        samples = np.linspace(0, duration, _COLUMNS * _SAMPLES_IN_COLUMN)
        self._curves = tuple(_envelope(chart.values(samples)[:, :_MOST_CURVES]).T.copy())
        self._times = np.linspace(0, duration, 2 * _COLUMNS)
        self._colors = [_COLORS[i % len(_COLORS)] for i in range(len(self._curves))]
        self._shaded = 0
        peak = float(np.abs(self._curves).max())
        self._places = min(max(3 - math.floor(math.log10(peak or 1.0)), 0), 9)
        series: list[Any] = [{}, {"scale": "past", "width": 0, "fill": "rgba(26, 89, 166, 0.1)"}]
        series += [{"stroke": color, "width": 1.5} for color in self._colors]
        if self._plot is not None:
            self._plot.remove()
        with self._folder:
            self._plot = self._stage.gui.add_uplot(
                self._data(),
                tuple(series),
                scales={"x": {"time": False}, "past": {"range": (0.0, 1.0)}},
                axes=({"size": 28}, {"size": 52}),
                legend={"show": False},
                cursor={"points": {"show": False}},
                height=150,
                padding=(8, 8, 0, 0),  # px, for the labels at the ends of the axes
                order=1e9,
            )

    def show(self, time: float) -> None:
        """Shade the plot up to this time in s, and write the values there into the legend."""
        chart = self._chart
        values = chart.values(np.array([time]))[0, :_MOST_CURVES]
        texts = [
            f"{digits(v, self._places)} {unit}"
            for v, unit in zip(values, chart.units, strict=False)
        ]
        self._legend.table(zip(chart.names, texts, strict=False), self._colors)
        shaded = int(np.searchsorted(self._times, time, side="right"))
        if self._plot is not None and shaded != self._shaded:
            self._shaded = shaded
            self._plot.data = self._data()

    def _data(self) -> tuple[Array, ...]:
        past = (np.arange(len(self._times)) < self._shaded).astype(float)
        return (self._times, past, *self._curves)


def _scaled(values: Callable[[Array], Array], factors: list[float], times: Array) -> Array:
    return values(times) * factors


def _envelope(values: Array) -> Array:
    """Return each column's lowest and highest sample in order of time, so no peak is lost."""
    columns = values.reshape(_COLUMNS, _SAMPLES_IN_COLUMN, -1)
    picks = np.sort([columns.argmin(axis=1), columns.argmax(axis=1)], axis=0).swapaxes(0, 1)
    return np.take_along_axis(columns, picks, axis=1).reshape(2 * _COLUMNS, -1)
