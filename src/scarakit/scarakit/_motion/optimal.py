"""The fastest timing of one run from rest to rest, with the jerk limits built in.

With x the square of the speed along the path, and ' for d/ds, a joint has

    speed           q' sqrt(x)
    acceleration    q' x' / 2 + q'' x
    jerk            sqrt(x) (q' x'' / 2 + 3 q'' x' / 2 + q''' x)

At rest x has no finite x'', so the run begins and ends with a short ramp of constant jerk, or of
constant acceleration where there is no jerk limit. `interior_point` finds x between the two.

`timing` defines the terms. The steps are:

1. Choose knots along the path, closest where a rough first timing is slow or changes quickly, and
   where the path bends (`Run._grid`).
2. Write x(s) as a quadratic B-spline on those knots, with one unknown coefficient c for each
   interval. Then x, x' and x'' are linear in c, and x', which is twice the acceleration along the
   path, is continuous (`Run._spline_basis`).
3. State the limits at a few places in each interval. Speeds, accelerations and torques are linear
   in c, and a jerk is sqrt(x) times something linear (`Run._problem`).
4. Minimise the time, which is the integral of ds / sqrt(x) (`interior_point`).
5. Integrate that for the time at each knot, and pass a cubic s(t) through them (`Run._in_time`).

On a ramp, s grows as t^p, where p is 3, or 2 without jerk limits. So a ramp of the length r that
ends at the speed v takes the time p r / v, and ends with the acceleration (1 - 1/p) v^2 / r.
"""

from __future__ import annotations

import numpy as np

from scarakit._geometry import Array, steps
from scarakit._motion.interior_point import Problem, least_time, neighbours
from scarakit._motion.piecewise import Piecewise
from scarakit._motion.rows import PathRows

# The grid. A finer one comes nearer to the least time, and takes longer to solve.
_INTERVALS = 16  # of equal time, to which the two kinds below are added
_PIECES_PER_INTERVAL = 7  # of the path, whose knots are closest where it bends most
_SPEED_STEP = 0.35  # the relative change of the speed across an interval
_FINER = 5.0  # times as many intervals where there is no jerk limit
_GAP = 0.06  # the share of the time that the solver may leave ungained, to save iterations
# Of the joints' speed limits. Torques that can bind only above this are left out of the first try,
# as they are costly and seldom matter.
_SELDOM = 0.7
_SNAP = 0.4  # of an interval, by which a knot moves to meet one of the path's
_START = 0.8  # of a first estimate of x, which ignores the jerk and so is too high
_RAMP = 0.6  # of the way to full acceleration; `interior_point` shapes the rest
_SHORTEST_RAMP = 2e-3  # of the path, where there is no jerk limit
_AT = np.array([1e-6, 0.5, 1 - 1e-6])  # the shares of an interval at which the limits are held
_SENSES = np.array([1.0, -1.0])  # of the acceleration, on the first ramp and on the last
_INNER = np.array([[0.0], [1.0]])  # x at a ramp's outer and inner end, as a share
_GROWING = 1.5 ** np.arange(16)  # the distances of knots from an end, in ramps
# The places and weights of three-point Gauss-Legendre quadrature, from 0 to 1.
_GAUSS = 0.5 + np.sqrt(0.15) * np.array([-1.0, 0.0, 1.0]), np.array([5.0, 8.0, 5.0]) / 18
_CLOSER = 60  # times smaller is the gap where there is no jerk limit
_TINY = 1e-100  # keeps a divisor from 0 where a joint stands still or does not bend


class Run:
    """The optimisation of one run's timing: call `fastest`, and `tighten` before another try.

    `ceiling` bounds the speed along the path on each of its pieces. `top` is each piece's highest
    steady speed, and `limits_jerk` is whether any moving joint has a jerk limit.
    """

    def __init__(self, rows: PathRows, ceiling: Array):
        self._all, self._path, self._ceiling = rows, rows.path, ceiling
        self._rows = Piecewise(rows.path.breaks, rows.spline.coefficients[:, rows.moving])
        self._bounds, path = rows.bounds[..., None], rows.path
        self._jerk_limited = np.isfinite(rows.bounds[2, :, 0])
        self.limits_jerk = bool(self._jerk_limited.any())
        self._power = 3 if self.limits_jerk else 2  # of the time, in a ramp's distance
        # Without jerk limits there is a true optimum to be held against, which is worth more work.
        self._fineness, self._gap = (1.0, _GAP) if self.limits_jerk else (_FINER, _GAP / _CLOSER)
        self._knots, self._guess, self.top = self._grid()
        self._widths = steps(self._knots)
        self._ramps = np.array([self._knots[0] - path.breaks[0], path.end - self._knots[-1]])
        self._basis, self._ends = self._spline_basis()
        # For each interval, the share of the limits that may be used; `tighten` lowers it.
        self._usable = np.ones(len(self._widths))
        # Where only a high speed could take too much torque, the audit says if one does.
        self._holds_torques = rows.limits.carefree_share < _SELDOM

    def fastest(self) -> Piecewise | None:
        """Solve for the distance against the time; None if the solver fails."""
        coefficients = least_time(self._problem(), self._guess, self._gap)
        return None if coefficients is None else self._in_time(coefficients)

    def tighten(self, places: Array, factors: Array) -> None:
        """Scale the limits by `factors` in the intervals that hold these places along the path.

        If the torques have been left out so far, it only adds them, as they may be the cause.
        """
        if self._all.limits.torque and not self._holds_torques:
            self._holds_torques = True
            return
        intervals = np.searchsorted(self._knots[1:-1], places)
        usable = np.ones(len(self._usable))
        np.minimum.at(usable, intervals, factors)
        self._usable *= usable

    def _grid(self) -> tuple[Array, Array, Array]:
        """The knots, a guess at the coefficients, and each piece's highest steady speed."""
        rows, bounds = self._rows, self._bounds[..., 0]
        places = rows.breaks
        slope, bend, twist = np.abs(rows.coefficients[1:]) * [[[1]], [[2]], [[6]]] + _TINY
        speed, acceleration, jerk = (bounds / slope).min(axis=1)
        steady = np.minimum(
            (bounds[1] / bend).min(axis=0), (bounds[2] / twist).min(axis=0) ** (2 / 3)
        )
        top = np.sqrt(np.minimum(speed * speed, steady))
        cap = np.minimum(top, self._ceiling)
        # Full acceleration from every place that is slow, and from both ends.
        gain = np.append(0.0, np.cumsum(2 * acceleration * steps(places)))
        x = np.append(cap, 0.0) ** 2
        x[0] = 0.0
        x = np.minimum(
            gain + np.minimum.accumulate(x - gain),
            np.minimum.accumulate((x + gain)[::-1])[::-1] - gain,
        )
        length = places[-1] - places[0]
        ramps = np.array([_SHORTEST_RAMP * length] * 2)
        if self._power == 3:
            a, j, v = acceleration[[0, -1]], jerk[[0, -1]], cap[[0, -1]]
            # Full jerk covers j t^3 / 6 until the acceleration or the speed makes it stop. In a run
            # that jerk alone limits, that first phase covers a twelfth of the length.
            ramps = _RAMP * np.minimum(j * np.minimum(a / j, np.sqrt(v / j)) ** 3 / 6, length / 12)
        ends = np.multiply.outer(ramps, _GROWING)
        ends = np.concatenate([places[0] + ends[0], places[-1] - ends[1]])
        fine = np.sort(np.concatenate([places, ends]))
        fine = fine[(fine >= places[0] + ramps[0]) & (fine <= places[-1] - ramps[1])]
        v = np.sqrt(np.interp(fine, places, x))
        times = steps(fine) / (v[1:] + v[:-1])
        index = np.arange(len(places))
        pieces = steps(np.interp(fine, places, index))
        # How many intervals each step of `fine` needs: by its time, by the path's pieces in it, and
        # by its change of speed. The knots divide the sum of that need evenly.
        need = (times * (_INTERVALS / times.sum())) ** 2 + (pieces / _PIECES_PER_INTERVAL) ** 2
        need = np.append(0.0, np.cumsum(np.sqrt(need + (steps(np.log(v)) / _SPEED_STEP) ** 2)))
        count = int(need[-1] * self._fineness) + 1
        knots = np.interp(np.arange(count + 1) * (need[-1] / count), need, fine)
        # q''' jumps at the path's knots, and x'' can jump to match it only at the grid's.
        nearest = places[np.rint(np.interp(knots[1:-1], places, index)).astype(np.intp)]
        widths = knots[1:] - knots[:-1]
        close = np.abs(nearest - knots[1:-1]) < _SNAP * np.minimum(widths[1:], widths[:-1])
        knots[1:-1][close] = nearest[close]
        return knots, _START * np.interp((knots[1:] + knots[:-1]) / 2, places, x), top

    def _spline_basis(self) -> tuple[Array, Array]:
        """The factors that give x, x' and x'' at each interval's start, (3, intervals, 3).

        The last axis is for the coefficients of the interval before, this one, and the one after.
        There is one coefficient for each interval, and the outermost ones also fix x at the two
        ends, as the ramps there tie x' to x. Those two shares, x / c, are returned too.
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
        # A ramp of the length r ends with x' = 2 (1 - 1/p) x / r, and the spline starts with
        # x' = 2 (c - x) / h. Both must be equal, which gives x / c.
        ends = 1 / (1 + (1 - 1 / self._power) * h[[0, -1]] / self._ramps)
        basis[:, 0, 1] += ends[0] * basis[:, 0, 0]
        basis[:, -1, 1] += ends[1] * basis[:, -1, 2]
        basis[:, 0, 0] = basis[:, -1, 2] = 0.0
        return basis, ends

    def _factors(self, shares: Array) -> tuple[Array, Array, Array]:
        """The factors of x, x' and x'' at shares of each interval, each (intervals, 3, shares)."""
        value, slope, bend = self._basis[..., None]
        offset = self._widths[:, None, None] * shares
        return value + offset * (slope + offset / 2 * bend), slope + offset * bend, bend

    def _problem(self) -> Problem:
        """The module's three formulas as rows for the solver, each divided by its limit."""
        count, rows, bounds = len(self._widths), self._rows, self._bounds
        places = self._knots[:-1, None] + self._widths[:, None] * _AT
        pieces = rows.piece_at(places)
        _, *derivatives = rows(places, 4, pieces)  # each (rows, intervals, shares)
        slope, bend, twist = (each.transpose(1, 0, 2)[:, None] for each in derivatives)
        x, dx, ddx = (each[:, :, None] for each in self._factors(_AT))
        # Speeds: caps x <= 1, where `caps` is 1 / the highest x that is allowed.
        most = bounds[:, :, 0]
        caps = np.maximum(
            ((slope / most[0]) ** 2).max(axis=2), self._ceiling[pieces][:, None] ** -2
        )
        for end, cap in zip((0, -1), self._ramp_caps().tolist(), strict=True):
            caps[end, 0, end] = max(caps[end, 0, end], cap)
        # Accelerations, and then torques, each in both directions.
        acceleration = ((slope * dx / 2 + bend * x) / most[1]).reshape(count, 3, -1)
        linear = [caps * x[:, :, 0], acceleration, -acceleration]
        if self._holds_torques:
            found = self._all.torques(places, pieces)
            a, b, up, down = (each.transpose(1, 0, 2)[:, None] for each in found)
            torque = a * dx / 2 + b * x
            linear += [(torque / room).reshape(count, 3, -1) for room in (up, -down)]
        # Jerks, at both ends of each interval, with the worst q''' that was found in it.
        ends = np.s_[:, :, self._jerk_limited, ::2]
        steady, at = ((slope * ddx / 2 + 1.5 * bend * dx) / most[2])[ends], x[..., ::2]
        twist = (twist / most[2])[:, :, self._jerk_limited]
        jerk = (
            steady + twist.max(axis=3)[..., None] * at,
            -steady - twist.min(axis=3)[..., None] * at,
        )
        usable, at = self._usable[:, None, None], at.repeat(2 * steady.shape[2], axis=2)
        # The time is about the sum of weight / sqrt(c): each weight is the length of path that its
        # coefficient governs, and the outermost ones also pay for the ramps.
        # A quadratic B-spline has 1/6, 2/3 and 1/6 of its area in its three intervals, and a ramp
        # takes the time p r / sqrt(x), where x is `_ends` times c.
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
        """The reciprocal of the greatest x at each ramp's inner end that keeps the ramp's limits.

        On a ramp of constant jerk and the length r, that jerk is (2/9) x^(3/2) / r^2.
        """
        path, ramp, p = self._rows, self._ramps, self._power
        places = np.array([path.breaks[0], path.end, self._knots[0], self._knots[-1]])
        _, slope, bend, twist = (each.reshape(-1, 2, 2) for each in path(places, 4))
        acceleration = (1 - 1 / p) / ramp * _SENSES  # along the path, for x = 1
        caps = (
            np.abs(slope * (acceleration * _INNER if p == 3 else acceleration) + bend * _INNER)
            / self._bounds[1]
        )
        if p == 3:
            jerk = slope * (2 / 9 / ramp**2) + _INNER * (3 * acceleration * bend + twist)
            caps = np.maximum(caps, (np.abs(jerk) / self._bounds[2]) ** (2 / 3))
        found: Array = caps.max(axis=(0, 1))
        return found

    def _in_time(self, coefficients: Array) -> Piecewise:
        """Turn the spline x(s) into s(t). An interval takes the integral of ds / sqrt(x)."""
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
