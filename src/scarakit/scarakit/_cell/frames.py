"""Work frames, as 4x4 poses in the base frame."""

from __future__ import annotations

import numpy as np

from scarakit._files.yaml import Entry
from scarakit._geometry import Array, rotation_about, transform

FRAME_KEYS = ("origin", "yaw")
# m from the origin to the x point, and from the y point to the x axis. With less, a small error in
# teaching a point would turn the frame a long way.
_LEAST_SPAN = 1e-3


def level_frame(keys: dict[str, Entry], plane: Array) -> Array:
    """The base frame, moved to `origin` and turned by `yaw` about the arm's axes."""
    origin = keys["origin"].numbers(3) if "origin" in keys else (0.0, 0.0, 0.0)
    yaw = keys["yaw"].number() if "yaw" in keys else 0.0
    return transform(rotation_about(plane[:, 2], yaw), origin)


def cell_frame(entry: Entry, plane: Array) -> Array:
    """Read a frame of a cell file, and return its 4x4 pose in the base frame.

    It is given by an origin and a yaw, with z up; or by three taught points. Its x axis then points
    at `x_point`, and `y_point` lies in its plane, on the side of +y. With u and v the vectors from
    the origin to those two, Gram-Schmidt gives the axes:

        x = unit(u),    y = unit(v - (v . x) x),    z = cross(x, y)
    """
    keys = entry.mapping()
    if "x_point" not in keys and "y_point" not in keys:
        pose: Array = level_frame(keys, plane) @ transform(plane)
        return pose
    if "yaw" in keys:
        raise keys["yaw"].error("give a frame either a yaw, or an x_point and a y_point")
    entry.mapping(required=("origin", "x_point", "y_point"))
    origin = np.array(keys["origin"].numbers(3))
    x, y = (keys[name].numbers(3) - origin for name in ("x_point", "y_point"))
    if np.linalg.norm(x) < _LEAST_SPAN:
        raise keys["x_point"].error("x_point must be at least 1 mm from the origin")
    x /= np.linalg.norm(x)
    y -= x * (x @ y)
    if np.linalg.norm(y) < _LEAST_SPAN:
        raise keys["y_point"].error(
            "y_point must be at least 1 mm from the line through the others"
        )
    y /= np.linalg.norm(y)
    return transform(np.column_stack([x, y, np.cross(x, y)]), origin)
