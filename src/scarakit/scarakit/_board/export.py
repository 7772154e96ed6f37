"""Writes a plan as a file of motor positions, for any G-code sender and the cell's board."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._board.lines import MODES, Pins, Translator, check_steps
from scarakit._board.motors import Motors
from scarakit._errors import InputError
from scarakit._files.text import PathLike, whole_file
from scarakit._geometry import Array
from scarakit._motion.trajectory import Trajectory
from scarakit._sources.track import Track

# The first line. By it, scarakit's reader knows that the file is no drawing.
TITLE = "(scarakit: motor positions, not a drawing)"
_NOTABLE = 0.01  # the share of the planned time that may be added without a note
_STANDS = 1e-3  # m/s, below which a stop for a switch costs nothing
_NO_MOTION = 1e-9  # m; a smaller change of a coordinate is only rounding


class Export(NamedTuple):
    """A summary of a G-code file that has been written."""

    segments: int
    seconds: float  # of its segments and dwells, without the rapids
    notes: list[str]


def write_gcode(path: PathLike, trajectory: Trajectory) -> Export:
    """Write a plan as G-code for the cell's board, and return a summary.

    Raises InputError for a cell without a board, or a step that a file cannot make.
    """
    arm = trajectory.arm
    motors = Motors(arm)
    if trajectory._assumed_from:
        raise InputError("a G-code file cannot read inputs; 'scarakit run' can run this program")
    check_steps(arm, trajectory.program.moves)
    pins, segments, seconds = Pins(arm, motors), 0, 0.0
    translator = Translator(arm, motors, pins, motors.positions(trajectory._start))
    rapids, notes = _rapids(arm, motors, trajectory._start)
    with whole_file(path) as draft, draft.open("w", encoding="ascii", newline="\n") as file:
        head = [
            TITLE,
            *_legend(motors),
            MODES,
            "M5",
            "M9",
            *pins.settling(),
            *rapids,
            *translator.opening(),
        ]
        file.writelines(f"{text}\n" for text in head)
        for group in translator.groups(Track.of(trajectory)):
            file.writelines(f"{line.text}\n" for line in group if line.text)
            segments += group[-1].target is not None if group else 0
            seconds += sum(line.seconds for line in group)
        # No M2, which would switch off a gripper that the program leaves on.
        tail = ["M5"] * bool(translator.closing()) + ["G94"]
        file.writelines(f"{text}\n" for text in tail)
    if not arm._scene.is_empty:
        notes.append(
            "the rapids to its start begin anywhere, and so are not checked for collisions"
        )
    if translator.slowed > _NOTABLE * trajectory.duration:
        notes.append(
            f"its bends need more segments than the board takes, which adds "
            f"{translator.slowed:.3g} s; lower the speed, or raise the board's 'tolerance'"
        )
    return Export(segments, seconds, notes + _stops_under_way(trajectory, motors))


def _legend(motors: Motors) -> Iterator[str]:
    """Yield the file's comments, without the user's names: a board acts on ! or ? even there."""
    yield "(home first, and set G54 so that the axes read as the cell's motors)"
    units = (
        f"{name} {motor.unit}" for name, motor in zip(motors.names, motors.stated, strict=True)
    )
    yield f"({', '.join(units)})"


def _rapids(arm: Arm, motors: Motors, start: Array) -> tuple[list[str], list[str]]:
    """Return the G0 lines from anywhere to `start` (up, across and down), and notes on them."""
    target, slide = motors.positions(start), arm._slide
    if slide is None:
        return [" ".join(["G0", *motors.words(target)])], []
    raised = start.copy()
    rising = float(arm.jacobian(start)[:3, slide] @ arm.plane[:, 2]) > 0
    top = (arm.upper if rising else arm.lower)[slide]
    raised[slide] = top if np.isfinite(top) else start[slide]
    if arm.box is not None:
        point, way = (np.array(arm.forward(q)[:3]) for q in (start, raised))
        rooms = [
            (arm.box[int(d > 0), i] - point[i]) / d
            for i, d in enumerate(way - point)
            if abs(d) > _NO_MOTION
        ]
        raised = start + np.clip(min(rooms, default=0.0), 0, 1) * (raised - start)
    above, lifting = motors.positions(raised), motors.matrix[:, slide] != 0
    ways = [motors.words(above), motors.words(target, above)]
    notes = []
    if np.count_nonzero(motors.matrix[lifting]) == 1:
        ways[0:1] = [
            [word for word, lifts in zip(ways[0], lifting, strict=True) if lifts == first]
            for first in (True, False)
        ]
    else:
        notes.append(
            f"{arm.joint_names[slide]} has no motor to itself, so the file cannot raise the tool "
            "before it swings; raise it before you start"
        )
    return [" ".join(["G0", *words]) for words in ways if words], notes


def _stops_under_way(trajectory: Trajectory, motors: Motors) -> list[str]:
    """Return a note if the board must stop for switches that the plan makes in motion."""
    times = [cue.time for cue in trajectory._cues if motors.board.stops_for(cue.setting.name)]
    speeds = np.abs(trajectory.sample([0.0, *times]).velocities) @ trajectory.arm._levers
    if count := np.count_nonzero(speeds > _STANDS):
        return [f"the board stops on its path for {count} switches that are timed to be under way"]
    return []
