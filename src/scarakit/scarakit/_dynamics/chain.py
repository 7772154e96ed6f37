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

# (9, 3): gives a x b from the nine products a_i b_j.
_CROSS = np.cross(np.eye(3)[:, None], np.eye(3)).reshape(9, 3)


def _cross(a: Array, b: Array) -> Array:
    products = a[..., :, None] * b[..., None, :]
    crossed: Array = products.reshape(*products.shape[:-2], 9) @ _CROSS
    return crossed


def _times(matrices: Array, vectors: Array) -> Array:
    product: Array = (matrices @ vectors[..., None])[..., 0]
    return product


class ChainDynamics:
    """The inverse dynamics of a model that is one chain, without friction.

    `gravity` is in m/s^2 in the root's axes.
    """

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
        """Return (n, joints) torques for arrays of that shape. The rates may be stacks of them."""
        states = [each @ self._steps.T for each in (q - self._zero, velocity, acceleration)]
        turn, before = np.eye(3), np.zeros(3)
        # The segment's origin, angular velocity, angular acceleration and linear acceleration.
        # Accelerating the base upwards has the same effect as gravity.
        place, omega, alpha, linear = before, before, before, -self._gravity
        joints = []
        for index, (turns, neutral_axis, pivot, part) in enumerate(self._segments):
            value, rate, joint_acceleration = (each[..., index, None] for each in states)
            axis, step = turn @ neutral_axis, turn @ (pivot - before)
            if not turns:
                step = step + axis * value
                linear = linear + axis * joint_acceleration + 2 * _cross(omega, axis * rate)
            place, before = place + step, pivot
            linear = linear + _cross(alpha, step) + _cross(omega, _cross(omega, step))
            if turns:
                about = _cross(np.eye(3), neutral_axis)
                # Rodrigues' formula: R = I + sin(q) K + (1 - cos(q)) K^2, with K u = axis x u.
                sine, cosine = np.sin(value)[..., None], np.cos(value)[..., None]
                turn = turn @ (np.eye(3) + sine * about + (1 - cosine) * (about @ about))
                alpha = alpha + axis * joint_acceleration + _cross(omega, axis * rate)
                omega = omega + axis * rate
            lever, inertia = (
                turn @ (part.center - pivot),
                turn @ part.inertia @ turn.swapaxes(-1, -2),
            )
            force = part.mass * (
                linear + _cross(alpha, lever) + _cross(omega, _cross(omega, lever))
            )
            moment = _times(inertia, alpha) + _cross(omega, _times(inertia, omega))
            joints.append((turns, axis, place, force, moment + _cross(place + lever, force)))
        forces, moments, borne = np.zeros(3), np.zeros(3), []
        for turns, axis, place, force, moment in reversed(joints):
            forces, moments = forces + force, moments + moment
            borne.append(
                ((moments - _cross(place, forces) if turns else forces) * axis).sum(axis=-1)
            )
        torques: Array = np.stack(np.broadcast_arrays(*borne[::-1]), axis=-1) @ self._steps
        return torques
