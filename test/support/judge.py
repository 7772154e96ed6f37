"""A judge of the controller's commands, which shares no code with it.

It knows the limits as plain numbers, takes derivatives by finite differences, and has the tool's
place from Pinocchio.
"""

import numpy as np
import pinocchio
from scipy.optimize import linprog

ROUNDING = 1e-6  # of a limit
THROUGH_A_WALL = 2e-6  # m


class ToolPlace:
    """Called with joint values, it gives the tool's position in the base frame."""

    def __init__(self, urdf, arm):
        self._model = model = pinocchio.buildModelFromXML(urdf)
        self._data = model.createData()
        self._frames = [model.getFrameId(name, pinocchio.BODY) for name in (arm.base, arm.tool)]
        self._order = np.argsort([model.getJointId(name) for name in arm.joint_names])

    def __call__(self, q):
        pinocchio.framesForwardKinematics(self._model, self._data, np.array(q)[self._order])
        base, tool = (self._data.oMf[frame] for frame in self._frames)
        return base.actInv(tool).translation.copy()


class Judge:
    """Give it every cycle's command. It asserts the limits at once, and keeps the largest shares.

    A velocity drive's commands are summed to positions. `restart` says that a request has taken
    the arm over, and where the arm read then.
    """

    def __init__(self, arm, rate, interface, place=None):
        self._rate, self._by_position, self._place = rate, interface == "position", place
        self._limits = np.array([arm.max_speed, arm.max_acceleration, arm.max_jerk])
        self._bounds = np.array([arm.lower, arm.upper])
        if arm.box is not None and place:
            self._bounds = np.hstack([self._bounds, arm.box])
        self._joints = len(arm.lower)
        self._slack = np.full(self._bounds.shape[1], THROUGH_A_WALL)
        self._slack[: self._joints] = 0.0 if self._by_position else 1e-9
        self._derivatives = np.zeros((3, self._joints))
        self.position = self._outside = None
        self.shares = np.zeros(3)

    @property
    def still(self):
        return not self._derivatives[:2].any()

    def widen(self, slack):
        """Allow this much, in rad or m, for where the arm is not known exactly."""
        self._slack = np.maximum(self._slack, slack)

    def restart(self, position):
        assert self.still, "a takeover in motion"
        self.position, self._outside = np.array(position), None
        self._outside = self._excess()

    def take(self, command):
        last = self._derivatives
        if command is None:
            assert not last[0].any(), "the commands end in motion"
            velocity = np.zeros(self._joints)
        elif self._by_position:
            assert self.position is not None, "a position before the first request"
            velocity = (np.array(command) - self.position) * self._rate
            self.position = np.array(command)
        else:
            velocity = np.array(command)
            assert self.position is not None or not velocity.any()
            if self.position is not None:
                self.position = self.position + velocity / self._rate
        acceleration = (velocity - last[0]) * self._rate
        self._derivatives = np.array(
            [velocity, acceleration, (acceleration - last[1]) * self._rate]
        )
        shares = (np.abs(self._derivatives) / self._limits).max(axis=1)
        assert (shares <= 1 + ROUNDING).all(), f"speed, acceleration and jerk are at {shares}"
        self.shares = np.maximum(self.shares, shares)
        if velocity.any():
            excess = self._excess()
            assert (excess <= self._outside + self._slack).all(), f"outside by {excess}"

    def _excess(self):
        values = self.position
        if self._bounds.shape[1] > self._joints:
            values = np.append(values, self._place(values))
        return np.maximum(np.maximum(self._bounds[0] - values, values - self._bounds[1]), 0)


def shortest_stop(arm, rate, path, before, guess):
    """How far along `path` the shortest stop ends, by sequential linear programming.

    `path` maps distances (n,) to joint values (n, joints). `before` are the distances of the last
    three commands, and `guess` those of any stop that keeps the limits.
    """
    limits = [arm.max_speed / rate, arm.max_acceleration / rate**2, arm.max_jerk / rate**3]
    places = np.append(guess, [guess[-1]] * 8)
    count = len(places)
    # The three commands before, the free ones, and then rest.
    spread = np.vstack([np.zeros((3, count)), np.eye(count), np.eye(count)[[-1, -1]]])
    known = np.concatenate([before, np.zeros(count + 2)])
    best, trust = places[-1], 0.2 * (places[-1] - before[-1]) + 1e-9
    for _ in range(25):
        s = known + spread @ places
        q, slope = path(s), (path(s + 1e-6) - path(s - 1e-6)) / 2e-6
        rows, room, worst = [-np.diff(spread, axis=0)], [np.diff(s)], 0.0
        for order, limit in enumerate(limits, 1):
            for joint in np.flatnonzero(np.isfinite(limit)):
                row = np.diff(slope[:, [joint]] * spread, order, axis=0)[3 - order :] / limit[joint]
                share = np.diff(q[:, joint], order)[3 - order :] / limit[joint]
                rows += [row, -row]
                room += [1 - share, 1 + share]
                worst = max(worst, np.abs(share).max())
        best = min(best, places[-1]) if worst < 1.005 else best
        found = linprog(
            np.eye(count)[-1], np.vstack(rows) * trust, np.concatenate(room), bounds=(-1, 1)
        )
        if not found.success:
            break
        places, trust = places + trust * found.x, trust * 0.75
    return best
