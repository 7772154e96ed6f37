"""Choosing the chain of an arm out of a robot's tree."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from scarakit._body.model import Model
from scarakit._body.parts import Joint, Mimic
from scarakit._body.tools import is_called
from scarakit._errors import ModelError, unknown_name
from scarakit._geometry import Array, as_vector, invert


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
        """The joint, made a fixed one if it or the joint that it mimics is held."""
        driver = joint.mimic or Mimic(joint.name)
        if driver.joint not in held:
            return joint
        value = driver.multiplier * held[driver.joint] + driver.offset
        return replace(joint, kind="fixed", origin=joint.placement([value]), mimic=None)

    return model._with(map(fixed, model.joints.values())) if held else model


def driven(joints: list[Joint]) -> list[Joint]:
    """The joints that take a command: those that are neither fixed nor mimics."""
    return [joint for joint in joints if joint.kind != "fixed" and joint.mimic is None]


def choose_base(model: Model, tool: str) -> str:
    """The link called base_link if no joint moves it, and else the root."""
    standing = [model.root]
    for joint in model.chain(tool):
        if joint.kind == "floating":
            standing = []
        elif joint.kind != "fixed":
            break
        standing.append(joint.child)
    return next((link for link in standing if is_called(link, "base_link")), standing[0])


def cut_chain(model: Model, base: str, tool: str) -> tuple[list[Joint], list[str]]:
    """The joints from `base` to `tool`, and what was assumed. The base may be on a fixed branch."""
    to_base, to_tool = model.chain(base), model.chain(tool)
    shared = sum(a is b for a, b in zip(to_base, to_tool, strict=False))
    if moving := [joint for joint in to_base[shared:] if joint.kind != "fixed"]:
        raise ModelError(
            f"the tool {tool!r} is not below the base {base!r}: {moving[0].name!r} moves the base"
        )
    joints = to_tool[shared:]
    if unusable := [model._unusable[j.name] for j in joints if j.name in model._unusable]:
        raise ModelError(unusable[0])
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
    return joints, notes


def fixed_frames(model: Model, link: str) -> dict[str, Array]:
    """The 4x4 pose, in `link`'s frame, of every link that is rigidly attached to it."""
    segment, pose = model._mount(link)
    segment_in_link = invert(pose)
    return {name: segment_in_link @ at for name, (on, at) in model._mounts.items() if on == segment}
