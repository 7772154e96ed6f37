"""A model as the tables that the compiled dynamics read."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from scarakit._body.model import Model
from scarakit._body.parts import Inertial, Joint, Mimic
from scarakit._dynamics import kernels
from scarakit._dynamics.inertia import combined, impossibility, moved, point_inertia
from scarakit._errors import ModelError
from scarakit._geometry import Array, Indices, transform

_KINDS = {
    "revolute": kernels.TURN,
    "continuous": kernels.TURN,
    "prismatic": kernels.SLIDE,
    "ball": kernels.BALL,
    "floating": kernels.FLOATING,
}


class Tree(NamedTuple):
    """One row for each moving joint, with all the links that are fixed to its child.

    Row 0 is the ground. A joint of one axis gets a frame whose z is that axis. The columns are
    named in `kernels`.
    """

    joints: Indices
    numbers: Array


def build_tree(model: Model) -> Tree:
    """Refuses a model whose moving links have no mass, or an impossible one."""
    joints = [(0, 0, 0, 0)]
    numbers = np.zeros((len(model.joints) + 1, kernels.NUMBERS))
    masses: list[list[Inertial]] = [[]]
    carried = {model.root: (0, np.eye(4))}  # each link's row, and its pose in that row's frame
    for joint in model.joints.values():
        row, pose = carried[joint.parent]
        pose = pose @ joint.origin
        if joint.kind != "fixed":
            driver = joint.mimic or Mimic(joint.name)
            starts = model.q_slice(driver.joint).start, model.v_slice(driver.joint).start
            joints.append((row, _KINDS[joint.kind], *starts))
            masses.append([])
            row, frame = len(joints) - 1, _frame_in_child(joint)
            origin = pose @ frame
            placement = [*origin[:3, :3].flat, *origin[:3, 3], driver.multiplier, driver.offset]
            numbers[row, : kernels.MASS] = placement
            pose = frame.T
        carried[joint.child] = row, pose
        if row and (inertial := model.links[joint.child].inertial):
            if problem := impossibility(inertial):
                raise ModelError(f"link {joint.child!r} has an impossible inertia: {problem}")
            masses[row].append(moved(inertial, pose))
    for row, whole in enumerate(map(combined, masses)):
        inertia = whole.inertia + point_inertia(whole.mass, whole.center)
        numbers[row, kernels.MASS :] = [whole.mass, *whole.mass * whole.center, *inertia.flat]
    if not numbers[:, kernels.MASS].any():
        raise ModelError(
            f"no moving link of {model.name!r} has a mass; "
            "dynamics needs an <inertial> in the URDF for each link that moves"
        )
    return Tree(np.array(joints, dtype=np.intp), numbers[: len(joints)])


def _frame_in_child(joint: Joint) -> Array:
    if joint.kind in ("ball", "floating"):
        return np.eye(4)
    z = np.asarray(joint.axis)
    y = np.cross(z, np.eye(3)[np.argmin(np.abs(z))])
    y /= np.linalg.norm(y)
    return transform(np.column_stack([np.cross(y, z), y, z]))
