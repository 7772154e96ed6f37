"""The fastest timing of one run from rest to rest, with the jerk limits built in.

With x the square of the speed along the path, and ' for d/ds, a joint has

    speed           q' sqrt(x)
    acceleration    q' x' / 2 + q'' x
    jerk            sqrt(x) (q' x'' / 2 + 3 q'' x' / 2 + q''' x)

At rest x has no finite x'', so the run begins and ends with a short ramp of constant jerk, or of
constant acceleration where there is no jerk limit. `interior_point` finds x between the two.
"""

from __future__ import annotations

import numpy as np

from scarakit._geometry import Array, steps
from scarakit._motion.interior_point import Problem, least_time, neighbours
from scarakit._motion.piecewise import Piecewise
from scarakit._motion.rows import PathRows

_INTERVALS = 16  # of equal time, to which the two kinds below are added
_PIECES_PER_INTERVAL = 7  # of the path, whose own knots are closest where it bends most
_SPEED_STEP = 0.35  # the relative change of the speed across an interval
_FINER = 5.0  # times as many intervals where there is no jerk limit
_GAP = 0.06  # the share of the time that the solver may leave ungained
_SELDOM = 0.7  # of the joints' speed limits
_SNAP = 0.4  # of an interval, by which a knot moves to meet one of the path's
_START = 0.8  # of a first estimate of x
_RAMP = 0.6  # of the way to full acceleration; `interior_point` shapes the rest
_SHORTEST_RAMP = 2e-3  # of the path, where there is no jerk limit
_AT = np.array([1e-6, 0.5, 1 - 1e-6])  # the shares of an interval at which the limits are held
_SENSES = np.array([1.0, -1.0])  # of the acceleration, on the first ramp and on the last
_INNER = np.array([[0.0], [1.0]])  # x at a ramp's outer and inner end, as a share
_GROWING = 1.5 ** np.arange(16)  # the distances of knots from an end, in ramps
_GAUSS = 0.5 + np.sqrt(0.15) * np.array([-1.0, 0.0, 1.0]), np.array([5.0, 8.0, 5.0]) / 18


class Run:
    """`ceiling` bounds the speed along the path on each of its pieces."""

    def __init__(self, rows: PathRows, ceiling: Array):
        self._all, self._path, self._ceiling = rows, rows.path, ceiling
        self._rows = Piecewise(rows.path.breaks, rows.spline.coefficients[:, rows.moving])
        self._bounds, path = rows.bounds[..., None], rows.path
        self._jerky = np.isfinite(rows.bounds[2, :, 0])
        self.limits_jerk = bool(self._jerky.any())
        self._power = 3 if self.limits_jerk else 2  # of the time, in a ramp's distance
        # Without jerk limits there is a true optimum to be held against, which is worth more work.
        self._fineness, self._gap = (1.0, _GAP) if self.limits_jerk else (_FINER, _GAP / 60)
        self._knots, self._guess, self.top = self._grid()
        self._widths = steps(self._knots)
        self._ramps = np.array([self._knots[0] - path.breaks[0], path.end - self._knots[-1]])
        self._basis, self._ends = self._spline_basis()
        self._usable = np.ones(len(self._widths))
        # Where only a high speed could take too much torque, the audit says if one does.
        self._weighs = rows.limits.carefree_share < _SELDOM

    def fastest(self) -> Piecewise | None:
        """The distance against the time; None if the solver fails."""
        coefficients = least_time(self._problem(), self._guess, self._gap)
        return None if coefficients is None else self._in_time(coefficients)

    def tighten(self, places: Array, factors: Array) -> None:
        """Leave more of the limits unused around these places; or first, hold the torques too."""
        if self._all.limits.torque and not self._weighs:
            self._weighs = True
            return
        own = np.searchsorted(self._knots[1:-1], places)
        usable = np.ones(len(self._usable))
        np.minimum.at(usable, own, factors)
        self._usable *= usable

    def _grid(self) -> tuple[Array, Array, Array]:
        """The knots, a guess at the coefficients, and each piece's highest steady speed."""
        rows, bounds = self._rows, self._bounds[..., 0]
        places = rows.breaks
        slope, bend, twist = np.abs(rows.coefficients[1:]) * [[[1]], [[2]], [[6]]] + 1e-100
        speed, push, jerk = (bounds / slope).min(axis=1)
        steady = np.minimum(
            (bounds[1] / bend).min(axis=0), (bounds[2] / twist).min(axis=0) ** (2 / 3)
        )
        top = np.sqrt(np.minimum(speed * speed, steady))
        cap = np.minimum(top, self._ceiling)
        # Full acceleration from every place that is slow, and from both ends.
        gain = np.append(0.0, np.cumsum(2 * push * steps(places)))
        x = np.append(cap, 0.0) ** 2
        x[0] = 0.0
        x = np.minimum(
            gain + np.minimum.accumulate(x - gain),
            np.minimum.accumulate((x + gain)[::-1])[::-1] - gain,
        )
        length = places[-1] - places[0]
        ramps = np.array([_SHORTEST_RAMP * length] * 2)
        if self._power == 3:
            a, j, v = push[[0, -1]], jerk[[0, -1]], cap[[0, -1]]
            ramps = _RAMP * np.minimum(j * np.minimum(a / j, np.sqrt(v / j)) ** 3 / 6, length / 12)
        ends = np.multiply.outer(ramps, _GROWING)
        ends = np.concatenate([places[0] + ends[0], places[-1] - ends[1]])
        fine = np.sort(np.concatenate([places, ends]))
        fine = fine[(fine >= places[0] + ramps[0]) & (fine <= places[-1] - ramps[1])]
        v = np.sqrt(np.interp(fine, places, x))
        times = steps(fine) / (v[1:] + v[:-1])
        index = np.arange(len(places))
        pieces = steps(np.interp(fine, places, index))
        need = (times * (_INTERVALS / times.sum())) ** 2 + (pieces / _PIECES_PER_INTERVAL) ** 2
        need = np.append(0.0, np.cumsum(np.sqrt(need + (steps(np.log(v)) / _SPEED_STEP) ** 2)))
        count = int(need[-1] * self._fineness) + 1
        knots = np.interp(np.arange(count + 1) * (need[-1] / count), need, fine)
        # The path's third derivative jumps at its own knots, and ours can answer only at ours.
        nearest = places[np.rint(np.interp(knots[1:-1], places, index)).astype(np.intp)]
        widths = knots[1:] - knots[:-1]
        close = np.abs(nearest - knots[1:-1]) < _SNAP * np.minimum(widths[1:], widths[:-1])
        knots[1:-1][close] = nearest[close]
        return knots, _START * np.interp((knots[1:] + knots[:-1]) / 2, places, x), top

    def _spline_basis(self) -> tuple[Array, Array]:
        """(3, intervals, 3): the factors that give x, x' and x'' at each interval's start.

        There is one coefficient for each interval, and the outermost ones also fix x at the two
        ends, as the ramps there tie x' to x. Those two shares are returned too.
        """
        h = self._widths
        before, after = np.append(0.0, h[:-1]) + h, np.append(h[1:], 0.0) + h
        basis = np.zeros((3, len(h), 3))
        basis[0, :, 0] = h / before
        basis[0, :, 1] = 1 - basis[0, :, 0]
        basis[1, :, 1] = 2 / before
        basis[1, :, 0] = -basis[1, :, 1]
        basis[2, :, 0], basis[2, :, 2] = 2 / (before * h), 2 / (after * h)
        basis[2, :, 1] = -basis[2, :, 0] - basis[2, :, 2]
        ends = 1 / (1 + (1 - 1 / self._power) * h[[0, -1]] / self._ramps)
        basis[:, 0, 1] += ends[0] * basis[:, 0, 0]
        basis[:, -1, 1] += ends[1] * basis[:, -1, 2]
        basis[:, 0, 0] = basis[:, -1, 2] = 0.0
        return basis, ends

    def _factors(self, shares: Array) -> tuple[Array, Array, Array]:
        """Each (intervals, 3, shares): the factors of x, x' and x'' at these shares."""
        value, slope, bend = self._basis[..., None]
        offset = self._widths[:, None, None] * shares
        return value + offset * (slope + offset / 2 * bend), slope + offset * bend, bend

    def _problem(self) -> Problem:
        count, rows, bounds = len(self._widths), self._rows, self._bounds
        places = self._knots[:-1, None] + self._widths[:, None] * _AT
        pieces = rows.piece_at(places)
        _, *derivatives = rows(places, 4, pieces)  # each (rows, intervals, shares)
        slope, bend, twist = (each.transpose(1, 0, 2)[:, None] for each in derivatives)
        x, dx, ddx = (each[:, :, None] for each in self._factors(_AT))
        most = bounds[:, :, 0]
        caps = np.maximum(
            ((slope / most[0]) ** 2).max(axis=2), self._ceiling[pieces][:, None] ** -2
        )
        for end, cap in zip((0, -1), self._ramp_caps().tolist(), strict=True):
            caps[end, 0, end] = max(caps[end, 0, end], cap)
        push = ((slope * dx / 2 + bend * x) / most[1]).reshape(count, 3, -1)
        linear = [caps * x[:, :, 0], push, -push]
        if self._weighs:
            found = self._all.torques(places, pieces)
            a, b, up, down = (each.transpose(1, 0, 2)[:, None] for each in found)
            torque = a * dx / 2 + b * x
            linear += [(torque / room).reshape(count, 3, -1) for room in (up, -down)]
        ends = np.s_[:, :, self._jerky, ::2]
        steady, at = ((slope * ddx / 2 + 1.5 * bend * dx) / most[2])[ends], x[..., ::2]
        twist = (twist / most[2])[:, :, self._jerky]
        jerk = (
            steady + twist.max(axis=3)[..., None] * at,
            -steady - twist.min(axis=3)[..., None] * at,
        )
        usable, at = self._usable[:, None, None], at.repeat(2 * steady.shape[2], axis=2)
        weights = np.convolve(self._widths, [1 / 6, 2 / 3, 1 / 6])[1:-1]
        weights[[0, -1]] += self._power * self._ramps / np.sqrt(self._ends)
        jerks = np.concatenate(jerk, axis=2).reshape(count, 3, -1)
        # An interval's end is the next one's start. Only the last needs it, in place of its middle.
        held = np.concatenate(linear, axis=2).reshape(count, 3, -1, len(_AT))
        held[-1, ..., 1] = held[-1, ..., 2]
        return Problem(
            weights,
            held[..., :2].reshape(count, 3, -1) / usable,
            jerks / usable,
            at.reshape(count, 3, -1),
        )

    def _ramp_caps(self) -> Array:
        """1 / the greatest x at each ramp's inner end, for the ramp to keep the limits."""
        path, ramp, p = self._rows, self._ramps, self._power
        places = np.array([path.breaks[0], path.end, self._knots[0], self._knots[-1]])
        _, slope, bend, twist = (each.reshape(-1, 2, 2) for each in path(places, 4))
        push = (1 - 1 / p) / ramp * _SENSES  # s'' for x = 1
        caps = np.abs(slope * (push * _INNER if p == 3 else push) + bend * _INNER) / self._bounds[1]
        if p == 3:
            jerk = slope * (2 / 9 / ramp**2) + _INNER * (3 * push * bend + twist)
            caps = np.maximum(caps, (np.abs(jerk) / self._bounds[2]) ** (2 / 3))
        found: Array = caps.max(axis=(0, 1))
        return found

    def _in_time(self, coefficients: Array) -> Piecewise:
        count, path = len(self._widths), self._path
        local = coefficients[neighbours(count)][:, None]
        x = (local @ self._factors(np.append(_GAUSS[0], 0.0))[0])[:, 0]
        speeds = np.sqrt(np.append(x[:, 3], self._ends[1] * coefficients[-1]))
        first, last = self._power * self._ramps / speeds[[0, -1]]
        spans = np.concatenate([[first], self._widths * (x[:, :3] ** -0.5 @ _GAUSS[1]), [last]])
        times = np.append(0.0, np.cumsum(spans))
        places = np.concatenate([path.breaks[:1], self._knots, [path.end]])
        if self._power == 2:
            return Piecewise.hermite(times, places, np.append(0.0, speeds), np.append(speeds, 0.0))
        return _from_rest_to_rest(times, places)


def _from_rest_to_rest(times: Array, places: Array) -> Piecewise:
    """The cubic spline through these places that has no speed or acceleration at its ends.

    For that, the second place and the last but one are left free. With a for the acceleration at a
    knot and h for the spans, h0 a0 + 2 (h0 + h1) a1 + h1 a2 is 6 times the change of mean speed.
    """
    h, places = steps(times), places.copy()
    places[[1, -2]] = places[[0, -1]]
    matrix = np.diag(2 * (h[:-1] + h[1:]))
    matrix.flat[1 :: len(h)] = matrix.flat[len(h) - 1 :: len(h)] = h[1:-1]
    for end, inward in ((0, 1), (-1, -2)):  # a free place lies a h^2 / 6 from its end
        matrix[end, end] += h[end] + h[end] ** 2 / h[inward]
        matrix[inward, end] -= h[end] ** 2 / h[inward]
    a = np.zeros(len(times))
    a[1:-1] = np.linalg.solve(matrix, 6 * steps(steps(places) / h))
    places[[1, -2]] += a[[1, -2]] * h[[0, -1]] ** 2 / 6
    speeds = steps(places) / h - h * (2 * a[:-1] + a[1:]) / 6
    return Piecewise(times, np.array([places[:-1], speeds, a[:-1] / 2, steps(a) / (6 * h)]))
