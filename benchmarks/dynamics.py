"""Inverse dynamics against Pinocchio's rnea, and its growth with the number of links."""

import tempfile
from collections.abc import Iterator
from importlib.metadata import files
from pathlib import Path

import numpy as np
import pinocchio as pin

import scarakit
from measure import Row, duration, median_seconds

STATES = 5000
LINK = "- {actuator: direct, length: 0.04, mass: 0.02, inertia: [5e-6, 6e-6, 2e-6]}\n"


def run() -> Iterator[Row]:
    urdf = next(f for f in files("example-robot-data") if f.name == "ur5_robot.urdf").locate()
    body, model = scarakit.Body.load(urdf), pin.buildModelFromUrdf(str(urdf))
    times = median_seconds(rivals(body, model))
    ratio = times["batch"] / times["rnea"]
    peer = f"Pinocchio rnea {duration(times['rnea'] / STATES)}"
    yield Row(
        "inverse dynamics, UR5, each state of a batch",
        duration(times["batch"] / STATES),
        peer,
        f"{ratio:.2f}",
        "at most 1",
        ratio <= 1,
    )
    for way, name, most in (("prepared", "one call, prepared", 3), ("calls", "one call", None)):
        ratio = times[way] / times["rnea"]
        verdict = (f"at most {most}", ratio <= most) if most else ()
        ours = duration(times[way] / STATES)
        yield Row(
            f"inverse dynamics, UR5, {name}", ours, peer, f"{ratio:.1f}", *verdict, lost=ratio > 1
        )

    times = median_seconds({size: rivals(*trunk(int(size)))["batch"] for size in ("5", "50")}, 21)
    ratio = times["50"] / times["5"]
    yield Row(
        "inverse dynamics, trunk of 50 links, each state of a batch",
        duration(times["50"] / STATES),
        f"our 5 links {duration(times['5'] / STATES)}",
        f"{ratio:.1f}",
        "at most 12",
        ratio <= 12,
    )


def rivals(body, model):
    """Ways to compute the torques of the same random states, once their answers agree."""
    rng, data = np.random.default_rng(0), model.createData()
    steps, v, a = rng.normal(size=(3, STATES, model.nv))
    q = np.array([pin.integrate(model, pin.neutral(model), step) for step in steps])
    states = list(zip(q, v, a, strict=True))

    def rnea():
        for position, velocity, acceleration in states:
            pin.rnea(model, data, position, velocity, acceleration)

    prepared = body.prepare_dynamics()
    ways = {
        "prepared": lambda: [prepared.inverse_dynamics(*state) for state in states],
        "batch": lambda: body.inverse_dynamics(q, v, a),
        "calls": lambda: [body.inverse_dynamics(*state) for state in states],
        "rnea": rnea,
    }
    expected = np.array([pin.rnea(model, data, *state).copy() for state in states])
    for way in ("batch", "calls", "prepared"):
        if np.abs(ways[way]() - expected).max() > 1e-10 * np.abs(expected).max():
            raise AssertionError(f"the torques of {body.name} differ from Pinocchio's")
    return ways


def trunk(size):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trunk.yaml")
        path.write_text("links:\n" + LINK * size)
        body = scarakit.Trunk.load(path).body
    model = pin.Model()
    for index, name in enumerate(body.joint_names):
        joint = body.joints[name]
        inertial = body.links[joint.child].inertial
        model.addJoint(index, pin.JointModelSpherical(), pin.SE3(joint.origin), name)
        mass = pin.Inertia(inertial.mass, inertial.center, inertial.inertia)
        model.appendBodyToJoint(index + 1, mass, pin.SE3.Identity())
    return body, model
