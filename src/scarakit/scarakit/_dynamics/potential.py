"""The analytic-potential method: the moment of the outer links' weight about each joint.

It shares no code and no table with the Newton-Euler kernels, so each is a check on the other.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from scarakit._body.model import Model
from scarakit._body.parts import Joint, Mimic
from scarakit._geometry import Array, norms, skew

_POSES_AT_ONCE = 200_000  # bounds the memory of a long batch


def weight_torques(model: Model, q: Array, gravity: Array) -> Array:
    """(n, nq) to (n, nv): the torques that hold the body still."""
    return np.concatenate([_weight_torques(model, part, gravity) for part in _parts(model, q)])


def potential_energy(model: Model, q: Array, gravity: Array) -> Array:
    """(n, nq) to (n,): that of the moving links, from zero at the root's origin."""
    energies = [
        -sum(moment @ gravity for _, moment in _masses(model, _poses(model, part)).values())
        for part in _parts(model, q)
    ]
    return np.concatenate(energies)


def _parts(model: Model, q: Array) -> Iterator[Array]:
    step = max(1, _POSES_AT_ONCE // len(model.links))
    return (q[first : first + step] for first in range(0, max(len(q), 1), step))


def _weight_torques(model: Model, q: Array, gravity: Array) -> Array:
    poses = _poses(model, q)
    outer = _masses(model, poses)
    torques = np.zeros((len(q), model.nv))
    for joint in reversed(model.joints.values()):
        if joint.child not in outer:
            continue
        mass, moment = outer[joint.child]
        if joint.parent in outer:
            outer[joint.parent] = outer[joint.parent][0] + mass, outer[joint.parent][1] + moment
        if joint.kind == "fixed":
            continue
        rotation, pivot = poses[joint.child][:, :3, :3], poses[joint.child][:, :3, 3]
        force = -mass * gravity @ rotation
        torque = np.einsum("ni,nij->nj", np.cross(gravity, moment - mass * pivot), rotation)
        if joint.kind == "floating":
            borne = np.hstack([force, torque])
        elif joint.kind == "ball":
            borne = torque
        else:
            borne = (torque if joint.turns else force) @ np.reshape(joint.axis, (3, 1))
        driver = joint.mimic or Mimic(joint.name)
        torques[:, model.v_slice(driver.joint)] += driver.multiplier * borne
    return torques


def _masses(model: Model, poses: dict[str, Array]) -> dict[str, tuple[float, Array]]:
    """Each moving link's mass, and its mass times its centre in the root's frame."""
    masses: dict[str, tuple[float, Array]] = {}
    for joint in model.joints.values():
        if joint.kind != "fixed" or joint.parent in masses:
            inertial = model.links[joint.child].inertial
            mass, center = (inertial.mass, inertial.center) if inertial else (0.0, np.zeros(3))
            masses[joint.child] = mass, mass * poses[joint.child][:, :3] @ np.append(center, 1.0)
    return masses


def _poses(model: Model, q: Array) -> dict[str, Array]:
    poses = {model.root: np.tile(np.eye(4), (len(q), 1, 1))}
    for joint in model.joints.values():
        poses[joint.child] = poses[joint.parent] @ joint.origin
        if joint.kind != "fixed":
            driver = joint.mimic or Mimic(joint.name)
            values = driver.multiplier * q[:, model.q_slice(driver.joint)] + driver.offset
            poses[joint.child] = poses[joint.child] @ _displacements(joint, values)
    return poses


def _displacements(joint: Joint, values: Array) -> Array:
    moves = np.tile(np.eye(4), (len(values), 1, 1))
    if joint.kind == "prismatic":
        moves[:, :3, 3] = values * joint.axis
        return moves
    if joint.kind == "floating":
        moves[:, :3, 3] = values[:, :3]
    if joint.turns:
        values = np.hstack([np.sin(values / 2) * joint.axis, np.cos(values / 2)])
    moves[:, :3, :3] = rotations_from_quaternions(values[:, -4:])
    return moves


def rotations_from_quaternions(quaternions: Array) -> Array:
    """(..., 4) to (..., 3, 3)."""
    unit = quaternions / norms(quaternions)[..., None]
    k = np.tensordot(unit[..., :3], [skew(axis) for axis in np.eye(3)], 1)
    rotations: Array = np.eye(3) + 2 * (unit[..., 3, None, None] * k + k @ k)
    return rotations
