"""Piecewise polynomials: a path's joints against distance, or its distance against time."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from scarakit._geometry import Array, Indices, Mask, steps

_NEGLIGIBLE = 1e-8  # relative to a slope; a weaker coupling between knots is not worth a round
_FEW = 8  # pieces for each one that is asked for, above which indexing beats `take`
_HALVINGS = 40  # of a bisection, which find a place to a trillionth of its piece


@dataclass(frozen=True, eq=False)
class Piecewise:
    """A function that is one polynomial on each piece between two of its rising `breaks`.

    `coefficients[power, ..., piece]` multiply powers of the offset from the piece's start. The axes
    between are those of the value, such as the joints.
    """

    breaks: Array
    coefficients: Array

    @classmethod
    def hermite(cls, breaks: Array, values: Array, leaving: Array, arriving: Array) -> Piecewise:
        """Cubics through `values[..., break]`, with each piece's slopes at its two ends.

        For the width h, the mean slope m, and the slopes m0 (`leaving`) and m1 (`arriving`),
        Hermite's cubic has c1 = m0, c2 = (3 m - 2 m0 - m1) / h and c3 = (m0 + m1 - 2 m) / h^2.
        """
        width = steps(breaks)
        coefficients = np.empty((4, *leaving.shape))
        c0, c1, c2, c3 = coefficients  # filled in place, as a path may have a million pieces
        c0[:], c1[:] = values[..., :-1], leaving
        np.subtract(values[..., 1:], c0, out=c2)
        c2 /= width
        np.subtract(arriving, c2, out=c3)
        c2 -= leaving
        c3 -= c2
        c2 -= c3
        c2 /= width
        c3 /= width * width
        return cls(breaks, coefficients)

    @classmethod
    def constant(cls, values: Array | float, length: float) -> Piecewise:
        """One piece that holds these values from 0 to `length`."""
        return cls(np.array([0.0, length]), np.asarray(values, float)[None, ..., None])

    @property
    def count(self) -> int:
        """The number of pieces."""
        return len(self.breaks) - 1

    @property
    def end(self) -> float:
        """The last break: a path's length or a timing's duration, if it starts at 0."""
        return float(self.breaks[-1])

    @property
    def last(self) -> Array:
        """The values at the end."""
        terms, width = self.coefficients[..., -1], self.breaks[-1] - self.breaks[-2]
        values: Array = width ** np.arange(len(terms)) @ terms
        return values

    def piece_at(self, places: Array) -> Indices:
        """The index of the piece that holds each place; beyond an end, the outermost."""
        return self.breaks[1:-1].searchsorted(places, side="right")

    def __call__(
        self, places: Array, orders: int = 1, pieces: Indices | None = None
    ) -> list[Array]:
        """The values and the first `orders - 1` derivatives; beyond the ends, those at the ends."""
        if pieces is None:
            places = np.minimum(np.maximum(places, self.breaks[0]), self.breaks[-1])
            pieces = self.piece_at(places)
        offsets = places - self.breaks[pieces]
        # `take` is the quicker, but first copies all of an array that is part of a larger one.
        few = _FEW * pieces.size < self.count
        terms = list(self.coefficients[..., pieces] if few else self.coefficients.take(pieces, -1))
        found: list[Array] = []
        for order in range(orders):
            if order:
                terms = terms[1:2] + [power * term for power, term in enumerate(terms[2:], 2)]
            value = terms[-1] if terms else np.zeros_like(found[-1])
            for term in terms[-2::-1]:
                value = value * offsets + term
            found.append(value)
        return found

    def slowed(self, factor: float) -> Piecewise:
        """The same curve, over breaks that are this many times as far from zero."""
        scales = factor ** -np.arange(float(len(self.coefficients)))
        return Piecewise(self.breaks * factor, (self.coefficients.T * scales).T)

    def raised(self, by: float) -> Piecewise:
        """The same curve, with this much added to its values."""
        coefficients = self.coefficients.copy()
        coefficients[0] += by
        return Piecewise(self.breaks, coefficients)

    def part(self, first: int, last: int) -> Piecewise:
        """The pieces from `first` up to but not including `last`, without a copy."""
        return Piecewise(self.breaks[first : last + 1], self.coefficients[..., first:last])

    def place_of(self, values: Array, halvings: int = _HALVINGS) -> Array:
        """Where a rising, scalar cubic has these values, by bisection within a piece."""
        pieces = np.searchsorted(self.coefficients[0, 1:], values, side="left")
        c0, c1, c2, c3 = self.coefficients.take(pieces, axis=-1)
        step = (self.breaks[pieces + 1] - self.breaks[pieces]) / 2
        offsets, wanted = step, values - c0
        for _ in range(halvings):
            step = step / 2
            short = wanted - ((c3 * offsets + c2) * offsets + c1) * offsets
            offsets = offsets + np.copysign(step, short)
        places: Array = self.breaks[pieces] + offsets
        return places


def spline_slopes(
    widths: Array, chords: Array, cut: Mask, leaving: Array, arriving: Array
) -> tuple[Array, Array]:
    """Each piece's slopes at its ends, for a cubic spline with continuous second derivatives.

    `chords[..., piece]` are the mean slopes. At the knots where `cut` is true, which include both
    ends, the spline is not continuous but takes the pieces' `leaving` and `arriving` slopes.

    At any other knot, with the widths h0 and h1 and the chords d0 and d1 on its two sides, equal
    second derivatives tie its slope m to its neighbours':

        h1 m_before + 2 (h0 + h1) m + h0 m_after = 3 (h1 d0 + h0 d1)
    """
    before = widths[1:] / (2 * (widths[:-1] + widths[1:]))
    after = 0.5 - before
    known = before * (3 * chords[..., :-1] - cut[:-2] * leaving[..., :-1])
    known += after * (3 * chords[..., 1:] - cut[2:] * arriving[..., 1:])
    free = ~cut[1:-1]
    slopes = np.zeros((*chords.shape[:-1], len(cut)))
    slopes[..., 1:-1] = _solve_tridiagonal(
        before * free * ~cut[:-2], after * free * ~cut[2:], known
    )
    return (
        np.where(cut[:-1], leaving, slopes[..., :-1]),
        np.where(cut[1:], arriving, slopes[..., 1:]),
    )


def _solve_tridiagonal(below: Array, above: Array, known: Array) -> Array:
    """Parallel cyclic reduction, for a unit diagonal and |below| + |above| <= 1/2.

    Each round squares what is left off the diagonal, so after five it is negligible.
    """
    below, above = below[1:], above[:-1]  # each round drops the entries that have become 0
    for step in (1, 2, 4, 8, 16):
        if not len(below):
            break
        diagonal, coupling = np.ones(known.shape[-1]), below * above
        diagonal[step:] -= coupling
        diagonal[:-step] -= coupling
        reduced = known.copy()
        reduced[..., step:] -= below * known[..., :-step]
        reduced[..., :-step] -= above * known[..., step:]
        known = reduced / diagonal
        if coupling.max() < _NEGLIGIBLE:
            break
        below = -below[step:] * below[:-step] / diagonal[2 * step :]
        above = -above[:-step] * above[step:] / diagonal[: -2 * step]
    return known


def subdivide(breaks: Array, counts: Indices) -> tuple[Array, Indices]:
    """Cut each interval into its count of equal parts: the new breaks, and each part's interval."""
    parents = np.repeat(np.arange(len(counts)), counts)
    ranks = np.arange(len(parents)) - (np.cumsum(counts) - counts)[parents]
    starts = breaks[parents] + (steps(breaks) / counts)[parents] * ranks
    return np.append(starts, breaks[-1]), parents
