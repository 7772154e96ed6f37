"""Places and sizes the obstacles of the cell."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from scarakit._arm.scene import Obstacle
from scarakit._errors import ScarakitError
from scarakit._files.editing import Keys
from scarakit._geometry import Array, as_vector, invert, transform
from scarakit._limits.validity import checker_in
from scarakit._programs.recording import listed, written
from scarakit._view.controls import Buttons, Message, Numbers, Row
from scarakit._view.entries import Names
from scarakit._view.figure import figure_of
from scarakit._view.meshes import Meshes
from scarakit._view.stage import Stage, placed
from scarakit._view.work import Work

if TYPE_CHECKING:
    from scarakit._collision.checker import Hit

_NEW_SIZE = 0.05  # m across a new obstacle
_NEW_SHAPES = {
    "box": listed([_NEW_SIZE] * 3),
    "cylinder": f"{{radius: {_NEW_SIZE / 2}, height: {_NEW_SIZE}}}",
    "sphere": f"{{radius: {_NEW_SIZE / 2}}}",
}
_ROOM = 0.01  # m beyond the clearance, by which a new obstacle's top lies below the tool
_DRAG_PLACES = 4  # decimals of a dragged centre: a mouse is no finer than 0.1 mm
_HALO, _HALO_SCALE = (0.91, 0.35, 0.05, 0.35), 1.02  # round the chosen one, just outside it
_TOOL_PLACES = 6  # decimals of a centre that is put at the tool: 1 µm, as for any taught point


class ObstaclePanel:
    """The controls that add, move, resize and remove obstacles.

    The chosen obstacle has arrows in the scene. Its centre is in the frame that it is placed in.
    """

    def __init__(self, stage: Stage, work: Work, base: str, meshes: Meshes):
        self._stage, self._work, self._meshes = stage, work, meshes
        self._names = names = Names(stage, "obstacle", lambda: work.cell.section("obstacles"))
        Buttons(stage, {f"Add {kind}": partial(self._add, kind) for kind in _NEW_SHAPES})
        Numbers(stage, "centre", "m", self._centre, self._set_centre)
        Numbers(stage, "edges", "m", partial(self._list, "box"), partial(self._set_item, "box"))
        for label, key in (("radius", "radius"), ("length", "height")):
            Numbers(stage, label, "m", partial(self._size, key), partial(self._resize, key))
        Numbers(stage, "its yaw", "rad", self._yaw, self._set_yaw)
        Numbers(stage, "its rpy", "rad", partial(self._list, "rpy"), partial(self._set_item, "rpy"))
        actions = {"Put its top at the tool": self._put_at_tool, "Remove it": self._remove}
        Buttons(stage, actions, lambda _: names.exists)
        Numbers(stage, "clearance", "m", self._clearance, self._set_clearance)
        self._judged: tuple[object, Row] = None, ("", False)
        Message(stage, self._status)
        self.handle = stage.scene.add_transform_controls(
            stage.name(base),
            scale=work.draft.arm.reach / 5,
            disable_rotations=True,
            depth_test=False,
            visible=False,
        )
        self._halo, self._haloed = stage.frame(self.handle.name), self._obstacle()
        self._dragging = False
        stage.on_drag(self.handle, self._dragged)
        stage.ticks.append(lambda _: self._show_handle())

    def _obstacle(self) -> Obstacle | None:
        return self._work.cell.cell.arm._scene.obstacles.get(self._names.name)

    def _add(self, kind: str) -> None:
        """Add an obstacle under the tool, with a new name if the present one is taken."""
        work, names = self._work, self._names
        name, arm = names.unused() if names.exists else names.name, work.arm()
        drop = _NEW_SIZE / 2 + self._clearance()[0] + _ROOM
        centre = np.array(arm.forward(work.pose())[:3]) - drop * arm.plane[:, 2]
        keys = f"{{{kind}: {_NEW_SHAPES[kind]}, at: {listed(centre, _DRAG_PLACES)}}}"
        work.edit_cell({("obstacles", name): keys})
        names.name = name

    def _remove(self) -> None:
        self._work.edit_cell({self._where(): None})

    def _list(self, key: str) -> tuple[float, ...] | None:
        return self._names.keys[key].numbers() if key in self._names.keys else None

    def _set_item(self, key: str, index: int, value: float) -> None:
        self._work.edit_cell({(*self._where(key), index): written(value)})

    def _centre(self) -> tuple[float, ...] | None:
        return (self._list("at") or (0.0, 0.0, 0.0)) if self._names.exists else None

    def _set_centre(self, index: int, value: float) -> None:
        self._move_to({index: value})

    def _move_to(self, values: dict[int, float]) -> None:
        if "at" in self._names.keys:
            self._work.edit_cell({(*self._where("at"), i): written(v) for i, v in values.items()})
        else:
            self._work.edit_cell({self._where("at"): listed([values.get(i, 0) for i in range(3)])})

    def _place(self, centre: Array, places: int) -> None:
        """Move the chosen obstacle's centre, rounded to so many decimal `places`.

        `centre` is in the base frame. Numbers that hardly change keep their spelling.
        """
        keys, frames = self._names.keys, self._work.cell.cell.frames
        name = keys["frame"].choice("frame", ["base", *frames]) if "frame" in keys else "base"
        in_frame = (invert(frames.get(name, np.eye(4))) @ np.append(centre, 1.0))[:3]
        moved = np.flatnonzero((in_frame - self._centre()).round(places)).tolist()
        self._move_to({index: round(float(in_frame[index]), places) for index in moved})

    def _put_at_tool(self) -> None:
        """Move the chosen obstacle so that its top is at the tool.

        A mesh has no known top, so its origin goes there.
        """
        if obstacle := self._obstacle():
            shape, tool = obstacle.shape, self._work.arm().forward(self._work.pose())[:3]
            half = {"sphere": shape.size[0], "mesh": 0.0}.get(shape.kind, shape.size[-1] / 2)
            self._place(tool - half * shape.origin[:3, 2], _TOOL_PLACES)

    def _round_kind(self) -> str | None:
        return next((kind for kind in ("cylinder", "sphere") if kind in self._names.keys), None)

    def _size(self, key: str) -> list[float] | None:
        kind = self._round_kind()
        sizes = self._names.keys[kind].mapping() if kind else {}
        return [sizes[key].number()] if key in sizes else None

    def _resize(self, key: str, _: int, value: float) -> None:
        self._work.edit_cell({self._where(self._round_kind() or "", key): written(value)})

    def _yaw(self) -> list[float] | None:
        keys = self._names.keys
        if "yaw" in keys:
            return [keys["yaw"].number()]
        return [0.0] if keys.keys() & {"box", "mesh"} and "rpy" not in keys else None

    def _set_yaw(self, _: int, value: float) -> None:
        self._work.edit_cell({self._where("yaw"): written(value)})

    def _clearance(self) -> list[float]:
        return [self._work.cell.cell.arm._scene.clearance]

    def _set_clearance(self, _: int, value: float) -> None:
        self._work.edit_cell({("clearance",): written(value)})

    def _where(self, *keys: str) -> Keys:
        return "obstacles", self._names.name, *keys

    def _status(self) -> Row:
        """How near the arm is to the cell as it is edited."""
        cell = self._work.cell.cell
        try:
            q, load = self._work.pose(), self._work.arm()._setup.load
            if self._judged[0] != (case := (cell, load, q.tolist())):
                checker = checker_in(cell.arm._carrying(load))
                distance, hit = checker.nearest(q) if checker else (math.inf, None)
                near = distance < cell.arm._scene.clearance
                self._judged = case, (_gap(hit, distance) if hit else "", near)
        except ScarakitError:
            return "", False
        return self._judged[1]

    def _dragged(self, position: Array, _: Array, done: bool) -> None:
        """Follow a drag. Only the highlight moves with it; the cell changes when it ends."""
        self._dragging = not done
        if done and self._names.exists:
            self._place(as_vector(position, "a centre", 3), _DRAG_PLACES)

    def _show_handle(self) -> None:
        stage, obstacle = self._stage, self._obstacle()
        stage.update(self.handle, visible=obstacle is not None)
        if obstacle and not self._dragging:
            stage.update(self.handle, **placed(transform(None, obstacle.shape.origin[:3, 3])))
        if obstacle and obstacle is not self._haloed:
            self._halo.remove()
            self._halo, self._haloed, shape = (
                stage.frame(self.handle.name),
                obstacle,
                obstacle.shape,
            )
            size, turn = tuple(_HALO_SCALE * each for each in shape.size), shape.origin[:3, :3]
            halo = replace(shape, size=size, origin=transform(turn), color=_HALO)
            figure_of(stage, [halo], self._meshes, self._halo.name)


def _gap(hit: Hit, distance: float) -> str:
    how = "from" if distance >= 0 else "inside"
    return f"{hit.link} is {abs(distance) * 1000:.1f} mm {how} {hit.other}"
