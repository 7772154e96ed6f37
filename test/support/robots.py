"""Robots that the tests build themselves, and Pinocchio as the judge of their kinematics."""

import functools
import math

import numpy as np
import pinocchio

import scarakit
from scarakit._geometry import rotation_from_rpy, rpy_from_rotation

ORDERS = ["RR", "RRR", "RRP", "RPR", "PRR", "RRPR", "RRRP", "RPRR", "PRRR"]


@functools.cache
def shipped_arm(wrist=False):
    return scarakit.Scara.load(wrist=wrist)


def words(values):
    return " ".join(repr(float(value)) for value in values)


def joint_xml(name, kind, parent, child, xyz, axis=(0, 0, 1), limits=None, rpy=(0, 0, 0), extra=""):
    """A joint and its child link; `limits` are the lower, the upper and the speed limit."""
    if limits:
        extra += '<limit lower="{}" upper="{}" velocity="{}" effort="1"/>'.format(*limits)
    return (
        f'<link name="{child}"/><joint name="{name}" type="{kind}"><parent link="{parent}"/>'
        f'<child link="{child}"/><origin xyz="{words(xyz)}" rpy="{words(rpy)}"/>'
        f'<axis xyz="{words(axis)}"/>{extra}</joint>'
    )


def robot_xml(*joints):
    return f'<robot name="test"><link name="base_link"/>{"".join(joints)}</robot>'


def four_joint_urdf(a1=0.35, a2=0.30, elbow=(-2.618, 2.618), slide=(-0.21, 0.0)):
    """An RRPR arm with z = 0.14 + q3 and yaw = q1 + q2 + q4."""
    return robot_xml(
        joint_xml("q1", "revolute", "base_link", "l1", (0, 0, 0), limits=(-2.391, 2.391, 7.85)),
        joint_xml("q2", "revolute", "l1", "l2", (a1, 0, 0), limits=(*elbow, 12.7)),
        joint_xml("q3", "prismatic", "l2", "l3", (a2, 0, 0.14), limits=(*slide, 1.32)),
        joint_xml("q4", "revolute", "l3", "tool0", (0, 0, 0), limits=(-6.283, 6.283, 43.6)),
    )


def random_scara_urdf(seed, order, tilt=0.0):
    """A SCARA with random frames, signs, offsets and ranges, on a base of any orientation."""
    rng = np.random.default_rng(seed)
    mount = rotation_from_rpy(*rng.uniform(-3, 3, 3)) if seed % 2 else np.eye(3)
    joints, parent, above, turned = [], "base_link", np.eye(3), 0
    for number, letter in enumerate([*order, "tool"]):
        heading = rng.uniform(-math.pi, math.pi)
        next_link = letter != "P" and turned in (1, 2)
        length = rng.uniform(0.2, 0.4) if next_link else rng.uniform(0, 0.04)
        step = [length * math.cos(heading), length * math.sin(heading), rng.uniform(-0.1, 0.1)]
        frame = rotation_from_rpy(*rng.uniform(-3, 3, 3))
        lean = rng.uniform(-tilt, tilt, 2) / 3
        axis = frame.T @ mount @ [*lean, rng.choice([-1, 1])]
        place = (above.T @ mount @ step, axis / np.linalg.norm(axis))
        rpy = rpy_from_rotation(above.T @ frame)
        if letter == "tool":
            joints.append(joint_xml("mount", "fixed", parent, "tool0", *place, rpy=rpy))
            break
        middle = rng.uniform(-3, 3) if letter == "R" else rng.uniform(-0.2, 0.2)
        half = rng.uniform(2, 5) if letter == "R" else rng.uniform(0.08, 0.2)
        limits = (middle - half, middle + half, rng.uniform(3, 12) if letter == "R" else 1.0)
        kind = "revolute" if letter == "R" else "prismatic"
        joints.append(joint_xml(f"j{number}", kind, parent, f"l{number}", *place, limits, rpy))
        parent, above, turned = f"l{number}", frame, turned + (letter == "R")
    return robot_xml(*joints)


def random_joints(arm, count, seed=0):
    lower = np.where(np.isfinite(arm.lower), arm.lower, -math.pi)
    upper = np.where(np.isfinite(arm.upper), arm.upper, math.pi)
    return np.random.default_rng(seed).uniform(lower, upper, (count, len(lower)))


def pinocchio_poses(urdf, arm, qs):
    """The tool's 4x4 pose in the base frame for each row of `qs`."""
    model = pinocchio.buildModelFromXML(urdf)
    data = model.createData()
    base, tool = (model.getFrameId(name, pinocchio.BODY) for name in (arm.base, arm.tool))
    joints = [model.joints[model.getJointId(name)] for name in arm.joint_names]
    poses = []
    for q in qs:
        full = pinocchio.neutral(model)
        for joint, value in zip(joints, q, strict=True):
            entries = [value] if joint.nq == 1 else [math.cos(value), math.sin(value)]
            full[joint.idx_q : joint.idx_q + joint.nq] = entries
        pinocchio.framesForwardKinematics(model, data, full)
        poses.append(data.oMf[base].actInv(data.oMf[tool]).homogeneous)
    return np.array(poses)
