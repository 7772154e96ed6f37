"""The moves that a program is made of. `Move` describes the arguments that they share.

Where neither a move nor its program gives a `yaw_speed`, it follows from the speed (see
`speeds_of`).
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING

from scarakit._errors import InputError

if TYPE_CHECKING:
    from scarakit._motion.shapes.pen import Pen
    from scarakit._motion.shapes.shape import Shape

DEFAULT_SPEED = 0.1  # m/s of the tool; a gentle one, for a program that states none
MAX_MOVES = 1_000_000  # in one program, which bounds the memory and the time that a plan takes
MOST_RESERVE = 0.9  # the share of the limits that a plan may leave unused; some must be left to use
POSE_LENGTHS = (3, 4, 6)  # x, y, z; then a yaw, or a roll, a pitch and a yaw
YAW_MODES = ("hold", "interpolate", "tangent")  # see `PathMove`


@dataclass(frozen=True, slots=True, kw_only=True)
class Move:
    """The base of every step of a ``Program``.

    A move is only data. Its numbers are checked when it is planned, and ``plan`` raises the errors.
    Points are in the base frame, and units are m, rad and s. Wherever (x, y, z[, yaw]) is taken, an
    arm with six joints also takes (x, y, z, roll, pitch, yaw).

    Every move that travels takes these keywords:

    - ``speed`` is a ceiling on the tool's speed, in m/s. None takes the program's, and infinity
      leaves only the joints' limits.
    - ``yaw_speed`` is the same for the tool's turning, in rad/s.

    A ``Line``, an ``Arc``, a ``Circle``, a ``Spline`` and a ``Bezier`` also take these:

    - ``blend`` rounds the corner at the move's end within this distance of it, in m.
    - ``tolerance`` rounds it as widely as keeps the tool within this distance of it, in m. With
      neither, the tool stops there, unless the path goes straight on.
    - ``yaw`` is "hold", "interpolate" (to the target's yaw, the default where it has one) or
      "tangent" (along the path).

    ``Joints`` and ``Go`` also take these:

    - ``blend`` is None, for a stop before and after the move, or a distance in m. With one, even of
      0, the blend of the move before leads into it, and the corner at its end is rounded within
      that distance.
    - ``avoid`` makes it find a way round whatever blocks the straight line in joint space.

    Args:
        place: Where the move came from, such as a line of a file. Messages name the move by it.
    """

    place: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Travel(Move):
    """A move that takes the tool somewhere. `speed` is in m/s, and `yaw_speed` in rad/s."""

    speed: float | None = None
    yaw_speed: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class PathMove(Travel):
    """A move along a shape.

    The corner at its end is rounded within `blend` of the corner, or as widely as keeps the tool
    within `tolerance` of it. With neither, the tool stops there, unless the path goes straight on.
    `yaw` is "hold", "interpolate" (to the target's yaw, the default where it has one) or "tangent".
    """

    blend: float = 0.0
    tolerance: float = 0.0
    yaw: str | None = None

    def _shapes(self, pen: Pen) -> Sequence[Shape]:
        """Its geometry, from `pen.pose` on. Each kind in `shapes/` supplies this."""
        raise InputError(f"{self!r:.60} is no move")


@dataclass(frozen=True, slots=True, kw_only=True)
class JointMove(Travel):
    """A move that is straight in joint space. Without a `blend`, the arm stops before and after it.

    With one, even of 0, the blend of the move before leads into it; and the corner at its own end
    is rounded within that distance. With `avoid`, it finds a way round whatever blocks the line.
    """

    blend: float | None = None
    avoid: bool = False


@dataclass(frozen=True, slots=True)
class Joints(JointMove):
    """Move to these joint values, with all joints starting and arriving together.

    ``Move`` describes the keywords ``speed``, ``yaw_speed``, ``blend`` and ``avoid``.

    Args:
        to: One value for each joint, in rad or m.
        relative: Whether the values count from where the move starts.

    Example:
        >>> path = scarakit.plan(scarakit.Scara.load(), [scarakit.Joints([0.5, 1.0, 0.05])])
        >>> path.sample([path.duration]).positions[0].round(3).tolist()
        [0.5, 1.0, 0.05]
    """

    to: Sequence[float]
    _: KW_ONLY
    relative: bool = False


@dataclass(frozen=True, slots=True)
class Go(JointMove):
    """Move to a pose along a straight line in joint space, on which the tool's path is curved.

    ``Move`` describes the keywords ``speed``, ``yaw_speed``, ``blend`` and ``avoid``.

    Args:
        to: The end: (x, y, z[, yaw]), in m and rad in the base frame.
        elbow: "right" or "left". With None, the elbow keeps its side.
        relative: Whether ``to`` counts from where the move starts.

    Example:
        >>> arm = scarakit.Scara.load()
        >>> path = scarakit.plan(arm, [scarakit.Go([0.3, 0.1, 0.15], elbow="left")])
        >>> arm.elbow(path.sample([path.duration]).positions[0])
        'left'
    """

    to: Sequence[float]
    _: KW_ONLY
    elbow: str | None = None
    relative: bool = False


@dataclass(frozen=True, slots=True)
class Jump(Travel):
    """Move up, across in joint space, and down, in one motion, as in picking and placing.

    ``Move`` describes the keywords ``speed`` and ``yaw_speed``.

    Args:
        to: The end: (x, y, z[, yaw]), in m and rad in the base frame.
        height: How far above the higher of its two ends it crosses, in m.
        clear: The arm swings only while the tool is at least this far above the nearer end, in m.
            It is at most ``height``, which is also the default.
        elbow: "right" or "left". With None, the elbow keeps its side.
        relative: Whether ``to`` counts from where the move starts.
        avoid: Whether a jump that is blocked rises by ``clear``, finds a way round, and comes down
            by as much.

    Example:
        >>> arm = scarakit.Scara.load()
        >>> moves = [scarakit.Jump([0.3, 0.1, 0.1], height=0.05)]
        >>> path = scarakit.plan(arm, moves, start=arm.inverse([0.3, -0.1, 0.1]))
        >>> round(arm.forward(path.sample([path.duration / 2]).positions[0]).z, 3)
        0.15
    """

    to: Sequence[float]
    height: float
    _: KW_ONLY
    clear: float | None = None
    elbow: str | None = None
    relative: bool = False
    avoid: bool = False


@dataclass(frozen=True, slots=True)
class Tool(Move):
    """Switch the tool output at this place on the path, without stopping for it.

    Args:
        on: True switches it on, and False off.
    """

    on: bool


@dataclass(frozen=True, slots=True)
class SetOutput(Move):
    """Give an output of the cell a value at this place on the path, without stopping for it.

    Args:
        name: The output's name in the cell.
        value: True or False for a digital output, and a number for an analog one.
        distance: How much further along the path it switches, in m. A negative one is earlier.
        time: How much later it switches, in s. Give either this or ``distance``.
        at_speed: A speed in m/s. With it, an analog output is in proportion to the tool's speed,
            and has ``value`` at this one.
    """

    name: str
    value: bool | float
    _: KW_ONLY
    distance: float = 0.0
    time: float = 0.0
    at_speed: float | None = None


@dataclass(frozen=True, slots=True)
class UseTool(Move):
    """Stop, and go on with another tool, whose working point then follows the moves.

    Args:
        name: The tool's name in the cell. "" or "none" is no tool.
    """

    name: str


@dataclass(frozen=True, slots=True)
class Payload(Move):
    """Stop, and go on with another mass at the tool, which counts in the joints' torques.

    Args:
        mass: The mass in kg, at the tool's working point. It replaces the one before.
    """

    mass: float


@dataclass(frozen=True, slots=True)
class Carry(Move):
    """Stop, and go on holding a part, which is then kept clear of obstacles too.

    Args:
        name: The part's name in the cell. "" or "none" is no part.
    """

    name: str


@dataclass(frozen=True, slots=True)
class Wait(Move):
    """Stand still. Even a wait of 0 s brings the tool to a stop.

    Args:
        seconds: How long it stands, in s.
    """

    seconds: float


@dataclass(frozen=True)
class Program:
    """A list of moves, with where they start and their default speeds.

    Args:
        moves: The steps, in order.
        start: The joint values to start from, in rad and m. None is the arm's home.
        speed: The ceiling on the tool's speed for a move that states none, in m/s.
        yaw_speed: The same for the tool's turning, in rad/s. With None, it follows from the speed.
        notes: What the program's reader skipped or assumed.

    Example:
        >>> moves = [scarakit.Go([0.3, 0.0, 0.1]), scarakit.Wait(0.5)]
        >>> scarakit.plan(scarakit.Scara.load(), scarakit.Program(moves, speed=0.2)).duration > 0.5
        True
    """

    moves: Sequence[Move]
    _: KW_ONLY
    start: Sequence[float] | None = None
    speed: float = DEFAULT_SPEED
    yaw_speed: float | None = None
    notes: Sequence[str] = ()


def place_of(moves: Sequence[Move], index: int) -> str:
    """How messages name a move: by its place or its number, and its kind, as in "move 3 (go)"."""
    move = moves[index]
    kind = re.sub("(?<=.)(?=[A-Z])", "_", type(move).__name__).lower()
    return f"{getattr(move, 'place', '') or f'move {index + 1}'} ({kind})"


def lines_of(place: str) -> list[int]:
    """The lines that a place names: the move's own, and then those of the calls that lead to it."""
    return [int(line) for line in re.findall(r"\bline (\d+)", place)]


def line_of(place: str) -> int | None:
    """The move's own line, if it came from a file."""
    return next(iter(lines_of(place)), None)


def slot_of(place: str) -> int | None:
    """The slot of the innermost repeat over a pallet; else the round of the innermost repeat."""
    found = re.findall(r"\bslot (\d+)", place) or re.findall(r"\bround (\d+)", place)
    return int(found[-1]) if found else None
