"""Joint values as users give them: a whole q, or some joints by name."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from scarakit._body.model import Model
from scarakit._errors import InputError
from scarakit._geometry import Array, as_array, as_vector
from scarakit._ik.goals import LEAST_NORM, MAX_DISTANCE, JointValues

# The entries of a floating joint in q. A ball joint has the last four.
_POSE_PARTS = ("x", "y", "z", "qx", "qy", "qz", "qw")


def quaternion_slices(model: Model) -> list[slice]:
    """Return the slices of q that hold quaternions."""
    if model.nq == model.nv:
        return []
    return [slice(s.stop - 4, s.stop) for s in model._q_slices.values() if s.stop - s.start > 1]


def joint_values(model: Model, values: JointValues | None, what: str) -> Array:
    """Return a new q, (nq,), with unit quaternions. Joints that are not named are neutral.

    `what` names the values in the InputError that is raised if they are malformed.
    """
    if values is None:
        return model.neutral.copy()
    if not isinstance(values, np.ndarray) and isinstance(values, Mapping):
        q = model.neutral.copy()
        for name, value in values.items():
            where = model.q_slice(name)
            given = np.atleast_1d(as_array(value, f"{what} of {name!r}"))
            q[where] = as_vector(given, f"{what} of {name!r}", where.stop - where.start)
    else:
        q = as_array(values, what).copy()
    if q.shape != (model.nq,) or not math.hypot(*q.tolist()) <= MAX_DISTANCE:
        as_vector(q, what, model.nq)
        raise InputError(f"{what} holds a value beyond {MAX_DISTANCE:g}")
    for where in quaternion_slices(model):
        if (length := math.hypot(*q[where])) < LEAST_NORM:
            raise InputError(f"{what} holds a quaternion of no length; start from body.neutral")
        q[where] /= length
    return q


def by_name(model: Model, q: Array) -> dict[str, float | list[float]]:
    """Return the values of q by joint name, as `joint_values` takes them."""
    parts = {name: q[model.q_slice(name)].tolist() for name in model.joint_names}
    return {name: part[0] if len(part) == 1 else part for name, part in parts.items()}


def value_names(model: Model) -> list[str]:
    """Return a name for each entry of q, such as `knee.position` or `root_joint.qw`."""
    names = []
    for name, where in model._q_slices.items():
        size = where.stop - where.start
        names += [f"{name}.{part}" for part in (_POSE_PARTS[-size:] if size > 1 else ["position"])]
    return names
