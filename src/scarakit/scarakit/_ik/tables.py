"""A model as the tables that the kernels read."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from scarakit._body.model import Model
from scarakit._body.parts import Joint
from scarakit._body.segments import GROUND, Segment, path_to
from scarakit._geometry import Array, quaternion_from_rotation
from scarakit._ik.kernels.joints import FULL_TURN, JOINT
from scarakit._ik.kernels.tree import BALL, NODE, SLIDE, STILL, TURN

_UNITS = np.eye(3)  # the axes of a ball joint's three turns, and of a floating joint's slides
_BALL_SPREAD = 2.0  # rad; the most about each axis in a ball joint's random start
_SLIDE_SPREAD = 1.0  # m to either side, in the random start of a slide that lacks a limit


def drivers(model: Model, link: str) -> list[str]:
    """Return the independent joints that move a link, from the root down."""
    path = path_to(model._segments, model._mount(link).segment)
    return list(dict.fromkeys(model._segments[index].driver.joint for index in path))


def flat_pose(matrix: Array) -> Array:
    """Return a 4x4 pose as seven numbers: the position, and the quaternion (x, y, z, w)."""
    return np.concatenate([matrix[:3, 3], quaternion_from_rotation(matrix[:3, :3])])


class Tables:
    """The joints of a model, of which `free` may move, and its nodes down to `links`.

    `points` are (link, share, point in its frame): the terms of a weighted sum, such as a centre
    of mass. Their links get nodes too.
    """

    def __init__(
        self,
        model: Model,
        links: Collection[str],
        free: Collection[str],
        points: Collection[tuple[str, float, Array]] = (),
    ):
        self._model = model
        self.columns: list[str] = []  # the joint of each column of the Jacobian
        self._first_row: dict[str, int] = {}
        self.joints = self._joint_table(links, free, [link for link, _, _ in points])
        self._nodes: list[tuple[Any, ...]] = [(STILL, 0, 0, -1, 0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)]
        self._node_of = {GROUND: 0}  # by segment
        for link in [*links, *(link for link, _, _ in points)]:
            for index in path_to(model._segments, model._mount(link).segment):
                if index not in self._node_of:
                    self._node_of[index] = self._add(model._segments[index])
        self.nodes = np.array(self._nodes, dtype=NODE)
        for link, share, point in points:
            node, pose = self.place(link)
            self.nodes["share"][node] += share
            self.nodes["moment"][node] += share * pose[:3] @ (*point, 1.0)

    def place(self, link: str) -> tuple[int, Array]:
        """Return the node that carries a link, and the link's 4x4 pose in that node's frame."""
        segment, pose = self._model._mount(link)
        return self._node_of[segment], pose

    def _joint_table(
        self, links: Iterable[str], free: Collection[str], weighed: Iterable[str]
    ) -> Any:
        """Return the table of `JOINT` rows, and give each free joint its columns."""
        model = self._model
        users = Counter(name for link in links for name in drivers(model, link))
        users |= Counter({name: 1 for link in weighed for name in drivers(model, link)})
        followed = {j.mimic.joint for j in model.joints.values() if j.mimic and j.mimic.multiplier}
        rows: list[tuple[Any, ...]] = []
        for name in model.joint_names:
            self._first_row[name] = len(rows)
            index = model.q_slice(name).start
            for kind, *rest in _motions(model.joints[name], name in followed):
                column = len(self.columns) if name in free else -1
                rows.append((kind, index, column, users[name], *rest))
                if name in free:
                    self.columns += [name] * (3 if kind == BALL else 1)
                index += 1
        return np.array(rows, dtype=JOINT)

    def _add(self, segment: Segment) -> int:
        """Add a segment's nodes, and return the last."""
        parent, origin, driver = self._node_of[segment.parent], segment.origin, segment.driver
        first = self._first_row[driver.joint]
        for kind, row, part, axis in _twists(segment.joint):
            index, column = self.joints[["index", "column"]][first + row].tolist()
            column += part if column >= 0 else 0
            links = (kind, parent, index, column, first + row)
            motion = flat_pose(origin), axis, driver.multiplier, driver.offset
            self._nodes.append((*links, *motion, 0.0, 0.0))
            parent, origin = len(self._nodes) - 1, np.eye(4)
        return parent


def _twists(joint: Joint) -> list[tuple[int, int, int, Any]]:
    """List a joint's nodes, each as (kind, which of the joint's rows, which column of it, axis)."""
    if joint.kind not in ("ball", "floating"):
        return [(TURN if joint.turns else SLIDE, 0, 0, joint.axis)]
    slides = [(SLIDE, i, 0, _UNITS[i]) for i in range(3) if joint.kind == "floating"]
    return slides + [(STILL if i else BALL, len(slides), i, _UNITS[i]) for i in range(3)]


def _motions(joint: Joint, followed: bool) -> list[tuple[Any, ...]]:
    """List a joint's rows, each as (kind, periodic, lower, upper, middle, spread, axis).

    A joint that a mimic follows is not periodic, as a whole turn of it may move the mimic.
    """
    if joint.kind in ("ball", "floating"):
        tilt = joint.max_tilt if joint.kind == "ball" else math.inf
        slide = (SLIDE, False, -math.inf, math.inf, 0.0, 0.0, joint.axis)
        ball = (BALL, False, 0.0, tilt, 0.0, min(tilt, _BALL_SPREAD), joint.axis)
        return [ball] if joint.kind == "ball" else [slide, slide, slide, ball]
    lower, upper = joint.lower, joint.upper
    periodic = joint.turns and not followed and upper - lower >= FULL_TURN
    spread = (upper - lower) / 2
    if math.isinf(spread):
        spread = math.pi if joint.turns else _SLIDE_SPREAD
        middle = min(max(0.0, lower + spread), upper - spread)
    else:
        middle = lower + spread
    return [(TURN if joint.turns else SLIDE, periodic, lower, upper, middle, spread, joint.axis)]
