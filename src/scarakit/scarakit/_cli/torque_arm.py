"""The torques of an arm's trajectory, with all that the robot's tree hangs on the arm."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._arm.masses import carried
from scarakit._arm.setup import offset_pose
from scarakit._body.segments import GROUND
from scarakit._dynamics.body import DynamicBody
from scarakit._dynamics.duty import Axis, Demand, Torques, split_torques
from scarakit._geometry import Array, Vector, show
from scarakit._limits.torque import stated_efforts
from scarakit._motion.trajectory import Trajectory

_LONGEST_STEP = 1e-3  # s; a small part of the time that an acceleration takes to build up
# The sine of the angle between the arm's axes and gravity (about 6 degrees) that earns a note. A
# larger one suggests that the description's "up" is not the one that gravity assumes.
_MOST_TILT = 0.1


def loaded_body(arm: Arm, payload: float, center: Vector) -> DynamicBody:
    """Return the whole robot as a body with masses, with what the arm carries and a payload.

    `payload` is in kg, and `center` is its centre in m, in the frame of the tool's point. Raises
    InputError for a robot without masses.
    """
    setup = arm._setup
    body = DynamicBody(setup.robot.joints.values(), setup.robot.links.values(), setup.robot.name)
    for _, mass, place in carried(setup):
        body = body.with_payload(setup.tool, mass, offset_pose(place)[:3, 3])
    if setup.tip != setup.tool:
        center = setup.chain.joints[setup.tip].origin[:3] @ np.append(center, 1.0)
    return body.with_payload(setup.tool, payload, center)


def body_notes(arm: Arm, body: DynamicBody) -> list[str]:
    """What in the description may make the torques other than the user expects."""
    notes = []
    bare = [
        link.name
        for link in arm._setup.robot.links.values()
        if link.visuals and not (link.inertial and link.inertial.mass)
        if body._mounts[link.name].segment != GROUND
    ]
    if bare:
        notes.append(f"taken to weigh nothing, for want of an inertial: {', '.join(bare)}")
    up = body.forward(body.neutral, arm.base)[:3, :3] @ arm.plane[:, 2]
    if math.hypot(*np.cross(up, body.gravity)) > _MOST_TILT * math.hypot(*body.gravity):
        notes.append(f"the arm's axes lie along {show(up, 2)}, across gravity; see --gravity")
    return notes


def arm_demand(body_of: Callable[[Arm], DynamicBody], trajectory: Trajectory) -> Demand:
    """Return the torques that a trajectory demands of the arm's joints, as a function of time.

    `body_of` is asked for each load. Joints that are not the arm's stand at their neutral.
    """
    names, bodies = trajectory.arm.joint_names, {a: body_of(a) for a in set(trajectory._arms)}
    body = bodies[trajectory.arm]
    in_q = [body.q_slice(name).start for name in names]
    in_v = [body.v_slice(name).start for name in names]

    def torques(times: Array, method: str) -> Torques:
        samples = trajectory.sample(times)
        q = np.tile(body.neutral, (len(times), 1))
        v, a = np.zeros((2, len(times), body.nv))
        q[:, in_q], v[:, in_v], a[:, in_v] = samples[1:4]
        parts = np.zeros((len(Torques._fields), len(times), len(names)))
        for arm, rows in trajectory._phases(times):
            found = split_torques(bodies[arm], q[rows], v[rows], a[rows], method)
            parts[:, rows] = [part[:, in_v] for part in found]
        return Torques(*parts)

    efforts = stated_efforts(trajectory.arm)
    axes = [
        Axis(number, joint.name, "N m" if joint.turns else "N", float(efforts[number - 1]))
        for number, joint in enumerate(map(body.joints.__getitem__, names), 1)
    ]
    legs = zip(trajectory._begins, trajectory._legs, strict=False)
    kinks = np.concatenate([begin + leg.timing.breaks for begin, leg in legs])
    return Demand(axes, np.array([0.0, trajectory.duration]), torques, _LONGEST_STEP, kinks)
