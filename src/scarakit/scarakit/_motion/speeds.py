"""The ceilings that a move sets on the tool's speed and on its turning."""

from __future__ import annotations

import math
from typing import NamedTuple

from scarakit._motion.checks import checked_number, checked_speed
from scarakit._motion.curves import YAW_RADIUS
from scarakit._motion.moves import Move, PathMove, Program, Travel

# m. Unless a yaw speed is given, the rim of a part of this radius keeps to the set speed. That is
# 2 rad/s at the default speed.
PART_RADIUS = 0.05
_SLOWEST_TURNING = 1e-6  # rad/s; it must be above 0, as times are divided by it


class Speeds(NamedTuple):
    """The most that the tool may travel and turn in a second. Either may be infinite."""

    travel: float  # m/s
    turning: float  # rad/s


def speeds_of(move: Move, program: Program) -> Speeds:
    """The speeds that a move states, or else the program's. Raises InputError for a bad one."""
    speed, turning = (move.speed, move.yaw_speed) if isinstance(move, Travel) else (None, None)
    speed = checked_speed(program.speed if speed is None else speed)
    turning = program.yaw_speed if turning is None else turning
    if turning is not None:
        return Speeds(speed, checked_number(turning, "a yaw speed", _SLOWEST_TURNING, math.inf))
    # A tool that follows the path's heading is a blade or a nozzle, whose speed should hold.
    tangent = isinstance(move, PathMove) and move.yaw == "tangent"
    return Speeds(speed, speed / (YAW_RADIUS if tangent else PART_RADIUS))
