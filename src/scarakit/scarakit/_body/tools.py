"""The one rule for choosing a robot's tool link.

A URDF does not say which link is the tool, so this goes by the links' names and by the shape of
their tree. A leaf is a link that carries no joint. The main chain is the way down from the base
that takes the branch with the most joints at each fork.
"""

from __future__ import annotations

import re

from scarakit._body.model import Model
from scarakit._body.segments import GROUND, heights, path_to
from scarakit._errors import ModelError

# What a tool link is usually called, the most telling first.
_TOOL_NAMES = ("tool0", "tcp", "tool", "ee_link", "end_effector", "endpoint", "tool_link", "flange")
_HINT = re.compile(r"(?<![a-z])(tool|tcp|eef?|end_?effector|grasp|gripper_frame|tip)(?![a-z])")
_FINGER = re.compile("finger|jaw|knuckle|claw")
_SENSOR = re.compile("camera|sensor|lidar|optical")
_LEAST_JOINTS = 2  # of an arm; a branch with one joint is more likely a finger or a wheel
_MOST_LISTED = 30  # names in one error message, so that it stays readable
_PARALLEL = 0.999  # the cosine of 2.5 degrees, within which two axes count as parallel


def choose_tool(model: Model, base: str | None) -> tuple[str, list[str]]:
    """The tool link, and what was assumed.

    It is the link with a tool's name; else the end of the only long chain; else the end of the
    main chain, or the link on it that fingers hang from.
    """
    first = model._mount(base).segment if base else GROUND
    links = _far_links(model, first)
    if not links:
        problem = f"no link is two moving joints below {base or model.root!r}"
        raise ModelError(next(iter(model._unusable.values()), problem))
    named = ([link for link in links if is_called(link, usual)] for usual in _TOOL_NAMES)
    by_name = next(filter(None, named), [])
    candidates = by_name or _leaves(model, links)
    if len(candidates) == 1:
        return candidates[0], _doubts(model, candidates[0], links)
    if not by_name and (ends := [end for end in _main_ends(model, first) if end in links]):
        if len(ends) == 1:
            return ends[0], [f"the tool is taken to be {ends[0]}; --tool chooses another link"]
        candidates = list(dict.fromkeys([_fork(model, ends), *ends]))
    listed = ", ".join(candidates[:_MOST_LISTED]) + ", ..." * (len(candidates) > _MOST_LISTED)
    hints = [f". Note that {note}" for note in second_arm(model, candidates[-1])]
    raise ModelError(
        f"which link is the tool? Give --tool (tool=), one of: {listed}{''.join(hints)}"
    )


def _doubts(model: Model, tool: str, links: dict[str, None]) -> list[str]:
    """A note that the choice was a guess, unless the link is plainly the tool."""
    depth = model._segments[model._mounts[tool].segment].depth
    rivals = [
        link
        for link in _leaves(model, links)
        if link != tool and not any(is_called(tool, sure) for sure in _TOOL_NAMES[:2])
        if _HINT.search(link.lower()) or model._segments[model._mounts[link].segment].depth > depth
        if not _FINGER.search(link.lower())
    ]
    if not rivals and not _SENSOR.search(tool.lower()):
        return []
    other = f", such as {rivals[0]}" if rivals else ""
    return [f"the tool is taken to be {tool}; --tool chooses another link{other}"]


def extremities(model: Model) -> list[str]:
    """For a body with no one tool: the leaves with two joints of their own, the furthest first."""
    segments, mounts = model._segments, model._mounts

    def rank(link: str) -> tuple[int, float]:
        """How far out a link is: by the joints above it, then by its distance from the last."""
        segment, pose = mounts[link]
        return segments[segment].depth, float(pose[:3, 3] @ pose[:3, 3])

    ends: list[str] = []
    taken = {GROUND}
    for link in sorted(_leaves(model, dict.fromkeys(model.links)), key=rank, reverse=True):
        branch = [mounts[link].segment]
        while branch[-1] not in taken:
            branch.append(segments[branch[-1]].parent)
        if segments[branch[0]].depth - segments[branch[-1]].depth >= (_LEAST_JOINTS if ends else 1):
            ends.append(link)
            taken.update(branch)
    return ends


def is_called(link: str, usual: str) -> bool:
    """Whether `usual` is the link's name, perhaps after a prefix such as "left_"."""
    name = link.lower()
    return name.endswith(usual) and not name.removesuffix(usual)[-1:].isalpha()


def _far_links(model: Model, first: int) -> dict[str, None]:
    """The links that lie far enough below a segment to be an arm's tool, as an ordered set."""
    segments, below = model._segments, {first}
    for index, segment in enumerate(segments):
        if segment.parent in below:
            below.add(index)
    least = segments[first].depth + _LEAST_JOINTS
    far = {index for index in below if segments[index].depth >= least}
    return {link: None for link in model.links if model._mounts[link].segment in far}


def _leaves(model: Model, links: dict[str, None]) -> list[str]:
    parents = {joint.parent for joint in model.joints.values()}
    return [link for link in links if link not in parents]


def _main_ends(model: Model, first: int) -> list[str]:
    """The links at the end of the main chain; none, if that chain is in doubt.

    It follows the longest branch at each fork, until it comes to fingers or to the end.
    """
    segments, height, here = model._segments, heights(model._segments), first
    hand: list[str] = []
    while not hand and (branches := sorted(segments[here].children, key=lambda b: -height[b])):
        longest, *others = (height[branch] for branch in branches)
        joints = [segments[branch].joint for branch in branches]
        alike = others and longest - others[0] <= 1
        named = _FINGER.search(f"{joints[0].name} {joints[0].child}".lower())
        if (alike or named) and longest < segments[here].depth - segments[first].depth:
            hand = [_fork(model, [joint.parent for joint in joints])]
        elif others and (others[0] >= _LEAST_JOINTS or others[0] == longest):
            return []
        else:
            here = branches[0]
    ends = _leaves(model, {link: None for link in model.links if model._mounts[link][0] == here})
    return [end for end in ends if _HINT.search(end.lower())] or hand or ends


def _fork(model: Model, links: list[str]) -> str:
    """The last link that lies on the way to all of these."""
    ways = [[joint.child for joint in model.chain(link)] for link in dict.fromkeys(links)]
    shared: list[str] = [step[0] for step in zip(*ways, strict=False) if len(set(step)) == 1]
    return shared[-1]


def second_arm(model: Model, tool: str) -> list[str]:
    """A note, where another planar pair of links starts beside the first that leads to the tool.

    URDF cannot close a loop, so that is how the two halves of a five-bar are written.
    """
    segments, path = model._segments, path_to(model._segments, model._mount(tool).segment)
    ours = next((segments[index] for index in path if segments[index].joint.turns), None)
    if ours is None:
        return []
    axis = ours.origin[:3, :3] @ ours.joint.axis
    for other in (segments[index] for index in segments[ours.parent].children):
        for outer in (segments[index] for index in other.children if other is not ours):
            turns = other.origin[:3, :3], other.origin[:3, :3] @ outer.origin[:3, :3]
            pair = zip((other.joint, outer.joint), turns, strict=True)
            if all(j.turns and abs(turn @ j.axis @ axis) > _PARALLEL for j, turn in pair):
                return [
                    f"a second arm ({other.joint.name}, {outer.joint.name}) starts beside "
                    f"{ours.joint.name}, and is not driven. If the two meet at the tool, as in a "
                    "five-bar, this serial arm is no model of the robot"
                ]
    return []
