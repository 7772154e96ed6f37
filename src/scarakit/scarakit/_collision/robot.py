"""An arm's solids with its tool and its part, and how fast each joint can move them.

A *body* here is all that one of the arm's joints moves rigidly. d, h and v are a distance and its
horizontal and vertical parts, as in `kernels`.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._arm.scene import ANY_PART, ANY_TOOL
from scarakit._arm.setup import offset_pose
from scarakit._body.packages import Packages
from scarakit._body.parts import UNREADABLE, Shape
from scarakit._body.rods import ROD, rod, rod_ends
from scarakit._body.segments import GROUND
from scarakit._collision import kernels as k
from scarakit._collision.solids import Prism, Solid, solids_of
from scarakit._errors import InputError, ModelError
from scarakit._geometry import Array, invert, norms, transform

_UPRIGHT = 0.05  # rad by which a body may lean, and still be bounded by prisms
_NEEDLE = 1e-4  # m, the radius of a tool that has a point and no shapes
_OVERTRAVEL = 0.05  # m by which a slide may stand outside its range
_ENDLESS = 10  # reaches, the travel of a slide without a range


class Piece(NamedTuple):
    """One solid of a body or of an obstacle, with the prism around it.

    `names` are those by which `may_touch` knows it; the first is for messages. `rates`, (bodies,
    3), are the most that a unit of each body's joint changes d, h and v.
    """

    names: tuple[str, ...]
    body: int
    solid: Solid
    prism: Prism
    rates: Array


class RobotSolids:
    """The `bodies` and `pieces` of an arm, in the frame of its plane, with its joints at 0.

    Body 0 stands still. Joints that are not the arm's stand at their neutral values. Raises
    ModelError for a shape that cannot be read, as that must never count as clear.
    """

    def __init__(self, arm: Arm):
        self._arm, robot = arm, arm._setup.robot
        q = robot.neutral.copy()
        q[[robot.q_slice(name).start for name in arm.joint_names]] = 0.0
        poses = robot.forward_all(q)
        to_plane = transform(arm.plane.T) @ invert(poses[arm.base])
        self._poses = {link: to_plane @ pose for link, pose in poses.items()}
        self.notes: list[str] = []
        self._body_of = self._find_bodies()
        self.pieces = [
            self._piece(names, self._body_of[robot._mounts[link].segment], solid)
            for names, link, shape in self._shapes()
            for solid in self._solids(link, shape)
        ]
        self.pieces.sort(key=lambda piece: not piece.body)

    def ancestors(self, body: int) -> list[int]:
        """Return the moving bodies from this one up to the ground."""
        return [body, *self.ancestors(int(self.bodies[body, k.PARENT]))] if body else []

    def by_joint(self, rates: Array) -> Array:
        """Convert rates by body, (bodies, 3), to rates by joint, (3, joints).

        A joint may move several bodies, through mimic joints; their rates add up.
        """
        gains = np.eye(len(self._arm.joint_names))[self.bodies[:, k.JOINT].astype(int)]
        found: Array = rates.T @ (gains * np.abs(self.bodies[:, k.GAIN, None]))
        return found

    def _find_bodies(self) -> list[int]:
        """Sets `bodies`, and returns each of the robot's segments' body."""
        arm, body_of, rows = self._arm, [0], [np.zeros(k.BODY_COLUMNS)]
        for joint, parent, _, driver, *_ in arm._setup.robot._segments[1:]:
            if driver.joint not in arm.joint_names:
                body_of.append(body_of[parent])
                continue
            pose, index = self._poses[joint.child], arm.joint_names.index(driver.joint)
            facts = body_of[parent], index, driver.multiplier, joint.turns
            body_of.append(len(rows))
            rows.append(np.concatenate([facts, pose[:3, :3] @ joint.axis, pose[:3, 3]]))
        self.bodies = np.array(rows)
        return body_of

    def _shapes(self) -> Iterator[tuple[tuple[str, ...], str, Shape]]:
        """Yield the shapes of the links, the tool and the part, with their names and links."""
        setup = self._arm._setup
        for link, shape in self._link_shapes():
            yield (link,), link, shape
        tool, point = setup.end_effector, offset_pose(setup.end_effector.offset)
        shapes = tool.shapes
        if not shapes and point[:3, 3].any():
            shapes = (rod(point[:3, 3], _NEEDLE, rounded=False),)
            self.notes.append("the tool has no shapes, so only the line to its point is kept clear")
        for shape in shapes:
            yield (
                (f"the tool {setup.load.tool}".strip(), setup.load.tool, ANY_TOOL),
                setup.tool,
                shape,
            )
        for shape in self._arm._scene.parts.get(setup.load.part, ()):
            held = Shape(shape.kind, shape.size, point @ shape.origin)
            yield (f"the part {setup.load.part}", setup.load.part, ANY_PART), setup.tool, held

    def _link_shapes(self) -> Iterator[tuple[str, Shape]]:
        """Yield the links' collision shapes; or else their visual ones; or else plain rods."""
        robot = self._arm._setup.robot
        links = robot.links.values()
        if any(link.collisions for link in links):
            if unseen := [link.name for link in links if link.visuals and not link.collisions]:
                self.notes.append(
                    f"these have no collision shapes, and are not kept clear: {', '.join(unseen)}"
                )
            yield from ((link.name, shape) for link in links for shape in link.collisions)
        elif any(link.visuals for link in links):
            self.notes.append(
                "the robot has no collision shapes, so its visual ones are kept clear"
            )
            yield from ((link.name, shape) for link in links for shape in link.visuals)
        else:
            radius = ROD * self._arm.reach
            self.notes.append(
                f"the robot has no shapes, so each link is a rod of {radius * 1e3:.0f} mm radius"
            )
            for index, segment in enumerate(robot._segments):
                ends = [end for end in rod_ends(robot, index) if end.any() or index != GROUND]
                yield from ((segment.joint.child, rod(end, radius, rounded=False)) for end in ends)

    def _solids(self, link: str, shape: Shape) -> list[Solid]:
        try:
            if shape.kind == UNREADABLE:
                raise InputError(shape.mesh)
            file = (
                Packages(self._arm._scene.folder).file(shape.mesh) if shape.kind == "mesh" else None
            )
            return solids_of(shape, self._poses[link], file, in_parts=False)
        except InputError as error:
            raise ModelError(f"link {link!r} cannot be checked for collisions: {error}") from error

    def _piece(self, names: tuple[str, ...], body: int, solid: Solid) -> Piece:
        """Bound a solid by a prism, and bound how fast each joint can move it.

        A turning joint moves a point by r per radian, where r is its distance from the axis. Going
        from the solid towards the base, `lever` adds up the distances from joint to joint and the
        slides' travel. By the triangle inequality, that bounds r in every pose. A slide moves it by
        1 per metre. `lean` bounds the body's tilt, by which a turn can change heights too.
        """
        joints = self.bodies[self.ancestors(body)]
        tilts = norms(joints[:, k.AXIS : k.AXIS + 2])
        lean = 2 * float(
            tilts @ joints[:, k.TURNS]
        )  # a joint's tilt counts twice after half a turn
        prism = solid.prism(lean) if lean < _UPRIGHT else solid.capsule()
        # An upright cylinder that turns about its own axis does not move at all.
        points, radius = (prism.vertices, 0.0) if prism.exact else (solid.points, solid.radius)
        rates = np.zeros((len(self.bodies), 3))
        lever = flat_lever = radius  # from `points` on; in space, and in the plane
        for index, joint, tilt in zip(self.ancestors(body), joints, tilts, strict=True):
            axis, offsets = joint[k.AXIS : k.POINT], points - joint[k.POINT :]
            if not joint[k.TURNS]:
                level, steep = (min(each + lean, 1.0) for each in (tilt, abs(axis[2])))
                rates[index], travel = (1.0, level, steep), self._travel(joint)
                lever, flat_lever = lever + travel, flat_lever + travel * level
            else:
                swing = lever + norms(np.cross(offsets, axis)).max()
                lever += norms(offsets).max()
                flat_lever += norms(offsets[:, :2]).max()
                sway = lean * (lever + prism.half_height + prism.radius)
                rates[index] = (
                    (flat_lever + 2 * sway, flat_lever + sway, sway) if lean < _UPRIGHT else swing
                )
                points = joint[None, k.POINT :]
        if lean >= _UPRIGHT:
            rates[:] = rates[:, :1]
        return Piece(names, body, solid, prism, rates)

    def _travel(self, joint: Array) -> float:
        """Return the farthest that a slide can move its body from where it is at 0, in m."""
        arm, index = self._arm, int(joint[k.JOINT])
        most = max(abs(arm.lower[index]), abs(arm.upper[index])) + _OVERTRAVEL
        return float(abs(joint[k.GAIN]) * (most if most < math.inf else _ENDLESS * arm.reach))
