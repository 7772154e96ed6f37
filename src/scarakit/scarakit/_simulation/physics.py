"""The arm's masses in MuJoCo, moved by a servo at each joint that has only so much torque.

A servo knows its joint and nothing else, as a real drive does. It is a PID controller with the
set-point's velocity and acceleration fed forward, tuned for its joint's inertia with the present
load. Between two commands the set-point follows a parabola, as a step of its velocity would be a
blow of torque.

With I the joint's inertia, w the bandwidth, and e the set-point less the joint's position:

    torque = I (set-point's acceleration + w^2 e + 2 w e' + _INTEGRAL_RATE w^2 integral(e dt))

Without the integral, this is critically damped. The integral starts at the torque that holds the
arm against gravity, and stands still while the torque is at its limit, against windup.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._errors import ModelError, require
from scarakit._geometry import Array
from scarakit._limits.torque import stated_efforts
from scarakit._simulation.mjcf import TIME_STEP, model_text

_BANDWIDTH = 400.0  # rad/s: a stiff industrial servo
_INTEGRAL_RATE = 40.0  # 1/s, well below the bandwidth
_STICKING = 1e-4  # rad or m, the most by which friction may hold a servo back
_CRAWL = 0.1  # rad/s or m/s, at which damping is counted as friction
_LONGEST_RUN = 0.5  # s that are simulated for one reading, should the clock jump
_POSES_TRIED = 64  # for the most torque that gravity takes
_WHOLE = 1e-6  # of a time step; rounding must not add one more


class Physics:
    """The simulated arm and its servos. `notes` name the effort limits that are placeholders."""

    def __init__(self, arm: Arm, start: list[float]):
        self._mujoco = mujoco = require("mujoco", "physics", extra="physics")
        self._model = model = self._compiled(model_text(arm, loaded=False))
        self.saturated = 0.0  # s for which some servo has been at its effort limit
        self._data = mujoco.MjData(model)
        self._index = np.array([model.joint(f"j{i}").id for i in range(len(start))])
        self._efforts, self.notes = _efforts(arm, self._heaviest(arm, start))
        self._friction_damping = model.dof_damping[self._index].copy()
        self._holding = self._place(np.array(start))  # the integral term
        self._target, self._time = np.array(start), math.nan
        # The set-point's mean velocity over the last period, and its velocity at the end of that.
        self._mean, self._velocity = np.zeros((2, len(start)))
        self.carry(arm)

    def carry(self, arm: Arm) -> None:
        """Take on this arm's tool and payload, gently, and tune the servos for them."""
        mujoco, model, data, index = self._mujoco, self._model, self._data, self._index
        loaded, before = self._compiled(model_text(arm)), self._spread.T @ data.qfrc_bias
        for name in ("body_mass", "body_inertia", "body_ipos", "body_iquat"):
            getattr(model, name)[:] = getattr(loaded, name)
        model.body_sameframe[:], model.dof_armature[index] = 0, 0.0
        mujoco.mj_forward(model, data)
        self._holding += self._spread.T @ data.qfrc_bias - before
        inertia = self._inertia().diagonal()
        # Where a link is next to weightless, its motor's rotor is what there is to move.
        drag = model.dof_frictionloss[index] + self._friction_damping * _CRAWL
        rotor = np.maximum(drag / (_STICKING * _BANDWIDTH**2) - inertia, 0.0)
        model.dof_armature[index], inertia = rotor, inertia + rotor
        mujoco.mj_setConst(model, mujoco.MjData(model))
        self._stiffness, self._damping = inertia * _BANDWIDTH**2, 2 * inertia * _BANDWIDTH

    def _compiled(self, text: str) -> Any:
        try:
            return self._mujoco.MjModel.from_xml_string(text)
        except ValueError as error:
            raise ModelError(f"MuJoCo cannot simulate this robot: {error}") from error

    def follow(self, target: list[float], now: float) -> tuple[list[float], list[float]]:
        """Run until `now`, while the set-point goes to `target`.

        Returns the joints' positions and velocities.
        """
        data, index, elapsed = self._data, self._index, now - self._time
        self._time = now
        if elapsed > 0:
            elapsed = min(elapsed, _LONGEST_RUN)
            count = math.ceil(elapsed / TIME_STEP - _WHOLE)
            self._model.opt.timestep = step = elapsed / count
            mean = (target - self._target) / elapsed
            half_change = (mean - self._mean) / 2
            final = mean + half_change
            change = final - self._velocity
            for share in np.arange(count) / count:
                place = self._target + elapsed * share * (mean - half_change * (1 - share))
                self._servo(place, self._velocity + share * change, change / count, step)
            self._target, self._mean, self._velocity = np.array(target), mean, final
        return data.qpos[index].tolist(), data.qvel[index].tolist()

    def _servo(self, target: Array, velocity: Array, change: Array, step: float) -> None:
        """One step, in which the set-point's velocity grows by `change`.

        MuJoCo applies the damping term itself, at the step's end, which keeps it stable.
        """
        model, data, index = self._model, self._data, self._index
        spring = self._stiffness * (target - data.qpos[index])
        braking = self._damping * data.qvel[index]
        feedforward = self._stiffness / _BANDWIDTH**2 * change / step
        torque = self._holding + feedforward + spring + self._damping * velocity - braking
        within = np.abs(torque) <= self._efforts
        self.saturated += step * (not within.all())
        self._holding += within * spring * (_INTEGRAL_RATE * step)
        model.dof_damping[index] = self._friction_damping + within * self._damping
        limited = np.minimum(np.maximum(torque, -self._efforts), self._efforts)
        data.qfrc_applied[index] = limited + within * (braking + self._damping * change)
        self._mujoco.mj_step(model, data)

    @property
    def _spread(self) -> Array:
        """(all joints, driven joints): how far each joint moves for one unit of a driven one."""
        model: Any = self._model
        spread = np.eye(model.nv)
        spread[model.eq_obj1id, model.eq_obj2id] = model.eq_data[:, 1]
        return spread[:, self._index]

    def _place(self, q: Array) -> Array:
        """Put the arm at rest at `q`, and return the torques that hold it there."""
        model, data, spread = self._model, self._data, self._spread
        data.qpos[:] = spread @ q
        data.qpos[model.eq_obj1id] += model.eq_data[:, 0]
        self._mujoco.mj_forward(model, data)
        holding: Array = spread.T @ data.qfrc_bias
        return holding

    def _inertia(self) -> Array:
        """The mass matrix of the driven joints, where the arm is."""
        model, spread = self._model, self._spread
        inertia = np.empty((model.nv, model.nv))
        for row, unit in zip(inertia, np.eye(model.nv), strict=True):
            self._mujoco.mj_mulM(model, self._data, row, unit)
        return spread.T @ inertia @ spread

    def _heaviest(self, arm: Arm, start: list[float]) -> Array:
        """The most torque that each joint needs to hold the empty arm, over many poses."""
        lower, upper = arm.lower.clip(arm.home - math.pi), arm.upper.clip(None, arm.home + math.pi)
        poses = np.random.default_rng(0).uniform(lower, upper, (_POSES_TRIED, len(start)))
        heaviest: Array = np.abs([self._place(q) for q in [np.array(start), *poses]]).max(axis=0)
        return heaviest


def _efforts(arm: Arm, needed: Array) -> tuple[Array, tuple[str, ...]]:
    """The joints' effort limits, and a note for each placeholder, which limits nothing.

    A limit of 0 is one, and so is one that cannot hold the empty arm. A file that has one such
    number usually repeats it, also for joints that carry no weight.
    """
    joints = [arm._chain.joints[name] for name in arm.joint_names]
    efforts, by_cell = stated_efforts(arm), arm._setup.equipment.efforts
    if by_cell is None:
        return np.full(len(joints), np.inf), ()
    missing = np.isinf(efforts) | (efforts <= 0)
    too_weak = ~missing & (efforts <= needed + [max(joint.friction, 0.0) for joint in joints])
    placeholders = missing | np.isin(efforts, efforts[too_weak])
    placeholders &= ~np.isin(arm.joint_names, list(by_cell))
    notes = []
    for index in np.flatnonzero(placeholders):
        stated = f"of {efforts[index]:g} {'N' if arm._units[index] == 'm' else 'N m'}"
        if missing[index]:
            reason = "is missing or 0"
        elif too_weak[index]:
            reason = f"{stated} cannot hold the empty arm, which takes {needed[index]:.3g}"
        else:
            reason = f"{stated} is that of another joint, which cannot hold the arm"
        notes.append(
            f"{joints[index].name}: its effort limit {reason}; a placeholder, which limits nothing"
        )
    return np.where(placeholders, np.inf, efforts), tuple(notes)
