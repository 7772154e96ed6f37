"""The least-squares fit of an arm's corrections.

With the corrections p, the model predicts f(p) where y was measured. The Gauss-Newton method
repeats p <- p + J^+ (y - f(p)), where J = df/dp. The residuals' variance s^2 then gives the
covariance of p as s^2 (J^T J)^-1. See Hollerbach, Khalil and Gautier, "Model Identification", in
the Springer Handbook of Robotics.

J^+ is the pseudoinverse, and s^2 = |y - f(p)|^2 / (measured numbers - unknowns). `fit` goes thus:

1. Choose the corrections that the measurements determine, by the singular values of J.
2. Fit those.
3. Find the measurements that stand out from the rest, and do both steps again without them.
4. Work out the uncertainties, and refuse a result that is too far from the described arm.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scarakit._arm.equipment import EndEffector
from scarakit._arm.setup import offset_pose
from scarakit._calibration.measurements import Measurements
from scarakit._cell.calibration import Calibration, Corrector
from scarakit._cell.cell import Cell
from scarakit._errors import InputError
from scarakit._geometry import Array, Mask, norms

# The least singular value of J, with angles taken at the arm's reach. Below it, a measuring error
# of 0.05 mm would become more than the 1.5 mm that we set out to find.
_DETERMINED = 0.033
_SPARE = 2  # measured numbers beyond the unknowns, without which no residual means anything
_LEAST_PLACES, _LEAST_DISTANCES = 4, 6  # different ones; with fewer, the fit is refused
_TURNS = 12  # of the whole arm, from the best of which the fit starts
_SAME_POSE = 3  # decimals of a joint value, within which a pose is only repeated
_STEP = 1e-6  # m or rad, of a finite difference
_CONVERGED = 1e-10  # m or rad; a smaller step ends the iteration
_MOST_ITERATIONS = 50  # only a safeguard, as Gauss-Newton converges fast near the answer
_ALIKE = 4  # a parameter is named as a look-alike if its weight is within this factor of the top
# Relative singular values of I - H below this count as 0: the other measurements cannot check that
# direction.
_UNCHECKED = 1e-6
_CHANCE = 0.005  # that a set of good measurements has one called mismeasured
_NEGLIGIBLE = 1e-4  # m; no smaller residual is called mismeasured
# The most measurements that are tested as wrong, as a share of all and as a count. Each test takes
# a new fit, and enough must be left to judge by.
_MOST_LEFT_OUT, _MOST_SUSPECTS = 0.25, 10
_LARGEST_CORRECTION, _LARGEST_RESIDUAL = 0.1, 0.02  # of the reach; more is no calibration


class Parameter(NamedTuple):
    """One number of a calibration: under `section`, for this joint or tool, along this axis."""

    label: str
    unit: str
    section: str
    name: str = ""
    axis: int = 0

    def of(self, calibration: Calibration) -> float:
        """Return this parameter's value in a calibration, in its unit."""
        if self.section == "zeros":
            return calibration.zeros.get(self.name, 0.0)
        if self.section == "tools":
            return calibration.tools.get(self.name, Calibration.base)[self.axis]
        return float(np.ravel(getattr(calibration, self.section))[self.axis])

    def changed(self, calibration: Calibration, by: float) -> Calibration:
        """Return the calibration with this parameter larger by so much."""
        value = self.of(calibration) + float(by)
        if self.section == "zeros":
            return replace(calibration, zeros={**calibration.zeros, self.name: value})
        if self.section in ("a1", "a2"):
            return replace(calibration, **{self.section: value})  # type: ignore[arg-type]
        is_base = self.section == "base"
        shift = [
            *(calibration.base if is_base else calibration.tools.get(self.name, Calibration.base))
        ]
        shift[self.axis] = value
        if is_base:
            return replace(calibration, base=tuple(shift))
        return replace(calibration, tools={**calibration.tools, self.name: tuple(shift)})


class Fit(NamedTuple):
    """The result of a fit.

    `before` and `after` are each measurement's distance from the old and the new model, in m.
    """

    calibration: Calibration
    uncertainties: dict[Parameter, float]  # one standard deviation, of those that were fitted
    left_alone: dict[Parameter, str]  # with the reason
    before: Array
    after: Array
    used: Mask  # false for those that look mismeasured


def fit(cell: Cell, measurements: Measurements) -> Fit:
    """Fit a cell's corrections to the measurements, starting from its present calibration.

    Raises InputError for too few or senseless data.
    """
    problem, start = _Problem(cell, measurements), cell._calibration
    used = np.ones(len(measurements.names), bool)
    free, left_alone = problem.determined(start, used)
    calibration = problem.solved(problem.turned(start, free), free, used)
    used = problem.credible(calibration, free)
    if not used.all():
        free, left_alone = problem.determined(start, used)
        calibration = problem.solved(problem.turned(start, free), free, used)
    residuals, jacobian = problem.residuals(calibration), problem.jacobian(calibration, free)
    rows = problem.rows(used)
    variance = (residuals[rows] ** 2).sum() / (rows.sum() - len(free))
    deviations = np.sqrt(variance * np.diag(np.linalg.inv(jacobian[rows].T @ jacobian[rows])))
    before, after = norms(problem.residuals(start)), norms(residuals)
    _check_sense(cell, calibration, after[used])
    uncertainties = dict(zip(free, deviations.tolist(), strict=True))
    return Fit(calibration, uncertainties, left_alone, before, after, used)


class _Problem:
    """The least-squares problem of n measurements.

    Residuals are (n, numbers in a measurement), and 0 where a number was not measured. `free` are
    the parameters that are fitted, and `used`, (n,), marks the measurements that count.
    """

    def __init__(self, cell: Cell, measurements: Measurements):
        self._arm, self._measurements = cell.arm, measurements
        self._setup = cell._nominal or cell.arm._setup
        self._corrector, self._known = Corrector(self._setup), np.isfinite(measurements.values)

    def rows(self, used: Mask) -> Mask:
        """Return a mask, shaped like the residuals, of the numbers that are measured and used."""
        return self._known & used[:, None]

    def residuals(self, calibration: Calibration) -> Array:
        """Return y - f(p), in m: what was measured, less what this calibration predicts."""
        setup, joints = self._setup, self._measurements.joints
        chain = self._corrector.model(setup.chain, calibration)
        tool = self._corrector.tools(calibration).get(setup.load.tool, EndEffector())
        segment, mount = chain._mounts[setup.tool]
        frames = chain._frames(joints.reshape(-1, chain.nq))[segment]
        points = (frames @ mount @ offset_pose(tool.offset)[:, 3])[:, :3]
        predicted = self._measurements.predicted(points.reshape(len(joints), -1, 3))
        return np.where(self._known, self._measurements.values - predicted, 0.0)

    def jacobian(self, calibration: Calibration, parameters: list[Parameter]) -> Array:
        """Return J = df/dp, (n, numbers, parameters), by central differences.

        Column i is (f(p + h e_i) - f(p - h e_i)) / (2 h). The residuals have -f, hence the order.
        """
        columns = [
            self.residuals(each.changed(calibration, -_STEP))
            - self.residuals(each.changed(calibration, _STEP))
            for each in parameters
        ]
        return np.stack(columns, axis=-1) / (2 * _STEP)

    def determined(
        self, calibration: Calibration, used: Mask
    ) -> tuple[list[Parameter], dict[Parameter, str]]:
        """Return the parameters that the measurements determine; and the others, with reasons.

        The columns of J are taken in one by one, as long as the least singular value stays large
        enough. So where two parameters have the same effect, the first in the order of
        `_parameters` takes all of it. Raises InputError if there are too few measurements.
        """
        parameters, kept, left_alone = self._parameters(), list[int](), {}
        levers = [self._arm.reach if each.unit == "rad" else 1.0 for each in parameters]
        matrix = self.jacobian(calibration, parameters)[self.rows(used)] / levers
        for index, (parameter, column) in enumerate(zip(parameters, matrix.T, strict=True)):
            values = np.linalg.svd(matrix[:, [*kept, index]], compute_uv=False)
            if len(values) > len(kept) and values[-1] >= _DETERMINED:
                kept.append(index)
            elif np.linalg.norm(column) < _DETERMINED:
                left_alone[parameter] = "it changes nothing that was measured"
            else:
                weights = np.abs(np.linalg.lstsq(matrix[:, kept], column, rcond=None)[0])
                alike = [
                    parameters[k].label
                    for k, w in zip(kept, weights, strict=True)
                    if w > weights.max() / _ALIKE
                ]
                left_alone[parameter] = f"it cannot be told from {' and '.join(alike)}"
        distances = self._measurements.are_distances
        least = _LEAST_DISTANCES if distances else _LEAST_PLACES
        count = len(np.unique(self._measurements.joints[used].round(_SAME_POSE), axis=0))
        if count < least or len(matrix) < len(kept) + _SPARE or not kept:
            what = "distances" if distances else "points"
            raise InputError(
                f"{count} different {what} are too few, or too much alike, to fit and to check; "
                "measure at twelve points all over the work area, six with each elbow"
            )
        return [parameters[index] for index in kept], left_alone

    def turned(self, calibration: Calibration, free: list[Parameter]) -> Calibration:
        """Return a start near the answer, even if the user's frame is turned against the base's.

        The first turning joint's zero is tried at angles all round the circle.
        """
        first = next((each for each in free if each.unit == "rad"), None)
        if first is None or self._measurements.are_distances:
            return calibration

        def scatter(trial: Calibration) -> float:
            return float(self.residuals(trial).var(axis=0).sum())  # a shift of all does not count

        turns = np.linspace(-np.pi, np.pi, _TURNS, endpoint=False)
        return min((first.changed(calibration, turn) for turn in turns), key=scatter)

    def solved(self, calibration: Calibration, free: list[Parameter], used: Mask) -> Calibration:
        """Fit by Gauss-Newton, from this calibration. A step that makes things worse is halved."""
        rows = self.rows(used)
        for _ in range(_MOST_ITERATIONS):
            residuals = self.residuals(calibration)[rows]
            step = np.linalg.lstsq(self.jacobian(calibration, free)[rows], residuals, rcond=None)[0]
            while np.abs(step).max() > _CONVERGED:
                trial = calibration
                for parameter, change in zip(free, step, strict=True):
                    trial = parameter.changed(trial, change)
                if np.linalg.norm(self.residuals(trial)[rows]) < np.linalg.norm(residuals):
                    break
                step /= 2
            else:
                break
            calibration = trial
        return calibration

    def credible(self, calibration: Calibration, free: list[Parameter]) -> Mask:
        """Return a mask that is false for the measurements that look wrong, by an F test.

        With the hat matrix H = J (J^T J)^-1 J^T, leaving out measurement i lowers the sum of
        squares S by r_i^T (I - H_ii)^-1 r_i, where r_i is its residual. The worst is the one that
        lowers it most, to S'. With k degrees of freedom left, the chance of that by noise alone is
        taken as (S' / S)^(k / 2), which is the F distribution's tail for a measurement of two
        numbers. It is multiplied by n, as any of the n could have been the worst (Bonferroni's
        bound).

        Two wrong ones would hide each other. So the worst are taken out one after another, and all
        up to the last that stands out from those after it count as wrong.
        """
        used = np.ones(len(self._known), bool)
        credible = used.copy()
        for _ in range(min(max(int(_MOST_LEFT_OUT * len(used)), 1), _MOST_SUSPECTS)):
            residuals = self.residuals(calibration) * used[:, None]
            jacobian = self.jacobian(calibration, free) * self.rows(used)[..., None]
            flat = jacobian.reshape(-1, len(free))
            # What a fit without one measurement would miss it by is (I - H)^-1 of its residual.
            hat = jacobian @ np.linalg.pinv(flat.T @ flat) @ jacobian.transpose(0, 2, 1)
            missed = np.linalg.pinv(np.eye(hat.shape[1]) - hat, _UNCHECKED) @ residuals[..., None]
            gains = (missed[..., 0] * residuals).sum(axis=1)
            worst, total = int(np.argmax(gains)), (residuals**2).sum()
            used[worst] = False
            if (spare := self.rows(used).sum() - len(free)) < 2 * _SPARE or not total:
                break
            calibration = self.solved(calibration, free, used)
            remaining = self.residuals(calibration)
            chance = len(used) * ((remaining[used] ** 2).sum() / total) ** (spare / 2)
            if chance < _CHANCE and np.linalg.norm(remaining[worst]) > _NEGLIGIBLE:
                credible = used.copy()
        return credible

    def _parameters(self) -> list[Parameter]:
        """Return all the parameters, those first that are preferred where two act alike."""
        arm, tool = self._arm, self._setup.load.tool
        links = [Parameter(name, "m", name) for name in ("a1", "a2") if self._corrector.layout]
        zeros = [
            Parameter(f"{name}'s zero", unit, "zeros", name)
            for name, unit in zip(arm.joint_names, arm._units, strict=True)
        ]
        late = [zeros[index] for index in (arm._slide, arm._wrist) if index is not None]
        shifts = [
            Parameter(f"{label} {letter}", "m", section, name, axis)
            for label, section, name in (("base", "base", ""), ("tool", "tools", tool))
            for axis, letter in enumerate("xyz")
        ]
        return [*links, *(each for each in zeros if each not in late), *shifts, *late]


def _check_sense(cell: Cell, calibration: Calibration, after: Array) -> None:
    """Raise InputError if the corrections or the residuals are too large to be of this arm."""
    reach, typical = cell.arm.reach, float(np.sqrt(np.mean(after**2)))
    largest = max(abs(calibration.a1), abs(calibration.a2))
    if largest > _LARGEST_CORRECTION * reach or typical > _LARGEST_RESIDUAL * reach:
        raise InputError(
            f"these measurements are not of this arm: a link would change by {largest * 1e3:.3g} "
            f"mm, and they would still be {typical * 1e3:.3g} mm off; check the --cell, the units, "
            "the motors' directions and steps, and that y is to the left of x"
        )
