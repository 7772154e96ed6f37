"""The durations of random paths, and the time to plan them, beside TOPP-RA."""

import copy
import itertools
import math
from collections.abc import Iterator

import numpy as np
import pinocchio
import toppra
from toppra import constraint

import scarakit
from measure import Row, duration, median_seconds
from motion import checked
from scarakit._body.description import shipped_description

PATHS = 20  # of each kind, for each payload
LEAST_BEND = 0.2  # rad of the elbow
WAYPOINTS = 200  # of the joint path that TOPP-RA is given
FINEST = 2000  # grid points, for TOPP-RA's own optimum
GRIDS = np.geomspace(10, FINEST, 40).round().astype(int)


def run() -> Iterator[Row]:
    rng, results = np.random.default_rng(0), []
    for payload, kind, _ in itertools.product((0, 7), ("line", "circle", "spline"), range(PATHS)):
        arm = scarakit.Cell.load(payload=payload).arm
        results.append(compare(arm, payload, *random_path(arm, kind, rng)))
    free, jerky, ours, peer, grid = np.transpose(results)
    count, ratio = len(results), np.median(ours / peer)
    yield Row(
        f"duration of {count} random paths, without jerk limits",
        ours="",
        peer="TOPP-RA",
        ratio=f"{np.median(free):.3f}; at worst {free.max():.3f}",
        target="at worst 1.01",
        met=free.max() <= 1.01,
    )
    yield Row(
        "the same, with our jerk limits",
        ours="",
        peer="TOPP-RA, which has none",
        ratio=f"{np.median(jerky):.3f}; at worst {jerky.max():.3f}",
        target="1.15; 1.25",
        met=np.median(jerky) <= 1.15 and jerky.max() <= 1.25,
    )
    yield Row(
        "planning them, with jerk limits",
        duration(np.median(ours)),
        f"TOPP-RA {duration(np.median(peer))}, on {np.median(grid):.0f} points",
        f"{ratio:.2f}; in all {ours.sum() / peer.sum():.2f}",
        "at most 1",
        ratio <= 1 and ours.sum() <= peer.sum(),
        lost=ratio > 1,
    )


def random_path(arm, kind, rng):
    """A program of one move, and its joint path."""
    while True:
        start, heading = np.array([*rng.uniform(-0.4, 0.4, 2), 0.12]), rng.uniform(0, math.tau)
        headings = heading + np.cumsum([0, *rng.uniform(-0.9, 0.9, 3)])
        ways = np.column_stack([np.cos(headings), np.sin(headings), np.zeros(4)])
        rises = np.outer(rng.uniform(-0.1, 0.1, 4), [0, 0, rng.integers(2)])
        move = {
            "line": scarakit.Line(start + 0.3 * ways[0]),
            "circle": scarakit.Circle((start + 0.06 * ways[0])[:2], clockwise=rng.random() < 0.5),
            "spline": scarakit.Spline(start + np.cumsum(0.075 * (ways + rises), axis=0)),
        }[kind]
        try:
            first = arm.inverse(start, elbow="right")
            program = scarakit.Program([move], start=first, speed=math.inf)
            path = scarakit.plan(arm, program)._legs[0].path
        except scarakit.Unreachable:
            continue
        waypoints = path(np.linspace(0, path.end, WAYPOINTS))[0].T
        if waypoints[:, 1].min() >= LEAST_BEND:
            return program, waypoints


def compare(arm, payload, program, waypoints):
    """The two ratios of durations, both planning times, and the peer's grid."""
    model = pinocchio.buildModelFromXML(shipped_description())
    tool, mass = model.frames[model.getFrameId("tool0")], pinocchio.Inertia.Zero()
    mass.mass = payload
    model.appendBodyToJoint(tool.parentJoint, mass, tool.placement)
    data, efforts = model.createData(), np.outer(model.effortLimit, [-1, 1])

    def peer(count):
        limits = [
            constraint.JointVelocityConstraint(arm.max_speed),
            constraint.JointAccelerationConstraint(arm.max_acceleration),
            constraint.JointTorqueConstraint(
                lambda *state: pinocchio.rnea(model, data, *state).copy(),
                efforts,
                np.zeros(3),
                discretization_scheme=constraint.DiscretizationType.Interpolation,
            ),
        ]
        path = toppra.SplineInterpolator(np.linspace(0, 1, WAYPOINTS), waypoints)
        solver = toppra.algorithm.TOPPRA(
            limits, path, gridpoints=np.linspace(0, 1, count), parametrizer="ParametrizeConstAccel"
        )
        return solver.compute_trajectory().duration

    best, free = peer(FINEST), copy.copy(arm)
    free.max_jerk = arm.max_jerk * math.inf
    grid = next(count for count in GRIDS if abs(peer(count) / best - 1) <= 0.01)
    times = median_seconds(
        {"ours": lambda: scarakit.plan(arm, program), "peer": lambda: peer(grid)}
    )
    ratios = (checked(scarakit.plan(each, program)) / best for each in (free, arm))
    return *ratios, times["ours"], times["peer"], grid
