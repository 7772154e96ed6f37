"""A trajectory through given points, for motion that is no plan: a log, or a bridge of two."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._geometry import Array, norms
from scarakit._motion.cues import Switch
from scarakit._motion.legs import Leg
from scarakit._motion.moves import Move, Program, SetOutput, Wait
from scarakit._motion.piecewise import Piecewise
from scarakit._motion.trajectory import Trajectory


def recorded(
    arm: Arm,
    times: Array,
    positions: Array,
    switches: Sequence[Switch] = (),
    changes: Sequence[tuple[float, Arm]] = (),
) -> Trajectory:
    """A trajectory that goes straight from each row of `positions` to the next.

    The `times`, in s, rise from 0. `changes` are the times at which the tool or the payload
    changes, and the arm then.
    """
    slopes = np.diff(positions, axis=0).T / np.diff(times)
    path = Piecewise(times, np.array([positions[:-1].T, slopes]))
    clock = Piecewise(times[[0, -1]], np.array([[0.0], [1.0]]))
    length = float(norms(np.diff(arm.forward_many(positions)[:, :3], axis=0)).sum())
    moves: list[Move] = [Wait(0.0, place="the given motion")]
    moves += [SetOutput(each.name, each.value, at_speed=each.at_speed or None) for each in switches]
    starts = np.array([0.0, *(each.time for each in switches), times[-1]])
    return Trajectory(arm, Program(moves), [Leg(path, clock, length)], starts, (), changes)
