"""A robot with its tools, load, frames and motors, from one file."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from scarakit._arm.arm import Arm
from scarakit._arm.equipment import BARE, NO_TOOL, EndEffector, Load
from scarakit._arm.setup import ArmOptions, Setup, set_up
from scarakit._arms import arm_class
from scarakit._body.description import read_description, shipped_description
from scarakit._body.dh import model_from_dh, read_dh
from scarakit._body.model import Model
from scarakit._body.urdf import initial_positions, parse_urdf
from scarakit._cell import schema
from scarakit._cell.board import read_board
from scarakit._cell.calibration import Calibration, Corrector, read_calibration
from scarakit._cell.options import OPTIONS, ROBOT, SHAPING, SOURCES, check_kind, from_entry
from scarakit._cell.scene import read_scene, text_of, with_obstacles
from scarakit._cell.sections import keys_of, read_equipment, with_joint_limits
from scarakit._cell.wiring import read_wiring
from scarakit._errors import InputError, unknown_name
from scarakit._files.shipped import shipped
from scarakit._files.text import PathLike, clean_text, read_text
from scarakit._files.yaml import Entry, parse_yaml
from scarakit._geometry import Array, Vector, as_vector
from scarakit._limits.validity import Validity


@dataclass(frozen=True, eq=False)
class Cell:
    """Make one by `load`. Whatever takes an arm takes a cell.

    `arm` is calibrated, has the cell's tool and payload, and keeps to its efforts, motors and
    resonance.
    """

    arm: Arm
    _options: Mapping[str, Any] = field(default_factory=dict, repr=False)  # as they were used
    _urdf: str = field(default="", repr=False)  # the description; a DH table has none
    _nominal: Setup | None = field(default=None, repr=False)  # before a calibration, if it has one
    _calibration: Calibration = field(default_factory=Calibration, repr=False)

    @classmethod
    def load(cls, file: PathLike | None = None, **options: Any) -> Cell:
        """Read a cell file; without one, or from an empty one, the shipped arm.

        The keywords override the file: the robot options, `use_tool` and `payload`.
        Raises InputError, with the file's line, for anything malformed.
        """
        return load_cell(file, options)

    @classmethod
    def from_text(cls, text: str, folder: PathLike = ".", **options: Any) -> Cell:
        """The same from a file's text, whose paths count from `folder`."""
        return parse_cell(text, "the cell", Path(folder), options)

    @property
    def tools(self) -> tuple[str, ...]:
        """The names of its tools."""
        return tuple(filter(None, self.arm._setup.equipment.tools))

    @property
    def frames(self) -> dict[str, Array]:
        """Each named frame's 4x4 pose in the base frame."""
        return {name: pose.copy() for name, pose in self.arm._setup.equipment.frames.items()}

    @property
    def outputs(self) -> tuple[str, ...]:
        """The names of its outputs, of which "tool" is always one."""
        return tuple(self.arm._wiring.outputs)

    @property
    def inputs(self) -> tuple[str, ...]:
        """The names of its inputs."""
        return tuple(self.arm._wiring.inputs)

    @property
    def tool(self) -> str:
        """The name of the tool in use; empty for none."""
        return self.arm._setup.load.tool

    @property
    def payload(self) -> float:
        """The kg at the tool."""
        return self.arm._setup.load.payload

    @property
    def obstacles(self) -> dict[str, dict[str, Any]]:
        """Each by its name, with the keys of a cell file, in the base frame."""
        return {name: deepcopy(dict(o.keys)) for name, o in self.arm._scene.obstacles.items()}

    def carrying(
        self, *, tool: str | None = None, payload: float | None = None, part: str | None = None
    ) -> Cell:
        """The same cell with another of its tools or parts in use, or another payload."""
        load = _load(self.arm._setup.load, tool, payload)
        load = load if part is None else load._replace(part="" if part == NO_TOOL else str(part))
        return replace(self, arm=self.arm._carrying(load))

    def with_obstacle(self, name: str, **keys: Any) -> Cell:
        """The same cell with one more, by the keys of a cell file: `box=[...], at=[...]`.

        It replaces one of that name. Without a shape, the keys change that one. Raises InputError.
        """
        return replace(self, arm=with_obstacles(self.arm, {str(name): text_of(keys)}))

    def without_obstacle(self, name: str) -> Cell:
        """The same cell without it."""
        return replace(self, arm=with_obstacles(self.arm, {str(name): ""}))

    def distance(self, q: Vector) -> float:
        """The least distance in m between all that must keep clear, at these joint values.

        It is negative where two overlap, and infinite in a cell with nothing to check.
        """
        q = self.arm._joint_values(q)
        checker = Validity(self.arm, q).checker
        return checker.nearest(q)[0] if checker else math.inf


def load_cell(file: PathLike | None, options: Mapping[str, Any], urdf: str = "") -> Cell:
    """`urdf` is the text of a description, which then stands for the file's robot."""
    text, folder = ("", Path()) if file is None else (read_text(file), Path(file).parent)
    return parse_cell(text, str(file), folder, options, urdf)


def parse_cell(
    text: str, source: str, folder: Path, options: Mapping[str, Any], urdf: str = ""
) -> Cell:
    """The same from a cell file's text."""
    keys = _document(text, source)
    robot = keys_of(keys["robot"], schema.ROBOT) if "robot" in keys else {}
    chosen = _overridden(_stated(robot, folder), options, has_urdf=bool(urdf))
    slide = [f"{chosen.get('prefix', '')}d3"] * (options.get("stroke") is not None)
    describe, model, urdf = _described_robot(chosen, robot, urdf, slide)
    kind = arm_class(general=bool(chosen.get("general")))
    arm = kind(setup := describe(model))
    equipment = read_equipment(keys, arm.joint_names, setup.robot.links, arm.plane)
    if "tool" in keys and (name := keys["tool"].text()) not in (*equipment.tools, NO_TOOL):
        hint = "; the tool's link belongs under 'robot'" * (name in setup.robot.links)
        raise keys["tool"].error(unknown_name("tool", name, equipment.tools) + hint)
    load = _load(Load(), keys["tool"].text() if "tool" in keys else None, None)
    load = _load(load, None, keys["payload"].number(0) if "payload" in keys else None)
    load = _load(load, chosen.get("use_tool"), chosen.get("payload"))
    tools = {**setup.equipment.tools, **equipment.tools}
    if load.tool not in (BARE, *tools):
        raise InputError(unknown_name("tool", load.tool, equipment.tools))
    if options.get("tool_offset") is not None:  # it moves the point of the tool in use
        tools[load.tool] = replace(
            tools.get(load.tool, EndEffector()), offset=setup.end_effector.offset
        )
    elif load.tool and "tool_offset" in robot:
        raise robot["tool_offset"].error("a named tool has its own offset; leave this one out")
    wiring = read_wiring(keys)
    board = read_board(keys, equipment.motors, wiring, arm.joint_names)
    equipment = replace(equipment, tools=tools, wiring=wiring, board=board)
    setup, calibration = replace(setup, equipment=equipment), Calibration()
    nominal = setup.carrying(load) if load.tool or "calibration" in keys else None
    if nominal and "calibration" in keys:
        calibration = read_calibration(keys["calibration"], nominal, urdf)
        corrector = Corrector(nominal)
        setup = describe(corrector.model(model, calibration))
        setup = replace(setup, equipment=replace(equipment, tools=corrector.tools(calibration)))
    if nominal:
        arm = kind(setup.carrying(load))
    else:
        arm._setup = replace(setup, load=load)
    arm._scene = read_scene(keys, arm, folder, chosen.get("urdf"))
    arm.assumptions += tuple(
        f"the frame {name}'s z points down, as its y_point lies to the right of its x axis"
        for name, pose in equipment.frames.items()
        if pose[:3, 2] @ arm.plane[:, 2] < 0
    )
    if robot.keys() & {"a1", "a2"}:
        arm.assumptions += tuple(_left_industrial(arm, robot))
    return Cell(arm, chosen, urdf, nominal if "calibration" in keys else None, calibration)


def _left_industrial(arm: Arm, robot: dict[str, Entry]) -> Iterator[str]:
    """What a builder's measured arm still has of the shipped one."""
    if arm._setup.equipment.efforts:
        yield "torques are for the shipped arm's masses, 6 kg in all; state your own in a URDF"
    stated = robot["joints"].mapping() if "joints" in robot else arm.joint_names
    if rest := [name for name in arm.joint_names if name not in stated]:
        yield f"{', '.join(rest)}: no limits are stated, so an industrial arm's are assumed"


def stated_options(file: PathLike) -> dict[str, Any]:
    """What a cell file says of its robot, for a command that takes any body."""
    keys = _document(read_text(file), str(file))
    return _stated(
        keys_of(keys["robot"], schema.ROBOT) if "robot" in keys else {}, Path(file).parent
    )


def _document(text: str, source: str) -> dict[str, Entry]:
    document = parse_yaml(clean_text(text, source), source, may_be_empty=True)
    version = document.mapping().get("version") if document.value is not None else None
    if version and version.value is not None and version.integer(1) > schema.VERSION:
        raise version.error("this cell needs a newer scarakit")
    return keys_of(document, schema.CELL)


def _stated(robot: dict[str, Entry], folder: Path) -> dict[str, Any]:
    stated = {name: from_entry(ROBOT[name], robot[name], folder) for name in robot if name in ROBOT}
    if problem := _conflict(stated):
        raise robot[next(name for name in SOURCES[::-1] if name in robot)].error(problem)
    return stated


def _overridden(
    stated: dict[str, Any], options: Mapping[str, Any], *, has_urdf: bool
) -> dict[str, Any]:
    for name in options.keys() - OPTIONS.keys():
        raise InputError(unknown_name("option", name, OPTIONS))
    given = {name: value for name, value in options.items() if value is not None}
    for name, value in given.items():
        check_kind(name, value)
    if given.keys() & {"urdf", "dh"}:  # another robot than the file's
        stated = {name: value for name, value in stated.items() if name not in SOURCES}
    for name in {"xacro_args", "hold"} & given.keys() & stated.keys():
        given[name] = {**stated[name], **given[name]}
    chosen = {k: v for k, v in (stated | given).items() if not (has_urdf and k in SOURCES)}
    if problem := _conflict(chosen):
        raise InputError(problem)
    return chosen


def _conflict(options: Mapping[str, Any]) -> str:
    if "urdf" in options and "dh" in options:
        return "give either urdf or dh"
    if options.keys() & {"urdf", "dh"} and (shaping := [n for n in SHAPING if options.get(n)]):
        other = "a DH table" if "dh" in options else "another robot"
        return f"{', '.join(shaping)}: such options shape the shipped arm, not {other}"
    if options.get("xacro_args") and "urdf" not in options:
        return "xacro arguments need a xacro file"
    return ""


def described(options: Mapping[str, Any]) -> str:
    """The URDF that these options name or shape."""
    if problem := _conflict(options):
        raise InputError(problem)
    if "urdf" in options:
        return read_description(options["urdf"], options.get("xacro_args"))
    return shipped_description(**{name: options[name] for name in SHAPING if name in options})


def _described_robot(
    options: dict[str, Any], robot: dict[str, Entry], urdf: str, overridden: list[str]
) -> tuple[Callable[[Model], Setup], Model, str]:
    """What sets a model up by these options; the robot's model; and its URDF, if it has one."""
    source, fallback = str(options.get("urdf", "the robot description")), None
    if not (urdf or options.keys() & {"urdf", "dh"}):
        source, fallback = "the shipped arm", shipped("config/joint_limits.yaml")
    urdf = urdf or ("" if "dh" in options else described(options))
    model = parse_urdf(urdf, source) if urdf else model_from_dh(read_dh(options["dh"]))
    own: Any = {name: options[name] for name in ArmOptions.__annotations__ if name in options}
    describe = partial(set_up, options=own, start=initial_positions(urdf), fallback_limits=fallback)
    return describe, with_joint_limits(model, robot, overridden), urdf


def _load(load: Load, tool: str | None, payload: float | None) -> Load:
    if payload is not None:
        if not 0 <= (payload := float(as_vector([payload], "the payload", 1)[0])) < math.inf:
            raise InputError(f"the payload must be 0 or more kg, got {payload:g}")
        load = load._replace(payload=payload)
    return load if tool is None else load._replace(tool=BARE if tool == NO_TOOL else str(tool))
