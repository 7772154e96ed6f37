"""The one walk of the link tree, which gathers the links into rigid segments.

Links that only fixed joints connect move as one body, a segment. Kinematics, dynamics, physics and
the choice of a tool all read the segments, so none of them follows fixed or mimic joints itself.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from scarakit._body.parts import Joint, Mimic
from scarakit._geometry import Array

GROUND = 0  # the segment of the root link


class Segment(NamedTuple):
    """A moving joint with all that is fixed to its child, whose frame is the segment's."""

    joint: Joint
    parent: int  # the segment that carries the joint
    origin: Array  # 4x4: this segment's frame in the parent's, with the joint at zero
    driver: Mimic  # the independent joint that moves it; for most joints, the joint itself
    depth: int  # the number of independent joints from the root down to here
    children: list[int]


class Mount(NamedTuple):
    """Where a link sits: its segment, and its 4x4 pose in that segment's frame."""

    segment: int
    pose: Array


def walk(root: str, joints: Iterable[Joint]) -> tuple[list[Segment], dict[str, Mount]]:
    """Gather the links into segments. `joints` must list parents first.

    Returns the segments, also parents first, and each link's mount.
    """
    ground = Joint("", "fixed", root, root)
    segments = [Segment(ground, GROUND, np.eye(4), Mimic(""), 0, [])]
    mounts = {root: Mount(GROUND, np.eye(4))}
    for joint in joints:
        carrier, pose = mounts[joint.parent]
        pose = pose @ joint.origin
        if joint.kind == "fixed":
            mounts[joint.child] = Mount(carrier, pose)
            continue
        mounts[joint.child] = Mount(len(segments), np.eye(4))
        segments[carrier].children.append(len(segments))
        depth = segments[carrier].depth + (joint.mimic is None)
        segments.append(Segment(joint, carrier, pose, joint.mimic or Mimic(joint.name), depth, []))
    return segments, mounts


def path_to(segments: list[Segment], last: int) -> list[int]:
    """The moving segments from the ground down to this one."""
    path = []
    while last != GROUND:
        path.append(last)
        last = segments[last].parent
    return path[::-1]


def heights(segments: list[Segment]) -> list[int]:
    """For each segment, the most independent joints on one way down from it, its own included."""
    deepest = [segment.depth for segment in segments]
    for index in range(len(segments) - 1, GROUND, -1):
        parent = segments[index].parent
        deepest[parent] = max(deepest[parent], deepest[index])
    return [most - segments[s.parent].depth for most, s in zip(deepest, segments, strict=True)]
