"""Rounds the corners between joint moves and their neighbours, in joint space."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._geometry import Array, Indices
from scarakit._motion.blends import QUINTIC, SHARPEST_BLEND
from scarakit._motion.fitting import JointPath, fit_joint_curve, without_slivers
from scarakit._motion.piecewise import Piecewise
from scarakit._motion.speeds import Speeds

_LINE_PIECES = 16  # with which the fit of a joint move starts; it adds more where it needs them
_BLEND_PIECES = 6  # the same for a blend; even, as each half takes one neighbour's speeds
_NOTHING_LEFT = 1e-9  # the share of a section between two blends that is only rounding


@dataclass(eq=False)
class Section:
    """Fitted moves that are not yet timed."""

    path: JointPath
    speeds: Array  # (2, pieces): the ceilings on the tool's travel and on its turning
    moves: Indices
    ends: Array  # where on the path each of those ends
    blend: float  # m, within which the corner after the last may be rounded


def joint_section(
    arm: Arm, start: Array, end: Array, index: int, speeds: Speeds, blend: float
) -> Section:
    """A joint move as a section: the straight line in joint space, fitted."""
    line = Piecewise(np.array([0.0, 1.0]), np.array([start, end - start])[..., None])
    places = np.linspace(0, 1, _LINE_PIECES + 1)
    path = fit_joint_curve(arm, line, places, (places == 0) | (places == 1))
    return section_along(path, index, speeds, blend)


def section_along(path: JointPath, index: int, speeds: Speeds, blend: float) -> Section:
    """The section of the one move with this index, along a path that is already fitted."""
    each = np.repeat(np.array(speeds)[:, None], path.spline.count, axis=1)
    return Section(path, each, np.array([index]), path.spline.breaks[-1:], blend)


def joined(arm: Arm, sections: list[Section]) -> Section:
    """One path, with a quintic at each corner that matches both neighbours' slopes and bends."""
    trims = [0.0, *(_reach(arm, *pair) for pair in itertools.pairwise(sections)), 0.0]
    widths, terms, speeds, stops, ends = [], [], [], [], []
    done = 0.0
    for number, section in enumerate(sections):
        spline, (head, tail) = section.path.spline, trims[number : number + 2]
        inside = (spline.breaks > head) & (spline.breaks < spline.end - tail)
        knots = np.concatenate([[head], spline.breaks[inside], [spline.end - tail]])
        if knots[-1] - knots[0] > _NOTHING_LEFT * spline.end:  # else two blends meet in its middle
            pieces = spline.piece_at(knots[:-1])
            widths.append(np.diff(knots))
            terms.append(_taylor(spline(knots[:-1], 6, pieces)))
            speeds.append(section.speeds[:, pieces])
            stops.append(np.append(not head, section.path.stop[inside]))
        ends.append(done + section.ends - head)
        done += spline.end - head + tail
        if tail:
            after = sections[number + 1]
            offsets = np.linspace(0, 2 * tail, _BLEND_PIECES + 1)
            widths.append(np.diff(offsets))
            terms.append(_taylor(_blend(spline, after.path.spline, tail)(offsets[:-1], 6)))
            both = np.column_stack([section.speeds[:, -1], after.speeds[:, 0]])
            speeds.append(both.repeat(_BLEND_PIECES // 2, axis=1))
            stops.append(np.zeros(_BLEND_PIECES, bool))
    breaks = np.append(0.0, np.cumsum(np.concatenate(widths)))
    curve = Piecewise(breaks, np.concatenate(terms, axis=-1))
    path = fit_joint_curve(
        arm, curve, *without_slivers(breaks, np.append(np.concatenate(stops), True))
    )
    middles = (path.places[:-1] + path.places[1:]) / 2
    return Section(
        path,
        np.hstack(speeds)[:, curve.piece_at(middles)],
        np.concatenate([section.moves for section in sections]),
        np.interp(np.concatenate(ends), path.places, path.spline.breaks),
        0.0,
    )


def _reach(arm: Arm, before: Section, after: Section) -> float:
    """How much a blend takes of each side: at most half a move, and nothing at a reversal."""
    first, second = before.path.spline, after.path.spline
    arriving = first(first.breaks[-1:], 2)[1][:, 0] * arm._levers
    leaving = second.coefficients[1, :, 0] * arm._levers
    cosine = arriving @ leaving / (np.linalg.norm(arriving) * np.linalg.norm(leaving))
    if cosine < math.cos(SHARPEST_BLEND):
        return 0.0
    last_stop, next_stop = first.breaks[before.path.stop][-2], second.breaks[after.path.stop][1]
    since = max(last_stop, *before.ends[-2:-1], 0.0)
    return float(min(before.blend, (first.end - since) / 2, min(after.ends[0], next_stop) / 2))


def _blend(first: Piecewise, second: Piecewise, reach: float) -> Piecewise:
    """The quintic from `reach` before one spline's end to `reach` after the next one's start."""
    ends = [*first(np.array([first.end - reach]), 3), *second(np.array([reach]), 3)]
    powers = (2 * reach) ** np.arange(6.0)[:, None, None]
    terms = np.tensordot(QUINTIC, np.array(ends) * powers[[0, 1, 2, 0, 1, 2]], 1) / powers
    return Piecewise(np.array([0.0, 2 * reach]), terms)


def _taylor(derivatives: list[Array]) -> Array:
    """A polynomial's coefficients from its derivatives at a piece's start: c_n = f^(n) / n!."""
    return np.array([each / math.factorial(order) for order, each in enumerate(derivatives)])
