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
    """A robot with its tools, payload, work frames, obstacles, outputs and inputs.

    Make one with `Cell.load` or `Cell.from_text`. Whatever takes an arm also takes a cell. Methods
    such as `carrying` and `with_obstacle` return a new cell, and leave this one as it is.

    Attributes:
        arm: The cell's `Arm`. It is calibrated, has the cell's tool and payload, and keeps to the
            cell's efforts, motors and resonance.

    Example:
        >>> cell = scarakit.Cell.from_text("tools: {pen: {offset: [0, 0, 0.04]}}")
        >>> cell.tools
        ('pen',)
        >>> cell.carrying(tool="pen", payload=0.5).payload
        0.5
    """

    arm: Arm
    _options: Mapping[str, Any] = field(default_factory=dict, repr=False)  # as they were used
    _urdf: str = field(default="", repr=False)  # the description; a DH table has none
    _nominal: Setup | None = field(default=None, repr=False)  # before a calibration, if it has one
    _calibration: Calibration = field(default_factory=Calibration, repr=False)

    @classmethod
    def load(cls, file: PathLike | None = None, **options: Any) -> Cell:
        """Read a cell file.

        Args:
            file: The path of a YAML cell file. With None, or an empty file, the cell holds the
                shipped arm.
            **options: Values that override the file's. They are the robot options, such as `urdf`,
                `wrist` or `a1` (m); `use_tool`, the name of the tool to start with; and `payload`
                (kg).

        Raises:
            InputError: The file cannot be read, or something in it or in the options is malformed.
                The message gives the line of a fault in the file.
            ModelError: The robot is not a SCARA, and the option `general` is not set.

        Example:
            >>> scarakit.Cell.load(wrist=True).arm.has_yaw
            True
        """
        return load_cell(file, options)

    @classmethod
    def from_text(cls, text: str, folder: PathLike = ".", **options: Any) -> Cell:
        """Read a cell from the text of a cell file.

        Args:
            text: The YAML.
            folder: The folder from which relative paths in the text start.
            **options: Values that override the text's, as for `load`.

        Raises:
            InputError: As for `load`.
        """
        return parse_cell(text, "the cell", Path(folder), options)

    @property
    def tools(self) -> tuple[str, ...]:
        """The names of the cell's tools."""
        return tuple(filter(None, self.arm._setup.equipment.tools))

    @property
    def frames(self) -> dict[str, Array]:
        """The 4x4 pose of each work frame in the base frame, by its name. Lengths are in m."""
        return {name: pose.copy() for name, pose in self.arm._setup.equipment.frames.items()}

    @property
    def outputs(self) -> tuple[str, ...]:
        """The names of the cell's outputs, of which "tool" is always one."""
        return tuple(self.arm._wiring.outputs)

    @property
    def inputs(self) -> tuple[str, ...]:
        """The names of the cell's inputs."""
        return tuple(self.arm._wiring.inputs)

    @property
    def tool(self) -> str:
        """The name of the tool in use; empty for none."""
        return self.arm._setup.load.tool

    @property
    def payload(self) -> float:
        """The mass that the tool carries, in kg."""
        return self.arm._setup.load.payload

    @property
    def obstacles(self) -> dict[str, dict[str, Any]]:
        """The obstacles by name, each with the keys of a cell file, placed in the base frame."""
        return {name: deepcopy(dict(o.keys)) for name, o in self.arm._scene.obstacles.items()}

    def carrying(
        self, *, tool: str | None = None, payload: float | None = None, part: str | None = None
    ) -> Cell:
        """Return the same cell with another tool, payload or part. What is left out stays.

        Args:
            tool: The name of one of the cell's tools, or "none".
            payload: The mass that the tool carries, in kg.
            part: The name of one of the cell's parts, or "none". Its shape must then keep clear of
                the obstacles too.

        Raises:
            InputError: The tool or the part is unknown, or the payload is negative or not finite.
        """
        load = _load(self.arm._setup.load, tool, payload)
        load = load if part is None else load._replace(part="" if part == NO_TOOL else str(part))
        return replace(self, arm=self.arm._carrying(load))

    def with_obstacle(self, name: str, **keys: Any) -> Cell:
        """Return the same cell with an obstacle added or changed.

        Args:
            name: The obstacle's name. A new obstacle replaces one of the same name.
            **keys: The keys of an obstacle in a cell file, in m and rad: a shape (`box`,
                `cylinder`, `sphere` or `mesh`), its centre `at`, and others such as `yaw` and
                `frame`. Without a shape, the keys change the obstacle that has this name.

        Raises:
            InputError: A key is unknown, missing or malformed, or there is no obstacle to change.

        Example:
            >>> cell = scarakit.Cell.load().with_obstacle("crate", box=[0.1] * 3, at=[0.3, 0.2, 0])
            >>> cell.with_obstacle("crate", at=[0.3, -0.2, 0]).obstacles["crate"]["at"]
            [0.3, -0.2, 0.0]
        """
        return replace(self, arm=with_obstacles(self.arm, {str(name): text_of(keys)}))

    def without_obstacle(self, name: str) -> Cell:
        """Return the same cell without the obstacle of this name.

        Raises:
            InputError: The cell has no such obstacle.
        """
        return replace(self, arm=with_obstacles(self.arm, {str(name): ""}))

    def distance(self, q: Vector) -> float:
        """Return the least distance between any two things that must keep clear of each other.

        Args:
            q: One value for each joint, in rad or m.

        Returns:
            The distance in m. It is negative where two things overlap, and infinite in a cell with
            nothing to check.

        Raises:
            InputError: `q` is not one finite number for each joint.
        """
        q = self.arm._joint_values(q)
        checker = Validity(self.arm, q).checker
        return checker.nearest(q)[0] if checker else math.inf

    def _with_only(self, obstacles: Mapping[str, str]) -> Cell:
        """Return the same cell with just these obstacles, each of which is given as YAML."""
        return replace(self, arm=with_obstacles(self.arm, obstacles, only=True))


def load_cell(file: PathLike | None, options: Mapping[str, Any], urdf: str = "") -> Cell:
    """Read a cell file, or make the cell of the shipped arm if `file` is None.

    `options` override the file. `urdf` is the text of a description, which then stands for the
    file's robot.
    """
    text, folder = ("", Path()) if file is None else (read_text(file), Path(file).parent)
    return parse_cell(text, str(file), folder, options, urdf)


def parse_cell(
    text: str, source: str, folder: Path, options: Mapping[str, Any], urdf: str = ""
) -> Cell:
    """Read a cell from its file's text, as `load_cell` does.

    `source` names the text in messages, and its paths start from `folder`. The robot is built
    first, because the other sections refer to its joints and links. It is built again if it has a
    named tool in use or a calibration. The obstacles come last.
    """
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
    """Yield a note on each thing that a measured arm still takes from the shipped one."""
    if arm._setup.equipment.efforts:
        yield "torques are for the shipped arm's masses, 6 kg in all; state your own in a URDF"
    stated = robot["joints"].mapping() if "joints" in robot else arm.joint_names
    if rest := [name for name in arm.joint_names if name not in stated]:
        yield f"{', '.join(rest)}: no limits are stated, so an industrial arm's are assumed"


def stated_options(file: PathLike) -> dict[str, Any]:
    """Return the robot options that a cell file states, for a command that takes any body."""
    keys = _document(read_text(file), str(file))
    return _stated(
        keys_of(keys["robot"], schema.ROBOT) if "robot" in keys else {}, Path(file).parent
    )


def _document(text: str, source: str) -> dict[str, Entry]:
    """Return the sections of a cell file. A newer version is refused before its keys are read."""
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
    """Return the options that the file states, with the caller's `options` laid over them."""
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
    """Return why these options cannot go together, or "" if they can."""
    if "urdf" in options and "dh" in options:
        return "give either urdf or dh"
    if options.keys() & {"urdf", "dh"} and (shaping := [n for n in SHAPING if options.get(n)]):
        other = "a DH table" if "dh" in options else "another robot"
        return f"{', '.join(shaping)}: such options shape the shipped arm, not {other}"
    if options.get("xacro_args") and "urdf" not in options:
        return "xacro arguments need a xacro file"
    return ""


def described(options: Mapping[str, Any]) -> str:
    """Return the text of the URDF that the options name, or of the shipped arm as they shape it."""
    if problem := _conflict(options):
        raise InputError(problem)
    if "urdf" in options:
        return read_description(options["urdf"], options.get("xacro_args"))
    return shipped_description(**{name: options[name] for name in SHAPING if name in options})


def _described_robot(
    options: dict[str, Any], robot: dict[str, Entry], urdf: str, overridden: list[str]
) -> tuple[Callable[[Model], Setup], Model, str]:
    """Return a function that sets a model up by the options, the model, and its URDF if any.

    The joints in `overridden` keep their range, whatever `robot.joints` states.
    """
    source, fallback = str(options.get("urdf", "the robot description")), None
    if not (urdf or options.keys() & {"urdf", "dh"}):
        source, fallback = "the shipped arm", shipped("config/joint_limits.yaml")
    urdf = urdf or ("" if "dh" in options else described(options))
    model = parse_urdf(urdf, source) if urdf else model_from_dh(read_dh(options["dh"]))
    for_arm: Any = {name: options[name] for name in ArmOptions.__annotations__ if name in options}
    describe = partial(
        set_up, options=for_arm, start=initial_positions(urdf), fallback_limits=fallback
    )
    return describe, with_joint_limits(model, robot, overridden), urdf


def _load(load: Load, tool: str | None, payload: float | None) -> Load:
    """Return `load` with another tool or payload (kg). None keeps the present one."""
    if payload is not None:
        if not 0 <= (payload := float(as_vector([payload], "the payload", 1)[0])) < math.inf:
            raise InputError(f"the payload must be 0 or more kg, got {payload:g}")
        load = load._replace(payload=payload)
    return load if tool is None else load._replace(tool=BARE if tool == NO_TOOL else str(tool))
