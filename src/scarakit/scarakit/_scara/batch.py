"""The closed forms of `formulas` for many poses at once, in the plane's frame."""

from __future__ import annotations

import numpy as np

from scarakit._geometry import TURN, Array
from scarakit._scara.formulas import ROUNDING, SLACK
from scarakit._scara.recognition import Layout


def forward(arm: Layout, qs: Array) -> Array:
    """`formulas.forward` for joint values (n, joints). It returns (n, 4): x, y, z and yaw."""
    swing = arm.swing0 + arm.shoulder_sign * qs[:, arm.shoulder]
    outer = swing + arm.bend0 + arm.elbow_sign * qs[:, arm.elbow]
    poses = np.empty((len(qs), 4))
    poses[:, 0] = arm.x0 + arm.a1 * np.cos(swing) + arm.a2 * np.cos(outer)
    poses[:, 1] = arm.y0 + arm.a1 * np.sin(swing) + arm.a2 * np.sin(outer)
    poses[:, 2] = arm.z0 if arm.slide is None else arm.z0 + arm.slide_gain * qs[:, arm.slide]
    poses[:, 3] = yaw_of(arm, qs)
    if arm.a3:
        poses[:, 0] += arm.a3 * np.cos(poses[:, 3] + arm.offset0)
        poses[:, 1] += arm.a3 * np.sin(poses[:, 3] + arm.offset0)
    return poses


def yaw_of(arm: Layout, qs: Array) -> Array:
    """The tool's yaws (n,) for joint values (n, joints): yaw = yaw0 + yaw_gains . q."""
    yaws: Array = arm.yaw0 + qs @ np.array(arm.yaw_gains)
    return yaws


class Triangles:
    """The triangle of the two links for each of n poses, as in `formulas.triangle`.

    Each attribute has the shape (n,). `radius` (m) and `bearing` (rad) are the polar coordinates of
    the outer link's end about the shoulder's axis. `beyond` is how far that is out of reach, in m.
    Where `within` is false, `bend` and `lead` are those of the nearest point in reach.
    """

    def __init__(self, arm: Layout, poses: Array):
        self._arm, self._poses = arm, poses
        x, y = poses[:, 0] - arm.x0, poses[:, 1] - arm.y0
        if arm.a3:
            x = x - arm.a3 * np.cos(poses[:, 3] + arm.offset0)
            y = y - arm.a3 * np.sin(poses[:, 3] + arm.offset0)
        squared = x * x + y * y
        self.radius = r = np.sqrt(squared)
        longest, shortest = arm.a1 + arm.a2, abs(arm.a1 - arm.a2)
        to_stretch, to_fold = longest - r, r - shortest
        self.beyond = -np.minimum(to_stretch, to_fold)
        self.within = self.beyond <= SLACK
        outer = np.sqrt(to_stretch * (to_stretch > ROUNDING) * (longest + r) + 0.0)
        inner = np.sqrt(to_fold * (to_fold > ROUNDING) * (r + shortest) + 0.0)
        self.bearing = np.arctan2(y, x)
        with np.errstate(divide="ignore"):  # neither is negative, and arctan is the quicker
            self.bend = 2 * np.arctan(outer / inner)
        self.lead = np.arctan2(outer * inner, squared + (arm.a1 - arm.a2) * longest)

    def joints(self, side: float, seeds: Array) -> Array:
        """The solutions for one elbow, up to whole turns. Each joint's column is contiguous."""
        arm, poses = self._arm, self._poses
        qs = np.zeros((len(arm.yaw_gains), len(poses))).T
        shoulder = arm.shoulder_sign * (self.bearing - side * self.lead - arm.swing0)
        # On the shoulder's axis, any angle of the shoulder will do.
        qs[:, arm.shoulder] = np.where(self.radius > ROUNDING, shoulder, seeds[..., arm.shoulder])
        qs[:, arm.elbow] = arm.elbow_sign * (side * self.bend - arm.bend0)
        if arm.slide is not None:
            qs[:, arm.slide] = (poses[:, 2] - arm.z0) / arm.slide_gain
        aim_wrist(arm, qs, poses[:, 3])
        return qs


def aim_wrist(arm: Layout, qs: Array, yaws: Array) -> None:
    """Set the wrist, if there is one, so that the tool has these yaws."""
    if arm.wrist is not None:
        qs[:, arm.wrist] += arm.yaw_gains[arm.wrist] * (yaws - yaw_of(arm, qs))


def nearest_turns(angles: Array, seeds: Array, lower: float, upper: float) -> Array:
    """The equivalents within the limits nearest the seeds; outside them where there is none."""
    turns = np.rint((seeds - angles) * (1 / TURN))
    turns = np.maximum(turns, np.ceil((lower - SLACK - angles) * (1 / TURN)))
    turns = np.minimum(turns, np.floor((upper + SLACK - angles) * (1 / TURN)))
    nearest: Array = angles + TURN * turns
    return nearest
