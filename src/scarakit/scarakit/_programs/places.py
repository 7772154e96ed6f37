"""Where a program's targets are: named points, pallets and the work frame."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._cell.frames import FRAME_KEYS, level_frame
from scarakit._errors import unknown_name
from scarakit._files.editing import one_line
from scarakit._files.yaml import Entry
from scarakit._geometry import Array, rotation_from_rpy, rpy_from_rotation, wrap
from scarakit._motion.moves import MAX_MOVES, POSE_LENGTHS

Point = tuple[float, ...]


class Frame:
    """A work frame: one of the cell's by its name, or moved to `origin` and turned by `yaw`."""

    def __init__(self, arm: Arm, entry: Entry | None = None):
        self.written = one_line(entry) if entry else "base"  # as the value of a `frame` step
        frames, pose = arm._setup.equipment.frames, np.eye(4)
        self._plane = self._own_plane = arm.plane  # in the base's axes, and in the frame's own
        if entry and isinstance(entry.value, str) and entry.value != "base":
            if entry.value not in frames:
                hint = "" if frames else "; named frames come from a cell file"
                raise entry.error(unknown_name("frame", entry.value, [*frames, "base"]) + hint)
            pose, self._own_plane = frames[entry.value], np.eye(3)
        elif entry and entry.value != "base":
            pose = level_frame(entry.mapping(FRAME_KEYS), arm.plane)
        self._rotation, self._origin = pose[:3, :3], pose[:3, 3]
        self._moved = not (np.array_equal(pose, np.eye(4)) and self._own_plane is arm.plane)
        self.up: Array = self._rotation @ self._own_plane[:, 2]
        self.tilted = not np.allclose(self.up, arm.plane[:, 2], rtol=0, atol=1e-12)
        (a, b), (c, d) = (arm.plane.T @ self._rotation @ self._own_plane)[:2, :2].tolist()
        self._sense = math.copysign(1.0, a * d - b * c)  # of a yaw, where the frame is upside down
        self._yaw = math.atan2(c, a)

    def to_base(self, point: Point, *, relative: bool = False) -> Point:
        """A target; or (x, y) in the frame's plane, which gets a z if that is not level."""
        if not self._moved:
            return point
        flat, rotation = len(point) == 2, self._rotation
        position = rotation @ (self._own_plane[:, :2] @ point if flat else np.array(point[:3]))
        position = position if relative else position + self._origin
        if flat and not self.tilted:
            return tuple((position @ self._plane[:, :2]).tolist())
        if len(point) == 6:
            turned = rotation @ rotation_from_rpy(*point[3:])
            return (
                *position.tolist(),
                *rpy_from_rotation(turned @ rotation.T if relative else turned),
            )
        yaws = (self._sense * yaw + (0 if relative else self._yaw) for yaw in point[3:])
        return (*position.tolist(), *yaws)

    def from_base(self, pose: Point) -> Point:
        """The target of 3, 4 or 6 numbers that `to_base` turns into this one."""
        if not self._moved:
            return pose
        position = (self._rotation.T @ (np.array(pose[:3]) - self._origin)).tolist()
        if len(pose) == 6:
            return (*position, *rpy_from_rotation(self._rotation.T @ rotation_from_rpy(*pose[3:])))
        return (*position, *(self._sense * (yaw - self._yaw) for yaw in pose[3:]))


@dataclass(frozen=True, eq=False)
class Pallet:
    corners: (
        Array  # the first slot, the end of its row, the end of its column, and the opposite one
    )
    rows: int
    columns: int
    layers: int
    layer_step: Array
    snake: bool

    @classmethod
    def read(cls, entry: Entry, corners: list[Point], up: Array) -> Pallet:
        keys = entry.mapping(PALLET_KEYS, required=("rows", "columns"))
        if len(corners) not in (3, 4) or len({len(corner) for corner in corners}) > 1:
            raise keys["corners"].error(
                "a pallet needs 3 or 4 corners, all with a yaw or all without"
            )
        points = np.array(corners)
        points[:, 3:] = points[0, 3:] + wrap(points[:, 3:] - points[0, 3:])  # the short way round
        if len(points) == 3:
            points = np.vstack([points, points[1] + points[2] - points[0]])
        counts = [
            keys[k].integer(1, MAX_MOVES) if k in keys else 1 for k in ("rows", "columns", "layers")
        ]
        if counts[2] > 1:
            entry.mapping(required=("layer_height",))
        step = np.zeros(points.shape[1])
        step[:3] = up * (keys["layer_height"].number() if "layer_height" in keys else 0.0)
        snake = "order" in keys and keys["order"].choice("order", ("rows", "snake")) == "snake"
        return cls(points, counts[0], counts[1], counts[2], step, snake)

    @property
    def count(self) -> int:
        return self.rows * self.columns * self.layers

    def slot(self, index: int) -> Point:
        layer, within = divmod(index, self.rows * self.columns)
        row, column = divmod(within, self.columns)
        if self.snake and row % 2:
            column = self.columns - 1 - column
        along, down = column / max(self.columns - 1, 1), row / max(self.rows - 1, 1)
        weights = np.outer([1 - down, down], [1 - along, along]).ravel()
        return tuple((weights @ self.corners + layer * self.layer_step).tolist())


PALLET_KEYS = ("corners", "rows", "columns", "layers", "layer_height", "order")


class Places:
    def __init__(self, arm: Arm, keys: dict[str, Entry]):
        self.frame = Frame(arm, keys.get("frame"))
        self.rounds: list[tuple[Pallet | None, int]] = []  # of the repeats that are being read
        self._points: dict[str, Point] = {}
        for name, entry in keys["points"].mapping().items() if "points" in keys else ():
            self._points[name] = entry.numbers(*POSE_LENGTHS)
        self.pallets: dict[str, Pallet] = {}
        for name, entry in keys["pallets"].mapping().items() if "pallets" in keys else ():
            listed = entry.mapping(PALLET_KEYS, required=("corners",))["corners"].items()
            corners = [self._local(corner, *POSE_LENGTHS) for corner in listed]
            self.pallets[name] = Pallet.read(entry, corners, arm.plane[:, 2])

    def point(self, entry: Entry, *counts: int) -> Point:
        """In the base frame. A named point loses its yaw where `counts` allow none."""
        return self.frame.to_base(self._local(entry, *counts)[: max(counts)])

    def step(self, entry: Entry, *counts: int) -> Point:
        return self.frame.to_base(entry.numbers(*counts), relative=True)

    def pallet(self, entry: Entry) -> Pallet:
        if entry.text() not in self.pallets:
            raise entry.error(unknown_name("pallet", entry.text(), self.pallets))
        return self.pallets[entry.text()]

    def _local(self, entry: Entry, *counts: int) -> Point:
        if isinstance(entry.value, str):
            if entry.value in self.pallets and entry.value not in self._points:
                return self._slot(entry, None)
            if entry.value not in self._points:
                raise entry.error(
                    unknown_name("point", entry.value, [*self._points, *self.pallets])
                )
            return self._points[entry.value]
        if not isinstance(entry.value, dict):
            return entry.numbers(*counts)
        keys = entry.mapping(("point", "pallet", "slot", "offset"))
        if ("point" in keys) == ("pallet" in keys) or ("slot" in keys and "point" in keys):
            raise entry.error("give either 'point', or 'pallet' and optionally 'slot'")
        point = (
            self._local(keys["point"], *POSE_LENGTHS)
            if "point" in keys
            else self._slot(keys["pallet"], keys.get("slot"))
        )
        offset = keys["offset"].numbers(3, len(point)) if "offset" in keys else ()
        return tuple(math.fsum(pair) for pair in zip(point, (*offset, *[0] * 6), strict=False))

    def _slot(self, name: Entry, slot: Entry | None) -> Point:
        """The given slot; else that of the repeat over this pallet, or of the innermost repeat."""
        pallet = self.pallet(name)
        if slot:
            return pallet.slot(slot.integer(1, pallet.count) - 1)
        if not self.rounds:
            raise name.error("outside a repeat, a pallet needs a slot: {pallet: NAME, slot: 1}")
        index = next((i for over, i in reversed(self.rounds) if over is pallet), self.rounds[-1][1])
        if index >= pallet.count:
            raise name.error(
                f"round {index + 1} of the repeat is beyond the pallet's {pallet.count} slots"
            )
        return pallet.slot(index)
