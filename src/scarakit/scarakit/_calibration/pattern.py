"""The way with paper and calipers: a pattern of dots, and the distances to measure between them.

Neighbouring dots are made with opposite elbows. A wrong link or elbow zero moves the two kinds in
opposite directions, so their distances show it. Where the paper lies does not matter.
"""

from __future__ import annotations

import csv
import io
import itertools
import string
from typing import NamedTuple

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._calibration.measurements import DISTANCE, ENDS
from scarakit._errors import InputError, Unreachable
from scarakit._files.text import spreadsheet_text
from scarakit._geometry import Array, norms
from scarakit._scara.scara import Scara

_PITCHES = 0.065, 0.055, 0.045, 0.035, 0.025, 0.015  # m, in turn; the first fits a sheet of A4
_SHAPES = (3, 4), (4, 3)  # dots along x and along y
_CALIPERS = 0.148  # m; the usual ones open to 150 mm
_DISTANCES = 24  # that the user measures; more average out errors, and take longer
_CENTERS = 61  # places of the grid that are tried, along x and along y
_LEAST_BEND = 0.25  # the sine of the elbow's, so that no dot is near a singularity
_MARGIN = 0.03  # rad that a dot keeps from a joint's end
_WRIST_SWING = 1.2  # rad by which a wrist is turned to and fro, so that a tool's offset shows
_LIFT, _DWELL = 0.005, 0.2  # m between the dots, and s on each
_CROSS = 0.0015  # m from its centre to each end
_TRAVEL_SPEED, _TOUCH_SPEED = 0.1, 0.01  # m/s; slow onto the paper, so that the pen lands gently
_PRIOR = 1e-3  # the information that the choice of distances starts with, so that it has an inverse
# The wrist is swung only if the tool's offset is less than the pitch over this, as a larger one
# would move the dots out of their grid.
_PITCH_PER_OFFSET = 4
_DECIMALS = 6  # of a joint value, as the program and the sheet write it


class Pattern(NamedTuple):
    """The dots, in the order in which one reads them with x away and y to the left."""

    joints: Array  # (dots, joints)
    points: Array  # (dots, 3), in the base frame
    columns: int
    pairs: list[tuple[int, int]]
    notes: list[str]

    @property
    def diagram(self) -> str:
        """The dots' letters, as they lie on the paper."""
        letters = string.ascii_uppercase[: len(self.joints)]
        rows = (letters[at : at + self.columns] for at in range(0, len(letters), self.columns))
        return "\n".join("    " + "   ".join(row) for row in rows)


def design_pattern(arm: Arm, height: float | None) -> Pattern:
    """Return the largest pattern that the arm can mark, with both elbows if it can.

    `height` is the tool's z on the paper, in m. Raises InputError for an arm that is no SCARA or a
    height that is missing, and Unreachable if no pattern fits.
    """
    if not isinstance(arm, Scara):
        raise InputError("the pattern of dots is for a SCARA")
    if height is None and arm._slide is not None:
        raise InputError("give --height: the tool's z, in m, at which the pen touches the paper")
    if height is None or arm._slide is None:  # without a slide, there is only one
        height = float(arm.forward(arm.home)[:3] @ arm.plane[:, 2])
    for elbows in (("right", "left"), ("right",), ("left",)):
        for pitch, shape in itertools.product(_PITCHES, _SHAPES):
            if (joints := _dots(arm, height, pitch, shape, elbows)) is not None:
                points = arm.forward_many(joints)[:, :3]
                one_sided = ["the arm cannot mark with both elbows, so the result will be poorer"]
                notes = one_sided * (len(elbows) == 1)
                return Pattern(joints, points, shape[1], _best_pairs(arm, joints), notes)
    raise Unreachable(f"the arm has no room for a pattern of dots at the height {height:g} m")


def pattern_program(arm: Arm, pattern: Pattern) -> str:
    """Return the YAML program that marks the dots.

    It is in joint values, so that it marks the same dots whatever the cell's calibration.
    """
    lines = ["# Marks the dots for `scarakit calibrate`.", f"speed: {_TRAVEL_SPEED}", "moves:"]
    marking, board = [f"wait: {_DWELL}"], arm._setup.equipment.board
    if board and board.laser_mode:  # it is dark while it stands, so it draws a cross
        strokes = (_CROSS * length * arm.plane[:, axis] for axis in (0, 1) for length in (1, -2, 1))
        marking = [f"line: {{by: {_listed(way)}, speed: {_TOUCH_SPEED}}}" for way in strokes]
    marking = ["tool: true", *marking, "tool: false"]
    for letter, q in zip(string.ascii_uppercase, pattern.joints, strict=False):
        if (slide := arm._slide) is None:
            moves = [f"joints: {{to: {_listed(q)}}}", *marking, f"wait: {_DWELL}"]
        else:
            above = q.copy()
            above[slide] += _LIFT / (arm.jacobian(q)[:3, slide] @ arm.plane[:, 2])
            over = f"joints: {{to: {_listed(above.clip(arm.lower, arm.upper))}}}"
            moves = [over, f"joints: {{to: {_listed(q)}, speed: {_TOUCH_SPEED}}}", *marking, over]
        lines += [f"  # {letter}", *(f"  - {move}" for move in moves)]
    return "\n".join(lines) + "\n"


def pattern_sheet(arm: Arm, pattern: Pattern) -> str:
    """Return the text of a CSV file in which only the distances are left to fill in."""
    text = io.StringIO()
    table, letters = csv.writer(text, lineterminator="\n"), string.ascii_uppercase
    joints = [f"{name} ({unit})" for name, unit in zip(arm.joint_names, arm._units, strict=True)]
    header = [*ENDS, f"{DISTANCE} (mm)", *(f"{end} {joint}" for end in ENDS for joint in joints)]
    table.writerow(map(spreadsheet_text, header))
    for pair in pattern.pairs:
        values = (f"{value:.6f}" for dot in pair for value in pattern.joints[dot])
        table.writerow([*(letters[dot] for dot in pair), "", *values])
    return text.getvalue()


def _dots(
    arm: Scara, height: float, pitch: float, shape: tuple[int, int], elbows: tuple[str, ...]
) -> Array | None:
    """Return the joint values at each dot, (dots, joints); None if the grid fits nowhere.

    The grid is put where the shoulder is farthest from its ends, and nearest to straight ahead.
    """
    places = np.array(list(np.ndindex(shape)))
    offsets = pitch * ((np.array(shape) - 1) / 2 - places)
    span = np.linspace(-arm.reach, arm.reach, _CENTERS)
    centers = np.array(list(itertools.product(span + arm._layout.x0, span + arm._layout.y0)))
    found = np.empty((len(centers), len(places), len(arm.joint_names)))
    for dot, offset in enumerate(offsets):
        points = np.column_stack([centers + offset, np.full(len(centers), height)]) @ arm.plane.T
        elbow = elbows[places[dot].sum() % len(elbows)]
        found[:, dot] = arm.inverse_many(points, elbow=elbow)
    layout, margins = arm._layout, _MARGIN * arm._turning
    if layout.wrist is not None:
        swings = _WRIST_SWING * (np.arange(len(places)) % 3 - 1)
        ends = (arm.lower + margins)[layout.wrist], (arm.upper - margins)[layout.wrist]
        found[..., layout.wrist] = np.clip(
            found[..., layout.wrist] + swings * (layout.a3 < pitch / _PITCH_PER_OFFSET), *ends
        )
    bends = np.abs(np.sin(layout.bend0 + layout.elbow_sign * found[..., layout.elbow]))
    inside = (found >= arm.lower + margins) & (found <= arm.upper - margins)
    fits = np.flatnonzero(inside.all(axis=(1, 2)) & (bends >= _LEAST_BEND).all(axis=1))
    if not len(fits):
        return None
    room = np.minimum(found[fits] - arm.lower, arm.upper - found[fits])[..., layout.shoulder]
    ahead = -np.abs(centers[fits, 1] - layout.y0) / arm.reach  # settles it for an endless joint
    best: Array = found[fits[np.argmax(room.min(axis=1).clip(max=np.pi) + ahead)]].round(_DECIMALS)
    return best


def _best_pairs(arm: Scara, joints: Array) -> list[tuple[int, int]]:
    """Choose the pairs of dots whose distances tell most: a greedy D-optimal design.

    A distance's row r of J, (3,), is its derivative by a1, a2 and the elbow's zero (as an arc at
    the tool). With the information M = J^T J of those chosen so far,

        det(M + r r^T) = det(M) (1 + r^T M^-1 r)

    So the next one is that with the largest r^T M^-1 r, of those that calipers can span.
    """
    layout, points = arm._layout, arm.forward_many(joints)[:, :3] @ arm.plane[:, :2]
    swing = layout.swing0 + layout.shoulder_sign * joints[:, layout.shoulder]
    outer = swing + layout.bend0 + layout.elbow_sign * joints[:, layout.elbow]
    # Each dot moves along the inner link with a1, along the outer with a2, and across that with
    # the elbow's zero.
    angles = np.column_stack([swing, outer, outer + np.pi / 2])
    motions = np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    first, second = np.triu_indices(len(joints), 1)
    ways = points[second] - points[first]
    rows = np.einsum("npk,nk->np", motions[second] - motions[first], ways / norms(ways)[:, None])
    open_ = norms(ways) <= _CALIPERS
    information, chosen = _PRIOR * np.eye(rows.shape[1]), []
    for _ in range(min(_DISTANCES, open_.sum())):
        gains = np.where(
            open_, np.einsum("np,pq,nq->n", rows, np.linalg.inv(information), rows), -1
        )
        best = int(np.argmax(gains))
        open_[best], information = False, information + np.outer(rows[best], rows[best])
        chosen.append((int(first[best]), int(second[best])))
    return sorted(chosen)


def _listed(q: Array) -> str:
    return f"[{', '.join(f'{value:.6f}' for value in q)}]"
