"""Teaches a frame of the cell from three points."""

from __future__ import annotations

from scarakit._files.editing import Keys
from scarakit._geometry import Vector
from scarakit._programs.recording import listed
from scarakit._view.controls import Buttons, Message, Row
from scarakit._view.entries import Names, TaughtPoints
from scarakit._view.lines import Dots
from scarakit._view.stage import Stage
from scarakit._view.work import Work

_KEYS = ("origin", "x_point", "y_point")
_LABELS = {"origin": "Take origin", "x point": "Take x point", "y point": "Take y point"}
_SPAN = 0.1  # m from the origin to the points that are shown for a frame that is given by a yaw


class FramePanel:
    """The controls that teach a work frame by its origin, an x point and a y point.

    The points are the tool's, in the base frame. They are marked under the node `base`.
    """

    def __init__(self, stage: Stage, work: Work, base: str):
        self._work = work
        self._names = Names(
            stage, "frame", lambda: work.cell.section("frames"), lambda: points.pending.clear()
        )
        self._points: TaughtPoints
        self._points = points = TaughtPoints(stage, _LABELS, self._stored, self._here, self._set)
        actions = {"Set frame": self._set, "Work in it": self._use, "Remove frame": self._remove}
        Buttons(stage, actions, lambda label: label == "Set frame" or self._names.exists)
        Message(stage, self._status)
        dots = Dots(stage, base, work.draft.arm.reach)
        stage.ticks.append(lambda _: dots.draw(points.positions()))

    def _here(self) -> Vector:
        return self._work.arm().forward(self._work.pose())[:3]

    def _stored(self) -> list[Vector]:
        if not self._names.exists:
            return []
        if "x_point" in (keys := self._names.keys):
            return [keys[key].numbers() for key in _KEYS]
        x, y, _, origin = self._work.cell.cell.frames[self._names.name][:3].T
        return [origin, origin + _SPAN * x, origin + _SPAN * y]

    def _set(self) -> None:
        """Write the points into the cell. A frame with a yaw keeps it if only its origin moves."""
        points, keys, pending = self._points.whole(3)[:, :3], self._names.keys, self._points.pending
        texts, where = dict(zip(_KEYS, map(listed, points), strict=True)), self._where()
        changes: dict[Keys, str | None]
        if "x_point" in keys or (keys and pending.keys() <= {0}):
            changes = {(*where, _KEYS[index]): texts[_KEYS[index]] for index in pending}
        else:
            changes = {where: f"{{{', '.join(f'{key}: {text}' for key, text in texts.items())}}}"}
        self._work.edit_cell(changes)
        pending.clear()

    def _use(self) -> None:
        self._work.insert(f"frame: {self._names.quoted}")

    def _remove(self) -> None:
        self._work.edit_cell({self._where(): None})

    def _where(self) -> Keys:
        return "frames", self._names.name

    def _status(self) -> Row:
        if self._points.pending:
            return "the new points count once you press Set frame", False
        if not self._names.exists:
            return "touch its origin, a point on its x axis, and one on the side of +y", False
        cell = self._work.cell.cell
        upside_down = cell.frames[self._names.name][:3, 2] @ cell.arm.plane[:, 2] < 0
        return "its z points down, as the y point lies right of the x axis" * int(upside_down), True
