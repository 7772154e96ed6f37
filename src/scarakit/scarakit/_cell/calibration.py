"""Reads and applies a cell file's `calibration`, which turns the described arm into the built one.

The corrections move the origins of the model's joints, before anything else is derived from the
model. So the closed forms, the dynamics and the written URDF all have them. Joint values stay what
the motors read.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from scarakit._arm.chain import driven
from scarakit._arm.equipment import BARE, NO_TOOL, EndEffector
from scarakit._arm.setup import Setup, offset_pose
from scarakit._body.model import Model
from scarakit._body.parts import Joint
from scarakit._cell import schema
from scarakit._cell.sections import by_joint, keys_of
from scarakit._errors import ModelError, unknown_name
from scarakit._files.yaml import Entry
from scarakit._geometry import Array, invert, transform
from scarakit._scara.recognition import Layout, recognise

CALIBRATED = "scarakit_calibrated"  # the element that marks a URDF which has its corrections
_LARGEST_SHARE = 0.5  # of a link, by which its length may be corrected; more is a wrong unit
_LARGEST_SHIFT = 100.0  # m or rad; no real correction is this large
_ON_THE_AXIS = 1e-6  # m; a point this near the elbow's axis gives the outer link no direction


@dataclass(frozen=True)
class Calibration:
    """The corrections to an arm: each is the true value less the described one, in m or rad."""

    a1: float = 0.0
    a2: float = 0.0
    zeros: Mapping[str, float] = field(default_factory=dict)  # where a joint is when it reads 0
    base: tuple[float, ...] = (0.0, 0.0, 0.0)  # of the whole arm, in the base frame
    tools: Mapping[str, tuple[float, ...]] = field(default_factory=dict)  # in the tool link's frame


def read_calibration(entry: Entry, setup: Setup, urdf: str) -> Calibration:
    """Read the `calibration` section, for the arm as `setup` describes it.

    Raises InputError for a faulty value, or if the text `urdf` has been calibrated already.
    """
    if f"<{CALIBRATED}" in urdf:
        raise entry.error("this URDF has a calibration in it already; give the original one")
    keys, lengths = keys_of(entry, schema.CALIBRATION), {}
    for name in keys.keys() & {"a1", "a2"}:
        if (layout := Corrector(setup).layout) is None:
            raise keys[name].error(f"only a SCARA has a link {name}")
        lengths[name] = keys[name].number()
        if abs(lengths[name]) > _LARGEST_SHARE * getattr(layout, name):
            raise keys[name].error(
                f"{name} is the metres to add to a link of {getattr(layout, name):g} m, "
                f"and {lengths[name]:g} is too much for that"
            )
    tools, names = {}, [*filter(None, setup.equipment.tools), NO_TOOL]
    for name, each in (keys["tools"].mapping() if "tools" in keys else {}).items():
        if name not in names:
            raise each.error(unknown_name("tool", name, names))
        tools[BARE if name == NO_TOOL else name] = _shift(each)
    zeros = by_joint(keys.get("zeros"), setup.chain.joint_names)
    return Calibration(
        lengths.get("a1", 0.0),
        lengths.get("a2", 0.0),
        {name: each.number(-_LARGEST_SHIFT, _LARGEST_SHIFT) for name, each in zeros.items()},
        _shift(keys["base"]) if "base" in keys else Calibration.base,
        tools,
    )


def _shift(entry: Entry) -> tuple[float, ...]:
    entry.numbers(3)
    return tuple(item.number(-_LARGEST_SHIFT, _LARGEST_SHIFT) for item in entry.items())


class Corrector:
    """Applies calibrations to the arm that `setup` describes."""

    def __init__(self, setup: Setup):
        self._setup = setup
        poses = setup.robot.forward_all(setup.robot.neutral)  # any joint values would do
        to_base = invert(poses[setup.chain.root])
        self._poses = {link: to_base @ pose for link, pose in poses.items()}
        self._joints = setup.chain.chain(setup.tool)

    @cached_property
    def layout(self) -> Layout | None:
        """The SCARA's geometry, or None for another kind of arm, which has no a1 and a2."""
        try:
            return recognise(self._setup)
        except ModelError:
            return None

    def model(self, model: Model, calibration: Calibration) -> Model:
        """Return the whole robot's model, or the arm's chain, with its joints' origins corrected.

        The shift of the base moves the first joint. a1 moves the elbow along the inner link, and a2
        moves the next joint along the outer link. Each joint's 4x4 origin becomes

            translation(shift) @ origin @ motion(zero)

        with the shift in the parent link's frame, and motion(zero) the joint's turn or slide by its
        zero offset.
        """
        shifts = {joint.name: np.zeros(3) for joint in self._joints}
        shifts[driven(self._joints)[0].name] += calibration.base
        if self.layout and (calibration.a1 or calibration.a2):
            elbow, inner, outer = self._links
            shifts[self._joints[elbow].name] += calibration.a1 * inner
            for joint in self._joints[elbow + 1 : elbow + 2]:
                shifts[joint.name] += calibration.a2 * outer
        zeros = {j.name: calibration.zeros.get(j.name, 0.0) for j in self._joints}
        zeros |= {  # a joint that follows another is off with it
            j.name: j.mimic.multiplier * zeros[j.mimic.joint] for j in self._joints if j.mimic
        }

        def moved(joint: Joint) -> Joint:
            if joint.name not in shifts or not (shifts[joint.name].any() or zeros[joint.name]):
                return joint
            in_parent = shifts[joint.name] @ self._poses[joint.parent][:3, :3]
            return replace(
                joint, origin=transform(None, in_parent) @ joint.placement([zeros[joint.name]])
            )

        return model._with(map(moved, model.joints.values()))

    def tools(self, calibration: Calibration) -> dict[str, EndEffector]:
        """The cell's tools, with their offsets corrected."""
        tools, common = dict(self._setup.equipment.tools), np.zeros(3)
        if self.layout and calibration.a2 and self._links[0] == len(self._joints) - 1:
            # No joint follows the elbow, so the outer link is the tool's offset.
            common = calibration.a2 * self._links[2] @ self._poses[self._setup.tool][:3, :3]
        for name in dict.fromkeys([*tools, *calibration.tools]):
            tool = tools.get(name, EndEffector())
            point = (tool.offset[:3] or 0.0) + common + calibration.tools.get(name, 0.0)
            tools[name] = replace(tool, offset=(*point.tolist(), *tool.offset[3:]))
        return tools

    @cached_property
    def _links(self) -> tuple[int, Array, Array]:
        """The elbow's place among the joints, and the two links' directions in the base frame."""
        layout, names = self.layout, self._setup.chain.joint_names
        assert layout
        places = {j.name: self._poses[j.child][:3, 3] for j in self._joints}
        shoulder, elbow = places[names[layout.shoulder]], places[names[layout.elbow]]
        ends = [places[names[layout.wrist]]] if layout.wrist is not None else []
        flange = self._poses[self._setup.tool]
        ends += [flange[:3, 3], (flange @ offset_pose(self._setup.end_effector.offset))[:3, 3]]
        level = layout.plane[:, :2] @ layout.plane[:, :2].T  # projects into the arm's plane
        inner, outers = level @ (elbow - shoulder), (level @ (end - elbow) for end in ends)
        outer = next(each for each in outers if np.linalg.norm(each) > _ON_THE_AXIS)
        index = list(places).index(names[layout.elbow])
        return index, inner / np.linalg.norm(inner), outer / np.linalg.norm(outer)
