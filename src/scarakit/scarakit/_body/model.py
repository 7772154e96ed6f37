"""The tree of links and joints, with its plain forward kinematics and Jacobians."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from scarakit._body.parts import JOINT_SIZES, Joint, Link, Mimic
from scarakit._errors import InputError, ModelError, unknown_name
from scarakit._geometry import Array, Vector, as_vector, skew


class Model:
    """A tree of links and joints. Links that only a joint names are added without mass or looks.

    `joints` lists parents before children, depth first. `joint_names` are the independent joints
    in that order, which is the order of q.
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
        by_name = {joint.name: joint for joint in ordered}
        self.joints = {joint.name: _resolve_mimic(joint, by_name) for joint in ordered}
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
        """Where an independent joint's values are in q."""
        if joint not in self._q_slices:
            raise InputError(unknown_name("independent joint", joint, self.joint_names))
        return self._q_slices[joint]

    def v_slice(self, joint: str) -> slice:
        """Where an independent joint's rates are in a velocity."""
        self.q_slice(joint)
        return self._v_slices[joint]

    def chain(self, link: str) -> list[Joint]:
        """The joints from the root down to `link`, fixed ones included."""
        if link not in self.links:
            raise InputError(unknown_name("link", link, self.links))
        joints = []
        while link != self.root:
            joints.append(self._above[link])
            link = joints[-1].parent
        return joints[::-1]

    def forward_all(self, q: Vector) -> dict[str, Array]:
        """The 4x4 pose of every link in the root's frame."""
        return self._walk(q, self.joints.values())

    def forward(self, q: Vector, link: str) -> Array:
        """The 4x4 pose of `link` in the root's frame."""
        return self._walk(q, self.chain(link))[link]

    def jacobian(self, q: Vector, link: str) -> Array:
        """(6, nv): the velocity of `link`'s origin, then its angular one, in the root's axes."""
        chain = self.chain(link)
        poses = self._walk(q, chain)
        jacobian = np.zeros((6, self.nv))
        for joint in chain:
            if joint.kind == "fixed":
                continue
            rotation = poses[joint.child][:3, :3]
            lever = poses[link][:3, 3] - poses[joint.child][:3, 3]
            sliding = np.vstack([rotation, np.zeros((3, 3))])
            turning = np.vstack([-skew(lever) @ rotation, rotation])
            if joint.kind == "floating":
                columns = np.hstack([sliding, turning])
            elif joint.kind == "ball":
                columns = turning
            else:
                columns = (turning if joint.turns else sliding) @ np.reshape(joint.axis, (3, 1))
            driver = joint.mimic or Mimic(joint.name)
            jacobian[:, self._v_slices[driver.joint]] += driver.multiplier * columns
        return jacobian

    def _walk(self, q: Vector, joints: Iterable[Joint]) -> dict[str, Array]:
        q = as_vector(q, "q", self.nq)
        poses = {self.root: np.eye(4)}
        for joint in joints:
            if joint.mimic:
                driver = q[self._q_slices[joint.mimic.joint]]
                values = joint.mimic.multiplier * driver + joint.mimic.offset
            else:
                values = q[self._q_slices.get(joint.name, slice(0))]
            poses[joint.child] = poses[joint.parent] @ joint.placement(values)
        return poses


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
        raise ModelError(f"no joint connects the links {', '.join(map(repr, roots))}")
    ordered = []
    pending = below[roots[0]][::-1] if roots else []
    while pending:
        ordered.append(pending.pop())
        pending += below[ordered[-1].child][::-1]
    if len(ordered) < len(joints):
        looped = next(joint for joint in joints if joint not in ordered)
        raise ModelError(f"joint {looped.name!r} is part of a loop; a body must be a tree")
    return roots[0], ordered


def _resolve_mimic(joint: Joint, joints: dict[str, Joint]) -> Joint:
    """Make a mimic of a mimic name the independent joint at the end."""
    if joint.mimic is None:
        return joint
    if joint.kind == "fixed":
        return replace(joint, mimic=None)
    mimic = joint.mimic
    for _ in joints:
        driver = joints.get(mimic.joint)
        if driver is None:
            raise ModelError(f"joint {joint.name!r} mimics {mimic.joint!r}, which does not exist")
        if JOINT_SIZES[driver.kind][0] != 1 or JOINT_SIZES[joint.kind][0] != 1:
            raise ModelError(f"{joint.name!r} cannot mimic {driver.name!r}: both need one axis")
        if driver.mimic is None:
            return replace(joint, mimic=mimic)
        mimic = Mimic(
            driver.mimic.joint,
            mimic.multiplier * driver.mimic.multiplier,
            mimic.multiplier * driver.mimic.offset + mimic.offset,
        )
    raise ModelError(f"joint {joint.name!r} mimics itself, through a loop of mimic joints")
