"""The goal that keeps a body's weight over its support."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from scarakit._body.model import Model
from scarakit._errors import InputError, ModelError
from scarakit._geometry import Array, Vector, as_vector
from scarakit._ik.goals import ORIGIN, WeightedGoal, checked_point, unit_vector
from scarakit._ik.targets import CENTER_OF_MASS


@dataclass(frozen=True, eq=False)
class CenterOfMassGoal(WeightedGoal):
    """Keep the centre of mass of the whole body above a point, so that the body does not tip.

    A solve takes at most one such goal. In keyframes it keeps its ``over`` and ``up``, so shift
    the weight by ``target``. Its error is the distance, in m, by which the centre of
    mass lies beside that point, less ``radius``.

    Args:
        target: The point, in m in the root's frame. With ``over``, it counts from their middle.
        over: The links that the body stands on. The point then moves with their origins' mean.
        radius: How far beside the point the centre of mass may be, in m.
        up: The direction in which the centre of mass is free: against gravity. With None, it
            is put at the point itself.
        weight: As for ``PositionGoal``.
        strict: As for ``PositionGoal``.

    Raises:
        InputError: A value is not finite, or ``radius`` is negative.

    Example:
        >>> trunk = scarakit.Trunk.load("five_links")
        >>> reach = scarakit.PositionGoal(trunk.tip, [0.05, 0.0, 0.16])
        >>> result = trunk.body.solve([reach, scarakit.CenterOfMassGoal([0, 0, 0], radius=0.002)])
        >>> result.reached, bool(abs(trunk.body.center_of_mass(result.q)[0]) < 0.00201)
        (True, True)
    """

    target: Vector = ORIGIN
    _: KW_ONLY
    over: Sequence[str] = ()
    radius: float = 0.0
    up: Vector | None = (0.0, 0.0, 1.0)

    _kinds = (CENTER_OF_MASS,)

    def __post_init__(self) -> None:
        over = (self.over,) if isinstance(self.over, str) else self.over
        if not (isinstance(over, Sequence) and all(isinstance(link, str) for link in over)):
            raise InputError(f"`over` is a list of links' names, not {self.over!r:.60}")
        object.__setattr__(self, "over", tuple(over))
        if (radius := float(as_vector([self.radius], "a goal's radius", 1)[0])) < 0:
            raise InputError(f"a goal's radius must be at least 0, got {radius:g}")
        up = ORIGIN if self.up is None else unit_vector(self.up, "a goal's up", 3)
        self._keep(self._row(checked_point(self.target, "a target"), up, (radius, 0.0, 0.0)))

    @property
    def _shape(self) -> tuple[Any, ...]:
        return self._kinds, tuple(sorted(self.over))

    @property
    def _subject(self) -> str:
        return "the body"

    def _links(self, model: Model) -> tuple[str, str, str]:
        return model.root, model.root, model.root

    def _ends(self, model: Model) -> tuple[str, ...]:
        return tuple(self.over)

    def _weighted_points(self, model: Model) -> list[tuple[str, float, Array]]:
        """The support enters with negative shares, so the sum is the way from it to the centre."""
        support = [(link, -1 / len(self.over), np.zeros(3)) for link in self.over]
        return [*mass_shares(model), *support]

    def _support(self, poses: Mapping[str, Array]) -> Array:
        """Return the point from which `target` counts, for the links at these 4x4 poses."""
        origins = [poses[link][:3, 3] for link in self.over]
        return np.mean(origins, axis=0) if origins else np.zeros(3)


def mass_shares(model: Model) -> list[tuple[str, float, Array]]:
    """List each link that has a mass: its name, its share of the total, and its centre of mass.

    The centre is in m in the link's frame. A ModelError is raised if there is no mass to share.
    """
    masses = {name: link.inertial for name, link in model.links.items() if link.inertial}
    total = sum(each.mass for each in masses.values())
    if not 0 < total < np.inf or any(each.mass < 0 for each in masses.values()):
        raise ModelError(
            f"{model.name!r} has no centre of mass; that needs an <inertial> with a positive mass "
            "in the URDF for each link that has weight"
        )
    return [(name, i.mass / total, np.asarray(i.center)) for name, i in masses.items() if i.mass]


def center_of(model: Model, poses: Mapping[str, Array]) -> Array:
    """Return the centre of mass c = sum(m_i (R_i c_i + p_i)) / sum(m_i), (3,), in m.

    Link i has the 4x4 pose (R_i, p_i), the mass m_i, and its centre at c_i in its frame.
    """
    points = [share * poses[link][:3] @ (*center, 1) for link, share, center in mass_shares(model)]
    return np.asarray(np.sum(points, axis=0))
