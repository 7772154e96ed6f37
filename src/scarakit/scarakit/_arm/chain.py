"""Choosing the chain of an arm out of a robot's tree."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace

from scarakit._body.model import Model
from scarakit._body.parts import Joint, Mimic
from scarakit._errors import ModelError, unknown_name
from scarakit._geometry import Array, as_vector, invert

# What a tool link is usually called, the most telling first.
_TOOL_NAMES = ("tool0", "tcp", "tool", "ee_link", "end_effector", "endpoint", "tool_link", "flange")


def hold_joints(model: Model, held: Mapping[str, float]) -> Model:
    """The model with these joints, and their mimics, fixed at these values."""
    for name, value in held.items():
        if name not in model.joint_names:
            raise ModelError(unknown_name("joint to hold", name, model.joint_names))
        as_vector([value], f"the value of the held joint {name!r}", 1)
        joint = model.joints[name]
        if joint.kind in ("ball", "floating"):
            raise ModelError(f"{name!r} is a {joint.kind} joint; choose a --base below it")
        if joint.lower < joint.upper and not joint.lower <= value <= joint.upper:
            raise ModelError(
                f"{name!r} cannot be held at {value:g}: "
                f"its range is {joint.lower:g} to {joint.upper:g}"
            )

    def fixed(joint: Joint) -> Joint:
        driver = joint.mimic or Mimic(joint.name)
        if driver.joint not in held:
            return joint
        value = driver.multiplier * held[driver.joint] + driver.offset
        return replace(joint, kind="fixed", origin=joint.placement([value]), mimic=None)

    return Model(map(fixed, model.joints.values()), model.links.values(), model.name)


def driven(joints: list[Joint]) -> list[Joint]:
    """Those that take a command."""
    return [joint for joint in joints if joint.kind != "fixed" and joint.mimic is None]


def choose_tool(model: Model, base: str | None) -> str:
    """The link with a tool's name, else the end of the only long chain."""
    above = set(driven(model.chain(base))) if base else set()
    depths = {}
    for link in model.links:
        moving = set(driven(model.chain(link)))
        if above <= moving and len(moving - above) >= 2:
            depths[link] = len(moving)
    if not depths:
        raise ModelError(f"no link is two moving joints below {base or model.root!r}")
    parents = {joint.parent for joint in model.joints.values()}
    candidates = [link for link in depths if link not in parents]
    for usual in _TOOL_NAMES:
        named = [link for link in depths if _is_called(link, usual)]
        if len(named) == 1:
            return named[0]
        if named:
            candidates = named
            break
    if len(candidates) == 1:
        return candidates[0]
    # The link that several fingers hang from is a candidate too.
    shared = [j.child for j in model.chain(candidates[0]) if j.child in depths]
    shared = [s for s in shared if all(s in [j.child for j in model.chain(c)] for c in candidates)]
    listed = ", ".join(dict.fromkeys(shared[-1:] + candidates))
    raise ModelError(f"which link is the tool? Give --tool (tool=), one of: {listed}")


def choose_base(model: Model, tool: str) -> str:
    """The link called base_link if it stands still, else the root."""
    standing = [model.root]
    for joint in model.chain(tool):
        if joint.kind == "floating":
            standing = []
        elif joint.kind != "fixed":
            break
        standing.append(joint.child)
    return next((link for link in standing if _is_called(link, "base_link")), standing[0])


def cut_chain(model: Model, base: str, tool: str) -> tuple[list[Joint], list[str]]:
    """The joints from `base` to `tool`, and what was assumed. The base may be on a fixed branch."""
    to_base, to_tool = model.chain(base), model.chain(tool)
    shared = sum(a is b for a, b in zip(to_base, to_tool, strict=False))
    if moving := [joint for joint in to_base[shared:] if joint.kind != "fixed"]:
        raise ModelError(
            f"the tool {tool!r} is not below the base {base!r}: {moving[0].name!r} moves the base"
        )
    joints = to_tool[shared:]
    if not driven(joints):
        raise ModelError(f"no joint moves between the base {base!r} and the tool {tool!r}")
    fork = joints[0].parent
    fork_in_base = invert(model.forward(model.neutral, base)) @ model.forward(model.neutral, fork)
    joints[0] = replace(joints[0], parent=base, origin=fork_in_base @ joints[0].origin)
    notes = []
    names = {joint.name for joint in joints}
    for index, joint in enumerate(joints):
        if joint.kind in ("ball", "floating"):
            raise ModelError(f"{joint.name!r} is a {joint.kind} joint; an arm's have one axis each")
        if joint.mimic and joint.mimic.joint not in names:
            rest = float(model.neutral[model.q_slice(joint.mimic.joint)][0])
            origin = joint.placement([joint.mimic.multiplier * rest + joint.mimic.offset])
            joints[index] = replace(joint, kind="fixed", origin=origin, mimic=None)
            notes.append(f"{joint.name} mimics {joint.mimic.joint}, taken to stand at {rest:g}")
    return [_bounded_by_mimics(joint, joints) for joint in joints], notes


def fixed_frames(model: Model, link: str) -> dict[str, Array]:
    """The pose, in `link`'s frame, of every link that is rigidly attached to it."""

    def carrier(name: str) -> str:
        return next((j.name for j in reversed(model.chain(name)) if j.kind != "fixed"), "")

    poses = model.forward_all(model.neutral)
    root_in_link = invert(poses[link])
    own = carrier(link)
    return {name: root_in_link @ pose for name, pose in poses.items() if carrier(name) == own}


def _bounded_by_mimics(joint: Joint, chain: list[Joint]) -> Joint:
    """A joint may go only as far and as fast as the joints that mimic it can follow."""
    for other in chain:
        mimic = other.mimic
        if mimic and mimic.joint == joint.name and mimic.multiplier and other.lower < other.upper:
            ends = sorted(
                (end - mimic.offset) / mimic.multiplier for end in (other.lower, other.upper)
            )
            speed = other.max_speed / abs(mimic.multiplier)
            joint = replace(
                joint,
                lower=max(joint.lower, ends[0]),
                upper=min(joint.upper, ends[1]),
                max_speed=min(joint.max_speed, speed)
                if math.isfinite(joint.max_speed)
                else math.inf,
            )
    return joint


def _is_called(link: str, usual: str) -> bool:
    name = link.lower()
    return name.endswith(usual) and not name.removesuffix(usual)[-1:].isalpha()
