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


class Speeds(NamedTuple):
    """Either may be infinite."""

    travel: float  # m/s
    turning: float  # rad/s


def speeds_of(move: Move, program: Program) -> Speeds:
    """The move's own, else the program's."""
    speed, turning = (move.speed, move.yaw_speed) if isinstance(move, Travel) else (None, None)
    speed = checked_speed(program.speed if speed is None else speed)
    turning = program.yaw_speed if turning is None else turning
    if turning is not None:
        return Speeds(speed, checked_number(turning, "a yaw speed", 1e-6, math.inf))
    # A tool that follows the path's heading is a blade or a nozzle, whose speed should hold.
    tangent = isinstance(move, PathMove) and move.yaw == "tangent"
    return Speeds(speed, speed / (YAW_RADIUS if tangent else PART_RADIUS))
