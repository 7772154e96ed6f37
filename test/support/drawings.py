"""Reads drawings, and walks their moves by plain geometry, without the planner."""

import math
from typing import NamedTuple

import numpy as np

from scarakit import Arc, Bezier, Circle, Go, Line, Placement, Tool, Wait
from scarakit._drawings.drawing import drawing_program
from support.robots import shipped_arm

ORIGIN = (0.25, 0.0, 0.15)


class Piece(NamedTuple):
    move: object
    points: np.ndarray  # in mm from the origin
    on: bool


def read(text, format, /, arm=None, speed=None, **placement):
    placement = Placement(**{"origin": ORIGIN, **placement})
    return drawing_program(text, format, "file", arm or shipped_arm(), placement, speed)


def pieces(program, origin=ORIGIN, up=(0, 0, 1), samples=201):
    """Each move that goes somewhere, with points along it."""
    t, up = np.linspace(0, 1, samples)[:, None], np.array(up, dtype=float)
    found, at, on = [], None, False
    for move in program.moves:
        if isinstance(move, Tool):
            on = move.on
            continue
        if isinstance(move, Go):
            points = np.array([move.to[:3]])
        elif isinstance(move, Line):
            points = at + t * (move.to[:3] - at)
        elif isinstance(move, Bezier):
            controls = np.array([at, move.first, move.second, move.to])
            points = sum(
                math.comb(3, k) * t**k * (1 - t) ** (3 - k) * controls[k] for k in range(4)
            )
        elif isinstance(move, Arc):
            points = _arc(at, np.array(move.via), np.array(move.to), t)
        elif isinstance(move, Circle):
            spoke, angle = at - move.center, math.tau * move.turns * (-1) ** move.clockwise * t
            points = move.center + spoke * np.cos(angle) + np.cross(up, spoke) * np.sin(angle)
            points += t * move.rise * up
        else:
            continue
        at = points[-1]
        found.append(Piece(move, (points - origin) * 1000, on))
    assert not on, "a drawing ends with the tool off"
    return found


def _arc(start, via, end, t):
    normal = np.cross(via - start, end - start)
    normal /= np.linalg.norm(normal)
    rows = np.array([via - start, end - start, normal])
    spoke = -np.linalg.solve(rows, [rows[0] @ rows[0] / 2, rows[1] @ rows[1] / 2, 0])
    last, aside = end - start + spoke, np.cross(normal, spoke)
    angle = t * (math.atan2(last @ aside, last @ spoke) % math.tau)
    return start - spoke + spoke * np.cos(angle) + aside * np.sin(angle)


def ends(program):
    """Where each move ends, to a nanometre."""
    return [tuple(piece.points[-1].round(6).tolist()) for piece in pieces(program)]


def switches(program):
    """Whether the tool is on, for each move."""
    return [int(piece.on) for piece in pieces(program)]


def drawn(program, **options):
    return np.vstack([piece.points for piece in pieces(program, **options) if piece.on])


def drawn_length(program):
    cuts = [piece.points for piece in pieces(program, samples=2001) if piece.on]
    return sum(np.linalg.norm(np.diff(points, axis=0), axis=1).sum() for points in cuts)


def bounds(program):
    """The least x and y that are drawn, and the greatest."""
    points = drawn(program)[:, :2]
    return [*points.min(axis=0), *points.max(axis=0)]


def waits(program):
    """Each wait's seconds, and whether the tool is on through it."""
    found, on = [], False
    for move in program.moves:
        on = move.on if isinstance(move, Tool) else on
        found += [(move.seconds, on)] if isinstance(move, Wait) else []
    return found


def noted(program, words):
    return any(words in note for note in program.notes)
