"""The torques of one chain with numpy alone, for a SCARA whose axes are not quite parallel.

It is the Newton-Euler method in the root's frame, on many states at once. Outwards, each segment
gets its turn R from the neutral pose, its rates w and w', and so the force m (c'' - g) and the
moment I w' + w x I w that it needs. Inwards, each joint bears the sum of those beyond it.
"""

from __future__ import annotations

import numpy as np

from scarakit._body.model import Model
from scarakit._dynamics.inertia import combined, moved
from scarakit._geometry import Array, Vector

_CROSS = np.cross(np.eye(3)[:, None], np.eye(3)).reshape(9, 3)  # a x b from the products a_i b_j


def _cross(a: Array, b: Array) -> Array:
    products = a[..., :, None] * b[..., None, :]
    crossed: Array = products.reshape(*products.shape[:-2], 9) @ _CROSS
    return crossed


def _times(matrices: Array, vectors: Array) -> Array:
    product: Array = (matrices @ vectors[..., None])[..., 0]
    return product


class ChainDynamics:
    """`model` is one chain."""

    def __init__(self, model: Model, gravity: Vector):
        poses, steps, self._segments = model.forward_all(model.neutral), [], []
        for index, (joint, _, _, driver, *_) in enumerate(model._segments[1:], 1):
            steps.append(
                np.eye(model.nq)[model.joint_names.index(driver.joint)] * driver.multiplier
            )
            part = combined(
                moved(link.inertial, poses[name])
                for name, link in model.links.items()
                if link.inertial and model._mounts[name].segment == index
            )
            pose = poses[joint.child]
            self._segments.append((joint.turns, pose[:3, :3] @ joint.axis, pose[:3, 3], part))
        self._zero, self._steps, self._gravity = model.neutral, np.array(steps), np.array(gravity)

    def __call__(self, q: Array, velocity: Array, acceleration: Array) -> Array:
        """(n, joints) torques, from arrays of that shape. The two rates may be stacks of such."""
        states = [each @ self._steps.T for each in (q - self._zero, velocity, acceleration)]
        turn, before = np.eye(3), np.zeros(3)
        place, spin, spin_rate, push = before, before, before, -self._gravity
        joints = []
        for index, (turns, own_axis, pivot, part) in enumerate(self._segments):
            value, rate, change = (each[..., index, None] for each in states)
            axis, step = turn @ own_axis, turn @ (pivot - before)
            if not turns:
                step = step + axis * value
                push = push + axis * change + 2 * _cross(spin, axis * rate)
            place, before = place + step, pivot
            push = push + _cross(spin_rate, step) + _cross(spin, _cross(spin, step))
            if turns:
                about = _cross(np.eye(3), own_axis)  # Rodrigues' formula
                sine, cosine = np.sin(value)[..., None], np.cos(value)[..., None]
                turn = turn @ (np.eye(3) + sine * about + (1 - cosine) * (about @ about))
                spin_rate = spin_rate + axis * change + _cross(spin, axis * rate)
                spin = spin + axis * rate
            lever, inertia = (
                turn @ (part.center - pivot),
                turn @ part.inertia @ turn.swapaxes(-1, -2),
            )
            force = part.mass * (
                push + _cross(spin_rate, lever) + _cross(spin, _cross(spin, lever))
            )
            moment = _times(inertia, spin_rate) + _cross(spin, _times(inertia, spin))
            joints.append((turns, axis, place, force, moment + _cross(place + lever, force)))
        forces, moments, borne = np.zeros(3), np.zeros(3), []
        for turns, axis, place, force, moment in reversed(joints):
            forces, moments = forces + force, moments + moment
            borne.append(
                ((moments - _cross(place, forces) if turns else forces) * axis).sum(axis=-1)
            )
        torques: Array = np.stack(np.broadcast_arrays(*borne[::-1]), axis=-1) @ self._steps
        return torques
