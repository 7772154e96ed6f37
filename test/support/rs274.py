"""LinuxCNC's own interpreter, `rs274`, as a judge of how G-code is read. Lengths are mm."""

import math
import os
import re
import subprocess
from typing import NamedTuple

import numpy as np

from scarakit import Tool, Wait
from support.drawings import pieces

MARK = "next program"
_PLANES = {"XY": (0, 1, 2), "XZ": (2, 0, 1), "YZ": (1, 2, 0)}


class Motion(NamedTuple):
    """In the machine's coordinates. A dwell has `seconds`, and a rapid has no `feed` (mm/s)."""

    start: np.ndarray
    end: np.ndarray
    on: bool
    feed: float | None = None
    center: complex = 0j
    angle: float = 0.0
    axes: tuple = _PLANES["XY"]
    seconds: float | None = None
    zero: np.ndarray | None = None  # of the work system


def interpret(text, folder):
    """The motions of each program in the text. A comment with `MARK` begins the next one."""
    (folder / "program.ngc").write_text(text)
    (folder / "tools.tbl").write_text("".join(f"T{n} P{n}\n" for n in range(1, 20)))
    run = subprocess.run(
        ["rs274", "-g", "-t", "tools.tbl", "program.ngc"],
        cwd=folder,
        env={**os.environ, "HOME": str(folder)},
        capture_output=True,
        text=True,
        stdin=subprocess.DEVNULL,
        timeout=300,
    )
    if run.returncode:
        raise ValueError(run.stderr[-500:])
    programs, at, zero, shift = [[]], np.zeros(3), np.zeros(3), np.zeros(3)
    unit, axes, on, feed = 1.0, _PLANES["XY"], False, 0.0
    for name, inside in re.findall(r"([A-Z_0-9]+)\((.*)\)", run.stdout):
        values = np.array(re.findall(r"-?[0-9]+\.?[0-9]*", inside), float)
        if name == "COMMENT" and MARK in inside:
            programs.append([])
        elif name == "USE_LENGTH_UNITS":
            unit = 25.4 if "INCH" in inside else 1.0
        elif name == "SET_G5X_OFFSET":
            zero = values[1:4] * unit
        elif name == "SET_G92_OFFSET":
            shift = values[:3] * unit
        elif name == "SELECT_PLANE":
            axes = _PLANES[inside[-2:]]
        elif name == "SET_FEED_RATE":
            feed = values[0] * unit / 60
        elif "_SPINDLE_" in name and name.startswith(("START", "STOP")):
            on = name.startswith("START")
        elif name == "DWELL":
            programs[-1].append(Motion(at, at, on, seconds=values[0]))
        elif name in ("STRAIGHT_TRAVERSE", "STRAIGHT_FEED"):
            end = values[:3] * unit + zero + shift
            programs[-1].append(Motion(at, end, on, feed if "FEED" in name else None, zero=zero))
            at = end
        elif name == "ARC_FEED":
            programs[-1].append(_arc(at, values, unit, zero + shift, axes, on, feed))
            at = programs[-1][-1].end
    return programs


def _flat(points, axes):
    return points[..., axes[0]] + 1j * points[..., axes[1]]


def _arc(start, values, unit, offset, axes, on, feed):
    end = offset.copy()
    end[list(axes)] += values[[0, 1, 5]] * unit
    center, turns = complex(*values[2:4]) * unit + _flat(offset, axes), values[4]
    sense = math.copysign(1, turns)
    angle = sense * np.angle((_flat(end, axes) - center) / (_flat(start, axes) - center))
    angle += math.tau * (abs(turns) - 1 + (angle < 1e-7))
    return Motion(start, end, on, feed, center, sense * angle, axes)


def distance(program, motions, with_tool=True):
    """The furthest that a program strays from the motions, once both are at the first position.

    Each motion must be there, in order, with its feed and the state of its tool.
    """
    first = next(i for i, each in enumerate(motions) if each.seconds is None)
    zero, ours, worst = motions[first].zero, _steps(program), 0.0
    while np.abs(ours.pop(0)[1][-1] + zero - motions[first].end).max() > 1e-3:
        pass
    for motion in motions[first + 1 :]:
        if motion.seconds is not None:
            move, _, on = ours.pop(0)
            assert isinstance(move, Wait) and abs(move.seconds - motion.seconds) < 1e-4, motion
            assert on == motion.on or not with_tool, motion
            continue
        turned = 0.0
        going = motion.angle or np.abs(motion.end - motion.start).max() > 1e-6
        while going:
            move, points, on = ours.pop(0)
            assert on == motion.on or not with_tool, (move, motion)
            assert (move.speed is None) == (motion.feed is None), (move, motion)
            assert not motion.feed or abs(move.speed * 1000 / motion.feed - 1) < 1e-3, move
            expected, turned = _along(motion, points + zero, turned)
            worst = max(worst, np.linalg.norm(points + zero - expected, axis=1).max())
            going = abs(turned) < abs(motion.angle) - 1e-3
        worst = max(worst, np.abs(points[-1] + zero - motion.end).max() if turned else 0.0)
    assert not ours, ours[0][0]
    return worst


def _steps(program):
    """Each move or wait, with its points and the tool's state."""
    moves, found, on = iter(pieces(program, samples=41)), [], False
    for move in program.moves:
        if isinstance(move, Tool):
            on = move.on
        else:
            found.append((move, found[-1][1] if isinstance(move, Wait) else next(moves).points, on))
    return found


def _along(motion, points, turned):
    """The motion's own points at the same shares, and the angle that is then done."""
    shares = np.linspace(0, 1, len(points))
    if motion.angle:
        spokes = _flat(points, motion.axes) - motion.center
        angles = turned + np.append(0, np.cumsum(np.angle(spokes[1:] / spokes[:-1])))
        shares, turned = (angles / motion.angle).clip(0, 1), angles[-1]
    expected = motion.start + shares[:, None] * (motion.end - motion.start)
    if motion.angle:
        # Where rounding gives the ends two radii, LinuxCNC goes from the one to the other.
        first, last = (_flat(each, motion.axes) - motion.center for each in motion[:2])
        radii = 1 + shares * (abs(last / first) - 1)
        on_circle = motion.center + first * radii * np.exp(1j * motion.angle * shares)
        expected[:, motion.axes[0]], expected[:, motion.axes[1]] = on_circle.real, on_circle.imag
    return expected, turned
