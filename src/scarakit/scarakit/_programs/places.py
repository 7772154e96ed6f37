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

_LEVEL = 1e-12  # rad; a frame that is tilted by less than this is level but for rounding


class Frame:
    """A work frame, in which a program's points are written.

    It is one of the cell's, by its name; or the base frame, moved to `origin` and turned by `yaw`.
    `up` is its upward direction in the base frame, and `tilted` says whether that differs from the
    arm's.
    """

    def __init__(self, arm: Arm, entry: Entry | None = None):
        self.written = one_line(entry) if entry else "base"  # as the value of a `frame` step
        frames, pose = arm._setup.equipment.frames, np.eye(4)
        self._plane = self._local_plane = arm.plane  # in the base's axes, and in the frame's
        if entry and isinstance(entry.value, str) and entry.value != "base":
            if entry.value not in frames:
                hint = "" if frames else "; named frames come from a cell file"
                raise entry.error(unknown_name("frame", entry.value, [*frames, "base"]) + hint)
            pose, self._local_plane = frames[entry.value], np.eye(3)
        elif entry and entry.value != "base":
            pose = level_frame(entry.mapping(FRAME_KEYS), arm.plane)
        self._rotation, self._origin = pose[:3, :3], pose[:3, 3]
        self._moved = not (np.array_equal(pose, np.eye(4)) and self._local_plane is arm.plane)
        self.up: Array = self._rotation @ self._local_plane[:, 2]
        self.tilted = not np.allclose(self.up, arm.plane[:, 2], rtol=0, atol=_LEVEL)
        (a, b), (c, d) = (arm.plane.T @ self._rotation @ self._local_plane)[:2, :2].tolist()
        self._sense = math.copysign(1.0, a * d - b * c)  # of a yaw, where the frame is upside down
        self._yaw = math.atan2(c, a)

    def to_base(self, point: Point, *, relative: bool = False) -> Point:
        """Convert a target from this frame to the base frame: p_base = R p + origin.

        A target is (x, y, z), with a yaw or with roll, pitch and yaw, or with neither. It may also
        be (x, y) in the frame's plane, which gets a z if that is not level. A `relative` target is
        a displacement, so it is only rotated.
        """
        if not self._moved:
            return point
        flat, rotation = len(point) == 2, self._rotation
        position = rotation @ (self._local_plane[:, :2] @ point if flat else np.array(point[:3]))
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
        """Convert a target of 3, 4 or 6 numbers from the base frame to this one."""
        if not self._moved:
            return pose
        position = (self._rotation.T @ (np.array(pose[:3]) - self._origin)).tolist()
        if len(pose) == 6:
            return (*position, *rpy_from_rotation(self._rotation.T @ rotation_from_rpy(*pose[3:])))
        return (*position, *(self._sense * (yaw - self._yaw) for yaw in pose[3:]))


@dataclass(frozen=True, eq=False)
class Pallet:
    """A grid of slots in rows, columns and layers, in the coordinates of a work frame."""

    # The first slot, the end of its row, the end of its column, and the opposite corner.
    corners: Array
    rows: int
    columns: int
    layers: int
    layer_step: Array  # m from one layer to the next
    snake: bool  # whether every second row runs backwards

    @classmethod
    def read(cls, entry: Entry, corners: list[Point], up: Array) -> Pallet:
        """Read a pallet whose corners are known. Three corners make a parallelogram."""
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
        """The number of slots in all layers together."""
        return self.rows * self.columns * self.layers

    def slot(self, index: int) -> Point:
        """Return the point of a slot. They count from 0, row by row and then layer by layer.

        It is the bilinear interpolation of the corners c0 to c3, with u the share of the way along
        a row, and v the share of the way down a column:

            (1 - v) ((1 - u) c0 + u c1) + v ((1 - u) c2 + u c3) + layer * layer_step
        """
        layer, within = divmod(index, self.rows * self.columns)
        row, column = divmod(within, self.columns)
        if self.snake and row % 2:
            column = self.columns - 1 - column
        along, down = column / max(self.columns - 1, 1), row / max(self.rows - 1, 1)
        weights = np.outer([1 - down, down], [1 - along, along]).ravel()
        return tuple((weights @ self.corners + layer * self.layer_step).tolist())


PALLET_KEYS = ("corners", "rows", "columns", "layers", "layer_height", "order")


class Places:
    """A program's named points and pallets, and the work frame that is in force as it is read."""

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
        """Read a target, and return it in the base frame.

        `counts` are the lengths that it may have. A named point loses its yaw if they allow none.
        """
        return self.frame.to_base(self._local(entry, *counts)[: max(counts)])

    def step(self, entry: Entry, *counts: int) -> Point:
        """Read the displacement of a relative move, and return it along the base frame's axes."""
        return self.frame.to_base(entry.numbers(*counts), relative=True)

    def pallet(self, entry: Entry) -> Pallet:
        """Return the pallet that this entry names, or raise InputError."""
        if entry.text() not in self.pallets:
            raise entry.error(unknown_name("pallet", entry.text(), self.pallets))
        return self.pallets[entry.text()]

    def _local(self, entry: Entry, *counts: int) -> Point:
        """Read a target in the work frame: numbers, a name, or a point or slot with an offset."""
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
