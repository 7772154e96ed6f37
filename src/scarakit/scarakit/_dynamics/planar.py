"""The torques of an arm whose axes are all parallel, in closed form and with numpy alone.

Seen along the axes, a place is a complex number. Each turning joint k has an absolute angle phi_k,
and with e_k = exp(i phi_k) a mass m lies at z = sum_k w_k e_k, for constant w_k. So

    z'' = sum_l w_l e_l (i phi_l'' - phi_l'^2),

and by virtual work the torque that belongs to phi_k is Q_k = Im(conj(w_k e_k) m (z'' - g)). Summed
over the masses, that needs only K_kl = sum m conj(w_k) w_l, with each link's inertia added to
its K_kk, and W_k = sum m conj(w_k). The slides lift their masses straight, and couple to nothing.
"""

from __future__ import annotations

import numpy as np

from scarakit._body.model import Model
from scarakit._body.segments import GROUND
from scarakit._dynamics.inertia import moved
from scarakit._geometry import Array, Vector


class PlanarDynamics:
    """The inverse dynamics of a model that is one chain with parallel axes, without friction.

    The columns of `plane`, 3x3, are two directions across the joints' axes and one along them.
    `gravity` is in m/s^2 in the root's axes.
    """

    def __init__(self, model: Model, plane: Array, gravity: Vector):
        count, up, flat = model.nq, plane[:, 2], plane[:, 0] + 1j * plane[:, 1]
        poses = model.forward_all(model.neutral)
        pivots: list[complex] = []
        angles: list[Array] = []  # for each turning joint, phi = angles @ (q - neutral)
        angle, lift = np.zeros((2, count))
        carriers = {GROUND: (0, lift)}  # a segment's number of turning joints, and its rise
        for index, (joint, _, _, driver, *_) in enumerate(model._segments[1:], 1):
            pose = poses[joint.child]
            step = np.eye(count)[model.joint_names.index(driver.joint)] * driver.multiplier
            step *= np.sign(pose[:3, :3] @ joint.axis @ up)
            if joint.turns:
                pivots.append(complex(pose[:3, 3] @ flat))
                angles.append(angle := angle + step)
            else:
                lift = lift + step
            carriers[index] = len(pivots), lift

        self._zero, self._angles = model.neutral, np.array(angles)
        self._coupling = np.zeros((len(pivots), len(pivots)), complex)  # K
        self._moments = np.zeros(len(pivots), complex)  # W g
        self._lifted, self._weights = np.zeros((count, count)), np.zeros(count)
        for name, link in model.links.items():
            if link.inertial is None or model._mounts[name].segment == GROUND:
                continue
            part = moved(link.inertial, poses[name])
            turning, lift = carriers[model._mounts[name].segment]
            self._lifted += part.mass * np.outer(lift, lift)
            self._weights -= part.mass * (up @ gravity) * lift
            if turning:
                w = np.zeros(len(pivots), complex)
                w[:turning] = np.diff([*pivots[:turning], part.center @ flat])
                self._coupling += part.mass * np.outer(w.conj(), w)
                self._coupling[turning - 1, turning - 1] += up @ part.inertia @ up
                self._moments += part.mass * w.conj() * (flat @ gravity)

    def __call__(self, q: Array, velocity: Array, acceleration: Array) -> Array:
        """Return (n, joints) torques for arrays of that shape. The rates may be stacks of them."""
        angles = self._angles.T
        e, rate = np.exp(1j * ((q - self._zero) @ angles)), velocity @ angles
        forces = (e * (1j * (acceleration @ angles) - rate * rate)) @ self._coupling.T
        turning = (e.conj() * (forces - self._moments)).imag @ self._angles
        torques: Array = turning + acceleration @ self._lifted + self._weights
        return torques
