"""The analytic-potential method: the moment of the outer links' weight about each joint.

It shares no code and no table with the Newton-Euler kernels, so each is a check on the other.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from scarakit._body.model import Model
from scarakit._body.segments import GROUND
from scarakit._geometry import Array

_POSES_AT_ONCE = 200_000  # bounds the memory of a long batch


def weight_torques(model: Model, q: Array, gravity: Array) -> Array:
    """Return the torques, (n, nv), that hold the body still at q, (n, nq).

    A joint at p carries the mass m, whose centre is at c. It must supply the force -m gravity and
    the torque gravity x m (c - p), of which its actuator bears the part along its axes.
    """
    return np.concatenate([_weight_torques(model, part, gravity) for part in _parts(model, q)])


def potential_energy(model: Model, q: Array, gravity: Array) -> Array:
    """Return -sum(m_i gravity . c_i), (n,), in J, over the moving links at q, (n, nq)."""
    energies = [
        -sum(moment @ gravity for _, moment in _masses(model, model._frames(part)).values())
        for part in _parts(model, q)
    ]
    return np.concatenate(energies)


def _parts(model: Model, q: Array) -> Iterator[Array]:
    step = max(1, _POSES_AT_ONCE // len(model.links))
    return (q[first : first + step] for first in range(0, max(len(q), 1), step))


def _weight_torques(model: Model, q: Array, gravity: Array) -> Array:
    frames = model._frames(q)
    outer = _masses(model, frames)  # becomes that of each segment with all that it carries
    torques = np.zeros((len(q), model.nv))
    for index in reversed(outer):
        joint, parent, _, driver, *_ = model._segments[index]
        mass, moment = outer[index]
        if parent != GROUND:
            outer[parent] = outer[parent][0] + mass, outer[parent][1] + moment
        rotation, pivot = frames[index][:, :3, :3], frames[index][:, :3, 3]
        force = -mass * gravity @ rotation
        torque = np.einsum("ni,nij->nj", np.cross(gravity, moment - mass * pivot), rotation)
        if joint.kind == "floating":
            borne = np.hstack([force, torque])
        elif joint.kind == "ball":
            borne = torque
        else:
            borne = (torque if joint.turns else force) @ np.reshape(joint.axis, (3, 1))
        torques[:, model.v_slice(driver.joint)] += driver.multiplier * borne
    return torques


def _masses(model: Model, frames: dict[int, Array]) -> dict[int, tuple[float, Array]]:
    """Return each moving segment's mass, and its mass times its centre in the root's frame."""
    local = np.zeros((len(frames), 4))  # mass * (x, y, z, 1), in the segment's frame
    for link, (segment, pose) in model._mounts.items():
        if inertial := model.links[link].inertial:
            local[segment] += inertial.mass * pose @ np.append(inertial.center, 1.0)
    return {i: (local[i, 3], frames[i][:, :3] @ local[i]) for i in range(1, len(frames))}
