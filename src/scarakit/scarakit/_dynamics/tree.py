"""A model as the tables that the compiled dynamics read."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from scarakit._body.model import Model
from scarakit._body.parts import Inertial, Joint
from scarakit._body.segments import GROUND
from scarakit._dynamics import kernels
from scarakit._dynamics.inertia import combined, impossibility, moved, point_inertia
from scarakit._errors import ModelError
from scarakit._geometry import Array, Indices, transform

# The kernels' kind for each kind of moving joint.
_KINDS = {
    "revolute": kernels.TURN,
    "continuous": kernels.TURN,
    "prismatic": kernels.SLIDE,
    "ball": kernels.BALL,
    "floating": kernels.FLOATING,
}


class Tree(NamedTuple):
    """The two tables of a model, each with one row for each segment.

    Row 0 is the ground. A joint of one axis gets a frame whose z is that axis. The columns are
    named in `kernels`.
    """

    joints: Indices
    numbers: Array


def build_tree(model: Model) -> Tree:
    """Build a model's tables. Raise ModelError if it has no moving mass, or an impossible one."""
    joints = [(0, 0, 0, 0)]
    numbers = np.zeros((len(model._segments), kernels.NUMBERS))
    turned = [_frame_in_child(segment.joint) for segment in model._segments]
    for row, (joint, parent, origin, driver, *_) in enumerate(model._segments[1:], 1):
        starts = model.q_slice(driver.joint).start, model.v_slice(driver.joint).start
        joints.append((parent, _KINDS[joint.kind], *starts))
        pose = turned[parent].T @ origin @ turned[row]
        placement = [*pose[:3, :3].flat, *pose[:3, 3], driver.multiplier, driver.offset]
        numbers[row, : kernels.MASS] = placement
    masses: list[list[Inertial]] = [[] for _ in joints]
    for link, (row, pose) in model._mounts.items():
        if row != GROUND and (inertial := model.links[link].inertial):
            if problem := impossibility(inertial):
                raise ModelError(f"link {link!r} has an impossible inertia: {problem}")
            masses[row].append(moved(inertial, turned[row].T @ pose))
    for row, whole in enumerate(map(combined, masses)):
        inertia = whole.inertia + point_inertia(whole.mass, whole.center)
        numbers[row, kernels.MASS :] = [whole.mass, *whole.mass * whole.center, *inertia.flat]
    if not numbers[:, kernels.MASS].any():
        raise ModelError(
            f"no moving link of {model.name!r} has a mass; "
            "dynamics needs an <inertial> in the URDF for each link that moves"
        )
    return Tree(np.array(joints, dtype=np.intp), numbers)


def _frame_in_child(joint: Joint) -> Array:
    """Return a 4x4 rotation whose z is the joint's axis, or the identity if it has no one axis."""
    if joint.kind in ("fixed", "ball", "floating"):
        return np.eye(4)
    z = np.asarray(joint.axis)
    y = np.cross(z, np.eye(3)[np.argmin(np.abs(z))])
    y /= np.linalg.norm(y)
    return transform(np.column_stack([np.cross(y, z), y, z]))
