"""`scarakit view`: a robot, a program, a drawing, a pose file or a trunk, in a browser."""

from __future__ import annotations

import argparse
import contextlib
import signal
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from scarakit._cell.draft import CellDraft
from scarakit._cell.schema import is_cell
from scarakit._cli.options import add_robot_options, cell_of, robot_options, warn
from scarakit._cli.program_options import add_program_options, progress_bar, read_program
from scarakit._cli.torque_arm import arm_demand, loaded_body
from scarakit._errors import InputError, ModelError, require
from scarakit._execution.log import is_log
from scarakit._files.shipped import shipped
from scarakit._files.text import read_text
from scarakit._files.yaml import parse_yaml
from scarakit._motion.planner import plan
from scarakit._poses.reader import SHIPPED_ROBOTS, Robot, load_poses
from scarakit._programs.draft import Draft
from scarakit._programs.load import format_of
from scarakit._robot.log_reading import read_log
from scarakit._trunk.trunk import Trunk, find_trunk
from scarakit._trunk.trunk_file import is_trunk
from scarakit._view import DEFAULT_HOST, DEFAULT_PORT

if TYPE_CHECKING:
    from scarakit._motion.trajectory import Trajectory
    from scarakit._view.motions import Motion
    from scarakit._view.stage import Stage
    from scarakit._view.subject import Subject
    from scarakit._view.work import Opened

_ROBOT_SUFFIXES = (".urdf", ".xacro", ".xml")
_BODY_OPTIONS = ("urdf", "dh", "xacro_arg", "limits", "floating")


class Content(NamedTuple):
    """What was read, and where its meshes are looked for."""

    what: Opened | Subject
    urdf: Any = None
    motion: Motion | None = None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `scarakit view`."""
    add = parser.add_argument
    add(
        "file",
        metavar="FILE",
        nargs="?",
        help="a robot, a cell, a program, a drawing, a log, a pose file or a trunk file; "
        "or humanoid, published or five_links (default: the shipped arm)",
    )
    add("--port", metavar="N", type=int, default=DEFAULT_PORT, help="or the next free; 0 for any")
    add("--host", default=DEFAULT_HOST, help="default: %(default)s, which is this machine alone")
    add("--folder", metavar="DIR", default=".", help="the only one that the browser can save in")
    _add_model_options(parser)


def run(args: argparse.Namespace) -> None:
    """Serve the view until Ctrl-C or SIGTERM."""
    stage, _ = open_view(args)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), contextlib.closing(stage):
        print(f"open {stage.server.url} in a browser; Ctrl-C stops", flush=True)
        stage.run()


def open_view(args: argparse.Namespace) -> tuple[Stage, Any]:
    """A listening stage, and the view on it. All input is checked before anything listens."""
    require("viser", "the browser view", "view")
    from scarakit._view.arm_view import ArmView
    from scarakit._view.body_view import BodyView
    from scarakit._view.meshes import Meshes
    from scarakit._view.stage import Stage
    from scarakit._view.work import Opened

    folder = Path(args.folder).resolve()
    if not folder.is_dir():
        raise InputError(f"--folder: {args.folder} is not a folder")
    title = Path(args.file or args.urdf or args.dh or args.cell or "scarakit").name
    what, urdf, motion = _read(args)
    meshes = Meshes(Path(urdf).parent if urdf else None)
    stage = Stage(args.host, args.port, title)
    try:
        if isinstance(what, Opened):
            view: Any = ArmView(stage, what, meshes, folder, motion, _motion_of)
        else:
            files = [str(Path(file).resolve()) for file in (args.file, args.urdf, args.dh) if file]
            view = BodyView(stage, what, meshes, folder, repr((files, args.floating)))
            warn([*what.body.assumptions, *what.notes])
    except BaseException:
        stage.close()
        raise
    warn([*meshes.notes, *stage.server.notes])
    return stage, view


def _add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--floating", action="store_true", help="let a body's root move freely")
    add_program_options(parser)
    add_robot_options(parser)


def _given(args: argparse.Namespace, add: Callable[[argparse.ArgumentParser], None]) -> list[str]:
    """Return the names of the options that `add` adds and that the user has set."""
    add(parser := argparse.ArgumentParser())
    return [name for name, v in vars(parser.parse_args([])).items() if getattr(args, name) != v]


def _refuse(names: list[str], allowed: tuple[str, ...], what: str) -> None:
    for name in names:
        if name not in allowed:
            raise InputError(f"--{name.replace('_', '-')} does not apply to {what}")


def _read(args: argparse.Namespace) -> Content:
    if args.file in SHIPPED_ROBOTS and not Path(args.file).is_file():
        args.file = str(shipped(f"urdf/{args.file}.urdf.xacro"))
    if args.file is None:
        return _read_robot(args)
    args.file = str(find_trunk(args.file))
    kind = _kind(args)
    if kind == "cell":
        if args.cell:
            raise InputError(f"{args.file} is a cell, and so is {args.cell}; give one")
        args.cell = args.file
        return _read_robot(args)
    if kind in ("urdf", "dh"):
        if args.urdf or args.dh:
            raise InputError(f"{args.file} is a robot, and so is {args.urdf or args.dh}; give one")
        setattr(args, kind, args.file)
        return _read_robot(args)
    readers = {"trunk": _read_trunk, "poses": _read_poses, "log": _read_log}
    return readers.get(kind, _read_program)(args)


def _kind(args: argparse.Namespace) -> str:
    """Tell what kind of file was named, by its suffix and then by what it holds."""
    if not args.format and Path(args.file).suffix.lower() in _ROBOT_SUFFIXES:
        return "urdf"
    if is_log(args.file):
        return "log"
    if (args.format or format_of(args.file)) != "yaml":
        return "program"
    document = parse_yaml(read_text(args.file), args.file, may_be_empty=True)
    if document.value is None:
        return "cell"
    if is_trunk(document):
        return "trunk"
    keys = document.value.keys() if isinstance(document.value, dict) else set()
    if is_cell(keys):
        return "cell"
    if keys & {"goals", "keyframes", "robot", "seed"}:
        return "poses"
    rows = document.value if isinstance(document.value, list) else []
    is_row = bool(rows) and isinstance(rows[0], dict) and {"a", "alpha", "d"} & rows[0].keys()
    return "dh" if "dh" in keys or is_row else "program"


def _read_robot(args: argparse.Namespace) -> Content:
    """Read the robot as a SCARA if it is one, and else as a body."""
    from scarakit._view.subject import robot_subject

    _refuse(_given(args, add_program_options), (), "a robot; it is for a program or a drawing")
    given, for_bodies = _given(args, _add_model_options), (*_BODY_OPTIONS, "tool")
    if not args.floating:
        try:
            return Content(*_arm(args))
        except ModelError as error:
            if not (args.urdf or args.dh) or set(given) - set(for_bodies):
                raise
            reason = [f"shown as a body, not as a SCARA: {error}"]
            reason = [] if Path(args.urdf or "").parent == shipped("urdf") else reason
    else:
        _refuse(given, for_bodies, "a floating body")
        reason = []
    subject = robot_subject(replace(Robot("scara"), **_robot_fields(args)), args.tool)
    warn(reason)
    return Content(subject, args.urdf)


def _robot_fields(args: argparse.Namespace) -> dict[str, Any]:
    given = {"limits": args.limits, "floating": args.floating, "xacro_args": args.xacro_arg}
    fields = {"urdf": args.urdf or "", "dh": args.dh} if args.urdf or args.dh else {}
    if fields or args.xacro_arg:
        fields["xacro_args"] = dict(given.pop("xacro_args") or ())
    return fields | {name: value for name, value in given.items() if value}


def _read_program(args: argparse.Namespace) -> Content:
    """A YAML program is opened for editing, even if a move fails. A drawing is only played."""
    if args.floating:
        raise InputError("--floating does not apply to a program")
    opened, urdf = _arm(args)
    program = read_program(args, arm := opened.draft.arm)
    warn(arm.assumptions)
    if (args.format or format_of(args.file)) == "yaml":
        draft = Draft(arm, read_text(args.file), args.speed)
        planned, problem, _ = draft.outcome
        warn([problem] if problem else planned.notes if planned else [])
        return Content(opened._replace(draft=draft, program_file=Path(args.file)), urdf)
    with progress_bar("planning") as progress:
        trajectory = plan(arm, program, progress=progress)
    warn(trajectory.notes)
    return Content(opened, urdf, _motion_of(trajectory))


def _arm(args: argparse.Namespace) -> tuple[Opened, Any]:
    """The cell, with an empty program; and the file of its URDF, if it names one."""
    from scarakit._view.work import Opened

    urdf = cell_of(args)._options.get("urdf")  # its errors name the file, where a draft's do not
    cell = CellDraft.open(args.cell, robot_options(args))
    return Opened(cell, Draft(cell.cell.arm), Path(args.cell) if args.cell else None), urdf


def _motion_of(trajectory: Trajectory) -> Motion:
    """Return a trajectory as a motion to play, with its torques if the robot has masses."""
    from scarakit._view.motions import of_trajectory

    try:
        demand = arm_demand(lambda arm: loaded_body(arm, 0.0, (0, 0, 0)), trajectory)
    except InputError:  # the robot has no masses
        demand = None
    return of_trajectory(trajectory, demand)


def _read_log(args: argparse.Namespace) -> Content:
    from scarakit._view.motions import of_log

    _refuse(_given(args, add_program_options) + ["floating"] * args.floating, (), "a log")
    opened, urdf = _arm(args)
    arm = opened.draft.arm
    return Content(opened, urdf, of_log(arm, read_log(args.file, arm)))


def _read_poses(args: argparse.Namespace) -> Content:
    from scarakit._view.subject import poses_subject

    _refuse(_given(args, _add_model_options), (*_BODY_OPTIONS, "format"), "a pose file")
    poses = load_poses(args.file, None, **_robot_fields(args))
    return Content(poses_subject(poses), poses.robot.urdf)


def _read_trunk(args: argparse.Namespace) -> Content:
    from scarakit._view.subject import trunk_subject

    _refuse(_given(args, _add_model_options), ("format",), "a trunk")
    return Content(trunk_subject(Trunk.load(args.file)))
