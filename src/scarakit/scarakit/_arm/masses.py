"""The masses that an arm's joints move."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from scarakit._arm.setup import Setup, offset_pose
from scarakit._body.model import Model
from scarakit._body.parts import Inertial, Joint, Link
from scarakit._geometry import invert


def rigid_model(setup: Setup, *, loaded: bool = True) -> Model:
    """The whole robot with only the arm's joints free, and with its tool and payload if `loaded`.

    Both of those are point masses, each on a separate link.
    """
    robot = setup.robot
    moving = {segment.joint.name for segment in setup.chain._segments[1:]}
    poses = robot.forward_all(robot.neutral)

    def locked(joint: Joint) -> Joint:
        """The joint, fixed where it stands in the robot's neutral pose."""
        origin = invert(poses[joint.parent]) @ poses[joint.child]
        return replace(joint, kind="fixed", origin=origin, mimic=None)

    joints = [joint if joint.name in moving else locked(joint) for joint in robot.joints.values()]
    links = list(robot.links.values())
    for name, mass, place in carried(setup) if loaded else ():
        joints.append(Joint(name, "fixed", setup.tool, name, offset_pose(place)))
        links.append(Link(name, Inertial(mass, np.zeros(3), np.zeros((3, 3)))))
    return Model(joints, links, robot.name)


def carried(setup: Setup) -> list[tuple[str, float, tuple[float, ...]]]:
    """The tool and the payload, if they have a mass.

    Each is a name, the mass in kg, and its place in the tool link's frame.
    """
    tool = setup.end_effector
    parts = [
        (f"{setup.tool}+tool", tool.mass, tool.center or tool.offset),
        (f"{setup.tool}+payload", setup.load.payload, tool.offset),
    ]
    return [part for part in parts if part[1]]
