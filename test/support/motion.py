"""Independent checks of trajectories, and random programs."""

import math

import numpy as np
from scipy.spatial import KDTree

from scarakit import Arc, Circle, Go, Joints, Jump, Line, Program, Spline, Tool, Wait


def limit_shares(arm, positions, rate):
    """The largest share of the speed, acceleration and jerk limits, by finite differences."""
    padded = np.pad(positions, ((3, 3), (0, 0)), mode="edge")
    limits = arm.max_speed, arm.max_acceleration, arm.max_jerk
    return [(np.abs(np.diff(padded, n, axis=0)) * rate**n / limits[n - 1]).max() for n in (1, 2, 3)]


def assert_within_limits(trajectory):
    arm = trajectory.arm
    positions = trajectory.sample(trajectory.times(1000)).positions
    assert ((arm.lower <= positions) & (positions <= arm.upper)).all()
    # `sample` takes off the fit's ripple at a joint's end, so the legs are judged themselves too.
    for leg in trajectory._legs:
        fitted = leg.sample(np.linspace(0, leg.duration, 200))[0].T
        assert ((arm.lower - 1e-6 <= fitted) & (fitted <= arm.upper + 1e-6)).all()
    assert max(limit_shares(arm, positions, 1000)) <= 1.005


def tool_points(trajectory, rate=1000):
    return trajectory.arm.forward_many(trajectory.sample(trajectory.times(rate)).positions)[:, :3]


def tool_speeds(trajectory):
    return np.linalg.norm(np.diff(tool_points(trajectory), axis=0), axis=1) * 1000


def from_polyline(points, corners):
    corners = np.array(corners, float)
    distances = []
    for start, step in zip(corners[:-1], np.diff(corners, axis=0), strict=True):
        along = np.clip((points - start) @ step / (step @ step), 0, 1)
        distances.append(np.linalg.norm(points - start - along[:, None] * step, axis=1))
    return np.min(distances, axis=0)


def from_path(points, trajectory):
    """Each point's distance from the tool's path."""
    path = tool_points(trajectory, 10_000)
    nearest = np.clip(KDTree(path).query(points, 8)[1], 0, len(path) - 2)
    start, step = path[nearest], path[nearest + 1] - path[nearest]
    offsets = points[:, None] - start
    along = (offsets * step).sum(axis=2) / ((step * step).sum(axis=2) + 1e-30)
    return np.linalg.norm(offsets - along.clip(0, 1)[..., None] * step, axis=2).min(axis=1)


def random_program(arm, seed):
    """Moves of every kind and of many sizes, around the arm's home. Most are reachable."""
    rng = np.random.default_rng(seed)
    home = np.array(arm.forward(arm.home))
    rises = arm._slide is not None
    here = home[:3]

    def near(point):
        step = rng.uniform(-1, 1, 3) * [1, 1, 0.1 * rises * rng.integers(2)]
        step = arm.plane @ step * 0.1 * arm.reach * 10 ** (rng.uniform(-2.5, 0) * rng.integers(2))
        step *= min(1, 0.08 * arm.reach / np.linalg.norm(step))
        return (
            point + step
            if np.linalg.norm(point + step - home[:3]) < 0.1 * arm.reach
            else point - step
        )

    moves = []
    for kind in rng.choice(
        9, size=rng.integers(1, 9), p=[0.4, 0.1, 0.1, 0.1, 0.05, 0.1, 0.05, 0.05, 0.05]
    ):
        to = near(here)
        target = [*to, home[3] + rng.uniform(-0.5, 0.5)] if rng.random() < 0.2 else list(to)
        speed = rng.choice([None, None, 0.05, 0.5, math.inf])
        corner = [{}, {"blend": 10 ** rng.uniform(-4, -1)}, {"tolerance": 1e-4}][rng.integers(3)]
        path = {"speed": speed, **corner}
        moves.append(
            [
                Line(target, **path),
                Arc(
                    (here + to) / 2 + np.cross(arm.plane[:, 2], to - here) * rng.uniform(-0.6, 0.6),
                    target,
                    **path,
                ),
                Circle(
                    here + (to - here) / 2,
                    turns=rng.integers(1, 3),
                    clockwise=rng.random() < 0.5,
                    **path,
                ),
                Spline([near(here), near(here), target], **path),
                Go(target, speed=speed),
                Jump(target, 0.008, clear=rng.choice([0, 0.003, 0.008]), speed=speed)
                if rises
                else Go(target),
                Joints(arm.home, speed=speed),
                Wait(rng.choice([0, 0.01])),
                Tool(rng.random() < 0.5),
            ][kind]
        )
        here = home[:3] if kind == 6 else here if kind in (2, 7, 8) else to
    return Program(moves, speed=rng.choice([0.1, 0.3, 1.0, math.inf]))
