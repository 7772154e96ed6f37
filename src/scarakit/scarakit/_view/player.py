"""Plays a motion: the time slider, the trace and the chart."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable

from scarakit._arm.arm import Arm
from scarakit._geometry import Array, as_vector
from scarakit._view.chart import ChartPanel
from scarakit._view.controls import Buttons, Message, Numbers
from scarakit._view.lines import Trace
from scarakit._view.motions import Motion
from scarakit._view.stage import Stage

_PACES = {"0.1 x": 0.1, "0.25 x": 0.25, "1 x": 1.0, "4 x": 4.0, "20 x": 20.0}
_CHART_TIME = 0.15  # s between redrawings of the chart while it plays
_SHORTEST_CHART = 1e-3  # s; a motion that takes no time still needs an axis with a length


class Player:
    """The controls that play a motion, which are hidden until there is one.

    It calls `show` with the joint values of each moment, and `carrying` with the arm and its load
    then. Paths are drawn under the node `parent`.
    """

    def __init__(
        self,
        stage: Stage,
        parent: str,
        show: Callable[[Array], None],
        carrying: Callable[[Arm], None] | None = None,
    ):
        self._stage, self._show, self._carrying = stage, show, carrying
        self.playing = False
        self.time = self._since_chart = 0.0
        self._parent, self._paths = parent, stage.frame(parent)
        gui = stage.gui
        self._folder = gui.add_folder("Motion", visible=False)
        with self._folder:
            actions = {"Play": self.play, "Pause": self.pause}
            Buttons(stage, actions, lambda label: self.playing == (label == "Pause"))
            Numbers(stage, "time", "s", lambda: [self.time], lambda _, t: self.seek(t), self._span)
            Message(stage, lambda: (self._caption(), False), lines=1)
            self._pace = gui.add_dropdown("pace", list(_PACES), initial_value="1 x")
            self._loop = gui.add_checkbox("repeat", False)
            self._choice = gui.add_dropdown("chart", ["none"])
        self._chart = ChartPanel(stage, self._folder)
        self._motion: Motion | None = None
        self._traces: list[Trace] = []
        stage.on_change(self._choice, self._choose)
        stage.unit_changes.append(lambda: self._choose(self._choice.value))
        stage.ticks.append(self._tick)

    def load(self, motion: Motion | None) -> None:
        """Take a motion, and draw its paths in place of the last. The model stays where it is."""
        self._motion, self.playing, self.time = motion, False, 0.0
        self._paths.remove()
        self._paths, self._traces = self._stage.frame(self._parent), []
        self._stage.update(self._folder, visible=motion is not None)
        if motion is None:
            return
        self._traces = [
            Trace(self._stage, self._paths.name, motion.times, path, motion.inked)
            for path in motion.paths
        ]
        self._choice.options = list(motion.charts) or ["none"]
        self._choose(self._choice.value)

    def play(self) -> None:
        """Play on from the present time, or from the start if the motion has ended."""
        if self._motion is not None:
            self.playing = True
            self._go_to(self.time if self.time < self._motion.duration else 0.0)

    def pause(self) -> None:
        """Stop at the present time."""
        if self.playing:
            self.seek(self.time)

    def seek(self, time: float) -> None:
        """Go to this time, in s, and stop there."""
        self.playing = False
        self._go_to(float(as_vector([time], "the time", 1)[0]))

    def _span(self) -> tuple[float, float]:
        return 0.0, self._motion.duration if self._motion else 0.0

    def _caption(self) -> str:
        captions = self._motion.captions if self._motion else ()
        passed = bisect_right(captions, self.time, key=lambda caption: caption[0])
        return captions[passed - 1][1] if passed else ""

    def _choose(self, name: str) -> None:
        if self._motion is not None and name in self._motion.charts:
            self._chart.load(self._motion.charts[name], max(self._motion.duration, _SHORTEST_CHART))
            self._chart.show(self.time)

    def _tick(self, seconds: float) -> None:
        if self.playing and self._motion is not None:
            time = self.time + seconds * _PACES.get(self._pace.value, 1.0)
            self._since_chart += seconds
            if time < self._motion.duration:
                self._go_to(time)
            elif self._loop.value:
                self._go_to(0.0)
            else:
                self.seek(time)

    def _go_to(self, time: float) -> None:
        if (motion := self._motion) is None:
            return
        self.time = time = min(max(time, 0.0), motion.duration)
        if self._carrying and motion.arm_at:
            self._carrying(motion.arm_at(time))
        self._show(motion.q_at(time))
        for trace in self._traces:
            trace.show(time)
        if motion.charts and (not self.playing or self._since_chart >= _CHART_TIME):
            self._since_chart = 0.0
            self._chart.show(time)
