"""The tree of links and joints, with its plain forward kinematics and Jacobians.

A link's pose is the product of the joints' transforms from the root down to it. The product is
taken over segments (see `segments.py`), in which the fixed joints are already multiplied out.

q holds the values of the independent joints: those that are neither fixed nor mimics. A velocity
can have fewer entries than q, as a quaternion has four numbers but turns in only three ways.
"""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from scarakit._body.mimics import strictly_resolved
from scarakit._body.parts import JOINT_SIZES, Joint, Link
from scarakit._body.segments import GROUND, Mount, path_to, walk
from scarakit._errors import InputError, ModelError, unknown_name
from scarakit._geometry import Array, Vector, as_vector, skew

_MOST_LISTED = 30  # names in one error message, so that it stays readable


class Model:
    """A tree of links and joints.

    Args:
        joints: The joints, in any order.
        links: The links. Those that only a joint names are added without mass or shapes.
        name: The robot's name.

    Attributes:
        links: Each `Link`, by name.
        joints: Each `Joint`, by name: parents before children, depth first.
        root: The name of the link that is no joint's child.
        joint_names: The independent joints, neither fixed nor mimics, in the order of `joints`.
            This is also the order of q.
        nq: The number of joint values, which is the length of q.
        nv: The length of a velocity: one less than `nq` for each ball or floating joint.
        lower: The least value of each entry of q, in rad or m; -inf where there is no limit.
        upper: The greatest value of each entry of q, in rad or m; inf where there is no limit.
        neutral: The q with each joint at zero, or as near to it as its limits allow.
        assumptions: What had to be assumed about the robot's file, as sentences.

    Raises:
        ModelError: If a name is repeated, the links form no single tree, or a mimic joint cannot
            follow the joint that it names.
    """

    def __init__(self, joints: Iterable[Joint], links: Iterable[Link] = (), name: str = "body"):
        self.name = name
        joints, links = list(joints), list(links)
        _refuse_repeats("joint", [joint.name for joint in joints])
        _refuse_repeats("link", [link.name for link in links])
        self.links = {link.name: link for link in links}
        for joint in joints:
            for end in (joint.parent, joint.child):
                self.links.setdefault(end, Link(end))
        self.root, ordered = _order(self.links, joints)
        self.joints = strictly_resolved(ordered)
        self.assumptions: tuple[str, ...] = ()
        self._unusable: dict[str, str] = {}  # joints that were made fixed for a fault, and why
        self._segments, self._mounts = walk(self.root, self.joints.values())
        self._above = {joint.child: joint for joint in self.joints.values()}

        free = [j for j in self.joints.values() if j.kind != "fixed" and j.mimic is None]
        self.joint_names = tuple(joint.name for joint in free)
        self.nq = self.nv = 0
        self._q_slices: dict[str, slice] = {}
        self._v_slices: dict[str, slice] = {}
        for joint in free:
            nq, nv = JOINT_SIZES[joint.kind]
            self._q_slices[joint.name] = slice(self.nq, self.nq + nq)
            self._v_slices[joint.name] = slice(self.nv, self.nv + nv)
            self.nq, self.nv = self.nq + nq, self.nv + nv

        self.lower, self.upper = np.full(self.nq, -math.inf), np.full(self.nq, math.inf)
        self.neutral = np.zeros(self.nq)
        for joint in free:
            last = self._q_slices[joint.name].stop - 1
            if joint.kind in ("ball", "floating"):
                self.neutral[last] = 1.0
            else:
                self.lower[last], self.upper[last] = joint.lower, joint.upper
                self.neutral[last] = min(max(0.0, joint.lower), joint.upper)

    def q_slice(self, joint: str) -> slice:
        """Return the slice of q that holds a joint's values.

        Args:
            joint: One of `joint_names`.

        Raises:
            InputError: If no independent joint has this name.
        """
        if joint not in self._q_slices:
            raise InputError(unknown_name("independent joint", joint, self.joint_names))
        return self._q_slices[joint]

    def v_slice(self, joint: str) -> slice:
        """Return the slice of a velocity that holds a joint's rates.

        Args:
            joint: One of `joint_names`.

        Raises:
            InputError: If no independent joint has this name.
        """
        self.q_slice(joint)
        return self._v_slices[joint]

    def chain(self, link: str) -> list[Joint]:
        """Return the joints from the root down to a link, fixed ones included.

        Args:
            link: The link's name.

        Raises:
            InputError: If there is no such link.
        """
        self._mount(link)
        joints = []
        while link != self.root:
            joints.append(self._above[link])
            link = joints[-1].parent
        return joints[::-1]

    def forward_all(self, q: Vector) -> dict[str, Array]:
        """Compute the pose of every link (forward kinematics).

        Args:
            q: The `nq` joint values, in rad and m.

        Returns:
            For each link's name, its 4x4 pose in the root's frame, with the position in m.

        Raises:
            InputError: If `q` is not `nq` finite numbers, or holds a quaternion of zeros.
        """
        frames = self._frames(as_vector(q, "q", self.nq))
        return {link: frames[segment] @ pose for link, (segment, pose) in self._mounts.items()}

    def forward(self, q: Vector, link: str) -> Array:
        """Compute the pose of one link (forward kinematics).

        Args:
            q: The `nq` joint values, in rad and m.
            link: The link's name.

        Returns:
            The link's 4x4 pose in the root's frame, with the position in m.

        Raises:
            InputError: If there is no such link, `q` is not `nq` finite numbers, or a quaternion on
                the way to the link is zero.

        Example:
            >>> body = scarakit.Body.from_dh([(0, 0, 0.3, 0), (0, 0, 0.2, 0)])
            >>> body.forward([0.0, 0.0], "tool0")[:3, 3].round(3).tolist()
            [0.5, 0.0, 0.0]
        """
        segment, pose = self._mount(link)
        frames = self._frames(as_vector(q, "q", self.nq), path_to(self._segments, segment))
        return frames[segment] @ pose

    def jacobian(self, q: Vector, link: str) -> Array:
        """Compute a link's geometric Jacobian, which maps joint rates to its velocity.

        Let p be the link's origin. A joint between the root and the link, at the point o and with
        the unit axis z, has the column::

            (z x (p - o), z)    if it turns
            (z, 0)              if it slides

        A ball joint has a turning column for each axis of its child, and a floating joint has three
        sliding columns before those. A mimic joint's column, times its multiplier, is added to that
        of the joint it follows. See Spong, Hutchinson and Vidyasagar, *Robot Modeling and Control*.

        Args:
            q: The `nq` joint values, in rad and m.
            link: The link's name.

        Returns:
            An array of shape (6, nv). Times the joint rates, it gives the velocity of the link's
                origin (m/s) and then its angular velocity (rad/s), both in the root's axes.

        Raises:
            InputError: As for `forward`.

        Example:
            >>> body = scarakit.Body.from_dh([(0, 0, 0.3, 0), (0, 0, 0.2, 0)])
            >>> body.jacobian([0.0, 0.0], "tool0")[1].round(3).tolist()  # the speed along y
            [0.5, 0.2]
        """
        last, pose = self._mount(link)
        path = path_to(self._segments, last)
        frames = self._frames(as_vector(q, "q", self.nq), path)
        point = frames[last][:3] @ pose[:, 3]
        jacobian = np.zeros((6, self.nv))
        for index in path:
            joint, driver = self._segments[index].joint, self._segments[index].driver
            rotation, lever = frames[index][:3, :3], point - frames[index][:3, 3]
            sliding = np.vstack([rotation, np.zeros((3, 3))])
            turning = np.vstack([-skew(lever) @ rotation, rotation])
            if joint.kind == "floating":
                columns = np.hstack([sliding, turning])
            elif joint.kind == "ball":
                columns = turning
            else:
                columns = (turning if joint.turns else sliding) @ np.reshape(joint.axis, (3, 1))
            jacobian[:, self._v_slices[driver.joint]] += driver.multiplier * columns
        return jacobian

    def _mount(self, link: str) -> Mount:
        if not isinstance(link, str) or link not in self.links:
            raise InputError(unknown_name("link", str(link), self.links))
        return self._mounts[link]

    def _frames(self, q: Array, path: Iterable[int] | None = None) -> dict[int, Array]:
        """The poses of the segments on a path, or of all. Rows of q give (n, 4, 4) for each."""
        frames = {GROUND: np.eye(4)}
        for index in range(1, len(self._segments)) if path is None else path:
            joint, parent, origin, driver, *_ = self._segments[index]
            values = driver.multiplier * q[..., self._q_slices[driver.joint]] + driver.offset
            move = joint._displacement(values) if q.ndim == 1 else joint._displacements(values)
            frames[index] = frames[parent] @ origin @ move
        return frames

    def _with(self, joints: Iterable[Joint], notes: Iterable[str] = ()) -> Model:
        """The same links with other joints, and more assumptions."""
        model = Model(joints, self.links.values(), self.name)
        model.assumptions, model._unusable = (*self.assumptions, *notes), self._unusable
        return model


def _refuse_repeats(what: str, names: list[str]) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise ModelError(f"two {what}s are named {name!r}")
        seen.add(name)


def _order(links: dict[str, Link], joints: list[Joint]) -> tuple[str, list[Joint]]:
    """Find the root, and sort the joints depth first."""
    if not links:
        raise ModelError("the robot has no links")
    below: dict[str, list[Joint]] = {name: [] for name in links}
    above: dict[str, str] = {}
    for joint in joints:
        if joint.child in above:
            raise ModelError(
                f"link {joint.child!r} is the child of both {above[joint.child]!r} and "
                f"{joint.name!r}; a body must be a tree"
            )
        above[joint.child] = joint.name
        below[joint.parent].append(joint)
    roots = [name for name in links if name not in above]
    if len(roots) > 1:
        raise ModelError(
            f"no joint connects the links {', '.join(map(repr, roots[:_MOST_LISTED]))}"
        )
    ordered = []
    pending = below[roots[0]][::-1] if roots else []
    while pending:
        ordered.append(pending.pop())
        pending += below[ordered[-1].child][::-1]
    if len(ordered) < len(joints):
        reached = set(ordered)
        looped = next(joint for joint in joints if joint not in reached)
        raise ModelError(f"joint {looped.name!r} is part of a loop; a body must be a tree")
    return roots[0], ordered
