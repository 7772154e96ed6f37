"""Random cells, and an independent judge of distances: coal, through Pinocchio."""

import itertools
import json
from pathlib import Path

import coal
import numpy as np
import pinocchio

import scarakit
from scarakit._body.description import shipped_description
from scarakit._cell.cell import parse_cell

CLEARANCE = 0.002
GRIPPER = {
    "offset": [0, 0, 0.03],
    "shapes": [{"box": [0.05, 0.016, 0.03]}],
}


def random_obstacles(random, count):
    """Posts, thin walls and fixtures where the shipped arm works, as a cell file has them."""
    found = {}
    for number in range(count):
        radius, angle = random.uniform(0.17, 0.44), random.uniform(-2.6, 2.6)
        height = random.uniform(0.06, 0.17) if random.random() < 0.75 else random.uniform(0.17, 0.4)
        radius = max(radius, 0.3) if height > 0.17 else radius
        at = [radius * np.cos(angle), radius * np.sin(angle), height / 2]
        kind = random.choice(["post", "wall", "fixture", "ball"], p=[0.35, 0.3, 0.25, 0.1])
        shape = {
            "post": {"cylinder": {"radius": random.uniform(0.002, 0.03), "height": height}},
            "wall": {"box": [random.uniform(0.05, 0.2), random.uniform(1e-4, 0.003), height]},
            "fixture": {"box": [*random.uniform(0.02, 0.09, 2), height]},
            "ball": {"sphere": {"radius": random.uniform(0.005, 0.04)}},
        }[kind]
        found[f"{kind}{number}"] = shape | {"at": at, "yaw": random.uniform(0, np.pi)}
    return found


def cell_with(obstacles, *, wrist=False, **more):
    keys = {"robot": {"wrist": wrist}, "obstacles": obstacles, "clearance": CLEARANCE}
    keys |= {"tools": {"gripper": GRIPPER}, "tool": "gripper"} if wrist else {}
    return scarakit.Cell.from_text(json.dumps(keys | more))


def _geometry(keys):
    if "box" in keys:
        return coal.Box(*keys["box"])
    if "cylinder" in keys:
        return coal.Cylinder(keys["cylinder"]["radius"], keys["cylinder"]["height"])
    return coal.Sphere(keys["sphere"]["radius"])


class Distances:
    """Called with joint values, it gives the least distance. `held` shapes are on tool0."""

    def __init__(self, obstacles, *, wrist=False, urdf=None, held=None, itself=True, folders=()):
        urdf = urdf or shipped_description(wrist=wrist)
        self.model = model = pinocchio.buildModelFromXML(urdf)
        self.shapes = shapes = pinocchio.buildGeomFromUrdfString(
            model, urdf, pinocchio.COLLISION, package_dirs=list(map(str, folders))
        )
        for keys in (
            ([GRIPPER["shapes"][0] | {"at": [0, 0, 0.015]}] * wrist) if held is None else held
        ):
            flange = model.frames[model.getFrameId("tool0")]
            self._add(keys, flange.parentJoint, flange.placement)
        own = [each.parentJoint for each in shapes.geometryObjects]
        for keys in obstacles.values():
            added = self._add(keys, 0, pinocchio.SE3.Identity())
            for index in np.flatnonzero(own).tolist():
                shapes.addCollisionPair(pinocchio.CollisionPair(index, added))
        for (a, one), (b, other) in itertools.combinations(enumerate(own), 2):
            if (
                itself
                and one != other
                and one != model.parents[other]
                and other != model.parents[one]
            ):
                shapes.addCollisionPair(pinocchio.CollisionPair(a, b))
        self.data, self.found = model.createData(), shapes.createData()

    def __call__(self, q):
        nearest = pinocchio.computeDistances(
            self.model, self.data, self.shapes, self.found, np.array(q, float)
        )
        return self.found.distanceResults[nearest].min_distance

    def least(self, rows):
        return min(map(self, rows))

    def along(self, trajectory, rate=1000):
        return self.least(trajectory.sample(trajectory.times(rate)).positions)

    def _add(self, keys, joint, frame):
        rotation = pinocchio.rpy.rpyToMatrix(*keys.get("rpy", (0.0, 0.0, keys.get("yaw", 0.0))))
        pose = frame * pinocchio.SE3(rotation, np.array(keys["at"], float))
        geometry = keys.get("geometry") or _geometry(keys)
        name = f"added{self.shapes.ngeoms}"
        return self.shapes.addGeometryObject(pinocchio.GeometryObject(name, joint, pose, geometry))


def clear_pose(random, arm, distances, by=0.001):
    """With the right elbow, and mostly low, where the obstacles are; None if none is found."""
    for _ in range(200):
        q = random.uniform(arm.lower, arm.upper)
        q[1], q[2], q[3:] = 0.1 + 0.95 * abs(q[1]), max(q[2], random.uniform(0, 0.15)), q[3:] / 4
        if distances(q) > CLEARANCE + by:
            return q
    return None


def blocked_move(seed, *, wrist=False):
    """A random cell's obstacles, the cell, its judge, and the two ends of a blocked move."""
    random = np.random.default_rng(seed)
    while True:
        obstacles = random_obstacles(random, random.integers(3, 13))
        cell, distances = cell_with(obstacles, wrist=wrist), Distances(obstacles, wrist=wrist)
        start, goal = (clear_pose(random, cell.arm, distances) for _ in range(2))
        if (
            start is not None
            and goal is not None
            and distances.least(np.linspace(start, goal, 60)) < 0
        ):
            return obstacles, cell, distances, start, goal


def six_joint_urdf():
    """An elbow arm with a spherical wrist, of boxes and cylinders."""
    rows = [  # the joint's place and axis, and its link's solid with that one's centre
        ("0 0 0.1", "0 0 1", '<cylinder radius="0.05" length="0.08"/>', "0 0 0.05"),
        ("0 0 0.1", "0 1 0", '<box size="0.06 0.06 0.24"/>', "0 0 0.15"),
        ("0 0 0.3", "0 1 0", '<box size="0.16 0.05 0.05"/>', "0.09 0 0"),
        ("0.2 0 0", "1 0 0", '<box size="0.04 0.04 0.04"/>', "0.02 0 0"),
        ("0.08 0 0", "0 1 0", '<sphere radius="0.02"/>', "0 0 0"),
        ("0.05 0 0", "1 0 0", '<box size="0.04 0.05 0.02"/>', "0.02 0 0"),
    ]
    text = '<robot name="six"><link name="link0"/><link name="tool0"/>'
    for number, (place, axis, solid, center) in enumerate(rows, 1):
        end = 2.0 if axis == "0 1 0" else 3.0
        text += f"""
        <link name="link{number}"><collision>
          <origin xyz="{center}"/><geometry>{solid}</geometry>
        </collision></link>
        <joint name="joint{number}" type="revolute">
          <parent link="link{number - 1}"/><child link="link{number}"/>
          <origin xyz="{place}"/><axis xyz="{axis}"/>
          <limit lower="-{end}" upper="{end}" velocity="2" effort="0"/>
        </joint>"""
    flange = '<parent link="link6"/><child link="tool0"/><origin xyz="0.04 0 0"/>'
    return f'{text}<joint name="flange" type="fixed">{flange}</joint></robot>'


def six_joint_cell(obstacles):
    keys = {"robot": {"general": True, "tool": "tool0"}, "obstacles": obstacles}
    return parse_cell(json.dumps(keys), "the cell", Path(), {}, six_joint_urdf())


def blocked_move_of_six_joints(seed):
    """Like `blocked_move`, among obstacles that lie every way."""
    random = np.random.default_rng(seed)
    while True:
        obstacles = random_obstacles(random, 8)
        for keys in obstacles.values():
            keys["at"] = (np.array(keys["at"]) * [1, 1, 2] + [0, 0, 0.15]).tolist()
            keys["rpy"] = [*random.uniform(-1, 1, 2), keys.pop("yaw")]
        cell, distances = six_joint_cell(obstacles), Distances(obstacles, urdf=six_joint_urdf())
        start, goal = random.uniform(cell.arm.lower, cell.arm.upper, (2, 6)) * 0.8
        clear = distances.least([start, goal]) > CLEARANCE + 0.001
        if clear and distances.least(np.linspace(start, goal, 60)) < 0:
            return obstacles, cell, distances, start, goal
