"""Random cells with masses, and Pinocchio as the judge of their torques."""

import re

import numpy as np
import pinocchio

from scarakit import Cell, Scara
from scarakit._body.description import shipped_description
from support import SHARED, shared_index
from support.robots import ORDERS, random_joints, random_scara_urdf, words


class Torques:
    """Called with rows of positions, velocities and accelerations, it gives rows of torques.

    `masses` are pairs of kg and a place in the tool link's frame.
    """

    def __init__(self, urdf, masses=(), tool="tool0"):
        self._model = model = pinocchio.buildModelFromXML(urdf)
        frame = model.frames[model.getFrameId(tool, pinocchio.BODY)]
        for mass, place in masses:
            point = pinocchio.Inertia(float(mass), np.array(place, float), np.zeros((3, 3)))
            model.appendBodyToJoint(frame.parentJoint, point, frame.placement)
        self._data, self.efforts = model.createData(), model.effortLimit.copy()

    def __call__(self, *states):
        rows = zip(*states, strict=True)
        return np.array([pinocchio.rnea(self._model, self._data, *row).copy() for row in rows])

    def of_positions(self, positions, rate):
        """By finite differences, for a motion that starts and ends at rest."""
        q = np.pad(positions, ((1, 1), (0, 0)), mode="edge")
        return self(q[1:-1], (q[2:] - q[:-2]) * rate / 2, np.diff(q, 2, axis=0) * rate**2)

    def of(self, trajectory):
        return self(*trajectory.sample(trajectory.times(1000))[1:4])


def with_masses(urdf, rng):
    """Each link that has none gets a random inertia."""

    def weighed(match):
        mass, squares = rng.uniform(0.3, 3), rng.uniform(0.01, 0.06, 3) ** 2
        xx, yy, zz = mass * (squares.sum() - squares)
        return (
            f'{match[1]}><inertial><origin xyz="{words(rng.uniform(-0.1, 0.1, 3))}" '
            f'rpy="{words(rng.uniform(-3, 3, 3))}"/><mass value="{mass}"/><inertia ixx="{xx}" '
            f'iyy="{yy}" izz="{zz}" ixy="0" ixz="0" iyz="0"/></inertial></link>'
        )

    return re.sub(r'(<link name="\w+")\s*/>', weighed, urdf)


def random_cell(seed, folder):
    """A cell with a tool and a payload whose efforts bind, and the judge of its torques.

    Every other arm is mounted at a slant, so that gravity acts on all its joints.
    """
    rng = np.random.default_rng(seed)
    urdf = shipped_description(wrist=seed % 2 == 1)
    if seed % 4:
        tilt = 0.01 * (seed % 5 == 0)
        urdf = with_masses(random_scara_urdf(seed, ORDERS[seed % 9], tilt), rng)
    (folder / "arm.urdf").write_text(urdf)
    arm, offset, center = Scara.from_urdf(urdf), *rng.uniform(-0.02, 0.02, (2, 3))
    if not seed % 4:
        offset = offset * [0, 0, 1]
    mass, payload = rng.uniform(0, 1), rng.uniform(0, 7)
    judge = Torques(urdf, [(mass, center), (payload, offset)])
    qs = random_joints(arm, 300)
    holding = judge(qs, 0 * qs, 0 * qs)
    pushing = np.abs(judge(qs, 0 * qs, 0 * qs + arm.max_acceleration) - holding).mean(axis=0)
    judge.efforts = 1.3 * np.abs(holding).max(axis=0) + pushing * rng.uniform(0.1, 0.6, len(qs[0]))
    text = f"""
robot: {{urdf: arm.urdf, tool: tool0}}
tools: {{hand: {{offset: {offset.tolist()}, mass: {mass}, center: {center.tolist()}}}}}
tool: hand
payload: {payload}
efforts: {dict(zip(arm.joint_names, judge.efforts.tolist(), strict=True))}
"""
    return Cell.from_text(text, folder), judge


PUBLIC_SCARAS = [row for row in shared_index("robots") if row["a1_m"] != "-"]
_QUIRKS = {
    "brooks_pf400_rail.urdf": "hold: {J6: 0}",  # its rail
    "abb_irb920_alt.urdf": "joints: {Slider 7: {lower: -0.1, upper: 0}}",  # limits in mm, reversed
}


def three_lines(row):
    """A cell file for one of those."""
    return f"robot:\n  urdf: {SHARED / 'robots' / row['file']}\n  {_QUIRKS.get(row['file'], '')}\n"


def small_job(arm):
    """A square with round corners by the arm's home, and a joint move back."""
    x, y = (0.02 * arm.reach * arm.plane[:, :2]).T
    lines = [f"line: {{by: {step.tolist()}, blend: 0.002}}" for step in (x, y, -x)]
    return f"speed: 0.2\nmoves: [{', '.join(lines)}, joints: {arm.home.tolist()}]"
