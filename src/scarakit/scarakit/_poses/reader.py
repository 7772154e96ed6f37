"""Pose files: goals or keyframes for any body, in YAML."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from scarakit._articulated import Body
from scarakit._body.dh import read_dh
from scarakit._files.shipped import shipped
from scarakit._files.text import PathLike
from scarakit._files.yaml import Entry, read_yaml
from scarakit._geometry import Array
from scarakit._ik.body import DEFAULT_RATE, TOLERANCE
from scarakit._ik.goals import Goal
from scarakit._ik.keyframes import Keyframe, Timeline
from scarakit._ik.results import Animation
from scarakit._poses.goals import GoalReader, blamed_on

# The names that stand for the files urdf/NAME.urdf.xacro, which come with scarakit.
SHIPPED_ROBOTS = ("humanoid", "scara", "trunk")

# The top-level keys of a pose file: first those about the robot and units, then about the solve.
_KEYS = (
    *("robot", "dh", "floating", "limits", "xacro_args", "degrees"),
    *("seed", "joints", "last", "tolerance", "rate", "goals", "keyframes"),
)


@dataclass(frozen=True)
class Robot:
    """Where a body comes from. `urdf` is a file, or the name of a shipped robot."""

    urdf: PathLike = "humanoid"
    dh: PathLike | None = None  # a table, instead of `urdf`
    floating: bool = False
    limits: PathLike | None = None
    xacro_args: Mapping[str, object] = field(default_factory=dict)
    text: str = ""  # a URDF itself, instead of either

    def load(self) -> Body:
        """Load the body: from `text` if that is given, or else from `dh`, or else from `urdf`."""
        if self.text:
            return Body.from_urdf(self.text, floating=self.floating, limits=self.limits)
        if self.dh:
            return Body._of(Body.from_dh(read_dh(self.dh)), self.floating, self.limits)
        path = shipped(f"urdf/{self.urdf}.urdf.xacro") if self.urdf in SHIPPED_ROBOTS else self.urdf
        options = {"floating": self.floating, "limits": self.limits, "xacro_args": self.xacro_args}
        return Body.load(path, **options)  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class PoseFile:
    """What a pose file says, from ``load_poses``.

    Attributes:
        robot: Where the file's body comes from.
        body: The body that the goals are for.
        keyframes: The keyframes. A file with plain ``goals`` has one, at time 0.
        seed: The joint values to start from, of shape (nq,), in rad and m.
        joints: The names of the joints that may move, or None for all.
        last: How many joints above each goal's link may move, or None for all.
        tolerance: The error within which a goal counts as reached, in m and rad.
        rate: The frames per second of an animation.
    """

    robot: Robot
    body: Body
    keyframes: Sequence[Keyframe]
    seed: Array
    joints: Sequence[str] | None
    last: int | None
    tolerance: float
    rate: float

    @property
    def goals(self) -> list[Goal]:
        """The goals, in the order of a result's errors. With keyframes, each is as first given."""
        return Timeline(self.keyframes).goals if self.moves else list(self.keyframes[0].goals)

    @property
    def moves(self) -> bool:
        """Whether the file is an animation, which has more than one keyframe."""
        return len(self.keyframes) > 1

    def solve(self) -> Animation:
        """Solve the file's goals. A goal out of reach raises no error; see ``Animation.reached``.

        Returns:
            Every frame. A still pose has one.

        Raises:
            InputError: As for ``Body.solve`` and ``Body.animate``.
        """
        body, joints, last, tolerance = self.body, self.joints, self.last, self.tolerance
        if self.moves:
            keys, rate = self.keyframes, self.rate
            return body.animate(
                keys, self.seed, rate=rate, joints=joints, last=last, tolerance=tolerance
            )
        still = body.solve_many(
            [self.goals], self.seed, joints=joints, last=last, tolerance=tolerance
        )
        return Animation(np.array([self.keyframes[0].time], dtype=float), *still)


def load_poses(path: PathLike, body: Body | None = None, **robot: object) -> PoseFile:
    """Read a pose file: goals or keyframes for a body, in YAML.

    Args:
        path: The file. The paths in it count from its folder.
        body: The body to use, instead of the one that the file names.
        **robot: Replacements for what the file says about its robot: ``urdf`` (a file, or
            "humanoid", "scara" or "trunk"), ``dh``, ``text`` (a URDF itself), ``floating``,
            ``limits`` and ``xacro_args``.

    Returns:
        The file's contents, in rad and m, ready to be solved.

    Raises:
        InputError: If the file or its robot cannot be read or is malformed, or it names a link or
            a joint that the body lacks.

    Example:
        >>> poses = scarakit.load_poses("config/poses/reach.yaml")
        >>> poses.moves, poses.solve().reached.tolist()
        (False, [True])
    """
    return read_poses(read_yaml(path), Path(path).parent, body, **robot)


def read_poses(document: Entry, folder: Path, body: Body | None, **robot: object) -> PoseFile:
    """Do `load_poses` for a parsed file, whose paths count from `folder`."""
    keys = document.mapping(_KEYS)
    if ("goals" in keys) == ("keyframes" in keys):
        raise document.error("a pose file has either 'goals' or 'keyframes'")
    source = replace(_robot(keys, folder), **robot)  # type: ignore[arg-type]
    body = body or source.load()
    reader = GoalReader(body, degrees="degrees" in keys and keys["degrees"].flag())
    if "goals" in keys:
        keyframes = [Keyframe(0.0, reader.read(keys["goals"]))]
    else:
        keyframes = _keyframes(keys["keyframes"], reader)
    return PoseFile(
        source,
        body,
        keyframes,
        seed=reader.joint_values(keys["seed"]) if "seed" in keys else body.neutral,
        joints=[reader.joint(e) for e in keys["joints"].items()] if "joints" in keys else None,
        last=keys["last"].integer(1) if "last" in keys else None,
        tolerance=keys["tolerance"].positive() if "tolerance" in keys else TOLERANCE,
        rate=keys["rate"].positive() if "rate" in keys else DEFAULT_RATE,
    )


def _robot(keys: Mapping[str, Entry], folder: Path) -> Robot:
    def file(key: str) -> Path | None:
        return folder / keys[key].text().strip().replace("\\", "/") if key in keys else None

    if "robot" in keys and "dh" in keys:
        raise keys["dh"].error("give either 'robot' or 'dh'")
    name = keys["robot"].text().strip().lower() if "robot" in keys else "humanoid"
    arguments = keys["xacro_args"].mapping() if "xacro_args" in keys else {}
    return Robot(
        name if name in SHIPPED_ROBOTS else file("robot") or name,
        file("dh"),
        "floating" in keys and keys["floating"].flag(),
        file("limits"),
        {key: value.text() for key, value in arguments.items()},
    )


def _keyframes(entry: Entry, reader: GoalReader) -> list[Keyframe]:
    keyframes: list[Keyframe] = []
    for item in entry.items():
        keys = item.mapping(("time", "goals"), required=("time", "goals"))
        keyframe = Keyframe(keys["time"].number(), reader.read(keys["goals"]))
        with blamed_on(item):
            Timeline([*keyframes[-1:], keyframe])
        keyframes.append(keyframe)
    if not keyframes:
        raise entry.error("there are no keyframes")
    return keyframes
