"""Bodies for the tests of inverse kinematics, and Pinocchio's view of any body."""

import functools
import math

import numpy as np
import pinocchio as pin

import scarakit
from scarakit import Joint, Mimic
from scarakit._geometry import rotation_from_rpy, transform
from support import ROOT
from support.robots import joint_xml, robot_xml

HUMANOID = ROOT / "urdf/humanoid.urdf.xacro"
STANDING = {"root_joint": [0, 0, 0.9, 0, 0, 0, 1], "left_knee": 0.3, "right_knee": 0.3}
DOWN = rotation_from_rpy(math.pi, 0, 0)

# The maker's published table: d, a, alpha.
UR5_TABLE = [
    (0.089159, 0, math.pi / 2),
    (0, -0.425, 0),
    (0, -0.39225, 0),
    (0.10915, 0, math.pi / 2),
    (0.09465, 0, -math.pi / 2),
    (0.0823, 0, 0),
]


@functools.cache
def humanoid(floating=False):
    return scarakit.Body.load(HUMANOID, floating=floating)


def chain_urdf(*joints, tool=(0, 0, 0)):
    """A chain to `tool0` from (kind, xyz, axis, lower, upper[, rpy])."""
    parts, parent = [], "base_link"
    for i, (kind, xyz, axis, lower, upper, *rpy) in enumerate(joints, 1):
        parts.append(joint_xml(f"j{i}", kind, parent, f"l{i}", xyz, axis, (lower, upper, 3), *rpy))
        parent = f"l{i}"
    return robot_xml(*parts, joint_xml("mount", "fixed", parent, "tool0", tool))


def ur5_urdf():
    steps = [(0, 0, 0), *UR5_TABLE[:-1]]
    joints = [
        ("revolute", (a, 0, d), (0, 0, 1), -math.tau, math.tau, (alpha, 0, 0))
        for d, a, alpha in steps
    ]
    return chain_urdf(*joints, tool=(0, 0, UR5_TABLE[-1][0]))


def zigzag_urdf(axes, limit=2.6):
    """An upright arm with a joint about each of these axes, every 0.15 m."""
    joints = [("revolute", (0, 0, 0.15), np.eye(3)["xyz".index(a)], -limit, limit) for a in axes]
    return chain_urdf(*joints, tool=(0, 0, 0.1))


@functools.cache
def ur5():
    return scarakit.Body.from_urdf(ur5_urdf())


@functools.cache
def creature():
    """Every kind of joint, at odd angles, on two branches."""
    rng = np.random.default_rng(1)

    def joint(name, kind, parent, **more):
        origin = transform(rotation_from_rpy(*rng.uniform(-2, 2, 3)), rng.uniform(-0.3, 0.3, 3))
        return Joint(name, kind, parent, name, origin, rng.normal(size=3), **more)

    return scarakit.Body(
        [
            joint("trunk", "floating", "world"),
            joint("shoulder", "ball", "trunk"),
            joint("elbow", "revolute", "shoulder", lower=-2, upper=2),
            joint("follower", "revolute", "elbow", mimic=Mimic("elbow", -0.7, 0.2)),
            joint("slide", "prismatic", "follower", lower=-0.1, upper=0.3),
            joint("hand", "fixed", "slide"),
            joint("neck", "continuous", "trunk"),
            joint("jaw", "prismatic", "neck", mimic=Mimic("slide", 0.5)),
            joint("eye", "ball", "jaw"),
        ]
    )


def random_q(body, rng):
    q = rng.uniform(np.maximum(body.lower, -math.pi), np.minimum(body.upper, math.pi))
    for name in body.joint_names:
        if body.joints[name].kind in ("ball", "floating"):
            turn = q[body.q_slice(name)][-4:]
            turn /= np.linalg.norm(turn)
    return q


def pinocchio_twin(body):
    """A Pinocchio model of a body that was built in Python, its mimics as joints of their own."""
    model = pin.Model()
    places = {body.root: (0, pin.SE3.Identity())}
    for joint in body.joints.values():
        parent, above = places[joint.parent]
        place = above * pin.SE3(joint.origin)
        if joint.kind != "fixed":
            kind = {"floating": pin.JointModelFreeFlyer(), "ball": pin.JointModelSpherical()}
            kind["prismatic"] = pin.JointModelPrismaticUnaligned(*joint.axis)
            motion = kind.get(joint.kind, pin.JointModelRevoluteUnaligned(*joint.axis))
            parent, place = model.addJoint(parent, motion, place, joint.name), pin.SE3.Identity()
        places[joint.child] = parent, place
        model.addFrame(pin.Frame(joint.child, parent, 0, place, pin.BODY))
    return model


def pinocchio_view(model, body, q):
    """Each link's pose and Jacobian by Pinocchio, with mimics worked in."""
    full, rates = pin.neutral(model), np.zeros((model.nv, body.nv))
    for name, joint in zip(model.names[1:], model.joints[1:], strict=True):
        driver = body.joints[name].mimic or Mimic(name)
        values = driver.multiplier * q[body.q_slice(driver.joint)] + driver.offset
        if joint.nq == 2:
            values = math.cos(values[0]), math.sin(values[0])
        full[joint.idx_q : joint.idx_q + joint.nq] = values
        own = slice(joint.idx_v, joint.idx_v + joint.nv)
        rates[own, body.v_slice(driver.joint)] = driver.multiplier * np.eye(joint.nv)
    data = model.createData()
    pin.computeJointJacobians(model, data, full)
    pin.updateFramePlacements(model, data)
    return {
        frame.name: (
            data.oMf[i].homogeneous,
            pin.getFrameJacobian(model, data, i, pin.LOCAL_WORLD_ALIGNED) @ rates,
        )
        for i, frame in enumerate(model.frames)
        if frame.type == pin.BODY
    }


def planted_feet(strict=True):
    places = {"left_sole": (0, 0.1, 0), "right_sole": (0, -0.1, 0)}
    return [scarakit.PoseGoal(k, transform(position=v), strict=strict) for k, v in places.items()]


def within_limits(body, q):
    return bool(np.all((body.lower <= q) & (q <= body.upper)))
