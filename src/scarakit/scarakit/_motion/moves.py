"""The moves that a program is made of. Points are in the base frame, and units are SI.

Wherever (x, y, z[, yaw]) is taken, an arm with six joints also takes (x, y, z, roll, pitch, yaw).

A move's `speed` is a ceiling on the tool's speed: None takes the program's, and infinity leaves
only the joints' limits. `yaw_speed` is the same for the tool's turning, in rad/s; where neither
gives one, it follows from the speed (see `speeds_of`).
`place` says where a move came from, for messages.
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

DEFAULT_SPEED = 0.1
MAX_MOVES = 1_000_000
POSE_LENGTHS = (3, 4, 6)  # x, y, z; then a yaw, or a roll, a pitch and a yaw
YAW_MODES = ("hold", "interpolate", "tangent")


@dataclass(frozen=True, slots=True, kw_only=True)
class Move:
    place: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Travel(Move):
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
    """To these joint values, all joints starting and arriving together."""

    to: Sequence[float]
    _: KW_ONLY
    relative: bool = False


@dataclass(frozen=True, slots=True)
class Go(JointMove):
    """To (x, y, z[, yaw]) in joint space. The elbow keeps its side unless `elbow` names one."""

    to: Sequence[float]
    _: KW_ONLY
    elbow: str | None = None
    relative: bool = False


@dataclass(frozen=True, slots=True)
class Jump(Travel):
    """Up to `height` above the higher end, across in joint space, and down, in one motion.

    The arm swings only while the tool is at least `clear` (default: `height`) above the nearer end.
    With `avoid`, a jump that is blocked rises by `clear`, finds a way round, and comes down by
    that.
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
    """Switch the tool output at this place on the path, without stopping for it."""

    on: bool


@dataclass(frozen=True, slots=True)
class SetOutput(Move):
    """Give an output of the cell this value at this place on the path, without stopping for it.

    `distance` (m along the path) or `time` (s) makes that later, or earlier if it is negative.
    With `at_speed` (m/s), an analog output is in proportion to the tool's speed, and has the value
    at that one.
    """

    name: str
    value: bool | float
    _: KW_ONLY
    distance: float = 0.0
    time: float = 0.0
    at_speed: float | None = None


@dataclass(frozen=True, slots=True)
class UseTool(Move):
    """Stop, and go on with this tool of the cell: its point follows the moves. "" is none."""

    name: str


@dataclass(frozen=True, slots=True)
class Payload(Move):
    """Stop, and go on with this many kg at the tool."""

    mass: float


@dataclass(frozen=True, slots=True)
class Carry(Move):
    """Stop, and go on holding this part of the cell, which is kept clear too. "" is none."""

    name: str


@dataclass(frozen=True, slots=True)
class Wait(Move):
    """Stand still. Even a wait of 0 s brings the tool to a stop."""

    seconds: float


@dataclass(frozen=True)
class Program:
    """Moves, the joint values to start from (None: the arm's home), and the default speeds."""

    moves: Sequence[Move]
    _: KW_ONLY
    start: Sequence[float] | None = None
    speed: float = DEFAULT_SPEED
    yaw_speed: float | None = None
    notes: Sequence[str] = ()  # what its reader skipped or assumed


def place_of(moves: Sequence[Move], index: int) -> str:
    """How messages name a move."""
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
